/* TRANSPOSE(x)  =>  RESHAPE(x)
 *
 * Applies when x is static and only axes of size 1 change places, which moves no element. */
#include "passes/lite/pass.h"

bool tn_pass_substitute_transpose_to_reshape(tn_rewriter *r, const tn_node *node)
{
    if (!tn_is_lite(node, TN_LITE_TRANSPOSE))
        return false;
    tn_shape permutation = tn_permutation_of(node);
    uint32_t of_size_one = 0;
    for (int axis = 0; axis < permutation.rank; axis++)
        of_size_one |= (uint32_t)(node->outputs[0]->shape.dims[axis] == 1) << axis;
    return tn_keeps_order(&permutation, of_size_one) && tn_replace_with_reshape(r, node->inputs[0]);
}
