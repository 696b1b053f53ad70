/* Mathematical functions of one value, and changes of type. */
#include <math.h>

#include "lower/lite/tables.h"

static tn_value *of_float(tn_lowering *l, const tn_node *node, tn_tosa_id id)
{
    tn_value *x = node->inputs[0];
    return tn_dtype_is_float(x->dtype) ? tn_make_unary(&l->b, id, x) : tn_refuse_types(l);
}

static bool is_plain_number(const tn_value *x)
{
    return tn_dtype_is_float(x->dtype) || (tn_dtype_is_integer(x->dtype) && !tn_is_scaled_int(x));
}

tn_value *tn_lower_ceil(tn_lowering *l, const tn_node *node)
{
    return of_float(l, node, TN_TOSA_CEIL);
}

tn_value *tn_lower_floor(tn_lowering *l, const tn_node *node)
{
    return of_float(l, node, TN_TOSA_FLOOR);
}

tn_value *tn_lower_round(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    return x->dtype == TN_FLOAT32 ? tn_make_round_to_even(l, x) : tn_refuse_types(l);
}

tn_value *tn_lower_sin(tn_lowering *l, const tn_node *node)
{
    return of_float(l, node, TN_TOSA_SIN);
}

tn_value *tn_lower_cos(tn_lowering *l, const tn_node *node)
{
    return of_float(l, node, TN_TOSA_COS);
}

tn_value *tn_lower_logical_not(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    return x->dtype == TN_BOOL ? tn_make_unary(&l->b, TN_TOSA_LOGICAL_NOT, x) : tn_refuse_types(l);
}

/* ABS or NEG. */
static tn_value *change_sign(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    const tn_value *like = node->outputs[0];
    tn_tosa_id id = tn_is_lite(node, TN_LITE_ABS) ? TN_TOSA_ABS : TN_TOSA_NEGATE;
    if (is_plain_number(x))
        return tn_make_wrapped(l, node, tn_make_unary(&l->b, id, tn_make_stored(l, node, 0)));
    if (!tn_is_scaled_int(x))
        return tn_refuse_types(l);
    tn_multiplier m = tn_scale_ratio(l, tn_scale_of(l, x), tn_scale_of(l, like));
    x = tn_make_unary(&l->b, id, tn_make_centred(l, x));
    return tn_make_rescale(l, x, m, 0, tn_zero_point_of(l, like), like->dtype);
}

tn_value *tn_lower_change_sign(tn_lowering *l, const tn_node *node)
{
    return tn_tabulate(l, node, change_sign);
}

tn_value *tn_lower_sign(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    if (!is_plain_number(x))
        return tn_refuse_types(l);
    tn_value *neither = l->b.rounding == TN_ROUNDING_LITERT ? x : tn_make_int(&l->b, x->dtype, 0);
    tn_value *rest =
        tn_make_select(&l->b, tn_make_is_negative(l, x), tn_make_int(&l->b, x->dtype, -1), neither);
    tn_value *is_positive = tn_make_with(&l->b, TN_TOSA_GREATER, x, 0);
    return tn_make_select(&l->b, is_positive, tn_make_int(&l->b, x->dtype, 1), rest);
}

tn_value *tn_lower_square(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    return is_plain_number(x) ? tn_make_wrapped(l, node, tn_make_mul(&l->b, x, x))
                              : tn_refuse_types(l);
}

static float real_exp(float x, float unused)
{
    (void)unused;
    return expf(x);
}

tn_value *tn_lower_exp(tn_lowering *l, const tn_node *node)
{
    if (tn_is_scaled_int(node->inputs[0]))
        return tn_make_function(l, node->inputs[0], node->outputs[0], real_exp, 0);
    return of_float(l, node, TN_TOSA_EXP);
}

static float real_log(float x, float least)
{
    return x <= 0 ? least : logf(x);
}

tn_value *tn_lower_log(tn_lowering *l, const tn_node *node)
{
    const tn_value *like = node->outputs[0];
    if (!tn_is_scaled_int(node->inputs[0]))
        return of_float(l, node, TN_TOSA_LOG);
    float steps = (float)(tn_dtype_min(like->dtype) - tn_zero_point_of(l, like));
    return tn_make_function(l, node->inputs[0], like, real_log, steps * tn_scale_of(l, like));
}

/* LiteRT's, which truncates. A negative input, which it refuses, counts as 0. */
static tn_value *quantized_sqrt(tn_lowering *l, const tn_node *node)
{
    const tn_value *like = node->outputs[0];
    tn_value *x = tn_make_clamp(&l->b, tn_make_dequantize(l, node->inputs[0]), 0, INFINITY);
    x = tn_make_with(&l->b, TN_TOSA_DIVIDE, tn_make_unary(&l->b, TN_TOSA_SQRT, x),
                     tn_scale_of(l, like));
    x = tn_make_with(&l->b, TN_TOSA_ADD, tn_make_unary(&l->b, TN_TOSA_FLOOR, x),
                     tn_zero_point_of(l, like));
    return tn_make_cast(&l->b, x, like->dtype);
}

tn_value *tn_lower_sqrt(tn_lowering *l, const tn_node *node)
{
    if (tn_is_scaled_int(node->inputs[0]))
        return tn_tabulate(l, node, quantized_sqrt);
    return of_float(l, node, TN_TOSA_SQRT);
}

static float real_rsqrt(float x, float largest)
{
    return x <= 0 ? largest : 1 / sqrtf(x);
}

/* By way of Q11.20. A negative input, which TFLite refuses, counts as 0. */
static tn_value *fixed_rsqrt(tn_lowering *l, const tn_node *node)
{
    const tn_value *like = node->outputs[0];
    float scale = sqrtf(tn_scale_of(l, node->inputs[0])) * tn_scale_of(l, like);
    tn_value *x = tn_make_centred(l, node->inputs[0]), *shift;
    tn_value *y = tn_make_inverse_sqrt(l, x, &shift);
    y = tn_make_shift_right(&l->b, y, tn_make_with(&l->b, TN_TOSA_ADD, shift, 11), true);
    y = tn_make_rescale(l, y, tn_multiplier_of(0x1p-20 / scale), 0, tn_zero_point_of(l, like),
                        like->dtype);
    tn_value *largest = tn_make_int(&l->b, like->dtype, tn_dtype_max(like->dtype));
    return tn_make_select(&l->b, tn_make_with(&l->b, TN_TOSA_GREATER, x, 0), y, largest);
}

tn_value *tn_lower_rsqrt(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    const tn_value *like = node->outputs[0];
    if (!tn_is_scaled_int(x))
        return of_float(l, node, TN_TOSA_RSQRT);
    if (x->dtype == TN_INT8 || l->b.rounding == TN_ROUNDING_MICRO)
        return tn_tabulate(l, node, fixed_rsqrt);
    return tn_make_function(l, x, like, real_rsqrt, INT16_MAX * tn_scale_of(l, like));
}

/* Very large or small parts are scaled by a power of two, so that their squares stay in range. */
static tn_value *hypotenuse(tn_lowering *l, tn_value *a, tn_value *b)
{
    a = tn_make_unary(&l->b, TN_TOSA_ABS, a);
    b = tn_make_unary(&l->b, TN_TOSA_ABS, b);
    tn_value *size = tn_make_add(&l->b, a, b);
    tn_value *scale = tn_make_select(&l->b, tn_make_with(&l->b, TN_TOSA_GREATER, size, 0x1p-40),
                                     tn_make_float(&l->b, 1), tn_make_float(&l->b, 0x1p100));
    scale = tn_make_select(&l->b, tn_make_with(&l->b, TN_TOSA_GREATER, size, 0x1p40),
                           tn_make_float(&l->b, 0x1p-70), scale);
    a = tn_make_mul(&l->b, a, scale);
    b = tn_make_mul(&l->b, b, scale);
    a = tn_make_mul(&l->b, a, a);
    tn_value *root = tn_make_root(l, tn_make_add(&l->b, a, tn_make_mul(&l->b, b, b)));
    return tn_make_ratio(l, root, scale);
}

tn_value *tn_lower_complex_part(tn_lowering *l, const tn_node *node)
{
    tn_value *parts = tn_make_parts(l, node->inputs[0]);
    tn_value *part = tn_make_slice_axis(&l->b, parts, 1, tn_is_lite(node, TN_LITE_IMAG), 1);
    if (!tn_is_lite(node, TN_LITE_COMPLEX_ABS))
        return part;
    return hypotenuse(l, part, tn_make_slice_axis(&l->b, parts, 1, 1, 1));
}

/* Truncates, where TOSA's CAST rounds. As in LiteRT it saturates, and NaN gives the largest. */
static tn_value *float_to_integer(tn_lowering *l, const tn_node *node, tn_value *x)
{
    tn_dtype to = l->source->outputs[0]->dtype;
    bool is_narrow = tn_dtype_bits(to) < 32;
    x = x->dtype == TN_FLOAT64 ? x : tn_make_cast(&l->b, x, TN_FLOAT32);
    tn_value *high = tn_make_filled(&l->b, x->dtype, &(tn_shape){0},
                                    is_narrow ? (double)tn_dtype_max(to) : INFINITY);
    x = tn_make_select(&l->b, tn_make_binary(&l->b, TN_TOSA_GREATER_EQUAL, high, x), x, high);
    x = tn_make_clamp(&l->b, x, is_narrow ? (double)tn_dtype_min(to) : -INFINITY, INFINITY);
    x = tn_make_cast(&l->b, tn_make_truncate(l, x), is_narrow ? TN_INT32 : to);
    return tn_make_wrapped(l, node, x);
}

tn_value *tn_lower_cast(tn_lowering *l, const tn_node *node)
{
    tn_dtype to = node->outputs[0]->dtype;
    if (l->source->inputs[0]->dtype == l->source->outputs[0]->dtype)
        return node->inputs[0];
    tn_value *x = tn_make_stored(l, node, 0);
    if (x->dtype == TN_COMPLEX64)
        x = tn_make_slice_axis(&l->b, tn_make_parts(l, x), 1, 0, 1);
    if (to == TN_BOOL)
        return tn_make_is_nonzero(l, x);
    /* TOSA casts bool only to integers. */
    if (x->dtype == TN_BOOL)
        x = tn_make_cast(&l->b, x, TN_INT32);
    if (tn_dtype_is_float(x->dtype) && tn_dtype_is_integer(to))
        return float_to_integer(l, node, x);
    if (to != TN_COMPLEX64)
        return tn_make_wrapped(l, node, x);
    x = tn_make_cast(&l->b, x, TN_FLOAT32);
    return tn_make_complex(l, x, tn_make_broadcast(&l->b, tn_make_float(&l->b, 0), &x->shape));
}

tn_value *tn_lower_bitcast(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    if (node->outputs[0]->dtype == TN_BOOL)
        return tn_refuse_types(l);
    if (tn_input_is_uint8(l, 0))
        x = tn_make_with(&l->b, TN_TOSA_BITWISE_XOR, x, -128);
    x = tn_make_bitcast(l, x, node->outputs[0]->dtype);
    return tn_output_is_uint8(l) ? tn_make_with(&l->b, TN_TOSA_BITWISE_XOR, x, -128) : x;
}

tn_value *tn_lower_fake_quant(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    float low = (float)tn_attr_float(&node->attrs, "min");
    float high = (float)tn_attr_float(&node->attrs, "max");
    int64_t bits = tn_attr_int(&node->attrs, "num_bits");
    if (x->dtype != TN_FLOAT32)
        return tn_refuse_types(l);
    if (bits < 2 || bits > 16 || !(low < high) || !isfinite(high - low))
        return TN_REJECT(l, "%g to %g in %d bits is not a range", low, high, (int)bits);

    /* The range is nudged so that 0 is one of its levels. */
    float first = tn_attr_int(&node->attrs, "narrow_range") != 0, last = (float)((1 << bits) - 1);
    float scale = (high - low) / (last - first);
    float zero = roundf(fminf(fmaxf(first - low / scale, first), last));
    low = (first - zero) * scale;
    x = tn_make_with(&l->b, TN_TOSA_SUB, tn_make_clamp(&l->b, x, low, (last - zero) * scale), low);
    x = tn_make_with(&l->b, TN_TOSA_MUL, x, 1 / scale);
    /* Adding the float just below a half rounds halves up, and nothing less. */
    x = tn_make_unary(&l->b, TN_TOSA_FLOOR,
                      tn_make_with(&l->b, TN_TOSA_ADD, x, nextafterf(0.5f, 0)));
    return tn_make_with(&l->b, TN_TOSA_ADD, tn_make_with(&l->b, TN_TOSA_MUL, x, scale), low);
}

tn_value *tn_lower_bucketize(tn_lowering *l, const tn_node *node)
{
    const tn_attr *boundaries = tn_attr_find(&node->attrs, "boundaries");
    tn_value *x = node->inputs[0];
    if (!is_plain_number(x))
        return tn_refuse_types(l);
    if (!boundaries || boundaries->kind != TN_ATTR_FLOATS || boundaries->count == 0)
        return tn_make_broadcast(&l->b, tn_make_int(&l->b, TN_INT32, 0), &x->shape);
    tn_dtype dtype = x->dtype == TN_FLOAT64 ? TN_FLOAT64 : TN_FLOAT32;
    tn_value *row = tn_build_constant(&l->b, TN_FLOAT64, &TN_SHAPE_OF((int64_t)boundaries->count),
                                      boundaries->reals);
    x = tn_make_reshape(&l->b, tn_make_cast(&l->b, x, dtype),
                        &TN_SHAPE_OF((int64_t)tn_value_count(x), 1));
    x = tn_make_binary(&l->b, TN_TOSA_GREATER_EQUAL, x, tn_make_cast(&l->b, row, dtype));
    return tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, tn_make_cast(&l->b, x, TN_INT32), 1 << 1);
}
