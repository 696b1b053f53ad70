/* ADD(x, zeros)  =>  x
 *
 * Applies without quantisation or an activation, when the zeros do not broadcast x to a larger
 * shape. The sum equals x, though a float -0 would have become +0. */
#include "passes/lite/pass.h"

bool tn_pass_remove_unnecessary_add(tn_rewriter *r, const tn_node *node)
{
    if (!tn_is_lite(node, TN_LITE_ADD) || tn_activation_of(node) != TN_ACTIVATION_NONE ||
        node->outputs[0]->quant.count)
        return false;
    for (size_t i = 0; i < 2; i++) {
        tn_value *x = node->inputs[i], *zeros = node->inputs[1 - i];
        if (!zeros->quant.count && tn_is_zero(zeros, false) && tn_fits_within(r, zeros, x))
            return tn_bypass(r, x);
    }
    return false;
}
