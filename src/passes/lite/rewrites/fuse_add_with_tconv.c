/* TRANSPOSE_CONV(x, w, b) + offset  =>  TRANSPOSE_CONV(x, w, b + offset)
 *
 * Applies to float32 constants, with an offset for each output channel, when the layer has no
 * activation and nothing else reads it. The same three terms are added. */
#include "passes/lite/pass.h"

bool tn_pass_fuse_add_with_tconv(tn_rewriter *r, const tn_node *node)
{
    tn_match m = {0};
    return tn_matches(r, node->outputs[0], "ADD(y=TRANSPOSE_CONV, #o)", &m) &&
           tn_fold_into_layer(r, tn_bound(&m, 'y'), NULL, tn_bound(&m, 'o'));
}
