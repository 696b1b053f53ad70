#include "lower/lite/quantized.h"

#include <math.h>

static uint32_t last_axis(const tn_value *x)
{
    return x->shape.rank ? UINT32_C(1) << (x->shape.rank - 1) : 0;
}

static tn_value *softmax_float(tn_lowering *l, tn_value *input, double beta)
{
    tn_composite c = tn_begin_composite(l, "softmax", &input, 1);
    tn_set_float(&l->b, &c.parameters, "beta", beta);
    tn_value *x = c.inputs[0];
    x = tn_make_sub(l, x, tn_make_reduce(l, TN_TOSA_REDUCE_MAX, x, last_axis(x)));
    x = tn_make_unary(l, TN_TOSA_EXP, tn_make_with(l, TN_TOSA_MUL, x, beta));
    tn_value *sum = tn_make_reduce(l, TN_TOSA_REDUCE_SUM, x, last_axis(x));
    return tn_end_composite(l, &c, tn_make_mul(l, x, tn_make_unary(l, TN_TOSA_RECIPROCAL, sum)));
}

/* e^(-distance * step) in Q0.31, by way of Q5.26. What would not fit there counts as 0. */
static void fill_exp_table(double step, int64_t table[256])
{
    int exponent;
    double fraction = frexp(fmin(step * 0x1p26, INT32_MAX), &exponent);
    tn_multiplier m = tn_multiplier_of(fraction);
    exponent += 31 - m.shift;
    m.shift = (int)tn_min(31 - exponent, 62);
    double radius = floor(ldexp(31, 26 - exponent));
    for (int distance = 0; distance < 256; distance++)
        table[distance] =
            distance > radius ? 0 : tn_fixed_exp(tn_apply_multiplier(-distance, m), 5);
}

/* TOSA has no table of 32-bit entries, so each byte comes from a table of its own. */
static tn_value *look_up_words(tn_lowering *l, tn_value *index, const int64_t table[256])
{
    tn_value *word = NULL;
    for (int shift = 24; shift >= 0; shift -= 8) {
        int8_t bytes[256];
        for (int i = 0; i < 256; i++)
            bytes[i] = (int8_t)((table[i] >> shift & 255) - 128);
        tn_value *byte = tn_make_rescale(l, tn_make_table(l, index, bytes), tn_multiplier_of(1),
                                         -128, 0, TN_INT32);
        word = word ? tn_make_add(l, tn_make_with(l, TN_TOSA_LOGICAL_LEFT_SHIFT, word, 8), byte)
                    : byte;
    }
    return word;
}

static tn_value *distance_below_largest(tn_lowering *l, tn_value *x)
{
    tn_value *largest = tn_make_reduce(l, TN_TOSA_REDUCE_MAX, x, last_axis(x));
    largest = tn_make_cast(l, largest, TN_INT32);
    return tn_make_sub(l, largest, tn_make_cast(l, x, TN_INT32));
}

static tn_value *softmax_int8(tn_lowering *l, tn_value *input, double beta, tn_dtype dtype)
{
    int64_t table[256];
    fill_exp_table(beta * tn_scale_of(l, input), table);
    tn_composite c = {{input}};
    if (dtype == TN_INT8) {
        c = tn_begin_composite(l, "quantized_softmax", &input, 1);
        tn_set_ints(&l->b, &c.parameters, "exp_table", table, 256);
    }
    tn_value *distance = distance_below_largest(l, c.inputs[0]);
    tn_value *exps = look_up_words(l, tn_make_narrow(l, distance, -128, TN_INT8), table);

    /* The sum is in Q12.19. Its reciprocal is taken with its leading bit moved to the top. */
    tn_value *terms = tn_make_shift_right(l, exps, tn_make_int(l, TN_INT32, 12), true);
    tn_value *sum = tn_make_reduce(l, TN_TOSA_REDUCE_SUM, terms, last_axis(input));
    tn_value *zeros = tn_make_unary(l, TN_TOSA_CLZ, sum);
    tn_value *headroom = tn_make_clamp(l, tn_make_with(l, TN_TOSA_SUB, zeros, 1), 0, INFINITY);
    tn_value *reciprocal =
        tn_make_fixed_reciprocal(l, tn_make_binary(l, TN_TOSA_LOGICAL_LEFT_SHIFT, sum, headroom));

    /* The shift to the output's bits may pass 31, so four bits of it go first. */
    tn_value *x = tn_make_mul_shifted(l, exps, reciprocal, 31);
    x = tn_make_with(l, TN_TOSA_ARITHMETIC_RIGHT_SHIFT, x, 4);
    tn_value *most_shift = tn_make_int(l, TN_INT32, 12 + 31 - 4 - tn_dtype_bits(dtype));
    x = tn_make_shift_right(l, x, tn_make_sub(l, most_shift, zeros), true);
    return tn_end_composite(l, &c, tn_make_narrow(l, x, (int32_t)tn_dtype_min(dtype), dtype));
}

tn_value *tn_lower_softmax(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    double beta = tn_attr_float(&node->attrs, "beta");
    if (x->dtype == TN_FLOAT32)
        return softmax_float(l, x, beta);
    if (!(beta > 0))
        return TN_REJECT(l, "beta is %g, but must be positive for a quantised input", beta);
    if (x->dtype == TN_INT8)
        return softmax_int8(l, x, beta, node->outputs[0]->dtype);
    return tn_refuse_types(l);
}
