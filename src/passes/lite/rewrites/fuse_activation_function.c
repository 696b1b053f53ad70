/* RELU, RELU6 or RELU_N1_TO_1 of a layer  =>  the layer with that fused activation
 *
 * Applies when the layer has none yet, nothing else reads it, and the activation keeps its scale
 * and zero point. The activation is then a clamp to the bounds that the fused one uses. With
 * another scale it would round a second time, so fusing would change integers. */
#include "passes/lite/pass.h"

bool tn_pass_fuse_activation_function(tn_rewriter *r, const tn_node *node)
{
    tn_activation activation = TN_ACTIVATION_RELU6;
    while (activation != TN_ACTIVATION_NONE &&
           !tn_is_lite(node, tn_activation_operator(activation)))
        activation--;
    if (activation == TN_ACTIVATION_NONE)
        return false;
    const tn_value *y = node->inputs[0];
    const tn_node *layer = y->producer;
    if (!tn_facts_of(r, y)->is_sound || !tn_lite_has(layer, TN_LITE_ACTIVATES) ||
        layer->output_count != 1 || tn_activation_of(layer) != TN_ACTIVATION_NONE ||
        !tn_has_one_use(r, y) || !tn_same_encoding(y, node->outputs[0]) ||
        (y->dtype != TN_FLOAT32 && y->quant.count != 1))
        return false;
    tn_node *fused = tn_rewrite_like(r, layer, layer->inputs);
    tn_set_int(&r->b, &fused->attrs, "fused_activation_function", activation);
    return true;
}
