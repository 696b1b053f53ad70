/* Finds a node's lowering. */
#include "lower/lite/custom/custom.h"

static tn_lower_op *const lowerings[] = {
#define TN_LITE_OP(name, code, options, required, most, outputs, traits, axes, versions, rule,     \
                   lowering)                                                                       \
    tn_lower_##lowering,
#include "lite/ops.def"
#undef TN_LITE_OP
};

tn_lower_op *tn_lowering_of(const tn_node *node)
{
    return lowerings[node->op->id];
}

bool tn_lite_can_lower(const tn_node *node)
{
    if (tn_is_lite(node, TN_LITE_CUSTOM))
        return tn_knows_custom(tn_attr_string(&node->attrs, "custom_code"), NULL);
    return lowerings[node->op->id] != tn_lower_none;
}
