/* PADV2(x, paddings, 0)  =>  PAD(x, paddings)
 *
 * Applies when the value is the constant +0, or the output's zero point, which is what PAD uses. */
#include "passes/lite/pass.h"

bool tn_pass_substitute_padv2_to_pad(tn_rewriter *r, const tn_node *node)
{
    const tn_value *value = tn_is_lite(node, TN_LITE_PADV2) ? tn_optional_input(node, 2) : NULL;
    if (!value || !tn_is_zero(value, true) || !tn_same_encoding(value, node->outputs[0]))
        return false;
    tn_rewrite_as(r, TN_LITE_PAD, node->inputs, 2);
    return true;
}
