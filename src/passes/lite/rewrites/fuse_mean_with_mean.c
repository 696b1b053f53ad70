/* MEAN(MEAN(x, a), b)  =>  MEAN(x, a and b)
 *
 * Applies to float32 when both keep their axes or both drop them, and nothing else reads the first.
 * The mean of means of equal numbers of elements is the mean of them all. */
#include "passes/lite/pass.h"

bool tn_pass_fuse_mean_with_mean(tn_rewriter *r, const tn_node *node)
{
    tn_match m = {0};
    if (!tn_matches(r, node->outputs[0], "MEAN(m=MEAN(x, _), _)", &m))
        return false;
    tn_value *x = tn_bound(&m, 'x');
    const tn_node *first = tn_bound(&m, 'm')->producer;
    bool keeps_axes = tn_attr_int(&node->attrs, "keep_dims");
    if (!tn_has_one_use(r, tn_bound(&m, 'm')) || !tn_has_rank(r, x) ||
        keeps_axes != tn_attr_int(&first->attrs, "keep_dims"))
        return false;
    uint32_t inner = tn_reduction_mask(first), outer = tn_reduction_mask(node), both = inner;
    for (int axis = 0, remaining = 0; axis < x->shape.rank; axis++)
        if (keeps_axes || !(inner >> axis & 1))
            both |= (outer >> remaining++ & 1) << axis;
    if (!both)
        return false;
    tn_rewrite_like(r, node, (tn_value *[]){x, tn_axes_constant(r, both)});
    return true;
}
