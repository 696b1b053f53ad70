/* f(TRANSPOSE(x), ...)  =>  TRANSPOSE(f(x, ...)), so that transposes meet and cancel
 *
 * Applies when f is elementwise, and each operand is a constant or such a transpose that nothing
 * else reads. Constants are transposed the other way. Each element is computed as it was, only
 * before it moves. */
#include "passes/lite/pass.h"

bool tn_pass_forward_transpose_op(tn_rewriter *r, const tn_node *node)
{
    size_t count = tn_elementwise_operands(node);
    const tn_node *transpose = NULL;
    for (size_t i = 0; i < count && !transpose; i++)
        transpose = tn_sound_producer(r, node->inputs[i], TN_LITE_TRANSPOSE);
    if (!transpose)
        return false;
    tn_shape permutation = tn_permutation_of(transpose),
             back = tn_inverse_permutation(&permutation);
    tn_value *output = node->outputs[0], *inputs[2];
    if (permutation.rank == 0 || output->shape.rank != permutation.rank || output->quant.count > 1)
        return false;
    for (size_t i = 0; i < count; i++) {
        const tn_value *input = node->inputs[i];
        inputs[i] = tn_before_transpose(r, input, &permutation);
        if (inputs[i] ? !tn_has_one_use(r, input)
                      : !tn_value_is_constant(input) || input->quant.count > 1)
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!inputs[i])
            inputs[i] = tn_transposed_constant(r, node->inputs[i], &back);
    tn_value *result = tn_lite_finish(&r->b, tn_lite_start_like(&r->b, node, inputs));
    tn_define_transposed(r, output, result, &permutation);
    return true;
}
