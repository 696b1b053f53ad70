/* Float functions without branches or calls, so that loops over them vectorise. Each is within
 * 4e-7 of the true value, relative to it; tests/unit/test_functions.c measures that. */
#ifndef TN_KERNELS_FUNCTIONS_H
#define TN_KERNELS_FUNCTIONS_H

#include <math.h>
#include <string.h>

#include "kernel.h"

static inline float tn_power_of_2(int32_t exponent)
{
    uint32_t bits = (uint32_t)(exponent + 127) << 23;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* x = n ln 2 + r, with |r| <= ln 2 / 2. Returns e^r - 1. */
static inline float tn_reduce_exp(float x, int32_t *n)
{
    const float shifter = 12582912.0F; /* 1.5 * 2^23: adding it rounds to a whole number */
    float shifted = x * 1.44269504F + shifter, whole = shifted - shifter;
    uint32_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    *n = (int32_t)(bits & 0x3ff) - (int32_t)(bits & 0x200) * 2;
    float r = (x - whole * 0.693145752F) - whole * 1.42860677e-6F;
    float tail =
        0.500000007F +
        r * (0.166665381F + r * (0.0416662668F + r * (0.00836723929F + r * 0.00139475822F)));
    return r + r * r * tail;
}

static inline float tn_exp(float x)
{
    int32_t n;
    float fraction = 1 + tn_reduce_exp(tn_clamp_f32(x, -105, 89), &n);
    /* Two factors reach the subnormals and infinity, which one exponent field cannot. */
    return fraction * tn_power_of_2(n >> 1) * tn_power_of_2(n - (n >> 1));
}

static inline float tn_sigmoid(float x)
{
    int32_t n;
    float magnitude = fabsf(x);
    float fraction = 1 + tn_reduce_exp(-(magnitude > 87 ? 87 : magnitude), &n);
    float small = magnitude > 87 ? 0 : fraction * tn_power_of_2(n);
    return (x < 0 ? small : 1) / (1 + small);
}

/* From e^2x - 1, which keeps its precision near 0. */
static inline float tn_tanh(float x)
{
    int32_t n;
    float magnitude = fabsf(x);
    float part = tn_reduce_exp(2 * (magnitude > 10 ? 10 : magnitude), &n), scale = tn_power_of_2(n);
    float grown = part * scale + (scale - 1);
    return copysignf(grown / (grown + 2), x);
}

/* A polynomial near 0, and 1 - e^(a polynomial) further out. */
static inline float tn_erf(float x)
{
    int32_t n;
    float t = fabsf(x) > 4 ? 4 : fabsf(x), s = t * t;
    float near =
        t + t * (0.128379129F +
                 s * (-0.376123557F +
                      s * (0.112804116F +
                           s * (-0.0267177069F + s * (0.00492478896F + s * -0.000566015301F)))));
    float u = t - 1;
    float far =
        1 + tn_reduce_exp(
                -1.84960564F +
                    u * (-2.6389563F +
                         u * (-0.843251562F +
                              u * (-0.0409408005F + u * (0.00891652299F + u * -0.00110497476F)))),
                &n);
    far = 1 - far * tn_power_of_2(n);
    return copysignf(t < 1 ? near : far, x);
}

#endif
