/* SPLIT(x) or SPLIT_V(x)  =>  x
 *
 * Applies when there is one part, which is then all of x. */
#include "passes/lite/pass.h"

bool tn_pass_remove_unnecessary_split(tn_rewriter *r, const tn_node *node)
{
    bool is_even = tn_is_lite(node, TN_LITE_SPLIT);
    return (is_even || tn_is_lite(node, TN_LITE_SPLIT_V)) && node->output_count == 1 &&
           tn_bypass(r, node->inputs[is_even ? 1 : 0]);
}
