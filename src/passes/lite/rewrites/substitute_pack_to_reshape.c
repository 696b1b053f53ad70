/* PACK(x)  =>  RESHAPE(x)
 *
 * Applies when x is static and the only input, so the node only adds an axis of size 1. */
#include "passes/lite/pass.h"

bool tn_pass_substitute_pack_to_reshape(tn_rewriter *r, const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_PACK) && node->input_count == 1 &&
           tn_replace_with_reshape(r, node->inputs[0]);
}
