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

/* e^x in Q0.15 for x <= 0: a series for the part within a quarter, and a factor for each bit. */
static int32_t exponential(int32_t x, int integer_bits, const int32_t factors[7])
{
    int fraction_bits = 15 - integer_bits;
    if (x == 0)
        return INT16_MAX;
    if (integer_bits > 5 && x < -(32 << fraction_bits))
        return 0;
    int32_t quarter = 1 << (fraction_bits - 2), small = (x & (quarter - 1)) - quarter;
    int32_t d = small * (1 << integer_bits) + (1 << 12), d2 = multiply(d, d);
    int32_t d3 = multiply(d2, d), d4 = multiply(d2, d2), at_centre = fixed(exp(-0.125), 15);
    int32_t higher = multiply(tn_fixed_shift_right(d4, 2) + d3, fixed(1.0 / 3, 15)) + d2;
    int32_t result = saturate(at_centre + multiply(at_centre, d + tn_fixed_shift_right(higher, 1)));
    for (int power = -2; power <= 4 && power < integer_bits; power++)
        if ((small - x) >> (fraction_bits + power) & 1)
            result = multiply(result, factors[power + 2]);
    return result;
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

/* Entry 0 is for -32768. */
static void fill_table(int16_t *table, bool is_tanh, int integer_bits)
{
    int32_t factors[7];
    for (int power = -2; power <= 4; power++)
        factors[power + 2] = fixed(exp(-ldexp(1, power)), 15);
    table[32768] = is_tanh ? 0 : 1 << 14;
    for (int32_t size = 1; size <= 32768; size++) {
        int32_t doubled = twice_reciprocal(exponential(-size, integer_bits + is_tanh, factors));
        int32_t value = is_tanh ? saturate(4 * (doubled - (1 << 13))) : saturate(2 * doubled);
        table[32768 - size] = (int16_t)(is_tanh ? -value : INT16_MAX - value);
        if (size < 32768)
            table[32768 + size] = (int16_t)value;
    }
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
    x = tn_make_with(l, TN_TOSA_ADD, tn_make_cast(l, x, TN_INT32), 32768);
    x = tn_make_reshape(l, x, &TN_SHAPE_OF(1, tn_shape_count(&shape)));
    return tn_make_reshape(l, tn_make_gather(l, *table, x), &shape);
}

tn_value *tn_make_gate_logistic(tn_lowering *l, tn_value *x)
{
    return look_up(l, x, false, 3);
}

tn_value *tn_make_gate_tanh(tn_lowering *l, tn_value *x, int integer_bits)
{
    return look_up(l, x, true, integer_bits);
}
