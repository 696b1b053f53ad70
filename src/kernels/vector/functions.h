/* Float functions on vectors, as accurate as those of portable/functions.h.
 *
 * Most work in place on a group of `count` vectors, a stage at a time. One vector's steps all wait
 * for each other, and a CPU does not look far enough ahead to overlap several. */
#ifndef TN_KERNELS_VECTOR_FUNCTIONS_H
#define TN_KERNELS_VECTOR_FUNCTIONS_H

#include <float.h>

#include "kernels/vector/floats.h"

enum {
    GROUP = 4
};

#define EACH UNROLLED (i, count)

/* 1.5 * 2^23 + 127. Adding it rounds to a whole number n, and leaves 2^n's exponent in the low
 * bits. */
#define EXPONENT_SHIFTER 12583039.0F
#define LOG2_E 1.44269504F

TEMPLATE vf32 times_plus(vf32 x, float factor, vf32 addend)
{
    return multiply_add(x, broadcast_float(factor), addend);
}

/* The same, but a factor that is known to be 1 costs no multiplication. */
TEMPLATE vf32 scaled_plus(vf32 x, float factor, vf32 addend)
{
    return __builtin_constant_p(factor) && factor == 1 ? x + addend : times_plus(x, factor, addend);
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

TEMPLATE vf32 power_of_2(vf32 shifted)
{
    return (vf32)((vector)shifted << 23);
}

/* Whether any lane is NaN, or at least this large. */
TEMPLATE bool any_reaches(vf32 x, float limit)
{
    return lanes_not_less(magnitude_of(x), broadcast_float(limit)) != 0;
}

TEMPLATE bool are_below(int count, const vf32 *x, float limit)
{
    vs32 largest = (vs32)magnitude_of(x[0]);
    EACH largest = i ? larger_signed(largest, (vs32)magnitude_of(x[i])) : largest;
    return !any_reaches((vf32)largest, limit);
}

TEMPLATE bool are_normal_and_positive(int count, const vf32 *x)
{
    const uint32_t least = 0x00800000, infinity = 0x7f800000;
    vector largest = (vector)x[0] - least;
    EACH largest = i ? larger_unsigned(largest, (vector)x[i] - least) : largest;
    return !lanes_not_less(floats_of((vs32)(largest >> 23)),
                           broadcast_float((infinity - least) >> 23));
}

/* 2^(x * factor), where that is at most 1. It drops to 0 at 2^-127, which `least` must reach. */
TEMPLATE void take_small_powers_of_2(int count, vf32 *x, float factor, float least)
{
    vf32 shifted[GROUP], sum[GROUP];
    EACH x[i] = larger(broadcast_float(least), x[i]);
    EACH shifted[i] = scaled_plus(x[i], factor, broadcast_float(EXPONENT_SHIFTER));
    EACH x[i] = scaled_plus(x[i], factor, EXPONENT_SHIFTER - shifted[i]);
    EACH sum[i] = next_term(broadcast_float(0.00132647424F), x[i], 0.00967151765F);
    EACH sum[i] = next_term(sum[i], x[i], 0.0555073358F);
    EACH sum[i] = next_term(sum[i], x[i], 0.240222424F);
    EACH sum[i] = next_term(sum[i], x[i], 0.693147004F);
    EACH x[i] = next_term(sum[i], x[i], 1) * power_of_2(shifted[i]);
}

TEMPLATE void take_exponentials(int count, vf32 *x)
{
    vf32 shifted[GROUP], sum[GROUP];
    EACH x[i] = clamp_floats(x[i], broadcast_float(-105), broadcast_float(89));
    EACH shifted[i] = times_plus(x[i], LOG2_E, broadcast_float(EXPONENT_SHIFTER + 127));
    EACH x[i] = times_plus(shifted[i] - (EXPONENT_SHIFTER + 127), -0.693147182F, x[i]);
    EACH sum[i] = next_term(broadcast_float(0.00829031784F), x[i], 0.0418979861F);
    EACH sum[i] = next_term(sum[i], x[i], 0.166676372F);
    EACH sum[i] = next_term(sum[i], x[i], 0.499991477F);
    EACH sum[i] = next_term(sum[i], x[i], 0.999999702F);
    /* Two factors reach the subnormals and infinity, which one exponent field cannot. */
    EACH
    {
        const vector half = (vector)shifted[i] >> 1;
        x[i] = next_term(sum[i], x[i], 1) * power_of_2((vf32)half) *
               power_of_2((vf32)((vector)shifted[i] - half));
    }
}

/* e^(2 h x) = s (1 + t) / (1 - t), where s is a power of 2 and t is a small angle's tanh. This
 * form suits functions that divide anyway. It leaves t in x. */
TEMPLATE void split_exponentials(int count, vf32 *x, float h, vf32 *s)
{
    const float h3 = h * h * h;
    vf32 squares[GROUP], sum[GROUP];
    EACH s[i] = times_plus(x[i], 2 * h * LOG2_E, broadcast_float(EXPONENT_SHIFTER));
    EACH x[i] = times_plus(s[i] - EXPONENT_SHIFTER, -0.693147182F / (2 * h), x[i]);
    EACH squares[i] = x[i] * x[i];
    EACH sum[i] =
        next_term(broadcast_float(0.13110365F * h3 * h * h), squares[i], -0.33331266F * h3);
    EACH x[i] *= next_term(sum[i], squares[i], h);
    EACH s[i] = power_of_2(s[i]);
}

/* At the lower bound s is infinite, so the result is 0. */
TEMPLATE void take_sigmoids(int count, vf32 *x, bool times_x)
{
    vf32 t[GROUP], s[GROUP];
    EACH t[i] = clamp_floats(x[i], broadcast_float(-88.7F), broadcast_float(20));
    split_exponentials(count, t, -0.5F, s);
    EACH t[i] = (1 - t[i]) / multiply_add(s[i], 1 + t[i], 1 - t[i]);
    EACH x[i] = times_x ? x[i] * t[i] : t[i];
}

TEMPLATE void take_tanhs(int count, vf32 *x)
{
    vf32 s[GROUP];
    EACH x[i] = clamp_floats(x[i], broadcast_float(-10), broadcast_float(10));
    split_exponentials(count, x, 1, s);
    EACH x[i] = multiply_add(x[i], 1 + s[i], -(1 - s[i])) / multiply_add(-x[i], 1 - s[i], 1 + s[i]);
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

/* x = n ln 2 + r. Leaves e^r - 1 in x, and n + EXPONENT_SHIFTER in `shifted`. */
TEMPLATE void reduce_exponentials(int count, vf32 *x, vf32 *shifted)
{
    vf32 sum[GROUP];
    EACH shifted[i] = times_plus(x[i], LOG2_E, broadcast_float(EXPONENT_SHIFTER));
    EACH x[i] = times_plus(shifted[i] - EXPONENT_SHIFTER, -0.693147182F, x[i]);
    EACH sum[i] = next_term(broadcast_float(0.00139475822F), x[i], 0.00836723929F);
    EACH sum[i] = next_term(sum[i], x[i], 0.0416662668F);
    EACH sum[i] = next_term(sum[i], x[i], 0.166665381F);
    EACH sum[i] = next_term(sum[i], x[i], 0.5F);
    EACH x[i] *= next_term(sum[i], x[i], 1);
}

/* Half the power is in range where the whole one is not. */
TEMPLATE void take_exponentials_less_one(int count, vf32 *x)
{
    vf32 half[GROUP];
    EACH x[i] = clamp_floats(x[i], broadcast_float(-20), broadcast_float(89));
    reduce_exponentials(count, x, half);
    EACH half[i] = power_of_2(half[i] - 1);
    EACH x[i] = 2 * multiply_add(x[i], half[i], half[i] - 0.5F);
}

TEMPLATE void take_elus(int count, vf32 *x)
{
    vf32 part[GROUP], s[GROUP];
    EACH part[i] = clamp_floats(x[i], broadcast_float(-20), (vf32){0});
    reduce_exponentials(count, part, s);
    EACH s[i] = power_of_2(s[i]);
    EACH x[i] = larger(multiply_add(part[i], s[i], s[i] - 1), x[i]);
}

TEMPLATE vf32 erfc_of(vf32 x)
{
    const vf32 t = smaller(broadcast_float(10), magnitude_of(x));
    vf32 p = next_term(next_term(broadcast_float(0.0826238096F), t, 0.436533511F), t, 0.972221851F);
    vf32 q = quartic(t, 1, 2.10059619F, 1.80688095F, 0.772680521F, 0.146491438F), tail = -t * t;
    take_exponentials(1, &tail);
    tail *= next_term(p, t, 1) / q;
    return where_negative(x, 2 - tail, tail);
}

/* The logarithm of the normal distribution's tail is near a polynomial, which keeps small results:
 * the error is within 3e-6 of x, and within 3e-6 (2 + x^2) of a result above 1e-36. */
TEMPLATE void take_gelus(int count, vf32 *x)
{
    vf32 t[GROUP], tail[GROUP];
    EACH t[i] = magnitude_of(smaller(broadcast_float(16), x[i]));
    EACH tail[i] = next_term(broadcast_float(-1.47860757e-09F), t[i], 1.19327353e-07F);
    EACH tail[i] = next_term(tail[i], t[i], -4.11702149e-06F);
    EACH tail[i] = next_term(tail[i], t[i], 8.07209944e-05F);
    EACH tail[i] = next_term(tail[i], t[i], -0.00101100642F);
    EACH tail[i] = next_term(tail[i], t[i], 0.0086766528F);
    EACH tail[i] = next_term(tail[i], t[i], -0.0541104637F);
    EACH tail[i] = next_term(tail[i], t[i], -0.458444625F);
    EACH tail[i] = next_term(tail[i], t[i], -1.15122521F);
    EACH tail[i] = next_term(tail[i], t[i], -1);
    take_small_powers_of_2(count, tail, 1, -127);
    EACH x[i] = multiply_add(-t[i], tail[i], larger((vf32){0}, x[i]));
}

/* For normal, positive floats: one step of third order from the CPU's estimate. */
TEMPLATE void take_inverse_roots(int count, vf32 *x)
{
    vf32 y[GROUP];
    EACH y[i] = rough_inverse_root(x[i]);
    EACH x[i] = multiply_add(-(x[i] * y[i]), y[i], broadcast_float(1));
    EACH x[i] = multiply_add(x[i] * y[i], next_term(broadcast_float(0.375F), x[i], 0.5F), y[i]);
}

/* For normal, positive floats. x = 2^n m, with m within a factor of root 2 of 1. Then
 * log m = 2 atanh s, for s = f / (f + 2) and f = m - 1, and the series is arranged so that its
 * first term is the exact f. */
TEMPLATE void take_logarithms(int count, vf32 *x)
{
    const uint32_t root_half = 0x3f3504f3;
    vf32 f[GROUP], s[GROUP], sum[GROUP];
    EACH x[i] = (vf32)((vector)x[i] - root_half);
    EACH f[i] = (vf32)(((vector)x[i] & 0x7fffff) + root_half) - 1;
    EACH s[i] = f[i] / (f[i] + 2);
    EACH sum[i] = next_term(broadcast_float(2.0F / 9), s[i] * s[i], 2.0F / 7);
    EACH sum[i] = next_term(sum[i], s[i] * s[i], 2.0F / 5);
    EACH sum[i] = next_term(sum[i], s[i] * s[i], 2.0F / 3);
    EACH f[i] = multiply_add(s[i], multiply_add(sum[i], s[i] * s[i], -f[i]), f[i]);
    EACH x[i] = times_plus(floats_of((vs32)x[i] >> 23), 0.693147182F, f[i]);
}

/* Beyond this, three floats do not hold enough of pi. */
#define LARGEST_QUICK_ANGLE 8192.0F

TEMPLATE bool are_small_angles(int count, const vf32 *x)
{
    return are_below(count, x, LARGEST_QUICK_ANGLE);
}

/* For small angles, which are taken to the nearest zero of the function. */
TEMPLATE void take_sines(int count, vf32 *x, bool cosines)
{
    const float shifter = 12582912.0F;
    vf32 shifted[GROUP], n[GROUP], sum[GROUP];
    EACH shifted[i] = cosines ? times_plus(x[i], 0.318309886F, broadcast_float(0.5F)) + shifter
                              : times_plus(x[i], 0.318309886F, broadcast_float(shifter));
    EACH n[i] = cosines ? shifted[i] - shifter - 0.5F : shifted[i] - shifter;
    EACH x[i] = times_plus(n[i], -0x1.921fb6p1F, x[i]);
    EACH x[i] = times_plus(0 - n[i], -0x1.777a5cp-24F, x[i]);
    EACH x[i] = times_plus(0 - n[i], -0x1.ee59dap-49F, x[i]);
    EACH x[i] = (vf32)((vector)x[i] ^ (vector)shifted[i] << 31);
    EACH sum[i] = next_term(broadcast_float(2.60554702e-06F), x[i] * x[i], -0.000198095033F);
    EACH sum[i] = next_term(sum[i], x[i] * x[i], 0.00833306462F);
    EACH sum[i] = next_term(sum[i], x[i] * x[i], -0.166666597F);
    EACH x[i] *= next_term(sum[i], x[i] * x[i], 1);
}

#endif
