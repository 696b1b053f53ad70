/* RESHAPE(RESHAPE(x))  =>  RESHAPE(x)
 *
 * Applies when the scale does not change on the way. A reshape keeps the elements' order, so only
 * the last shape matters. */
#include "passes/lite/pass.h"

bool tn_pass_remove_redundant_reshape(tn_rewriter *r, const tn_node *node)
{
    if (!tn_is_lite(node, TN_LITE_RESHAPE))
        return false;
    const tn_node *first = tn_sound_producer(r, node->inputs[0], TN_LITE_RESHAPE);
    if (!first || !tn_same_encoding(first->inputs[0], node->inputs[0]))
        return false;
    tn_value *inputs[] = {first->inputs[0], tn_optional_input(node, 1)};
    tn_rewrite_like(r, node, inputs);
    return true;
}
