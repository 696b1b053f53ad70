/* x / sqrt(mean(x^2) + epsilon) * gamma  =>  RMS_NORM(x, gamma)
 *
 * Applies to float32 when the mean is over the last axis, whose size is fixed, and epsilon is
 * positive. That is the operator's definition. gamma is folded in once the operator is there. */
#include "passes/lite/pass.h"

bool tn_pass_fuse_rmsnorm(tn_rewriter *r, const tn_node *node)
{
    tn_match m = {0};
    tn_value *output = node->outputs[0];
    if (tn_matches(r, output, "MUL(y=RMS_NORM, #g)", &m))
        return tn_fold_into_layer(r, tn_bound(&m, 'y'), tn_bound(&m, 'g'), NULL);
    if (!tn_matches(r, output, "MUL(x, RSQRT(q)) | DIV(x, SQRT(q))", &m) ||
        !tn_matches(r, tn_bound(&m, 'q'), "ADD(v=MEAN(u, _), #e)", &m) ||
        !tn_matches(r, tn_bound(&m, 'u'), "MUL(x, x) | SQUARE(x) | POW(x, 2)", &m))
        return false;
    tn_value *x = tn_bound(&m, 'x');
    const tn_node *mean = tn_bound(&m, 'v')->producer;
    int last = x->shape.rank - 1;
    if (last < 0 || output->shape.rank != x->shape.rank || !tn_size_is_fixed(r, x, last) ||
        !tn_attr_int(&mean->attrs, "keep_dims") || tn_reduction_mask(mean) != UINT32_C(1) << last ||
        !tn_is_epsilon(tn_bound(&m, 'e')))
        return false;
    tn_value *gamma = tn_channel_constant(r, NULL, x->shape.dims[last], 1);
    tn_node *norm = tn_rewrite_activated(r, TN_LITE_RMS_NORM, TN_VALUES(x, gamma), NULL);
    tn_set_float(&r->b, &norm->attrs, "epsilon", *(const float *)tn_bound(&m, 'e')->data);
    return true;
}
