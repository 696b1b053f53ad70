/* The loops of loops.h in plain C. They load only bytes, so nothing need be aligned. A tile is two
 * int8 patches, one after the other. */
#ifndef TN_KERNELS_LOOPS_PLAIN_H
#define TN_KERNELS_LOOPS_PLAIN_H

#include <string.h>

#include "loops_scalar.h"

enum {
    TN_TILE_PIXELS = 2,
    TN_TILE_CHANNELS = 32
};

static inline int8_t *tn_tile_patch(const tn_tile *tile, int32_t pixel)
{
    return (int8_t *)tile->patches + pixel * tile->depth;
}

static inline void tn_tile_fill(const tn_tile *tile, int32_t pixel, int8_t value)
{
    memset(tn_tile_patch(tile, pixel), value, (size_t)tile->depth);
}

static inline void tn_tile_put(const tn_tile *tile, int32_t pixel, int32_t at, const int8_t *values,
                               int32_t count)
{
    memcpy(tn_tile_patch(tile, pixel) + at, values, (size_t)count);
}

/* Left alone, GCC moves all the loads of an unrolled loop to its top, and runs out of registers. */
static inline void tn_keep_order(void)
{
#if defined(__GNUC__) && !TN_VECTORISED
    __asm__ volatile("");
#endif
}

#define TN_PLAIN_PAIR(i) (sum0 += (uint32_t)(x[i] * w0[i]), sum1 += (uint32_t)(x[i] * w1[i]))

TN_APART void tn_dot_pair(const int8_t *x, const int8_t *w0, const int8_t *w1, int32_t depth,
                          uint32_t *sums)
{
    const int32_t unrolled = TN_VECTORISED || TN_THUMB1 ? 0 : depth & ~3, left = depth - unrolled;
    uint32_t sum0 = 0, sum1 = 0;
    for (const int8_t *end = x + unrolled; x != end; x += 4, w0 += 4, w1 += 4)
        TN_PLAIN_PAIR(0), TN_PLAIN_PAIR(1), TN_PLAIN_PAIR(2), TN_PLAIN_PAIR(3);
    x += left, w0 += left, w1 += left;
    for (int32_t i = -left; i != 0; i++) /* counting up to 0 saves a register */
        TN_PLAIN_PAIR(i);
    sums[0] = sum0;
    sums[1] = sum1;
}

/* Two patches by two filters: four loads serve four products. A patch is too short for its sum to
 * overflow, and signed sums are ones that a compiler will not regroup. */
#define TN_PLAIN_SQUARE(i)                                                                         \
    (sum00 += x0[i] * w0[i], sum01 += x0[i] * w1[i], sum10 += x1[i] * w0[i],                       \
     sum11 += x1[i] * w1[i], tn_keep_order())

TN_APART void tn_tile_square(const tn_tile *tile, const int8_t *w0, const int8_t *w1,
                             uint32_t *sums)
{
    const int8_t *x0 = tn_tile_patch(tile, 0), *x1 = tn_tile_patch(tile, 1);
    const int32_t unrolled = TN_VECTORISED ? 0 : tile->depth & ~7;
    int32_t sum00 = 0, sum01 = 0, sum10 = 0, sum11 = 0;
    for (const int8_t *end = x0 + unrolled; x0 != end; x0 += 8, x1 += 8, w0 += 8, w1 += 8) {
        TN_PLAIN_SQUARE(0), TN_PLAIN_SQUARE(1), TN_PLAIN_SQUARE(2), TN_PLAIN_SQUARE(3);
        TN_PLAIN_SQUARE(4), TN_PLAIN_SQUARE(5), TN_PLAIN_SQUARE(6), TN_PLAIN_SQUARE(7);
    }
    for (int32_t i = 0, left = tile->depth - unrolled; i < left; i++)
        TN_PLAIN_SQUARE(i);
    sums[0] = (uint32_t)sum00;
    sums[1] = (uint32_t)sum01;
    sums[TN_TILE_CHANNELS] = (uint32_t)sum10;
    sums[TN_TILE_CHANNELS + 1] = (uint32_t)sum11;
}

static inline void tn_tile_multiply(const tn_tile *tile, const int8_t *filters, int32_t count,
                                    uint32_t *sums)
{
    for (int32_t i = 0, depth = tile->depth; i < count; i += 2) {
        const int8_t *w0 = filters + i * depth, *w1 = i + 1 < count ? w0 + depth : w0;
        if (TN_THUMB1) {
            tn_dot_pair(tn_tile_patch(tile, 0), w0, w1, depth, sums + i);
            tn_dot_pair(tn_tile_patch(tile, 1), w0, w1, depth, sums + TN_TILE_CHANNELS + i);
        } else {
            tn_tile_square(tile, w0, w1, sums + i);
        }
    }
}

/* Four channels at a time, so that their sums stay in registers. */
TN_APART void tn_sum_four(const tn_span *span, int32_t channel, int32_t zero, uint32_t *sums)
{
    const int32_t value_across = span->value_across, weight_across = span->weight_across;
    uint32_t sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;
    for (int32_t row = 0; row < span->rows; row++) {
        const int8_t *x = span->values + (channel + row * span->value_down);
        const int8_t *w = span->weights + (channel + row * span->weight_down);
        for (int32_t left = span->columns;; x += value_across, w += weight_across) {
            sum0 += (uint32_t)((x[0] - zero) * w[0]);
            sum1 += (uint32_t)((x[1] - zero) * w[1]);
            tn_keep_order();
            sum2 += (uint32_t)((x[2] - zero) * w[2]);
            sum3 += (uint32_t)((x[3] - zero) * w[3]);
            if (--left == 0)
                break;
        }
    }
    sums[0] = sum0;
    sums[1] = sum1;
    sums[2] = sum2;
    sums[3] = sum3;
}

static inline int32_t tn_sum_span(const tn_conv_s8_layer *conv, const tn_span *span, int32_t first,
                                  int32_t count, uint32_t *sums)
{
    if (TN_VECTORISED || conv->weight_zero_point != 0 || count < 4)
        return 0;
    for (int32_t next = 0; next < count; next += 4) {
        int32_t i = tn_least(next, count - 4); /* the last four may overlap those before */
        tn_sum_four(span, first + i, conv->input_zero_point, sums + i);
    }
    return count;
}

/* Plain C has nothing to add to the callers' own loops. */
#define tn_dot_centred(conv, values, weights, count, sum) 0
#define tn_max_run(values, largest, count) 0

#endif
