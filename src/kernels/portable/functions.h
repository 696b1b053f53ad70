/* Float functions without branches or calls, so that loops over them vectorise. Each is within
 * 4e-7 of the true value, relative to it, and meets TOSA's precision rule, which for erf is
 * tighter; tests/unit/test_functions.c measures both. */
#ifndef TN_KERNELS_FUNCTIONS_H
#define TN_KERNELS_FUNCTIONS_H

#include <math.h>
#include <string.h>

#include "kernel.h"

static inline float tn_power_of_2(int32_t exponent)
{
    uint32_t bits = ((uint32_t)exponent + 127) << 23;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* a * b + c, in one instruction on the vector units that have it. */
static inline float tn_multiply_add(float a, float b, float c)
{
#if defined(__FMA__) || defined(__aarch64__) || defined(TN_FUSE_MULTIPLY_ADD)
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

static inline float tn_quartic(float x, float c0, float c1, float c2, float c3, float c4)
{
    float high = tn_multiply_add(tn_multiply_add(c4, x, c3), x, c2);
    return tn_multiply_add(tn_multiply_add(high, x, c1), x, c0);
}

/* x = n ln 2 + r, with |r| <= ln 2 / 2. Returns e^r - 1. */
static inline float tn_reduce_exp(float x, int32_t *n)
{
    const float shifter = 12582912.0F; /* 1.5 * 2^23: adding it rounds to a whole number */
    float shifted = tn_multiply_add(x, 1.44269504F, shifter), whole = shifted - shifter;
    uint32_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    *n = (int32_t)(bits - 0x4b400000U); /* the shifter's own bits */
    float r = tn_multiply_add(whole, -1.42860677e-6F, tn_multiply_add(whole, -0.693145752F, x));
    float tail =
        tn_quartic(r, 0.500000007F, 0.166665381F, 0.0416662668F, 0.00836723929F, 0.00139475822F);
    return tn_multiply_add(r * r, tail, r);
}

/* For x <= 0. Just below the least normal float, the result drops to 0. */
static inline float tn_exp_of_negative(float x)
{
    int32_t n;
    float part = tn_reduce_exp(x, &n), scale = tn_power_of_2(n);
    return x < -87.34F ? 0 : tn_multiply_add(part, scale, scale);
}

static inline float tn_exp(float x)
{
    int32_t n;
    float fraction = 1 + tn_reduce_exp(tn_clamp_f32(x, -105, 89), &n);
    /* Two factors reach the subnormals and infinity, which one exponent field cannot. */
    return fraction * tn_power_of_2(n >> 1) * tn_power_of_2(n - (n >> 1));
}

/* Half the power is in range where the whole one is not. */
static inline float tn_expm1(float x)
{
    int32_t n;
    float part = tn_reduce_exp(tn_clamp_f32(x, -20, 89), &n), half = tn_power_of_2(n - 1);
    return 2 * tn_multiply_add(part, half, half - 0.5F);
}

static inline float tn_sigmoid(float x)
{
    float small = tn_exp_of_negative(-fabsf(x));
    return (x < 0 ? small : 1) / (1 + small);
}

/* From e^2x - 1, which keeps its precision near 0. */
static inline float tn_tanh(float x)
{
    int32_t n;
    float magnitude = fabsf(x);
    float part = tn_reduce_exp(2 * (magnitude > 10 ? 10 : magnitude), &n), scale = tn_power_of_2(n);
    float grown = tn_multiply_add(part, scale, scale - 1);
    return copysignf(grown / (grown + 2), x);
}

/* p / (p + q), fitted for the least relative error. Where the result nears 1, q is small and the
 * rounding errors of p cancel, which those of a plain ratio would not. */
static inline float tn_erf(float x)
{
    float t = fabsf(x);
    float p = tn_quartic(t, 0.0464805029F, 0.0127532938F, 0.00723239873F, -0.000207102756F,
                         0.00164993946F);
    p = tn_multiply_add(tn_multiply_add(p, t, 0.169467181F), t, -0.269045353F);
    p = tn_multiply_add(p, t, 1.12837923F) * t;
    float q =
        tn_quartic(t, -1.36681807F, 0.75266701F, -0.208569542F, 0.0290608052F, -0.00162746885F);
    float magnitude = p / (p + tn_multiply_add(q, t, 1));
    return copysignf(((magnitude > 1) | (t > 3.92F)) ? 1 : magnitude, x);
}

/* e^-t^2 times a fitted ratio. The rounding of t^2 adds 2e-7 t^2 to the relative error, which is
 * about what the last bit of x is worth. */
static inline float tn_erfc(float x)
{
    float t = fabsf(x) > 10 ? 10 : fabsf(x);
    float p = tn_multiply_add(tn_multiply_add(0.0826238096F, t, 0.436533511F), t, 0.972221851F);
    float q = tn_quartic(t, 1, 2.10059619F, 1.80688095F, 0.772680521F, 0.146491438F);
    float tail = tn_exp_of_negative(-t * t) * (tn_multiply_add(p, t, 1) / q);
    return x < 0 ? 2 - tail : tail;
}

#endif
