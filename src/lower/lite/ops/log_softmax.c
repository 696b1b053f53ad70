#include <math.h>

#include "lower/lite/idioms.h"
#include "lower/lite/ops/softmax.h"

static int64_t q31(double x)
{
    return llround(x * 0x1p31);
}

static tn_value *times(tn_lowering *l, tn_value *x, tn_value *y)
{
    return tn_make_mul_shifted(&l->b, x, y, 31);
}

static tn_value *times_real(tn_lowering *l, tn_value *x, double y)
{
    return times(l, x, tn_make_int(&l->b, TN_INT32, q31(y)));
}

/* For x >= 0. */
static tn_value *saturating_shift(tn_lowering *l, tn_value *x, tn_value *bits)
{
    tn_value *most = tn_make_int(&l->b, TN_INT32, INT32_MAX);
    tn_value *overflows =
        tn_make_binary(&l->b, TN_TOSA_GREATER, x, tn_make_shift_right(&l->b, most, bits, false));
    return tn_make_select(&l->b, overflows, most,
                          tn_make_binary(&l->b, TN_TOSA_LOGICAL_LEFT_SHIFT, x, bits));
}

static tn_value *spare_bits(tn_lowering *l, tn_value *x)
{
    return tn_make_with(&l->b, TN_TOSA_SUB, tn_make_unary(&l->b, TN_TOSA_CLZ, x), 1);
}

/* `whole` - `bits` in Q6.25. */
static tn_value *exponent_less(tn_lowering *l, double whole, tn_value *bits)
{
    return tn_make_with(&l->b, TN_TOSA_ADD, tn_make_with(&l->b, TN_TOSA_MUL, bits, -0x1p25),
                        whole * 0x1p25);
}

/* log(r / 2^-1/4) in Q6.25, for r in [2^-1/2, 1) in Q0.31, as a ratio of polynomials. */
static tn_value *log_of_fraction(tn_lowering *l, tn_value *r)
{
    double root = sqrt(sqrt(2));
    int64_t centre = q31(1 / root);
    /* The centre is odd, so this is its mean with r, rounded up. */
    tn_value *p = tn_make_with(&l->b, TN_TOSA_ARITHMETIC_RIGHT_SHIFT, r, 1);
    p = tn_make_with(&l->b, TN_TOSA_ADD, p, (double)(centre + 1) / 2);
    tn_value *q = tn_make_with(&l->b, TN_TOSA_SUB, r, (double)centre);
    q = tn_make_add(&l->b, q, q);
    tn_value *square = times(l, q, q), *linear = times(l, q, r);
    tn_value *above =
        tn_make_add(&l->b, linear, times_real(l, times(l, q, square), 11 * root / 240));
    tn_value *below = tn_make_with(&l->b, TN_TOSA_ADD, q, (double)q31(2 / root - root));
    below = times(l, p, tn_make_add(&l->b, below, times_real(l, square, root / 20)));
    below = tn_make_add(&l->b, below, times_real(l, q, root / 4));
    below = tn_make_with(&l->b, TN_TOSA_ARITHMETIC_RIGHT_SHIFT, below, 1);
    tn_value *reciprocal =
        tn_make_fixed_reciprocal(l, tn_make_with(&l->b, TN_TOSA_ADD, below, 0x1p30));
    return times(l, tn_make_divide_by_power(l, above, 6), reciprocal);
}

/* TFLite's logarithm from Q12.19 to Q5.26. It splits x into a fraction and a multiple of half a
 * bit, in two ways of which it keeps the better. */
static tn_value *fixed_log(tn_lowering *l, tn_value *x)
{
    tn_value *spare = spare_bits(l, x), *spare_of_less = spare_bits(l, times_real(l, x, sqrt(0.5)));
    tn_value *fraction =
        times_real(l, tn_make_binary(&l->b, TN_TOSA_LOGICAL_LEFT_SHIFT, x, spare), sqrt(0.5));
    fraction = saturating_shift(l, fraction, tn_make_int(&l->b, TN_INT32, 1));
    fraction =
        tn_make_binary(&l->b, TN_TOSA_MINIMUM, fraction, saturating_shift(l, x, spare_of_less));
    tn_value *exponent = exponent_less(l, 11.25, spare);
    exponent =
        tn_make_binary(&l->b, TN_TOSA_MAXIMUM, exponent, exponent_less(l, 11.75, spare_of_less));
    exponent = times_real(l, exponent, log(2));
    x = tn_make_add(&l->b, exponent, log_of_fraction(l, fraction));
    return tn_make_add(&l->b, x, x);
}

static tn_value *look_up(tn_lowering *l, const int64_t table[256], tn_value *indices)
{
    tn_value *list =
        tn_make_reshape(&l->b, indices, &TN_SHAPE_OF((int64_t)tn_value_count(indices)));
    list = tn_make_take(l, tn_build_int_list(&l->b, TN_INT32, table, 256), 0, list);
    return tn_make_reshape(&l->b, list, &indices->shape);
}

/* The result has the scale 1/16 and the zero point 127. */
static tn_value *log_softmax_int8(tn_lowering *l, tn_value *x)
{
    tn_exp_tables tables;
    tn_fill_exp_tables(tn_scale_of(l, x), &tables);
    /* Anything below -16 saturates, so this changes no result and leaves room to subtract. */
    for (int i = 0; i < 256; i++)
        tables.exponents[i] = tn_max(tables.exponents[i], -17 * (INT64_C(1) << 26));
    tn_value *distances = tn_make_distances(l, x);
    tn_value *log = fixed_log(l, tn_make_sum_of_powers(l, look_up(l, tables.powers, distances)));
    x = tn_make_sub(&l->b, look_up(l, tables.exponents, distances), log);
    return tn_make_narrow(l, tn_make_divide_by_power(l, x, 22), INT8_MAX, TN_INT8);
}

tn_value *tn_lower_log_softmax(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    uint32_t last = UINT32_C(1) << (x->shape.rank - 1);
    if (x->dtype == TN_INT8) {
        if (tn_scale_of(l, node->outputs[0]) != 0.0625f ||
            tn_zero_point_of(l, node->outputs[0]) != INT8_MAX)
            return TN_REJECT(l, "the output must have the scale 1/16, and its largest value as its "
                                "zero point");
        return log_softmax_int8(l, x);
    }
    if (!tn_dtype_is_float(x->dtype))
        return tn_refuse_types(l);
    x = tn_make_sub(&l->b, x, tn_make_reduce(&l->b, TN_TOSA_REDUCE_MAX, x, last));
    tn_value *sum =
        tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, tn_make_unary(&l->b, TN_TOSA_EXP, x), last);
    return tn_make_sub(&l->b, x, tn_make_unary(&l->b, TN_TOSA_LOG, sum));
}
