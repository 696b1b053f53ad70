#include "lower/lite/ops/softmax.h"

#include <math.h>

#include "lower/lite/tables.h"

static uint32_t last_axis(const tn_value *x)
{
    return x->shape.rank ? UINT32_C(1) << (x->shape.rank - 1) : 0;
}

tn_value *tn_make_softmax(tn_lowering *l, tn_value *input, double beta)
{
    tn_composite c = tn_begin_composite(&l->b, "softmax", &input, 1);
    tn_set_float(&l->b, &c.parameters, "beta", beta);
    tn_value *x = c.inputs[0];
    x = tn_make_sub(&l->b, x, tn_make_reduce(&l->b, TN_TOSA_REDUCE_MAX, x, last_axis(x)));
    x = tn_make_unary(&l->b, TN_TOSA_EXP, tn_make_with(&l->b, TN_TOSA_MUL, x, beta));
    tn_value *sum = tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, x, last_axis(x));
    return tn_end_composite(&l->b, &c,
                            tn_make_mul(&l->b, x, tn_make_unary(&l->b, TN_TOSA_RECIPROCAL, sum)));
}

void tn_fill_exp_tables(double step, tn_exp_tables *tables)
{
    int exponent;
    double fraction = frexp(fmin(step * 0x1p26, INT32_MAX), &exponent);
    tn_multiplier m = tn_multiplier_of(fraction);
    exponent += 31 - m.shift;
    m.shift = (int)tn_min(31 - exponent, 62);
    double radius = floor(ldexp(31, 26 - exponent));
    for (int distance = 0; distance < 256; distance++) {
        int32_t power = distance > radius ? INT32_MIN : tn_apply_multiplier(-distance, m);
        tables->exponents[distance] = power;
        tables->powers[distance] = distance > radius ? 0 : tn_fixed_exp(power, 5);
    }
}

/* TOSA has no table of 32-bit entries, so each byte comes from a table of its own. */
static tn_value *look_up_words(tn_lowering *l, tn_value *index, const int64_t table[256])
{
    tn_value *word = NULL;
    for (int shift = 24; shift >= 0; shift -= 8) {
        int8_t bytes[256];
        for (int i = 0; i < 256; i++)
            bytes[i] = (int8_t)((table[i] >> shift & 255) - 128);
        tn_value *byte = tn_make_rescale(l, tn_make_table(&l->b, index, bytes), tn_multiplier_of(1),
                                         -128, 0, TN_INT32);
        word = word ? tn_make_add(&l->b, tn_make_with(&l->b, TN_TOSA_LOGICAL_LEFT_SHIFT, word, 8),
                                  byte)
                    : byte;
    }
    return word;
}

tn_value *tn_make_distances(tn_lowering *l, tn_value *x)
{
    tn_value *largest = tn_make_reduce(&l->b, TN_TOSA_REDUCE_MAX, x, last_axis(x));
    largest = tn_make_cast(&l->b, largest, TN_INT32);
    return tn_make_sub(&l->b, largest, tn_make_cast(&l->b, x, TN_INT32));
}

tn_value *tn_make_sum_of_powers(tn_lowering *l, tn_value *powers)
{
    tn_value *terms = tn_make_shift_right(&l->b, powers, tn_make_int(&l->b, TN_INT32, 12), true);
    return tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, terms, last_axis(powers));
}

static tn_value *softmax_int8(tn_lowering *l, tn_value *input, double beta, tn_dtype dtype)
{
    tn_exp_tables tables;
    tn_fill_exp_tables(beta * tn_scale_of(l, input), &tables);
    tn_composite c = {{input}};
    if (dtype == TN_INT8) {
        c = tn_begin_composite(&l->b, "quantized_softmax", &input, 1);
        tn_set_ints(&l->b, &c.parameters, "exp_table", tables.powers, 256);
    }
    tn_value *distance = tn_make_distances(l, c.inputs[0]);
    tn_value *exps = look_up_words(l, tn_make_narrow(l, distance, -128, TN_INT8), tables.powers);

    /* The sum's reciprocal is taken with its leading bit moved to the top. */
    tn_value *sum = tn_make_sum_of_powers(l, exps);
    tn_value *zeros = tn_make_unary(&l->b, TN_TOSA_CLZ, sum);
    tn_value *headroom =
        tn_make_clamp(&l->b, tn_make_with(&l->b, TN_TOSA_SUB, zeros, 1), 0, INFINITY);
    tn_value *reciprocal = tn_make_fixed_reciprocal(
        l, tn_make_binary(&l->b, TN_TOSA_LOGICAL_LEFT_SHIFT, sum, headroom));

    /* The shift to the output's bits may pass 31, so four bits of it go first. */
    tn_value *x = tn_make_mul_shifted(&l->b, exps, reciprocal, 31);
    x = tn_make_with(&l->b, TN_TOSA_ARITHMETIC_RIGHT_SHIFT, x, 4);
    tn_value *most_shift = tn_make_int(&l->b, TN_INT32, 12 + 31 - 4 - tn_dtype_bits(dtype));
    x = tn_make_shift_right(&l->b, x, tn_make_sub(&l->b, most_shift, zeros), true);
    return tn_end_composite(&l->b, &c, tn_make_narrow(l, x, (int32_t)tn_dtype_min(dtype), dtype));
}

static double one_over_one_plus(double x)
{
    return 1 / (1 + x);
}

/* Two interpolated tables: e^x over [-10, 0], and the reciprocal of the sum's leading bits. */
static tn_value *softmax_int16(tn_lowering *l, tn_value *x, double beta)
{
    int16_t exps[513], reciprocals[513];
    tn_fill_table_16(exp, -10, 0, exps);
    tn_fill_table_16(one_over_one_plus, 0, 1, reciprocals);
    tn_multiplier m = tn_multiplier_of((float)beta * tn_scale_of(l, x) / (10.0 / 65535));
    x = tn_make_unary(&l->b, TN_TOSA_NEGATE, tn_make_distances(l, x));
    x = tn_make_table_16(l, tn_make_rescale(l, x, m, 0, INT16_MAX, TN_INT16), exps);

    tn_value *sum =
        tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, tn_make_cast(&l->b, x, TN_INT32), last_axis(x));
    tn_value *spare = tn_make_with(&l->b, TN_TOSA_SUB, tn_make_unary(&l->b, TN_TOSA_CLZ, sum), 1);
    spare = tn_make_clamp(&l->b, spare, 0, 30);
    sum = tn_make_binary(&l->b, TN_TOSA_LOGICAL_LEFT_SHIFT, sum, spare);
    sum = tn_make_shift_right(&l->b, sum, tn_make_int(&l->b, TN_INT32, 14), true);
    sum = tn_make_narrow(l, tn_make_with(&l->b, TN_TOSA_SUB, sum, 3 << 15), 0, TN_INT16);
    x = tn_make_mul(&l->b, x, tn_make_table_16(l, sum, reciprocals));
    x = tn_make_shift_right(&l->b, x, tn_make_sub(&l->b, tn_make_int(&l->b, TN_INT32, 30), spare),
                            true);
    return tn_make_narrow(l, x, 0, TN_INT16);
}

tn_value *tn_lower_softmax(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    double beta = tn_attr_float(&node->attrs, "beta");
    if (x->dtype == TN_FLOAT32)
        return tn_make_softmax(l, x, beta);
    if (!(beta > 0))
        return TN_REJECT(l, "beta is %g, but must be positive for a quantised input", beta);
    if (x->dtype == TN_INT8)
        return softmax_int8(l, x, beta, node->outputs[0]->dtype);
    return x->dtype == TN_INT16 ? softmax_int16(l, x, beta) : tn_refuse_types(l);
}
