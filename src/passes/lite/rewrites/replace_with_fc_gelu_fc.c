/* FULLY_CONNECTED(y * (Erf(z) + 1), w)  =>  FULLY_CONNECTED(GELU(y), 2 w)
 *
 * Converters fold GELU's constants into the layers around it. This applies to float32 when y and z
 * are FULLY_CONNECTED layers of one input, and z's weights and bias are y's over the root of 2.
 * Then z is y / sqrt(2), and y * (erf(z) + 1) is 2 gelu(y). */
#include "passes/lite/pass.h"

#include <math.h>

/* Both may be NULL. */
static bool is_over_root_two(const tn_value *scaled, const tn_value *original)
{
    if (!scaled || !original)
        return scaled == original;
    if (!tn_shape_equal(&scaled->shape, &original->shape))
        return false;
    for (size_t i = 0, count = tn_value_count(scaled); i < count; i++) {
        double wanted = ((const float *)original->data)[i] * sqrt(0.5);
        if (!(fabs(((const float *)scaled->data)[i] - wanted) <= 1e-5 * fabs(wanted)))
            return false;
    }
    return true;
}

bool tn_pass_replace_with_fc_gelu_fc(tn_rewriter *r, const tn_node *node)
{
    tn_match m = {0};
    if (!tn_is_lite(node, TN_LITE_FULLY_CONNECTED) ||
        !tn_matches(r, node->inputs[0], "MUL(y=FULLY_CONNECTED, ADD(Erf(z=FULLY_CONNECTED), 1))",
                    &m))
        return false;
    tn_value *y = tn_bound(&m, 'y');
    const tn_node *first = y->producer, *scaled = tn_bound(&m, 'z')->producer;
    const tn_value *y_weights, *y_bias, *z_weights, *z_bias, *weights, *bias;
    if (first->inputs[0] != scaled->inputs[0] ||
        !tn_shape_equal(&y->shape, &node->inputs[0]->shape) ||
        !tn_shape_equal(&y->shape, &scaled->outputs[0]->shape) ||
        !tn_float_weights(first, &y_weights, &y_bias) ||
        !tn_float_weights(scaled, &z_weights, &z_bias) ||
        !tn_float_weights(node, &weights, &bias) || !is_over_root_two(z_weights, y_weights) ||
        !is_over_root_two(z_bias, y_bias))
        return false;
    tn_value *gelu = tn_lite_make(&r->b, TN_LITE_GELU, &y, 1);
    tn_value *inputs[] = {gelu, tn_scaled_constant(r, weights, 2), tn_optional_input(node, 2)};
    tn_rewrite_like(r, node, inputs);
    return true;
}
