/* From biased sums to outputs. NEON has both of TFLite's roundings as instructions:
 *
 *     x = sqrdmulh(v << left, M);   x -= v < 0 && right > 0;   result = srshl(x, -right)
 *
 * The subtraction sends the second rounding's ties away from zero, and TN_FINISH_SHORT needs
 * neither it nor the left shift. TN_FINISH_ONCE truncates the product with sqdmulh and always
 * shifts right, which rounds once. A tn_finish holds M, `left`, and -right as its `shifts`. */
#ifndef TN_KERNELS_ARM_FINISH_H
#define TN_KERNELS_ARM_FINISH_H

#include "kernels/arm/vectors.h"

/* Finishes `count` rows of sums into as many pixels. Floats are clamped already. */
void tn_finish_rows_neon(const tn_finish *finish, const sums *rows, int32_t count, char *out,
                         ptrdiff_t stride);

typedef struct rescaler {
    int32x4_t left_shifts, multipliers, shifts;
} rescaler;

typedef struct narrower {
    int16x8_t zero_point;
    int8x16_t min, max;
} narrower;

TEMPLATE rescaler rescaler_of(const tn_finish *finish, int lane)
{
    return (rescaler){(int32x4_t)load(finish->left_shifts + lane),
                      (int32x4_t)load(finish->multipliers + lane),
                      (int32x4_t)load(finish->shifts + lane)};
}

TEMPLATE narrower narrower_of(const tn_finish *finish)
{
    return (narrower){vdupq_n_s16((int16_t)finish->zero_point), vdupq_n_s8((int8_t)finish->min),
                      vdupq_n_s8((int8_t)finish->max)};
}

TEMPLATE int32x4_t rescale(tn_finish_kind kind, const rescaler *r, vector sum)
{
    int32x4_t v = (int32x4_t)(kind == TN_FINISH_SHORT ? sum : vshlq_u32(sum, r->left_shifts));
    int32x4_t x =
        kind == TN_FINISH_ONCE ? vqdmulhq_s32(v, r->multipliers) : vqrdmulhq_s32(v, r->multipliers);
    if (kind == TN_FINISH_FULL)
        x = vsraq_n_s32(x, vandq_s32(v, r->shifts), 31);
    return vrshlq_s32(x, r->shifts);
}

TEMPLATE int16x8_t to_int16(int32x4_t low, int32x4_t high)
{
    return vqmovn_high_s32(vqmovn_s32(low), high);
}

TEMPLATE vector to_bytes(const narrower *n, int16x8_t low, int16x8_t high)
{
    int8x16_t bytes = vqmovn_high_s16(vqmovn_s16(vqaddq_s16(low, n->zero_point)),
                                      vqaddq_s16(high, n->zero_point));
    return (vector)vminq_s8(vmaxq_s8(bytes, n->min), n->max);
}

/* Stores a pixel's sums, clamped if they are floats. */
TEMPLATE void store_sums(bool floats, float_vector min, float_vector max, sums pixel, char *to)
{
    UNROLLED (q, 4)
        store(to + 16 * q, floats ? clamp_floats(min, max, pixel.quarter[q]) : pixel.quarter[q]);
}

#endif
