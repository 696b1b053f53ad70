/* The custom operator AddV2(a, b)  =>  ADD(a, b)
 *
 * Applies to float32, int32 and int64, for which the two are the same sum. An operand that comes
 * from BroadcastTo is read directly where ADD's own broadcasting gives the same shape. */
#include "passes/lite/pass.h"

#include "lite/rules.h"

static tn_value *before_broadcast(tn_rewriter *r, tn_value *operand, const tn_value *other)
{
    const tn_node *node = operand->producer;
    tn_shape target, with, without;
    tn_error ignored;
    if (!tn_sound_producer(r, operand, TN_LITE_BROADCAST_TO) &&
        !tn_is_custom_call(node, "BroadcastTo", 2, 1))
        return operand;
    tn_value *source = node->inputs[0];
    bool is_needless = tn_is_static(r, source) && tn_is_static(r, other) &&
                       tn_same_encoding(source, operand) &&
                       tn_constant_dims(node->inputs[1], "the shape", &target, &ignored) == TN_OK &&
                       tn_shape_broadcast(&target, &other->shape, &with) &&
                       tn_shape_broadcast(&source->shape, &other->shape, &without) &&
                       tn_shape_equal(&with, &without);
    return is_needless ? source : operand;
}

bool tn_pass_resolve_customop_add(tn_rewriter *r, const tn_node *node)
{
    if (!tn_is_custom_call(node, "AddV2", 2, 1))
        return false;
    tn_value *a = node->inputs[0], *b = node->inputs[1], *sum = node->outputs[0];
    if (!tn_same_encoding(a, sum) || !tn_same_encoding(b, sum) ||
        (sum->dtype != TN_FLOAT32 && sum->dtype != TN_INT32 && sum->dtype != TN_INT64))
        return false;
    a = before_broadcast(r, a, b);
    b = before_broadcast(r, b, a);
    tn_rewrite_as(r, TN_LITE_ADD, TN_VALUES(a, b));
    return true;
}
