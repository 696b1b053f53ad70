/* Activation functions. */
#include <math.h>

#include "lower/lite/tables.h"

static const float root_half = 0.70710678118654752f, root_two_over_pi = 0.79788456080286536f;
static const float gelu_cubic = 0.044715f;

static tn_value *quantized_relu(tn_lowering *l, const tn_node *node, float low, float high)
{
    tn_value *x = node->inputs[0];
    /* tflite-micro's RELU6 takes the output's scale to be the input's. */
    bool keeps_scale = l->b.rounding == TN_ROUNDING_MICRO && tn_is_lite(node, TN_LITE_RELU6);
    const tn_value *like = keeps_scale ? x : node->outputs[0];
    float from = tn_scale_of(l, x), to = tn_scale_of(l, like);
    int32_t in_zero = tn_zero_point_of(l, x), out_zero = tn_zero_point_of(l, like);
    if (from != to || in_zero != out_zero)
        x = tn_make_rescale(l, x, tn_scale_ratio(l, from, to), in_zero, out_zero, x->dtype);
    return tn_make_clamp(&l->b, x, (double)out_zero + roundf(low / to),
                         (double)out_zero + roundf(high / to));
}

static tn_value *relu(tn_lowering *l, const tn_node *node)
{
    float low = tn_is_lite(node, TN_LITE_RELU_N1_TO_1) ? -1 : 0;
    float high = tn_is_lite(node, TN_LITE_RELU)    ? INFINITY
                 : tn_is_lite(node, TN_LITE_RELU6) ? 6
                                                   : 1;
    if (tn_is_scaled_int(node->inputs[0]))
        return quantized_relu(l, node, low, high);
    return tn_make_clamp(&l->b, node->inputs[0], low, high);
}

tn_value *tn_lower_relu(tn_lowering *l, const tn_node *node)
{
    return tn_tabulate(l, node, relu);
}

/* Scales centred x where it is not negative, and takes `below` elsewhere. */
static tn_value *join_halves(tn_lowering *l, const tn_node *node, tn_value *centred,
                             tn_value *below)
{
    const tn_value *like = node->outputs[0];
    tn_multiplier m = tn_scale_ratio(l, tn_scale_of(l, node->inputs[0]), tn_scale_of(l, like));
    tn_value *above = tn_make_rescale(l, centred, m, 0, tn_zero_point_of(l, like), like->dtype);
    return tn_make_select(&l->b, tn_make_is_negative(l, centred), below, above);
}

static tn_value *leaky_relu(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    const tn_value *like = node->outputs[0];
    double alpha = tn_attr_float(&node->attrs, "alpha");
    if (tn_is_scaled_int(x)) {
        tn_multiplier m = tn_scale_ratio(l, tn_scale_of(l, x) * fabs(alpha), tn_scale_of(l, like));
        tn_value *centred = tn_make_centred(l, x);
        tn_value *below = alpha < 0 ? tn_make_unary(&l->b, TN_TOSA_NEGATE, centred) : centred;
        below = tn_make_rescale(l, below, m, 0, tn_zero_point_of(l, like), x->dtype);
        return join_halves(l, node, centred, below);
    }
    if (!tn_dtype_is_float(x->dtype))
        return tn_refuse_types(l);
    tn_value *below = tn_make_with(&l->b, TN_TOSA_MUL, x, alpha);
    if (alpha > 0 && alpha <= 1)
        return tn_make_binary(&l->b, TN_TOSA_MAXIMUM, x, below);
    return tn_make_select(&l->b, tn_make_is_negative(l, x), below, x);
}

tn_value *tn_lower_leaky_relu(tn_lowering *l, const tn_node *node)
{
    return tn_tabulate(l, node, leaky_relu);
}

/* ONE's quantiser gives each slope a scale and a zero point of its own. */
static tn_value *times_channel_slopes(tn_lowering *l, const tn_node *node, tn_value *centred)
{
    tn_value *alpha = node->inputs[1];
    const tn_value *like = node->outputs[0];
    const tn_quant *quant = &alpha->quant;
    tn_shape along = alpha->shape;
    for (int axis = 0; axis < along.rank; axis++)
        along.dims[axis] = axis == quant->axis ? along.dims[axis] : 1;
    if (tn_shape_count(&along) != (int64_t)quant->count)
        return TN_REJECT(l, "the slopes have %zu scales along axis %d of shape %s", quant->count,
                         quant->axis, tn_shape_text(&alpha->shape).text);
    tn_value *zero_points = tn_build_constant(&l->b, TN_INT64, &along, quant->zero_points);
    zero_points = tn_make_cast(&l->b, zero_points, TN_INT32);
    tn_value *x = tn_make_mul(
        &l->b, centred, tn_make_sub(&l->b, tn_make_cast(&l->b, alpha, TN_INT32), zero_points));

    /* RESCALE's channels are the last axis, so any axes after the slopes' are joined to it. */
    int axis = like->shape.rank - along.rank + quant->axis;
    int64_t width = tn_shape_span(&like->shape, axis, like->shape.rank);
    tn_multiplier *m = tn_build_array(&l->b, (size_t)width, sizeof *m);
    for (size_t i = 0; m && i < (size_t)width; i++) {
        double slope_scale = tn_channel_scale_of(l, alpha, i / ((size_t)width / quant->count));
        m[i] =
            tn_multiplier_of(slope_scale * tn_scale_of(l, node->inputs[0]) / tn_scale_of(l, like));
    }
    x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(tn_shape_span(&like->shape, 0, axis), width));
    x = tn_make_rescale_channels(l, x, m, (size_t)width, 0, tn_zero_point_of(l, like), like->dtype);
    return tn_make_reshape(&l->b, x, &like->shape);
}

static tn_value *prelu(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0], *alpha = node->inputs[1];
    const tn_value *like = node->outputs[0];
    if (tn_dtype_is_float(x->dtype))
        return tn_make_select(&l->b, tn_make_is_negative(l, x), tn_make_mul(&l->b, x, alpha), x);
    if (!tn_is_scaled_int(x))
        return tn_refuse_types(l);
    tn_value *centred = tn_make_centred(l, x);
    if (alpha->quant.count > 1)
        return join_halves(l, node, centred, times_channel_slopes(l, node, centred));
    tn_multiplier m =
        tn_scale_ratio(l, (double)tn_scale_of(l, x) * tn_scale_of(l, alpha), tn_scale_of(l, like));
    tn_value *below = tn_make_mul(&l->b, centred, tn_make_centred(l, alpha));
    below = tn_make_rescale(l, below, m, 0, tn_zero_point_of(l, like), x->dtype);
    return join_halves(l, node, centred, below);
}

tn_value *tn_lower_prelu(tn_lowering *l, const tn_node *node)
{
    return tn_tabulate(l, node, prelu);
}

static int32_t saturate_16(int64_t x)
{
    return (int32_t)tn_clamp(x, INT16_MIN, INT16_MAX);
}

/* The Q0.15 product with the upper half of a multiplier. */
static int32_t multiply_16(int32_t x, tn_multiplier m)
{
    int64_t upper = tn_min(((int64_t)m.multiplier + (1 << 15)) >> 16, INT16_MAX);
    return saturate_16((x * upper + (1 << 14)) >> 15);
}

/* TFLite works in 16 bits, on the input with seven more fraction bits. */
static void fill_hard_swish(tn_lowering *l, const tn_node *node, int8_t table[256])
{
    float fine_scale = tn_scale_of(l, node->inputs[0]) / 128;
    tn_multiplier to_output = tn_multiplier_of(fine_scale / tn_scale_of(l, node->outputs[0]));
    tn_multiplier to_gate = tn_multiplier_of(fine_scale / (3.0f / 32768));
    int32_t from = tn_zero_point_of(l, node->inputs[0]), to = tn_zero_point_of(l, node->outputs[0]);
    int up = 31 - to_gate.shift;
    for (int q = INT8_MIN; q <= INT8_MAX; q++) {
        int32_t x = (q - from) * 128;
        int32_t gate =
            multiply_16(up > 0 ? saturate_16(tn_fixed_shift_left(x, up - 1)) : x, to_gate);
        gate = up > 0 ? saturate_16(2 * gate) : tn_fixed_shift_right(gate, -up);
        int32_t y = ((gate + 32768) >> 1) * multiply_16(x, to_output) / 32768;
        y = to_output.shift >= 31 ? tn_fixed_shift_right(y, to_output.shift - 31)
                                  : tn_fixed_shift_left(y, 31 - to_output.shift);
        table[q + 128] = (int8_t)tn_clamp((int64_t)y + to, INT8_MIN, INT8_MAX);
    }
}

static float real_hard_swish(float x, float unused)
{
    (void)unused;
    return x * fminf(fmaxf(x + 3, 0), 6) / 6;
}

tn_value *tn_lower_hard_swish(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    if (tn_dtype_is_float(x->dtype)) {
        tn_value *gate = tn_make_clamp(&l->b, tn_make_with(&l->b, TN_TOSA_ADD, x, 3), 0, 6);
        return tn_make_with(&l->b, TN_TOSA_MUL, tn_make_mul(&l->b, x, gate), 1.0 / 6);
    }
    if (x->dtype != TN_INT8)
        return tn_make_function(l, x, node->outputs[0], real_hard_swish, 0);
    int8_t table[256];
    fill_hard_swish(l, node, table);
    return tn_make_lookup(l, x, table);
}

static float real_elu(float x, float unused)
{
    (void)unused;
    return x < 0 ? expm1f(x) : x;
}

tn_value *tn_lower_elu(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    if (!tn_dtype_is_float(x->dtype))
        return tn_make_function(l, x, node->outputs[0], real_elu, 0);
    tn_value *below = tn_make_unary(&l->b, TN_TOSA_EXPM1, x);
    return tn_make_select(&l->b, tn_make_is_negative(l, x), below, x);
}

static float real_gelu(float x, float approximate)
{
    if (approximate != 0)
        return 0.5f * x * (1 + tanhf(root_two_over_pi * (x + gelu_cubic * x * x * x)));
    return 0.5f * x * erfcf(x * -root_half);
}

tn_value *tn_lower_gelu(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0], *gate;
    bool approximate = tn_attr_int(&node->attrs, "approximate");
    if (!tn_dtype_is_float(x->dtype))
        return tn_make_function(l, x, node->outputs[0], real_gelu, approximate);
    if (approximate) {
        gate = tn_make_with(&l->b, TN_TOSA_MUL, tn_make_mul(&l->b, x, x),
                            root_two_over_pi * gelu_cubic);
        gate = tn_make_mul(&l->b, x, tn_make_with(&l->b, TN_TOSA_ADD, gate, root_two_over_pi));
        gate = tn_make_with(&l->b, TN_TOSA_ADD, tn_make_unary(&l->b, TN_TOSA_TANH, gate), 1);
    } else {
        gate = tn_make_unary(&l->b, TN_TOSA_ERFC, tn_make_with(&l->b, TN_TOSA_MUL, x, -root_half));
    }
    return tn_make_mul(&l->b, tn_make_with(&l->b, TN_TOSA_MUL, x, 0.5), gate);
}

static float real_sigmoid(float x, float is_tanh)
{
    return is_tanh != 0 ? tanhf(x) : 1 / (1 + expf(-x));
}

/* Q4.27 to Q0.31. */
static int32_t fixed_sigmoid(int32_t x, bool is_tanh)
{
    if (x == 0)
        return is_tanh ? 0 : 1 << 30;
    int32_t below_zero = x < 0 ? x : -x;
    if (!is_tanh) {
        int32_t upper = tn_fixed_reciprocal(tn_fixed_exp(below_zero, 4));
        return x > 0 ? upper : INT32_MAX - upper;
    }
    /* 2 / (1 + e^-2x) - 1 */
    int64_t upper =
        2 * (int64_t)tn_fixed_reciprocal(tn_fixed_exp(below_zero, 5)) - (INT64_C(1) << 31);
    return (int32_t)(x > 0 ? upper : -upper);
}

/* tflite-micro works in fixed point, and takes the output's scale and zero point for granted. */
static tn_value *micro_sigmoid(tn_lowering *l, tn_value *x, bool is_tanh)
{
    tn_multiplier m = tn_multiplier_of(ldexp(tn_scale_of(l, x), 27));
    double radius = floor(ldexp(15, m.shift - 4));
    int32_t zero_point = tn_zero_point_of(l, x);
    int8_t table[256];
    for (int q = INT8_MIN; q <= INT8_MAX; q++) {
        int32_t centred = q - zero_point;
        int32_t y = fixed_sigmoid(tn_apply_multiplier(centred, m), is_tanh);
        y = is_tanh ? tn_fixed_shift_right(y, 24) : tn_fixed_shift_right(y, 23) - 128;
        y = centred <= -radius ? INT8_MIN : centred >= radius ? INT8_MAX : y;
        table[q + 128] = (int8_t)tn_clamp(y, INT8_MIN, INT8_MAX);
    }
    return tn_make_lookup(l, x, table);
}

tn_value *tn_lower_sigmoid(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    const tn_value *like = node->outputs[0];
    bool is_tanh = tn_is_lite(node, TN_LITE_TANH);
    if (tn_dtype_is_float(x->dtype))
        return tn_make_unary(&l->b, is_tanh ? TN_TOSA_TANH : TN_TOSA_SIGMOID, x);
    if (x->dtype == TN_INT8 && l->b.rounding == TN_ROUNDING_MICRO && !tn_input_is_uint8(l, 0))
        return micro_sigmoid(l, x, is_tanh);
    /* TFLite's int16 kernel gives only Q0.15. */
    if (x->dtype == TN_INT16 && fabs(log2((double)tn_scale_of(l, like)) + 15) < 1e-3 &&
        !tn_zero_point_of(l, x) && !tn_zero_point_of(l, like))
        return tn_make_sigmoid_16(l, x, tn_scale_of(l, x), is_tanh);
    return tn_make_function(l, x, like, real_sigmoid, is_tanh);
}
