/* TRANSPOSE(TRANSPOSE(x))  =>  one TRANSPOSE(x), or x if they cancel
 *
 * Applies when the scale does not change on the way. Every element ends where it did. */
#include "passes/lite/pass.h"

bool tn_pass_remove_redundant_transpose(tn_rewriter *r, const tn_node *node)
{
    if (!tn_is_lite(node, TN_LITE_TRANSPOSE))
        return false;
    tn_shape both = tn_permutation_of(node);
    const tn_node *first = tn_sound_producer(r, node->inputs[0], TN_LITE_TRANSPOSE);
    if (!first)
        return tn_keeps_order(&both, 0) && tn_bypass(r, node->inputs[0]);
    tn_shape inner = tn_permutation_of(first);
    tn_value *x = tn_before_transpose(r, node->inputs[0], &inner);
    if (!x)
        return false;
    for (int axis = 0; axis < both.rank; axis++)
        both.dims[axis] = inner.dims[both.dims[axis]];
    if (!tn_keeps_order(&both, 0) || !tn_bypass(r, x))
        tn_define_transposed(r, node->outputs[0], x, &both);
    return true;
}
