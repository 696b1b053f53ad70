/* Arithmetic on two tensors, apart from ADD and SUB. */
#include <float.h>
#include <math.h>

#include "base/floats.h"
#include "lower/lite/tables.h"

static const double pi = 3.14159265358979324;

static bool is_number(const tn_value *x)
{
    return tn_dtype_is_float(x->dtype) || tn_dtype_is_integer(x->dtype);
}

/* Q0.15 operands with an 8-bit result in Q0.7, as inside TFLite's old LSTM cell. */
static tn_value *narrowing_mul(tn_lowering *l, const tn_node *node)
{
    const tn_value *like = node->outputs[0];
    tn_value *x = tn_make_mul(&l->b, node->inputs[0], node->inputs[1]);
    x = tn_make_rescale(l, x, (tn_multiplier){1 << 16, 39}, 0, tn_zero_point_of(l, like), TN_INT8);
    return tn_make_fused_activation(l, node, x);
}

static tn_value *quantized_mul(tn_lowering *l, const tn_node *node)
{
    tn_value *a = node->inputs[0], *b = node->inputs[1];
    const tn_value *like = node->outputs[0];
    tn_multiplier m =
        tn_scale_ratio(l, (double)tn_scale_of(l, a) * tn_scale_of(l, b), tn_scale_of(l, like));
    tn_value *product = tn_make_mul(&l->b, tn_make_centred(l, a), tn_make_centred(l, b));
    product = tn_make_rescale(l, product, m, 0, tn_zero_point_of(l, like), like->dtype);
    return tn_make_fused_activation(l, node, product);
}

static tn_value *complex_mul(tn_lowering *l, const tn_node *node)
{
    tn_value *real[2], *imaginary[2];
    for (int i = 0; i < 2; i++) {
        tn_value *parts =
            tn_make_parts(l, tn_make_broadcast(&l->b, node->inputs[i], &node->outputs[0]->shape));
        real[i] = tn_make_slice_axis(&l->b, parts, 1, 0, 1);
        imaginary[i] = tn_make_slice_axis(&l->b, parts, 1, 1, 1);
    }
    tn_value *both_real = tn_make_mul(&l->b, real[0], real[1]);
    tn_value *first_real = tn_make_mul(&l->b, real[0], imaginary[1]);
    tn_value *x = tn_make_sub(&l->b, both_real, tn_make_mul(&l->b, imaginary[0], imaginary[1]));
    return tn_make_complex(
        l, x, tn_make_add(&l->b, first_real, tn_make_mul(&l->b, imaginary[0], real[1])));
}

tn_value *tn_lower_mul(tn_lowering *l, const tn_node *node)
{
    tn_value *a = node->inputs[0], *b = node->inputs[1];
    if (a->dtype != node->outputs[0]->dtype)
        return narrowing_mul(l, node);
    if (tn_is_scaled_int(a))
        return tn_tabulate(l, node, quantized_mul);
    if (a->dtype == TN_COMPLEX64)
        return complex_mul(l, node);
    if (!is_number(a))
        return tn_refuse_types(l);
    return tn_make_fused_activation(l, node, tn_make_wrapped(l, node, tn_make_mul(&l->b, a, b)));
}

/* The dividend, with its bits moved to the top, times the divisor's reciprocal. */
static tn_value *quantized_div(tn_lowering *l, const tn_node *node)
{
    const tn_value *like = node->outputs[0];
    tn_multiplier m =
        tn_scale_ratio(l, tn_scale_of(l, node->inputs[0]),
                       (double)tn_scale_of(l, node->inputs[1]) * tn_scale_of(l, like));
    tn_value *a = tn_make_centred(l, node->inputs[0]), *b = tn_make_centred(l, node->inputs[1]);
    a = tn_make_select(&l->b, tn_make_is_negative(l, b), tn_make_unary(&l->b, TN_TOSA_NEGATE, a),
                       a);
    b = tn_make_clamp(&l->b, tn_make_unary(&l->b, TN_TOSA_ABS, b), 1, INFINITY);

    tn_value *a_sign = tn_make_with(&l->b, TN_TOSA_ARITHMETIC_RIGHT_SHIFT, a, 31);
    tn_value *a_bits = tn_make_binary(&l->b, TN_TOSA_BITWISE_XOR, a, a_sign);
    tn_value *a_spare =
        tn_make_with(&l->b, TN_TOSA_SUB, tn_make_unary(&l->b, TN_TOSA_CLZ, a_bits), 1);
    tn_value *b_spare = tn_make_with(&l->b, TN_TOSA_SUB, tn_make_unary(&l->b, TN_TOSA_CLZ, b), 1);
    a = tn_make_binary(&l->b, TN_TOSA_LOGICAL_LEFT_SHIFT, a, a_spare);
    b = tn_make_binary(&l->b, TN_TOSA_LOGICAL_LEFT_SHIFT, b, b_spare);
    tn_value *x = tn_make_mul_shifted(&l->b, a, tn_make_fixed_reciprocal(l, b), 31);

    tn_value *right =
        tn_make_with(&l->b, TN_TOSA_ADD, tn_make_sub(&l->b, a_spare, b_spare), m.shift - 1);
    tn_value *none = tn_make_int(&l->b, TN_INT32, 0);
    x = tn_make_scaled(l, x, none, tn_make_int(&l->b, TN_INT32, m.multiplier), right);
    x = tn_make_clamp(&l->b, x, -UINT16_MAX, UINT16_MAX);
    return tn_make_fused_activation(l, node,
                                    tn_make_narrow(l, x, tn_zero_point_of(l, like), like->dtype));
}

/* Whether every element is a power of two, so that a product with the reciprocal is exact. */
static bool has_exact_reciprocal(const tn_value *x)
{
    if (!tn_value_is_constant(x))
        return false;
    for (size_t i = 0, count = tn_value_count(x); i < count; i++) {
        int exponent;
        if (fabs(frexp(tn_load_float(x->dtype, x->data, i), &exponent)) != 0.5 || exponent < -100 ||
            exponent > 100)
            return false;
    }
    return true;
}

tn_value *tn_lower_div(tn_lowering *l, const tn_node *node)
{
    tn_value *a = node->inputs[0], *b = node->inputs[1], *x;
    if (tn_is_scaled_int(a))
        return tn_tabulate(l, node, quantized_div);
    if (a->dtype == TN_FLOAT32 && has_exact_reciprocal(b))
        x = tn_make_mul(&l->b, a, tn_make_unary(&l->b, TN_TOSA_RECIPROCAL, b));
    else if (a->dtype == TN_FLOAT32)
        x = tn_make_binary(&l->b, TN_TOSA_DIVIDE, a, b);
    else if (tn_dtype_is_integer(a->dtype))
        x = tn_make_binary(&l->b, TN_TOSA_INTDIV, a, b);
    else
        return tn_refuse_types(l);
    return tn_make_fused_activation(l, node, x);
}

/* A remainder is of no use where the quotient has no fraction, or an operand is infinite. */
static tn_value *unless_extreme(tn_lowering *l, tn_value *a, tn_value *b, tn_value *floored)
{
    tn_value *plain = tn_make_binary(&l->b, TN_TOSA_DIVIDE, a, b);
    tn_value *is_large =
        tn_make_with(&l->b, TN_TOSA_GREATER, tn_make_unary(&l->b, TN_TOSA_ABS, plain), 0x1p24);
    tn_value *vanishes =
        tn_make_with(&l->b, TN_TOSA_EQUAL, tn_make_unary(&l->b, TN_TOSA_ABS, b), INFINITY);
    return tn_make_select(&l->b, tn_make_binary(&l->b, TN_TOSA_LOGICAL_OR, is_large, vanishes),
                          plain, floored);
}

/* FLOOR_DIV and FLOOR_MOD correct the truncated result where the remainder opposes the divisor. */
tn_value *tn_lower_floor_division(tn_lowering *l, const tn_node *node)
{
    tn_value *a = tn_make_stored(l, node, 0), *b = tn_make_stored(l, node, 1), *quotient,
             *remainder;
    if (a->dtype == TN_FLOAT32) {
        remainder = tn_make_binary(&l->b, TN_TOSA_REMAINDER, a, b);
        quotient = tn_make_binary(&l->b, TN_TOSA_DIVIDE, tn_make_sub(&l->b, a, remainder), b);
        quotient = tn_make_round_to_even(l, quotient);
    } else if (tn_dtype_is_integer(a->dtype)) {
        quotient = tn_make_binary(&l->b, TN_TOSA_INTDIV, a, b);
        remainder = tn_make_sub(&l->b, a, tn_make_mul(&l->b, quotient, b));
    } else {
        return tn_refuse_types(l);
    }
    tn_value *opposes = tn_make_is_negative(l, remainder);
    opposes = tn_make_binary(&l->b, TN_TOSA_LOGICAL_XOR, opposes, tn_make_is_negative(l, b));
    opposes = tn_make_binary(&l->b, TN_TOSA_LOGICAL_AND, opposes, tn_make_is_nonzero(l, remainder));
    tn_value *x = tn_is_lite(node, TN_LITE_FLOOR_DIV)
                      ? tn_make_select(&l->b, opposes,
                                       tn_make_with(&l->b, TN_TOSA_SUB, quotient, 1), quotient)
                      : tn_make_select(&l->b, opposes, tn_make_add(&l->b, remainder, b), remainder);
    if (x->dtype == TN_FLOAT32 && tn_is_lite(node, TN_LITE_FLOOR_DIV))
        return unless_extreme(l, a, b, x);
    return tn_make_wrapped(l, node, x);
}

static tn_value *quantized_squared_difference(tn_lowering *l, const tn_node *node)
{
    const tn_value *like = node->outputs[0];
    int left_shift = like->dtype == TN_INT8 ? 7 : 0;
    double common = 2.0 * fmaxf(tn_scale_of(l, node->inputs[0]), tn_scale_of(l, node->inputs[1]));
    tn_value *terms[2];
    for (int i = 0; i < 2; i++) {
        tn_value *x = node->inputs[i];
        tn_multiplier m = tn_multiplier_of(tn_scale_of(l, x) / common);
        x = tn_make_rescale(l, x, tn_multiplier_of(1 << left_shift), tn_zero_point_of(l, x), 0,
                            TN_INT32);
        terms[i] = tn_make_rescale(l, x, m, 0, 0, TN_INT32);
    }
    tn_value *x = tn_make_sub(&l->b, terms[0], terms[1]);
    tn_multiplier m =
        tn_multiplier_of(common * common / ldexp(tn_scale_of(l, like), 2 * left_shift));
    return tn_make_rescale(l, tn_make_mul(&l->b, x, x), m, 0, tn_zero_point_of(l, like),
                           like->dtype);
}

tn_value *tn_lower_squared_difference(tn_lowering *l, const tn_node *node)
{
    if (tn_is_scaled_int(node->inputs[0]))
        return tn_tabulate(l, node, quantized_squared_difference);
    if (!is_number(node->inputs[0]))
        return tn_refuse_types(l);
    tn_value *a = tn_make_stored(l, node, 0),
             *x = tn_make_sub(&l->b, a, tn_make_stored(l, node, 1));
    return tn_make_wrapped(l, node, tn_make_mul(&l->b, x, x));
}

/* TFLite compares the stored numbers, whatever their scales. TOSA has no narrow form. */
static tn_value *extreme(tn_lowering *l, const tn_node *node)
{
    tn_tosa_id id = tn_is_lite(node, TN_LITE_MAXIMUM) ? TN_TOSA_MAXIMUM : TN_TOSA_MINIMUM;
    tn_value *a = node->inputs[0], *b = node->inputs[1];
    tn_dtype dtype = a->dtype;
    if (!is_number(a))
        return tn_refuse_types(l);
    if (tn_dtype_is_integer(dtype) && tn_dtype_bits(dtype) < 32) {
        a = tn_make_cast(&l->b, a, TN_INT32);
        b = tn_make_cast(&l->b, b, TN_INT32);
    }
    return tn_make_cast(&l->b, tn_make_binary(&l->b, id, a, b), dtype);
}

tn_value *tn_lower_extreme(tn_lowering *l, const tn_node *node)
{
    return tn_tabulate(l, node, extreme);
}

tn_value *tn_lower_add_n(tn_lowering *l, const tn_node *node)
{
    tn_value *sum = node->inputs[0];
    if (!is_number(sum) || tn_is_scaled_int(sum))
        return tn_refuse_types(l);
    /* Each partial sum saturates, as ADD's result does. */
    double largest = sum->dtype == TN_FLOAT32 ? FLT_MAX : INFINITY;
    for (size_t i = 1; i < node->input_count; i++)
        sum = tn_make_clamp(&l->b, tn_make_add(&l->b, sum, node->inputs[i]), -largest, largest);
    return sum;
}

/* 0 unless the exponent is constant, and the same small whole number throughout. */
static int small_exponent(const tn_value *y)
{
    if (!tn_value_is_constant(y))
        return 0;
    double first = tn_load_float(y->dtype, y->data, 0);
    for (size_t i = 1, count = tn_value_count(y); i < count; i++)
        if (tn_load_float(y->dtype, y->data, i) != first)
            return 0;
    return first >= 1 && first <= 4 && first == floor(first) ? (int)first : 0;
}

static tn_value *is_whole(tn_lowering *l, tn_value *x)
{
    return tn_make_binary(&l->b, TN_TOSA_EQUAL, tn_make_unary(&l->b, TN_TOSA_FLOOR, x), x);
}

/* True for -0 too. */
static tn_value *has_sign_bit(tn_lowering *l, tn_value *x)
{
    return tn_make_is_negative(l,
                               tn_make_add(&l->b, x, tn_make_unary(&l->b, TN_TOSA_RECIPROCAL, x)));
}

tn_value *tn_lower_pow(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0], *y = node->inputs[1], *power = x;
    if (x->dtype == TN_INT32)
        return tn_make_binary(&l->b, TN_TOSA_POW, x, y);
    if (!tn_dtype_is_float(x->dtype))
        return tn_refuse_types(l);
    int factors = small_exponent(y);
    for (int i = 1; i < factors; i++)
        power = tn_make_mul(&l->b, power, x);
    if (factors)
        return tn_make_broadcast(&l->b, power, &node->outputs[0]->shape);

    /* TOSA's POW takes no negative base. */
    power = tn_make_binary(&l->b, TN_TOSA_POW, tn_make_unary(&l->b, TN_TOSA_ABS, x), y);
    tn_value *is_even = is_whole(l, tn_make_with(&l->b, TN_TOSA_MUL, y, 0.5));
    tn_value *sign = tn_make_select(&l->b, is_even, tn_make_int(&l->b, x->dtype, 1),
                                    tn_make_int(&l->b, x->dtype, -1));
    tn_value *of_whole =
        tn_make_select(&l->b, has_sign_bit(l, x), tn_make_mul(&l->b, power, sign), power);
    tn_value *nan = tn_make_filled(&l->b, x->dtype, &(tn_shape){0}, NAN);
    tn_value *of_negative =
        tn_make_select(&l->b, tn_make_with(&l->b, TN_TOSA_EQUAL, x, -INFINITY), power, nan);
    tn_value *of_fraction = tn_make_select(&l->b, tn_make_is_negative(l, x), of_negative, power);
    return tn_make_select(&l->b, is_whole(l, y), of_whole, of_fraction);
}

/* For x in [0, 1], within 2e-8: Abramowitz and Stegun's 4.4.49. */
static tn_value *arctangent(tn_lowering *l, tn_value *x)
{
    static const double terms[] = {-0.0161657367, 0.0429096138, -0.0752896400, 0.1065626393,
                                   -0.1420889944, 0.1999355085, -0.3333314528, 1};
    tn_value *square = tn_make_mul(&l->b, x, x), *sum = tn_make_float(&l->b, 0.0028662257);
    for (size_t i = 0; i < sizeof terms / sizeof *terms; i++)
        sum = tn_make_with(&l->b, TN_TOSA_ADD, tn_make_mul(&l->b, sum, square), terms[i]);
    return tn_make_mul(&l->b, sum, x);
}

/* `about` - angle where `condition` holds. */
static tn_value *reflect(tn_lowering *l, tn_value *condition, double about, tn_value *angle)
{
    return tn_make_select(&l->b, condition, tn_make_sub(&l->b, tn_make_float(&l->b, about), angle),
                          angle);
}

tn_value *tn_lower_atan2(tn_lowering *l, const tn_node *node)
{
    tn_value *y = node->inputs[0], *x = node->inputs[1];
    if (y->dtype != TN_FLOAT32)
        return tn_refuse_types(l);
    tn_value *rise = tn_make_unary(&l->b, TN_TOSA_ABS, y),
             *run = tn_make_unary(&l->b, TN_TOSA_ABS, x);
    tn_value *longer = tn_make_binary(&l->b, TN_TOSA_MAXIMUM, rise, run);
    tn_value *ratio = tn_make_ratio(l, tn_make_binary(&l->b, TN_TOSA_MINIMUM, rise, run), longer);
    /* Two zeros count as 0, and two infinities as 1. */
    tn_value *of_equals = tn_make_select(&l->b, tn_make_with(&l->b, TN_TOSA_GREATER, rise, 0),
                                         tn_make_float(&l->b, 1), tn_make_float(&l->b, 0));
    ratio =
        tn_make_select(&l->b, tn_make_binary(&l->b, TN_TOSA_EQUAL, rise, run), of_equals, ratio);
    tn_value *angle = arctangent(l, ratio);
    angle = reflect(l, tn_make_binary(&l->b, TN_TOSA_GREATER, rise, run), pi / 2, angle);
    angle = reflect(l, has_sign_bit(l, x), pi, angle);
    return reflect(l, has_sign_bit(l, y), 0, angle);
}

tn_value *tn_lower_bitwise_xor(tn_lowering *l, const tn_node *node)
{
    if (!tn_dtype_is_integer(node->inputs[0]->dtype))
        return tn_refuse_types(l);
    tn_value *x = tn_make_binary(&l->b, TN_TOSA_BITWISE_XOR, node->inputs[0], node->inputs[1]);
    return tn_output_is_uint8(l) ? tn_make_with(&l->b, TN_TOSA_BITWISE_XOR, x, -128) : x;
}

tn_value *tn_lower_right_shift(tn_lowering *l, const tn_node *node)
{
    tn_dtype dtype = node->inputs[0]->dtype;
    if (!tn_dtype_is_integer(dtype))
        return tn_refuse_types(l);
    tn_value *amount =
        tn_make_clamp(&l->b, tn_make_stored(l, node, 1), 0, tn_dtype_bits(dtype) - 1);
    tn_tosa_id id =
        tn_dtype_is_unsigned(dtype) ? TN_TOSA_LOGICAL_RIGHT_SHIFT : TN_TOSA_ARITHMETIC_RIGHT_SHIFT;
    return tn_make_wrapped(l, node, tn_make_binary(&l->b, id, tn_make_stored(l, node, 0), amount));
}
