/* The functions of portable/functions.h on vectors, by the same steps, and some that the portable
 * kernels take from libm. */
#ifndef TN_KERNELS_VECTOR_FUNCTIONS_H
#define TN_KERNELS_VECTOR_FUNCTIONS_H

#include "kernels/vector/floats.h"

/* 1.5 * 2^23 + 127. Adding it rounds to a whole number n, and leaves 2^n's exponent in the low
 * bits. */
#define EXPONENT_SHIFTER 12583039.0F

TEMPLATE vf32 times_plus(vf32 x, float factor, vf32 addend)
{
    return multiply_add(x, broadcast_float(factor), addend);
}

/* One step of Horner's rule. */
TEMPLATE vf32 next_term(vf32 sum, vf32 x, float coefficient)
{
    return multiply_add(sum, x, broadcast_float(coefficient));
}

TEMPLATE vf32 quartic(vf32 x, float c0, float c1, float c2, float c3, float c4)
{
    vf32 high = next_term(next_term(broadcast_float(c4), x, c3), x, c2);
    return next_term(next_term(high, x, c1), x, c0);
}

/* x = n ln 2 + r. Returns e^r - 1, and n + EXPONENT_SHIFTER in `shifted`. */
TEMPLATE vf32 reduce_exp(vf32 x, vf32 *shifted)
{
    *shifted = times_plus(x, 1.44269504F, broadcast_float(EXPONENT_SHIFTER));
    vf32 whole = *shifted - EXPONENT_SHIFTER;
    vf32 r = times_plus(whole, -1.42860677e-6F, times_plus(whole, -0.693145752F, x));
    vf32 tail =
        quartic(r, 0.500000007F, 0.166665381F, 0.0416662668F, 0.00836723929F, 0.00139475822F);
    return multiply_add(r * r, tail, r);
}

TEMPLATE vf32 power_of_2(vf32 shifted)
{
    return (vf32)((vector)shifted << 23);
}

TEMPLATE vf32 exp_of_negative(vf32 x)
{
    vf32 shifted, part = reduce_exp(x, &shifted), scale = power_of_2(shifted);
    return where_less(x, broadcast_float(-87.34F), (vf32){0}, multiply_add(part, scale, scale));
}

TEMPLATE vf32 exp_of(vf32 x)
{
    vf32 shifted, held = clamp_floats(x, broadcast_float(-105), broadcast_float(89));
    vf32 fraction = 1 + reduce_exp(held, &shifted);
    /* Two factors reach the subnormals and infinity, which one exponent field cannot. */
    vector sum = (vector)shifted + 127, half = sum >> 1;
    return fraction * (vf32)(half << 23) * (vf32)((sum - half) << 23);
}

TEMPLATE vf32 expm1_of(vf32 x)
{
    vf32 shifted, held = clamp_floats(x, broadcast_float(-20), broadcast_float(89));
    vf32 part = reduce_exp(held, &shifted), half = power_of_2(shifted - 1);
    return 2 * multiply_add(part, half, half - 0.5F);
}

TEMPLATE vf32 sigmoid_of(vf32 x)
{
    vf32 small = exp_of_negative((vf32)((vector)x | 0x80000000U));
    return where_negative(x, small, broadcast_float(1)) / (1 + small);
}

TEMPLATE vf32 tanh_of(vf32 x)
{
    vf32 shifted, held = smaller(broadcast_float(10), magnitude_of(x));
    vf32 part = reduce_exp(held + held, &shifted), scale = power_of_2(shifted);
    vf32 grown = multiply_add(part, scale, scale - 1);
    return with_sign_of(grown / (grown + 2), x);
}

TEMPLATE vf32 erf_of(vf32 x)
{
    const vf32 t = magnitude_of(x), one = broadcast_float(1);
    vf32 p =
        quartic(t, 0.0464805029F, 0.0127532938F, 0.00723239873F, -0.000207102756F, 0.00164993946F);
    p = next_term(next_term(next_term(p, t, 0.169467181F), t, -0.269045353F), t, 1.12837923F) * t;
    vf32 q = quartic(t, -1.36681807F, 0.75266701F, -0.208569542F, 0.0290608052F, -0.00162746885F);
    vf32 magnitude = smaller(one, p / (p + next_term(q, t, 1)));
    return with_sign_of(where_less(broadcast_float(3.92F), t, one, magnitude), x);
}

TEMPLATE vf32 erfc_of(vf32 x)
{
    const vf32 t = smaller(broadcast_float(10), magnitude_of(x));
    vf32 p = next_term(next_term(broadcast_float(0.0826238096F), t, 0.436533511F), t, 0.972221851F);
    vf32 q = quartic(t, 1, 2.10059619F, 1.80688095F, 0.772680521F, 0.146491438F);
    vf32 tail = exp_of_negative(-t * t) * (next_term(p, t, 1) / q);
    return where_negative(x, 2 - tail, tail);
}

/* x = 2^n m, with m within a factor of root 2 of 1. Then log m = 2 atanh s, for s = f / (f + 2)
 * and f = m - 1, and the series is arranged so that its first term is the exact f. */
TEMPLATE vf32 log_of(vf32 x)
{
    const vf32 least_normal = broadcast_float(0x1p-126F), infinity = broadcast_float(INFINITY);
    const uint32_t root_half = 0x3f3504f3;
    vector bits = (vector)where_less(x, least_normal, x * 0x1p23F, x) - root_half;
    vf32 n = floats_of((vs32)bits >> 23);
    n = where_less(x, least_normal, n - 23, n);
    vf32 f = (vf32)((bits & 0x7fffff) + root_half) - 1, s = f / (f + 2), z = s * s;
    vf32 series = next_term(next_term(broadcast_float(2.0F / 9), z, 2.0F / 7), z, 2.0F / 5);
    vf32 rest = multiply_add(next_term(series, z, 2.0F / 3), z, -f);
    vf32 result = times_plus(n, 1.42860677e-6F, multiply_add(s, rest, f));
    result = where_less(x, infinity, times_plus(n, 0.693145752F, result), x);
    return where_negative(x, broadcast_float(NAN), where(x == 0, -infinity, result));
}

/* Beyond this, three floats do not hold enough of pi. */
#define LARGEST_QUICK_ANGLE 8192.0F

/* The sine of x plus that many quarter turns, to 2e-7 of 1, for |x| under LARGEST_QUICK_ANGLE. */
TEMPLATE vf32 sine_of(vf32 x, uint32_t quarters)
{
    const float shifter = 12582912.0F;
    vf32 shifted = times_plus(x, 0.636619772F, broadcast_float(shifter)), n = shifted - shifter;
    vf32 r = times_plus(n, -0x1.921fb6p0F, x);
    r = times_plus(n, 0x1.ee59dap-50F, times_plus(n, 0x1.777a5cp-25F, r));
    vf32 z = r * r;
    vf32 sine = r * quartic(z, 1, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880);
    vf32 cosine = quartic(z, -0.5F, 1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800);
    vector quadrant = (vector)shifted + quarters;
    vf32 result = where((vs32)(quadrant << 31) < 0, next_term(cosine, z, 1), sine);
    return (vf32)((vector)result ^ (quadrant >> 1 << 31));
}

#endif
