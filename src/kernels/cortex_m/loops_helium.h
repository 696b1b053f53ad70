/* The loops of loops.h for Helium: Cortex-M55 and M85. A tile is four int8 patches, each starting
 * a whole number of vectors after the last. Predicates cut the last vector of a run short. */
#ifndef TN_KERNELS_LOOPS_HELIUM_H
#define TN_KERNELS_LOOPS_HELIUM_H

#include <arm_mve.h>

enum {
    TN_TILE_PIXELS = 4,
    TN_TILE_CHANNELS = 16
};

static inline int8_t *tn_tile_patch(const tn_tile *tile, int32_t pixel)
{
    return (int8_t *)tile->patches + pixel * tn_patch_pitch(tile->depth);
}

static inline void tn_tile_fill(const tn_tile *tile, int32_t pixel, int8_t value)
{
    int8_t *patch = tn_tile_patch(tile, pixel);
    for (int32_t at = 0, depth = tile->depth; at < depth; at += 16)
        vstrbq_s8(patch + at, vdupq_n_s8(value));
}

static inline void tn_tile_put(const tn_tile *tile, int32_t pixel, int32_t at, const int8_t *values,
                               int32_t count)
{
    int8_t *to = tn_tile_patch(tile, pixel) + at;
    for (const int8_t *end = values + (count & ~15); values != end; values += 16, to += 16)
        vstrbq_s8(to, vldrbq_s8(values));
    if (count & 15) {
        mve_pred16_t last = vctp8q((uint32_t)count & 15);
        vstrbq_p_s8(to, vldrbq_z_s8(values, last), last);
    }
}

#define TN_HELIUM_COLUMN(weights)                                                                  \
    do {                                                                                           \
        int8x16_t w = (weights);                                                                   \
        sum0 = vmladavaq_s8(sum0, w, vldrbq_s8(x0));                                               \
        sum1 = vmladavaq_s8(sum1, w, vldrbq_s8(x1));                                               \
        sum2 = vmladavaq_s8(sum2, w, vldrbq_s8(x2));                                               \
        sum3 = vmladavaq_s8(sum3, w, vldrbq_s8(x3));                                               \
    } while (0)

TN_APART void tn_tile_multiply(const tn_tile *tile, const int8_t *filters, int32_t count,
                               uint32_t *sums)
{
    const int32_t vectors = tile->depth >> 4, rest = tile->depth & 15;
    const int32_t pitch = tn_patch_pitch(tile->depth);
    const int8_t *patches = (const int8_t *)tile->patches;
    for (uint32_t *end = sums + count; sums != end; sums++) {
        const int8_t *x0 = patches, *x1 = x0 + pitch, *x2 = x1 + pitch, *x3 = x2 + pitch;
        int32_t sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;
        for (int32_t i = 0; i < vectors; i++, filters += 16, x0 += 16, x1 += 16, x2 += 16, x3 += 16)
            TN_HELIUM_COLUMN(vldrbq_s8(filters));
        if (rest) {
            TN_HELIUM_COLUMN(vldrbq_z_s8(filters, vctp8q((uint32_t)rest)));
            filters += rest;
        }
        sums[0] = (uint32_t)sum0;
        sums[TN_TILE_CHANNELS] = (uint32_t)sum1;
        sums[2 * TN_TILE_CHANNELS] = (uint32_t)sum2;
        sums[3 * TN_TILE_CHANNELS] = (uint32_t)sum3;
    }
}

TN_APART void tn_dot_pair(const int8_t *x, const int8_t *w0, const int8_t *w1, int32_t depth,
                          uint32_t *sums)
{
    int32_t sum0 = 0, sum1 = 0;
    for (const int8_t *end = x + (depth & ~15); x != end; x += 16, w0 += 16, w1 += 16) {
        int8x16_t values = vldrbq_s8(x);
        sum0 = vmladavaq_s8(sum0, values, vldrbq_s8(w0));
        sum1 = vmladavaq_s8(sum1, values, vldrbq_s8(w1));
    }
    if (depth & 15) {
        mve_pred16_t last = vctp8q((uint32_t)depth & 15);
        int8x16_t values = vldrbq_z_s8(x, last);
        sum0 = vmladavaq_s8(sum0, values, vldrbq_z_s8(w0, last));
        sum1 = vmladavaq_s8(sum1, values, vldrbq_z_s8(w1, last));
    }
    sums[0] = (uint32_t)sum0;
    sums[1] = (uint32_t)sum1;
}

static inline int16x8_t tn_load_centred(const int8_t *bytes, int32_t zero_point)
{
    return vsubq_n_s16(vldrbq_s16(bytes), (int16_t)zero_point);
}

static inline int32_t tn_dot_centred(const tn_conv_s8_layer *conv, const int8_t *values,
                                     const int8_t *weights, int32_t count, uint32_t *sum)
{
    int32_t total = (int32_t)*sum;
    for (const int8_t *end = values + (count & ~7); values != end; values += 8, weights += 8)
        total = vmladavaq_s16(total, tn_load_centred(values, conv->input_zero_point),
                              tn_load_centred(weights, conv->weight_zero_point));
    *sum = (uint32_t)total;
    return count & ~7;
}

/* Eight channels at a time. A widening product takes either the even lanes or the odd ones. */
__attribute__((always_inline)) static inline void tn_sum_eight(const tn_span *span, int32_t channel,
                                                               int32_t count, int16_t x_zero,
                                                               int16_t w_zero, uint32_t *sums)
{
    const int32_t value_across = span->value_across, weight_across = span->weight_across;
    const int8_t *values = span->values + channel, *weights = span->weights + channel;
    const mve_pred16_t lanes = vctp16q((uint32_t)count);
    int32x4_t even = vdupq_n_s32(0), odd = even;
    for (int32_t rows = span->rows;; values += span->value_down, weights += span->weight_down) {
        const int8_t *value = values, *weight = weights;
        for (int32_t left = span->columns;; value += value_across, weight += weight_across) {
            int16x8_t x = count == 8 ? vldrbq_s16(value) : vldrbq_z_s16(value, lanes);
            int16x8_t w = count == 8 ? vldrbq_s16(weight) : vldrbq_z_s16(weight, lanes);
            x = vsubq_n_s16(x, x_zero);
            w = vsubq_n_s16(w, w_zero);
            even = vaddq_s32(even, vmullbq_int_s16(x, w));
            odd = vaddq_s32(odd, vmulltq_int_s16(x, w));
            if (--left == 0)
                break;
        }
        if (--rows == 0)
            break;
    }
    const uint32x4_t every_other = vidupq_n_u32(0, 2);
    vstrwq_scatter_shifted_offset_u32(sums, every_other, vreinterpretq_u32_s32(even));
    vstrwq_scatter_shifted_offset_u32(sums + 1, every_other, vreinterpretq_u32_s32(odd));
}

TN_APART int32_t tn_sum_span(const tn_conv_s8_layer *conv, const tn_span *span, int32_t first,
                             int32_t count, uint32_t *sums)
{
    const int16_t x_zero = (int16_t)conv->input_zero_point,
                  w_zero = (int16_t)conv->weight_zero_point;
    const tn_span taps = *span;
    for (int32_t end = first + (count & ~7); first != end; first += 8, sums += 8)
        tn_sum_eight(&taps, first, 8, x_zero, w_zero, sums);
    if (count & 7)
        tn_sum_eight(&taps, first, count & 7, x_zero, w_zero, sums);
    return count;
}

/* tn_rescale in each lane, with `left` being 31 less the shift. A value must be under half of
 * 2 to the shift, as RESCALE requires, so raising it cannot overflow. */
static inline int32x4_t tn_rescale_twice(int32x4_t value, int32x4_t multiplier, int32x4_t left)
{
    int32x4_t down = vminq_s32(left, vdupq_n_s32(0));
    int32x4_t high = vqrdmulhq_s32(vshlq_s32(value, vsubq_s32(left, down)), multiplier);
    /* VRSHL rounds ties up; a negative value's go down. */
    return vrshlq_s32(vaddq_s32(high, vshrq_n_s32(vandq_s32(value, down), 31)), down);
}

static inline int32x4_t tn_rescale_once(int32x4_t value, int32x4_t multiplier, int32x4_t left)
{
    int32x4_t down = vminq_s32(left, vdupq_n_s32(-1));
    return vrshlq_s32(vqdmulhq_s32(vshlq_s32(value, vsubq_s32(left, down)), multiplier), down);
}

static inline int32x4_t tn_to_range(int32x4_t value, int32_t zero_point, int32_t min, int32_t max)
{
    value = vmaxq_s32(vqaddq_n_s32(value, zero_point), vdupq_n_s32(min));
    return vminq_s32(value, vdupq_n_s32(max));
}

/* The usual case: each channel has a scale of its own, and rounds twice. */
TN_APART void tn_finish_usual(const tn_conv_s8_layer *conv, int32_t first, int32_t count,
                              const int32_t *sum, int8_t *output)
{
    const tn_requant *requant = &conv->requant;
    const int32_t zero_point = requant->zero_point, min = requant->min, max = requant->max;
    const int32_t *bias = conv->bias + first, *multiplier = requant->multipliers + first;
    const int8_t *shift = requant->shifts + first;
    for (; count >= 4; count -= 4, sum += 4, bias += 4, multiplier += 4, shift += 4, output += 4) {
        int32x4_t value = vaddq_s32(vldrwq_s32(sum), vldrwq_s32(bias));
        int32x4_t left = vsubq_s32(vdupq_n_s32(31), vldrbq_s32(shift));
        value = tn_rescale_twice(value, vldrwq_s32(multiplier), left);
        vstrbq_s32(output, tn_to_range(value, zero_point, min, max));
    }
    if (count > 0) {
        mve_pred16_t lanes = vctp32q((uint32_t)count);
        int32x4_t value = vaddq_s32(vldrwq_z_s32(sum, lanes), vldrwq_z_s32(bias, lanes));
        int32x4_t left = vsubq_s32(vdupq_n_s32(31), vldrbq_z_s32(shift, lanes));
        value = tn_rescale_twice(value, vldrwq_z_s32(multiplier, lanes), left);
        vstrbq_p_s32(output, tn_to_range(value, zero_point, min, max), lanes);
    }
}

TN_APART void tn_finish_other(const tn_conv_s8_layer *conv, int32_t first, int32_t count,
                              const int32_t *sums, int8_t *output)
{
    const tn_requant *requant = &conv->requant;
    int32x4_t multiplier = vdupq_n_s32(*requant->multipliers),
              shift = vdupq_n_s32(*requant->shifts);
    for (int32_t i = 0; i < count; i += 4) {
        mve_pred16_t lanes = vctp32q((uint32_t)(count - i));
        if (requant->per_channel) {
            multiplier = vldrwq_z_s32(requant->multipliers + first + i, lanes);
            shift = vldrbq_z_s32(requant->shifts + first + i, lanes);
        }
        int32x4_t value =
            vaddq_s32(vldrwq_z_s32(sums + i, lanes), vldrwq_z_s32(conv->bias + first + i, lanes));
        int32x4_t left = vsubq_s32(vdupq_n_s32(31), shift);
        value = requant->round_twice ? tn_rescale_twice(value, multiplier, left)
                                     : tn_rescale_once(value, multiplier, left);
        value = tn_to_range(value, requant->zero_point, requant->min, requant->max);
        vstrbq_p_s32(output + i, value, lanes);
    }
}

static inline void tn_finish_sums(const tn_conv_s8_layer *conv, int32_t first, int32_t count,
                                  const uint32_t *sums, int8_t *output)
{
    if (conv->requant.per_channel && conv->requant.round_twice)
        tn_finish_usual(conv, first, count, (const int32_t *)sums, output);
    else
        tn_finish_other(conv, first, count, (const int32_t *)sums, output);
}

/* A term's shift is at least 31. */
static inline int32x4_t tn_term_lanes(const tn_add_term *term, int32_t left_shift,
                                      const int8_t *values)
{
    int32x4_t value = vshlq_r_s32(vsubq_n_s32(vldrbq_s32(values), term->zero_point), left_shift);
    int32x4_t high = vqrdmulhq_n_s32(value, term->multiplier);
    high = vmlaq_n_s32(high, vshrq_n_s32(value, 31), term->shift > 31);
    return vmulq_n_s32(vrshlq_n_s32(high, 31 - term->shift), term->sign);
}

static inline int32_t tn_add_run(const tn_add_s8_layer *add, const int8_t *a, const int8_t *b,
                                 int8_t *output, int32_t count)
{
    for (int8_t *end = output + (count & ~3); output != end; a += 4, b += 4, output += 4) {
        int32x4_t sum = vaddq_s32(tn_term_lanes(&add->a, add->left_shift, a),
                                  tn_term_lanes(&add->b, add->left_shift, b));
        sum = tn_rescale_twice(sum, vdupq_n_s32(add->multiplier), vdupq_n_s32(31 - add->shift));
        vstrbq_s32(output, tn_to_range(sum, add->zero_point, add->min, add->max));
    }
    return count & ~3;
}

static inline int32_t tn_max_run(const int8_t *values, int8_t *largest, int32_t count)
{
    for (int32_t i = 0; i < count; i += 16) {
        mve_pred16_t lanes = vctp8q((uint32_t)(count - i));
        int8x16_t larger =
            vmaxq_s8(vldrbq_z_s8(values + i, lanes), vldrbq_z_s8(largest + i, lanes));
        vstrbq_p_s8(largest + i, larger, lanes);
    }
    return count;
}

#endif
