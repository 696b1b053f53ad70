#include "lower/lite/quantized.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/floats.h"
#include "lite/details.h"

bool tn_is_scaled_int(const tn_value *value)
{
    return value->quant.count && (value->dtype == TN_INT8 || value->dtype == TN_INT16);
}

float tn_channel_scale_of(tn_lowering *l, const tn_value *value, size_t channel)
{
    const tn_quant *quant = &value->quant;
    if (!quant->count || (quant->count > 1 && channel >= quant->count)) {
        TN_REJECT(l, "tensor \"%.120s\" has %zu scales, which is too few", value->name,
                  quant->count);
        return 1;
    }
    /* A channel whose weights are all 0 may have a scale of 0. */
    float scale = quant->scales[quant->count > 1 ? channel : 0];
    if (isfinite(scale) && (scale > 0 || (scale == 0 && value->data)))
        return scale;
    TN_REJECT(l, "tensor \"%.120s\" has the scale %g, which must be positive", value->name, scale);
    return 1;
}

float tn_scale_of(tn_lowering *l, const tn_value *value)
{
    if (value->quant.count > 1)
        TN_REFUSE(l, "tensor \"%.120s\" has %zu scales, where only one is supported", value->name,
                  value->quant.count);
    return tn_channel_scale_of(l, value, 0);
}

int32_t tn_zero_point_of(tn_lowering *l, const tn_value *value)
{
    if (!value->quant.count || !tn_dtype_is_integer(value->dtype))
        return 0;
    int64_t zero_point = value->quant.zero_points[0];
    if (zero_point >= tn_max(tn_dtype_min(value->dtype), INT32_MIN) &&
        zero_point <= tn_min(tn_dtype_max(value->dtype), INT32_MAX))
        return (int32_t)zero_point;
    TN_REJECT(l, "tensor \"%.120s\" has a zero point outside its type", value->name);
    return 0;
}

static tn_multiplier to_16_bits(tn_multiplier m)
{
    int32_t rounded = m.multiplier < 0x7FFF0000 ? (m.multiplier + (1 << 15)) >> 16 : 0x7FFF;
    return m.shift < 18 ? (tn_multiplier){0x7FFF, 2} : (tn_multiplier){rounded, m.shift - 16};
}

static tn_value *rescale(tn_lowering *l, tn_value *x, const tn_multiplier *m, size_t count,
                         const int32_t zero_points[2], tn_dtype dtype, bool rounds_twice)
{
    tn_builder *b = &l->b;
    bool scale32 = x->dtype != TN_INT48, needs_second_rounding = false;
    void *multiplier_data, *shift_data;
    tn_shape shape = TN_SHAPE_OF((int64_t)count);
    tn_value *multipliers =
        tn_build_blank_constant(b, scale32 ? TN_INT32 : TN_INT16, &shape, &multiplier_data);
    tn_value *shifts = tn_build_blank_constant(b, TN_INT8, &shape, &shift_data);
    for (size_t i = 0; shift_data && i < count; i++) {
        tn_multiplier stored = scale32 ? m[i] : to_16_bits(m[i]);
        tn_store_int(multipliers->dtype, multiplier_data, i, stored.multiplier);
        tn_store_int(TN_INT8, shift_data, i, stored.shift);
        needs_second_rounding |= scale32 && stored.shift > 31;
    }
    tn_value *in_zero = tn_make_zero_point(&l->b, x->dtype, zero_points[0]);
    tn_value *out_zero = tn_make_zero_point(&l->b, dtype, zero_points[1]);
    tn_node *node = tn_start_op(&l->b, TN_TOSA_RESCALE,
                                TN_VALUES(x, multipliers, shifts, in_zero, out_zero), dtype);
    tn_set_int(b, &node->attrs, "scale32", scale32);
    tn_set_int(b, &node->attrs, "rounding_mode",
               rounds_twice && needs_second_rounding ? TN_DOUBLE_ROUND : TN_SINGLE_ROUND);
    tn_set_int(b, &node->attrs, "per_channel", count > 1);
    tn_set_int(b, &node->attrs, "input_unsigned", tn_dtype_is_unsigned(x->dtype));
    tn_set_int(b, &node->attrs, "output_unsigned", tn_dtype_is_unsigned(dtype));
    return tn_finish_op(&l->b, node);
}

tn_value *tn_make_rescale_channels(tn_lowering *l, tn_value *x, const tn_multiplier *m,
                                   size_t count, int32_t in_zero_point, int32_t out_zero_point,
                                   tn_dtype dtype)
{
    /* TOSA allows zero points only on 8-bit types. */
    if (in_zero_point && tn_dtype_bits(x->dtype) > 8) {
        x = tn_make_with(&l->b, TN_TOSA_SUB, tn_make_cast(&l->b, x, TN_INT32), in_zero_point);
        in_zero_point = 0;
    }
    if (!out_zero_point || tn_dtype_bits(dtype) <= 8)
        return rescale(l, x, m, count, (int32_t[]){in_zero_point, out_zero_point}, dtype, true);
    x = rescale(l, x, m, count, (int32_t[]){in_zero_point, 0}, TN_INT32, true);
    return tn_make_narrow(l, tn_make_with(&l->b, TN_TOSA_ADD, x, out_zero_point), 0, dtype);
}

tn_value *tn_make_rescale(tn_lowering *l, tn_value *x, tn_multiplier m, int32_t in_zero_point,
                          int32_t out_zero_point, tn_dtype dtype)
{
    return tn_make_rescale_channels(l, x, &m, 1, in_zero_point, out_zero_point, dtype);
}

tn_value *tn_make_narrow(tn_lowering *l, tn_value *x, int32_t zero_point, tn_dtype dtype)
{
    if (x->dtype == dtype && !zero_point)
        return x;
    return tn_make_rescale(l, x, tn_multiplier_of(1), 0, zero_point, dtype);
}

tn_value *tn_make_centred(tn_lowering *l, tn_value *x)
{
    int32_t zero_point = tn_zero_point_of(l, x);
    if (zero_point && x->dtype == TN_INT8)
        return tn_make_rescale(l, x, tn_multiplier_of(1), zero_point, 0, TN_INT32);
    return tn_make_with(&l->b, TN_TOSA_SUB, tn_make_cast(&l->b, x, TN_INT32), zero_point);
}

tn_value *tn_make_divide_by_power(tn_lowering *l, tn_value *x, int bits)
{
    if (bits == 0)
        return x;
    /* A negative number, less one, rounds its halves down. */
    tn_value *sign = tn_make_with(&l->b, TN_TOSA_ARITHMETIC_RIGHT_SHIFT, x, 31);
    return tn_make_shift_right(&l->b, tn_make_add(&l->b, x, sign),
                               tn_make_int(&l->b, TN_INT32, bits), true);
}

tn_value *tn_make_fixed_reciprocal(tn_lowering *l, tn_value *half_denominator)
{
    tn_value *slope = tn_make_int(&l->b, TN_INT32, (int64_t)round(-32.0 / 17 * 0x1p29));
    tn_value *guess =
        tn_make_with(&l->b, TN_TOSA_ADD, tn_make_mul_shifted(&l->b, half_denominator, slope, 31),
                     round(48.0 / 17 * 0x1p29));
    for (int step = 0; step < 3; step++) {
        tn_value *product = tn_make_mul_shifted(&l->b, half_denominator, guess, 31);
        tn_value *error = tn_make_sub(&l->b, tn_make_int(&l->b, TN_INT32, 1 << 29), product);
        tn_value *correction = tn_make_mul_shifted(&l->b, guess, error, 31);
        guess = tn_make_add(&l->b, guess, tn_make_with(&l->b, TN_TOSA_MUL, correction, 4));
    }
    tn_value *headroom = tn_make_sub(&l->b, tn_make_int(&l->b, TN_INT32, INT32_MAX), guess);
    return tn_make_add(&l->b, guess, tn_make_binary(&l->b, TN_TOSA_MINIMUM, guess, headroom));
}

tn_value *tn_make_requantize(tn_lowering *l, tn_value *x, const tn_value *like)
{
    tn_multiplier m = tn_multiplier_of((double)tn_scale_of(l, x) / tn_scale_of(l, like));
    int32_t from = tn_zero_point_of(l, x), to = tn_zero_point_of(l, like);
    if (x->dtype != TN_INT8 || like->dtype != TN_INT8)
        return tn_make_rescale(l, x, m, from, to, like->dtype);
    int8_t table[256];
    bool changes = false;
    for (int q = INT8_MIN; q <= INT8_MAX; q++) {
        int64_t result = (int64_t)tn_apply_multiplier(q - from, m) + to;
        table[q + 128] = (int8_t)tn_clamp(result, INT8_MIN, INT8_MAX);
        changes |= table[q + 128] != q;
    }
    return changes ? tn_make_table(&l->b, x, table) : x;
}

tn_value *tn_make_round(tn_lowering *l, tn_value *x, float scale, int32_t zero_point,
                        tn_dtype dtype)
{
    tn_node *node = tn_start_op(&l->b, TN_TOSA_QUANTIZE, &x, 1, dtype);
    tn_set_float(&l->b, &node->attrs, "scale", scale);
    tn_set_int(&l->b, &node->attrs, "zero_point", zero_point);
    return tn_finish_op(&l->b, node);
}

tn_value *tn_make_quantize(tn_lowering *l, tn_value *x, const tn_value *like)
{
    return tn_make_round(l, x, tn_scale_of(l, like), tn_zero_point_of(l, like), like->dtype);
}

tn_value *tn_make_dequantize(tn_lowering *l, tn_value *x)
{
    const tn_quant *quant = &x->quant;
    tn_value *real = tn_make_cast(&l->b, x, TN_FLOAT32);
    if (quant->count <= 1) {
        real = tn_make_with(&l->b, TN_TOSA_SUB, real, tn_zero_point_of(l, x));
        return tn_make_with(&l->b, TN_TOSA_MUL, real, tn_scale_of(l, x));
    }
    tn_shape along = {x->shape.rank};
    for (int axis = 0; axis < along.rank; axis++)
        along.dims[axis] = axis == quant->axis ? (int64_t)quant->count : 1;
    if (quant->axis >= along.rank)
        return TN_REJECT(l, "tensor \"%.120s\" has scales along an axis that it lacks", x->name);
    tn_value *zero_points = tn_build_constant(&l->b, TN_INT64, &along, quant->zero_points);
    real = tn_make_sub(&l->b, real, tn_make_cast(&l->b, zero_points, TN_FLOAT32));
    return tn_make_mul(&l->b, real, tn_build_constant(&l->b, TN_FLOAT32, &along, quant->scales));
}

void tn_activation_range(tn_lowering *l, tn_activation activation, const tn_value *like,
                         double *low, double *high)
{
    bool is_relu = activation == TN_ACTIVATION_RELU || activation == TN_ACTIVATION_RELU6;
    *low = is_relu ? 0 : activation == TN_ACTIVATION_RELU_N1_TO_1 ? -1 : -INFINITY;
    *high = activation == TN_ACTIVATION_RELU6          ? 6
            : activation == TN_ACTIVATION_RELU_N1_TO_1 ? 1
                                                       : INFINITY;
    if (!tn_is_scaled_int(like) || isinf(*low))
        return;
    float scale = tn_scale_of(l, like);
    double zero_point = tn_zero_point_of(l, like);
    *low = zero_point + roundf((float)*low / scale);
    *high = zero_point + roundf((float)*high / scale);
}

tn_value *tn_make_fused_activation(tn_lowering *l, const tn_node *node, tn_value *x)
{
    int64_t activation = tn_attr_int(&node->attrs, "fused_activation_function");
    if (activation < TN_ACTIVATION_NONE || activation > TN_ACTIVATION_SIGN_BIT)
        return TN_REJECT(l, "fused activation %" PRId64 " is unknown", activation);
    /* ONE applies a fused TANH, where TFLite's kernels pass over it. */
    if (activation == TN_ACTIVATION_TANH && tn_dtype_is_float(x->dtype) &&
        tn_lite_model_of(l->lite)->format == TN_LITE_FORMAT_CIRCLE)
        return tn_make_unary(&l->b, TN_TOSA_TANH, x);
    double low, high;
    tn_activation_range(l, (tn_activation)activation, node->outputs[0], &low, &high);
    if (tn_lite_has(node, TN_LITE_SATURATES) && tn_dtype_is_float(l->source->outputs[0]->dtype)) {
        double largest = tn_float_format_of(l->source->outputs[0]->dtype)->max;
        low = fmax(low, -largest);
        high = fmin(high, largest);
    }
    return tn_make_clamp(&l->b, x, low, high);
}

tn_value *tn_make_table_16(tn_lowering *l, tn_value *x, const int16_t table[513])
{
    void *data;
    tn_value *entries = tn_build_blank_constant(&l->b, TN_INT16, &TN_SHAPE_OF(513), &data);
    if (data)
        memcpy(data, table, 513 * sizeof *table);
    /* TABLE keeps seven fraction bits. */
    x = tn_finish_op(&l->b, tn_start_op(&l->b, TN_TOSA_TABLE, TN_VALUES(x, entries), TN_INT32));
    return rescale(l, x, &(tn_multiplier){1 << 30, 37}, 1, (int32_t[]){0, 0}, TN_INT16, false);
}
