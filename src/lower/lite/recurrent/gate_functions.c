/* The logistic and tanh of TFLite's integer LSTM. They are worked out in 16-bit fixed point, which
 * makes them too ragged to interpolate, so each is a table of all its values. */
#include "lower/lite/recurrent/lstm.h"

#include <math.h>

static int32_t saturate(int32_t x)
{
    return (int32_t)tn_clamp(x, INT16_MIN, INT16_MAX);
}

static int32_t multiply(int32_t a, int32_t b)
{
    return saturate((a * b + (1 << 14)) >> 15);
}

static int32_t fixed(double x, int fraction_bits)
{
    return (int32_t)round(ldexp(x, fraction_bits));
}

/* e^x in Q0.15, for x in Q0.15 from -1/4 to just under 0. */
static int32_t series(int32_t x)
{
    int32_t d = x + (1 << 12), d2 = multiply(d, d);
    int32_t d3 = multiply(d2, d), d4 = multiply(d2, d2), at_centre = fixed(exp(-0.125), 15);
    int32_t higher = multiply(tn_fixed_shift_right(d4, 2) + d3, fixed(1.0 / 3, 15)) + d2;
    return saturate(at_centre + multiply(at_centre, d + tn_fixed_shift_right(higher, 1)));
}

/* powers[n] is e^x for the x whose bits are -(n + 1): the series for the part within a quarter,
 * times a factor for each higher bit in turn. Below -32 it stays 0. */
static void fill_exponentials(int16_t *powers, int integer_bits)
{
    int32_t known = 1 << (13 - integer_bits);
    for (int32_t n = 0; n < known; n++)
        powers[n] = (int16_t)series(-(n + 1) * (1 << integer_bits));
    for (int power = -2; power <= 4 && power < integer_bits; power++, known *= 2) {
        int32_t factor = fixed(exp(-ldexp(1, power)), 15);
        for (int32_t n = 0; n < known; n++)
            powers[known + n] = (int16_t)multiply(powers[n], factor);
    }
}

/* 2 / (1 + x) in Q2.13, for x in Q0.15. */
static int32_t twice_reciprocal(int32_t x)
{
    int32_t half = (x + INT16_MAX + 1) / 2;
    int32_t guess = fixed(48.0 / 17, 13) + multiply(half, fixed(-32.0 / 17, 13));
    for (int step = 0; step < 3; step++)
        guess += saturate(4 * multiply(guess, (1 << 13) - multiply(half, guess)));
    return guess;
}

/* Entry 0 is for -32768. The table starts as zeros, and its upper half holds the exponentials until
 * the results replace them. Neighbours often share one. */
static void fill_table(int16_t *table, bool is_tanh, int integer_bits)
{
    int16_t *powers = table + 32768;
    fill_exponentials(powers, integer_bits + is_tanh);
    int32_t power = -1, value = 0;
    for (int32_t size = 32768; size > 0; size--) {
        if (powers[size - 1] != power) {
            power = powers[size - 1];
            int32_t doubled = twice_reciprocal(power);
            value = is_tanh ? saturate(4 * (doubled - (1 << 13))) : saturate(2 * doubled);
        }
        table[32768 - size] = (int16_t)(is_tanh ? -value : INT16_MAX - value);
        if (size < 32768)
            table[32768 + size] = (int16_t)value;
    }
    table[32768] = is_tanh ? 0 : 1 << 14;
}

static tn_value *look_up(tn_lowering *l, tn_value *x, bool is_tanh, int integer_bits)
{
    tn_value **table = &l->gate_tables[is_tanh ? 1 + integer_bits : 0];
    if (!tn_lowering_ok(l))
        return x;
    if (!*table) {
        void *data;
        *table = tn_build_blank_constant(&l->b, TN_INT16, &TN_SHAPE_OF(1, 65536, 1), &data);
        if (data)
            fill_table(data, is_tanh, integer_bits);
    }
    tn_shape shape = x->shape;
    x = tn_make_with(&l->b, TN_TOSA_ADD, tn_make_cast(&l->b, x, TN_INT32), 32768);
    x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(1, tn_shape_count(&shape)));
    return tn_make_reshape(&l->b, tn_make_gather(&l->b, *table, x), &shape);
}

tn_value *tn_make_gate_logistic(tn_lowering *l, tn_value *x)
{
    return look_up(l, x, false, 3);
}

tn_value *tn_make_gate_tanh(tn_lowering *l, tn_value *x, int integer_bits)
{
    return look_up(l, x, true, integer_bits);
}
