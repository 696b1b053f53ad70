/* The operations of simd.h on AArch64. */
#ifndef TN_KERNELS_SIMD_NEON_H
#define TN_KERNELS_SIMD_NEON_H

#include <arm_neon.h>

#include "kernels/simd/pieces.h"

typedef int32_t lane_mask; /* how many */

TEMPLATE lane_mask first_lanes(int32_t count)
{
    return count;
}

TEMPLATE vector load_lanes(const void *at, lane_mask count)
{
    if (count >= LANES)
        return load(at);
    vector value = {0};
    UNROLLED (lane, LANES - 1) {
        uint32_t bits = 0;
        if (lane < count)
            memcpy(&bits, (const char *)at + 4 * lane, sizeof bits);
        value[lane] = bits;
    }
    return value;
}

TEMPLATE void store_lanes(void *at, vector value, lane_mask count)
{
    if (count >= LANES) {
        store(at, value);
        return;
    }
    UNROLLED (lane, LANES - 1)
        if (lane < count)
            memcpy((char *)at + 4 * lane, &(uint32_t){value[lane]}, 4);
}

TEMPLATE vf32 multiply_add(vf32 a, vf32 b, vf32 c)
{
    return (vf32)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}

TEMPLATE vf32 clamp_floats(vf32 values, vf32 min, vf32 max)
{
    return (vf32)vminq_f32(vmaxq_f32((float32x4_t)values, (float32x4_t)min), (float32x4_t)max);
}

TEMPLATE vs32 lane_numbers(void)
{
    return (vs32){0, 1, 2, 3};
}

TEMPLATE vf32 where_less(vf32 x, vf32 y, vf32 a, vf32 b)
{
    return (vf32)vbslq_f32((uint32x4_t)(x < y), (float32x4_t)a, (float32x4_t)b);
}

TEMPLATE vf32 larger(vf32 a, vf32 b)
{
    return (vf32)vmaxq_f32((float32x4_t)a, (float32x4_t)b);
}

TEMPLATE vf32 smaller(vf32 a, vf32 b)
{
    return (vf32)vminq_f32((float32x4_t)a, (float32x4_t)b);
}

TEMPLATE vf32 max_floats(vf32 a, vf32 b)
{
    return larger(a, b);
}

TEMPLATE vf32 min_floats(vf32 a, vf32 b)
{
    return smaller(a, b);
}

TEMPLATE vs32 larger_signed(vs32 a, vs32 b)
{
    return (vs32)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}

TEMPLATE vector larger_unsigned(vector a, vector b)
{
    return (vector)vmaxq_u32((uint32x4_t)a, (uint32x4_t)b);
}

TEMPLATE uint32_t lanes_not_less(vf32 a, vf32 b)
{
    return vaddvq_u32((uint32x4_t)(~(a < b) & (vs32){1, 2, 4, 8}));
}

TEMPLATE vf32 square_root(vf32 x)
{
    return (vf32)vsqrtq_f32((float32x4_t)x);
}

TEMPLATE vf32 rough_inverse_root(vf32 x)
{
    const float32x4_t y = vrsqrteq_f32((float32x4_t)x);
    return (vf32)(y * vrsqrtsq_f32((float32x4_t)x * y, y));
}

TEMPLATE vf32 round_down(vf32 x)
{
    return (vf32)vrndmq_f32((float32x4_t)x);
}

TEMPLATE vf32 round_to_even(vf32 x)
{
    return (vf32)vrndnq_f32((float32x4_t)x);
}

TEMPLATE vf32 even_floats(vf32 a, vf32 b)
{
    return (vf32)vuzp1q_f32((float32x4_t)a, (float32x4_t)b);
}

TEMPLATE vf32 odd_floats(vf32 a, vf32 b)
{
    return (vf32)vuzp2q_f32((float32x4_t)a, (float32x4_t)b);
}

TEMPLATE vf32 pick_floats(vf32 values, vs32 lanes)
{
    return (vf32)vqtbl1q_u8((uint8x16_t)values, (uint8x16_t)(lanes * 0x04040404 + 0x03020100));
}

TEMPLATE vf32 where_negative(vf32 x, vf32 a, vf32 b)
{
    return (vf32)vbslq_f32(vcltzq_f32((float32x4_t)x), (float32x4_t)a, (float32x4_t)b);
}

TEMPLATE vs8 clamp_s8(vs8 values, vs8 min, vs8 max)
{
    return (vs8)vminq_s8(vmaxq_s8((int8x16_t)values, (int8x16_t)min), (int8x16_t)max);
}

TEMPLATE vs16 clamp_s16(vs16 values, vs16 min, vs16 max)
{
    return (vs16)vminq_s16(vmaxq_s16((int16x8_t)values, (int16x8_t)min), (int16x8_t)max);
}

TEMPLATE vs16 add_saturated(vs16 a, vs16 b)
{
    return (vs16)vqaddq_s16((int16x8_t)a, (int16x8_t)b);
}

TEMPLATE vs16 load_as_s16(const void *at)
{
    return (vs16)vmovl_s8(vld1_s8(at));
}

TEMPLATE vs32 load_as_s32(const void *at)
{
    return (vs32)vmovl_s16(vget_low_s16(vmovl_s8(vget_low_s8((int8x16_t)broadcast_4(at)))));
}

TEMPLATE vs16 narrow_to_s16(vs32 a, vs32 b)
{
    return (vs16)vqmovn_high_s32(vqmovn_s32((int32x4_t)a), (int32x4_t)b);
}

TEMPLATE vs8 narrow_to_s8(vs16 a, vs16 b)
{
    return (vs8)vqmovn_high_s16(vqmovn_s16((int16x8_t)a), (int16x8_t)b);
}

TEMPLATE vs16 words_in_order(vs16 words)
{
    return words;
}

TEMPLATE vs8 bytes_in_order(vs8 bytes)
{
    return bytes;
}

#endif
