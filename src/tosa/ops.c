#include "tosa/ops.h"

#include <string.h>

static const tn_tosa_info ops[] = {
#define TN_TOSA_OP(id, name, inputs, outputs, parameters, rule, types, reference, traits, ...)     \
    {{TN_DIALECT_TOSA, TN_TOSA_##id, name}, inputs, outputs, parameters, traits},
#include "tosa/ops.def"
#undef TN_TOSA_OP
};

const tn_op *tn_tosa_op(tn_tosa_id id)
{
    return &ops[id].op;
}

const tn_tosa_info *tn_tosa_info_of(tn_tosa_id id)
{
    return &ops[id];
}

const tn_op *tn_tosa_op_named(const char *name)
{
    for (size_t id = 0; id < TN_COUNT_OF(ops); id++)
        if (strcmp(ops[id].op.name, name) == 0)
            return &ops[id].op;
    return NULL;
}

bool tn_tosa_has(const tn_node *node, unsigned traits)
{
    return node->op->dialect == TN_DIALECT_TOSA && (ops[node->op->id].traits & traits);
}

bool tn_tosa_has_effect(const tn_node *node)
{
    return tn_tosa_has(node, TN_HAS_EFFECT | TN_HOLDS_GRAPH) &&
           !tn_is_tosa(node, TN_TOSA_COMPOSITE);
}
