/* What the NEON microkernels share. Vectors of every type travel as `vector`, which lets one
 * template serve them all. Its lanes are unsigned, so that sums may wrap. */
#ifndef TN_KERNELS_ARM_VECTORS_H
#define TN_KERNELS_ARM_VECTORS_H

#include <arm_neon.h>
#include <string.h>

#include "kernels/arm/neon.h"
#include "kernels/tuned/templates.h"

typedef uint32x4_t vector;
typedef float32x4_t float_vector;

/* The 16 sums of one pixel. */
typedef struct sums {
    vector quarter[4];
} sums;

TEMPLATE vector load(const void *at)
{
    return (vector)vld1q_u8(at);
}

TEMPLATE void store(void *at, vector value)
{
    vst1q_u8(at, (uint8x16_t)value);
}

/* Four bytes, into the first lane. */
TEMPLATE vector load_4(const void *at)
{
    vector value;
    __asm__("ldr %s0, %1" : "=w"(value) : "m"(*(const char(*)[4])at));
    return value;
}

TEMPLATE vector load_8(const void *at)
{
    vector value;
    __asm__("ldr %d0, %1" : "=w"(value) : "m"(*(const char(*)[8])at));
    return value;
}

TEMPLATE float_vector broadcast_float(float value)
{
    return vdupq_n_f32(value);
}

TEMPLATE sums load_sums(const void *at)
{
    const char *bytes = at;
    return (sums){{load(bytes), load(bytes + 16), load(bytes + 32), load(bytes + 48)}};
}

/* A NaN passes through. */
TEMPLATE vector clamp_floats(float_vector min, float_vector max, vector values)
{
    return (vector)vminq_f32(vmaxq_f32((float_vector)values, min), max);
}

/* Multiply-adds are written in assembly. A tile fills the registers, and given intrinsics compilers
 * copy its sums about until they spill. */
TEMPLATE void add_float_product(vector *sum, vector a, vector b)
{
    __asm__("fmla %0.4s, %1.4s, %2.4s" : "+w"(*sum) : "w"(a), "w"(b));
}

#endif
