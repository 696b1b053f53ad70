#include "lower/lite/fixed_point.h"

#include <math.h>

#include "base/numbers.h"

static int32_t saturate(int64_t x)
{
    return (int32_t)tn_clamp(x, INT32_MIN, INT32_MAX);
}

/* The nearest number with `fraction_bits` fraction bits. */
static int32_t fixed(double x, int fraction_bits)
{
    return saturate((int64_t)round(ldexp(x, fraction_bits)));
}

/* A multiplier of 0 takes the largest shift, under which RESCALE accepts any int32. */
tn_multiplier tn_multiplier_of(double factor)
{
    if (factor >= 0x1p29 - 0.25)
        return (tn_multiplier){INT32_MAX, 2};
    if (!(factor > 0))
        return (tn_multiplier){0, 62};
    int exponent;
    int64_t multiplier = (int64_t)round(ldexp(frexp(factor, &exponent), 31));
    if (multiplier == INT64_C(1) << 31) {
        multiplier /= 2;
        exponent++;
    }
    return exponent < -31 ? (tn_multiplier){0, 62}
                          : (tn_multiplier){(int32_t)multiplier, 31 - exponent};
}

/* (a * b) / 2^31, rounding halves up and saturating. */
static int32_t multiply(int32_t a, int32_t b)
{
    return saturate(((int64_t)a * b + (1 << 30)) >> 31);
}

int32_t tn_apply_multiplier(int32_t x, tn_multiplier m)
{
    if (m.shift < 31)
        return multiply(tn_fixed_shift_left(x, 31 - m.shift), m.multiplier);
    return tn_fixed_shift_right(multiply(x, m.multiplier), m.shift - 31);
}

int32_t tn_fixed_shift_right(int32_t x, int bits)
{
    if (bits == 0)
        return x;
    return (int32_t)((x + (INT64_C(1) << (bits - 1)) - (x < 0)) >> bits);
}

int32_t tn_fixed_shift_left(int32_t x, int bits)
{
    return saturate(x * (INT64_C(1) << bits));
}

/* A Taylor series about -1/8, for x in [-1/4, 0). */
static int32_t exp_of_small(int32_t x)
{
    int32_t at_centre = fixed(exp(-0.125), 31), d = x + (1 << 28);
    int32_t d2 = multiply(d, d), d3 = multiply(d2, d);
    int32_t d4 = multiply(d2, d2);
    int32_t higher = multiply(tn_fixed_shift_right(d4, 2) + d3, fixed(1.0 / 3, 31)) + d2;
    return saturate((int64_t)at_centre + multiply(at_centre, d + tn_fixed_shift_right(higher, 1)));
}

int32_t tn_fixed_exp(int32_t x, int integer_bits)
{
    int fraction_bits = 31 - integer_bits;
    if (x == 0)
        return INT32_MAX;
    if (integer_bits > 5 && x < -(INT32_C(32) << fraction_bits))
        return 0;
    int32_t quarter = INT32_C(1) << (fraction_bits - 2);
    int32_t small = (x & (quarter - 1)) - quarter;
    int64_t rest = (int64_t)small - x;
    int32_t result = exp_of_small(tn_fixed_shift_left(small, integer_bits));
    for (int power = -2; power <= 4 && power < integer_bits; power++)
        if (rest >> (fraction_bits + power) & 1)
            result = multiply(result, fixed(exp(-ldexp(1, power)), 31));
    return result;
}

int32_t tn_fixed_reciprocal(int32_t x)
{
    /* Three Newton steps on half the denominator, in Q2.29. */
    int32_t half = (int32_t)(((int64_t)x + INT32_MAX + 1) / 2);
    int32_t guess = fixed(48.0 / 17, 29) + multiply(half, fixed(-32.0 / 17, 29));
    for (int step = 0; step < 3; step++) {
        int32_t error = (1 << 29) - multiply(half, guess);
        guess += tn_fixed_shift_left(multiply(guess, error), 2);
    }
    return tn_fixed_shift_left(guess, 1);
}
