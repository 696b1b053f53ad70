#include "lower/versions/own_customs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tosa/ops.h"

#define DOMAIN_NAME "tenon"

void tn_turn_into_custom(tn_builder *b, tn_node *node)
{
    const char *name = strchr(node->op->name, '.') + 1;
    tn_buffer text = {0};
    for (size_t i = 0; i < node->attrs.count; i++) {
        const tn_attr *attr = &node->attrs.items[i];
        if (attr->kind == TN_ATTR_INT)
            tn_buffer_printf(&text, "%s%s=%" PRId64, text.size ? " " : "", attr->name,
                             attr->integer);
    }
    node->op = tn_tosa_op(TN_TOSA_CUSTOM);
    node->attrs = (tn_attrs){0};
    tn_set_string(b, &node->attrs, "operator_name", name);
    tn_set_string(b, &node->attrs, "domain_name", DOMAIN_NAME);
    tn_set_bytes(b, &node->attrs, "implementation_attrs", tn_buffer_bytes(&text));
    if (b->status == TN_OK)
        b->status = tn_buffer_status(&text, b->err);
    tn_buffer_free(&text);
}

/* NULL unless the node stands for an operator that needs nothing but its operands. */
static const tn_op *own_operator(const tn_node *node)
{
    if (!tn_is_tosa(node, TN_TOSA_CUSTOM) ||
        strcmp(tn_attr_string(&node->attrs, "domain_name"), DOMAIN_NAME) != 0)
        return NULL;
    char name[64];
    snprintf(name, sizeof name, "tenon.%s", tn_attr_string(&node->attrs, "operator_name"));
    const tn_op *op = tn_tosa_op_named(name);
    return op && op->id != TN_TOSA_COMPOSITE && op->id != TN_TOSA_CALLBACK ? op : NULL;
}

static void restore(tn_builder *b, tn_node *node, const tn_op *op)
{
    enum {
        MOST_ATTRIBUTES = 16
    };
    tn_bytes stored = tn_attr_bytes(&node->attrs, "implementation_attrs");
    const char *text =
        stored.size ? tn_build_string(b, (const char *)stored.data, stored.size) : "";
    b->origin = node->origin;
    node->op = op;
    node->attrs = (tn_attrs){0};
    for (const char *at = text; *at && b->status == TN_OK; at += strspn(at, " ")) {
        size_t length = strcspn(at, "= ");
        char *end = NULL;
        errno = 0;
        int64_t value = at[length] == '=' ? strtoll(at + length + 1, &end, 10) : 0;
        if (!end || errno || end == at + length + 1 || (*end && *end != ' ') ||
            node->attrs.count == MOST_ATTRIBUTES) {
            tn_build_fail(b, TN_INVALID_MODEL,
                          "implementation_attrs is \"%.80s\"; wanted integers by name, as in k=3",
                          text);
            return;
        }
        tn_set_int(b, &node->attrs, tn_build_string(b, at, length), value);
        at = end;
    }
}

tn_status tn_restore_own_customs(tn_module *module, tn_error *err)
{
    tn_builder b;
    tn_builder_init(&b, module, err);
    for (size_t g = 0; g < module->graph_count; g++) {
        for (size_t n = 0; n < module->graphs[g]->node_count; n++) {
            const tn_op *op = own_operator(module->graphs[g]->nodes[n]);
            if (op)
                restore(&b, module->graphs[g]->nodes[n], op);
        }
    }
    return b.status;
}
