/* A node that repeats an earlier one  =>  the earlier one's outputs
 *
 * Applies when the operator, the attributes and the outputs' types and scales are equal, the inputs
 * are the same values or equal constants, and no graph returns the outputs. A node with no state
 * gives the same result for the same operands. */
#include "passes/lite/pass.h"

#include <inttypes.h>
#include <string.h>

static tn_bytes contents_of(const tn_attr *attr)
{
    switch (attr->kind) {
    case TN_ATTR_INTS:
    case TN_ATTR_FLOATS: return (tn_bytes){attr->bytes, attr->count * sizeof(int64_t)};
    case TN_ATTR_BYTES:
    case TN_ATTR_STRING: return (tn_bytes){attr->bytes, attr->count};
    default: return (tn_bytes){(const uint8_t *)&attr->integer, sizeof attr->integer};
    }
}

static bool same_bytes(tn_bytes a, tn_bytes b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static bool affects_result(const tn_attr *attr)
{
    return strcmp(attr->name, "op_version") != 0 && strcmp(attr->name, "debug_metadata_index") != 0;
}

static bool has_attrs_of(const tn_node *node, const tn_node *model)
{
    for (size_t i = 0; i < model->attrs.count; i++) {
        const tn_attr *wanted = &model->attrs.items[i];
        const tn_attr *found = tn_attr_find(&node->attrs, wanted->name);
        if (affects_result(wanted) &&
            !(found && same_bytes(contents_of(found), contents_of(wanted))))
            return false;
    }
    return true;
}

static bool same_operand(const tn_value *a, const tn_value *b)
{
    return a == b || (a && b && a->data && b->data && tn_same_encoding(a, b) &&
                      tn_shape_equal(&a->shape, &b->shape) &&
                      memcmp(a->data, b->data, tn_value_bytes(a)) == 0);
}

static bool repeats(tn_rewriter *r, const tn_node *node, const tn_node *earlier)
{
    if (node->op != earlier->op || node->input_count != earlier->input_count ||
        node->output_count != earlier->output_count || !has_attrs_of(node, earlier) ||
        !has_attrs_of(earlier, node))
        return false;
    for (size_t i = 0; i < node->output_count; i++)
        if (!tn_same_encoding(node->outputs[i], earlier->outputs[i]) ||
            tn_facts_of(r, node->outputs[i])->is_output)
            return false;
    for (size_t i = 0; i < node->input_count; i++)
        if (!same_operand(node->inputs[i], earlier->inputs[i]))
            return false;
    return true;
}

/* FNV-1a, of no more than is needed to tell most weights apart. */
static uint64_t mix(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size && i < 256; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static uint64_t hash_of(const tn_node *node)
{
    const tn_quant *quant = &node->outputs[0]->quant;
    uint64_t hash = mix((uint64_t)node->op->id, quant->scales, quant->count * sizeof(float));
    hash = mix(hash, &node->outputs[0]->dtype, sizeof(tn_dtype));
    for (size_t i = 0; i < node->input_count; i++) {
        const tn_value *input = node->inputs[i];
        if (input)
            hash = input->data ? mix(hash, input->data, tn_value_bytes(input))
                               : mix(hash, &input->id, sizeof input->id);
    }
    for (size_t i = 0; i < node->attrs.count; i++) {
        tn_bytes contents = contents_of(&node->attrs.items[i]);
        if (affects_result(&node->attrs.items[i]))
            hash = mix(hash, contents.data, contents.size);
    }
    return hash;
}

bool tn_pass_common_subexpression_elimination(tn_rewriter *r, const tn_node *node)
{
    const char *key = tn_arena_printf(&r->scratch, "%" PRIx64, hash_of(node));
    const tn_node *earlier = key ? tn_name_map_get(&r->seen, key) : NULL;
    if (earlier && repeats(r, node, earlier)) {
        for (size_t i = 0; i < node->output_count; i++)
            tn_replace(r, node->outputs[i], earlier->outputs[i]);
        return true;
    }
    if (!key || !tn_name_map_put(&r->seen, &r->scratch, key, (void *)node))
        tn_build_check(&r->b, tn_fail_memory(r->b.err));
    return false;
}
