/* MAXIMUM(MINIMUM(x, 6), 0), in either order  =>  RELU6(x)
 *
 * Applies to float32 when the bounds are exactly 0 and 6. Both clamp x to that range. */
#include "passes/lite/pass.h"

bool tn_pass_transform_min_max_to_relu6(tn_rewriter *r, const tn_node *node)
{
    tn_match m = {0};
    if (!tn_matches(r, node->outputs[0], "MAXIMUM(MINIMUM(x, 6), 0) | MINIMUM(MAXIMUM(x, 0), 6)",
                    &m) ||
        tn_bound(&m, 'x')->shape.rank != node->outputs[0]->shape.rank)
        return false;
    tn_rewrite_activated(r, TN_LITE_RELU6, TN_VALUES(tn_bound(&m, 'x')), NULL);
    return true;
}
