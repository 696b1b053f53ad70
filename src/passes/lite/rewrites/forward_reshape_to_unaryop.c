/* f(RESHAPE(x))  =>  RESHAPE(f(x)), so that f meets the layer before it, and reshapes each other
 *
 * Applies when f is a function of one element and nothing else reads the reshape. Each element is
 * computed as it was. */
#include "passes/lite/pass.h"

bool tn_pass_forward_reshape_to_unaryop(tn_rewriter *r, const tn_node *node)
{
    if (tn_elementwise_operands(node) != 1)
        return false;
    const tn_node *reshape = tn_sound_producer(r, node->inputs[0], TN_LITE_RESHAPE);
    tn_value *output = node->outputs[0];
    if (!reshape || !tn_has_one_use(r, node->inputs[0]) || output->quant.count > 1 ||
        !tn_same_encoding(reshape->inputs[0], node->inputs[0]))
        return false;
    tn_value *inputs[] = {tn_lite_finish(&r->b, tn_lite_start_like(&r->b, node, reshape->inputs)),
                          tn_optional_input(reshape, 1)};
    tn_rewrite_like(r, reshape, inputs);
    return true;
}
