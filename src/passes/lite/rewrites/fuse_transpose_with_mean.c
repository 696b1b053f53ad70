/* MEAN(TRANSPOSE(x), axes)  =>  MEAN(x, where those axes were)
 *
 * Applies to float32 when the mean drops its axes and the transpose leaves the others in order.
 * Each result is the mean of the same elements. */
#include "passes/lite/pass.h"

bool tn_pass_fuse_transpose_with_mean(tn_rewriter *r, const tn_node *node)
{
    tn_match m = {0};
    if (!tn_matches(r, node->outputs[0], "MEAN(t=TRANSPOSE(x, _), _)", &m) ||
        tn_attr_int(&node->attrs, "keep_dims"))
        return false;
    tn_shape permutation = tn_permutation_of(tn_bound(&m, 't')->producer);
    uint32_t axes = tn_reduction_mask(node), moved = 0;
    if (!axes || !tn_keeps_order(&permutation, axes))
        return false;
    for (int axis = 0; axis < permutation.rank; axis++)
        moved |= (axes >> axis & 1) << permutation.dims[axis];
    tn_rewrite_like(r, node, (tn_value *[]){tn_bound(&m, 'x'), tn_axes_constant(r, moved)});
    return true;
}
