/* The loops of loops.h for the DSP extension: Cortex-M4, M7 and M33.
 *
 * SMLAD multiplies two pairs of int16. A word of four int8 widens into two such pairs, its even
 * bytes and its odd ones. A tile is kept widened: for every four places it has four words, the
 * even and odd pairs of the first patch and then of the second. */
#ifndef TN_KERNELS_LOOPS_DSP_H
#define TN_KERNELS_LOOPS_DSP_H

#include <arm_acle.h>

#include "../portable/loops_scalar.h"

enum {
    TN_TILE_PIXELS = 2,
    TN_TILE_CHANNELS = 32
};

typedef int32_t __attribute__((may_alias)) tn_word;
typedef int16_t __attribute__((may_alias)) tn_halfword;
typedef struct __attribute__((packed, may_alias)) tn_unaligned {
    int32_t word;
} tn_unaligned;

static inline int32_t tn_load_four(const int8_t *bytes)
{
    return ((const tn_unaligned *)bytes)->word;
}

/* The same, stepping the pointer. Hiding its new value gets a load that does both. */
static inline int32_t tn_take_four(const int8_t **bytes)
{
    int32_t word = tn_load_four(*bytes);
    *bytes += 4;
    __asm__("" : "+r"(*bytes));
    return word;
}

/* One to three bytes, and zeros after them. */
static inline int32_t tn_load_few(const int8_t *bytes, int32_t count)
{
    uint32_t word = 0;
    while (count-- > 0)
        word = word << 8 | (uint8_t)bytes[count];
    return (int32_t)word;
}

static inline int32_t tn_twice(int32_t value)
{
    return (int32_t)((uint16_t)value * 0x10001U);
}

/* GCC spends an instruction on the rotation that these two have built in. Being volatile, they
 * also keep it from moving all of a loop's loads to the top, where registers run out. */
static inline int32_t tn_odd_bytes(int32_t word)
{
    int32_t pair;
    __asm__ volatile("sxtb16 %0, %1, ror #8" : "=r"(pair) : "r"(word));
    return pair;
}

static inline int32_t tn_add_odd_bytes(int32_t addend, int32_t word)
{
    int32_t pair;
    __asm__ volatile("sxtab16 %0, %1, %2, ror #8" : "=r"(pair) : "r"(addend), "r"(word));
    return pair;
}

/* GCC does not use the load of two words that also steps the pointer. */
static inline void tn_take_two(const tn_word **from, int32_t *first, int32_t *second)
{
#if defined(__thumb2__)
    __asm__ volatile("ldrd %0, %1, [%2], #8"
                     : "=&r"(*first), "=&r"(*second), "+r"(*from)
                     :
                     : "memory");
#else
    *first = *(*from)++;
    *second = *(*from)++;
#endif
}

static inline void tn_tile_fill(const tn_tile *tile, int32_t pixel, int8_t value)
{
    tn_word *words = (tn_word *)tile->patches + 2 * pixel;
    for (int32_t at = 0, depth = tile->depth; at < depth; at += 4)
        words[at] = words[at + 1] = tn_twice(value);
}

static inline void tn_tile_put(const tn_tile *tile, int32_t pixel, int32_t at, const int8_t *values,
                               int32_t count)
{
    tn_word *words = (tn_word *)tile->patches + 2 * pixel + (at & ~3);
    if (at & 3) {
        for (at &= 3; at < 4 && count > 0; at++, count--)
            ((tn_halfword *)(words + (at & 1)))[at >> 1] = *values++;
        words += 4;
    }
    for (const int8_t *end = values + (count & ~3); values != end; words += 4) {
        int32_t four = tn_take_four(&values), odd = tn_odd_bytes(four);
        words[0] = __sxtb16(four);
        words[1] = odd;
    }
    for (int32_t i = 0; i < (count & 3); i++)
        ((tn_halfword *)(words + (i & 1)))[i >> 1] = values[i];
}

/* Four places of two patches by two filters, in sixteen instructions. */
#define TN_DSP_SQUARE(four0, four1)                                                                \
    do {                                                                                           \
        int32_t even0 = (four0), odd0 = tn_odd_bytes(even0);                                       \
        int32_t even1 = (four1), odd1 = tn_odd_bytes(even1), even, odd;                            \
        even0 = __sxtb16(even0);                                                                   \
        even1 = __sxtb16(even1);                                                                   \
        tn_take_two(&x, &even, &odd);                                                              \
        sum00 = __smlad(odd, odd0, __smlad(even, even0, sum00));                                   \
        sum01 = __smlad(odd, odd1, __smlad(even, even1, sum01));                                   \
        tn_take_two(&x, &even, &odd);                                                              \
        sum10 = __smlad(odd, odd0, __smlad(even, even0, sum10));                                   \
        sum11 = __smlad(odd, odd1, __smlad(even, even1, sum11));                                   \
    } while (0)

static inline void tn_store_square(uint32_t *sums, int32_t sum00, int32_t sum01, int32_t sum10,
                                   int32_t sum11)
{
    sums[0] = (uint32_t)sum00;
    sums[1] = (uint32_t)sum01;
    sums[TN_TILE_CHANNELS] = (uint32_t)sum10;
    sums[TN_TILE_CHANNELS + 1] = (uint32_t)sum11;
}

/* The places past the last multiple of 16, for a layer that has any. */
TN_APART void tn_tile_add_rest(const tn_tile *tile, const int8_t *filters, int32_t count,
                               uint32_t *sums)
{
    const int32_t depth = tile->depth, done = depth & ~15, few = depth & 3;
    for (filters += done; count > 0; count -= 2, sums += 2) {
        const tn_word *x = (const tn_word *)tile->patches + done;
        const int8_t *w0 = filters, *w1 = count > 1 ? w0 + depth : w0;
        int32_t sum00 = (int32_t)sums[0], sum10 = (int32_t)sums[TN_TILE_CHANNELS];
        int32_t sum01 = (int32_t)sums[1], sum11 = (int32_t)sums[TN_TILE_CHANNELS + 1];
        for (const tn_word *end = x + (depth & 12); x != end; w0 += 4, w1 += 4)
            TN_DSP_SQUARE(tn_load_four(w0), tn_load_four(w1));
        if (few)
            TN_DSP_SQUARE(tn_load_few(w0, few), tn_load_few(w1, few));
        tn_store_square(sums, sum00, sum01, sum10, sum11);
        filters += count > 2 ? 2 * depth : 0;
    }
}

TN_APART void tn_tile_multiply(const tn_tile *tile, const int8_t *filters, int32_t count,
                               uint32_t *sums)
{
    const int32_t depth = tile->depth;
    const tn_word *patches = (const tn_word *)tile->patches, *end = patches + (depth & ~15);
    for (int32_t i = 0; i < count; i += 2) {
        const int8_t *w0 = filters + i * depth, *w1 = i + 1 < count ? w0 + depth : w0;
        int32_t sum00 = 0, sum01 = 0, sum10 = 0, sum11 = 0;
        for (const tn_word *x = patches; x != end;) {
            TN_DSP_SQUARE(tn_take_four(&w0), tn_take_four(&w1));
            TN_DSP_SQUARE(tn_take_four(&w0), tn_take_four(&w1));
            TN_DSP_SQUARE(tn_take_four(&w0), tn_take_four(&w1));
            TN_DSP_SQUARE(tn_take_four(&w0), tn_take_four(&w1));
        }
        tn_store_square(sums + i, sum00, sum01, sum10, sum11);
    }
    if (depth & 15)
        tn_tile_add_rest(tile, filters, count, sums);
}

static inline int32_t tn_add_four(int32_t sum, int32_t even, int32_t odd, const int8_t *weights)
{
    int32_t four = tn_load_four(weights);
    return __smlad(odd, tn_odd_bytes(four), __smlad(even, __sxtb16(four), sum));
}

TN_APART void tn_dot_pair(const int8_t *x, const int8_t *w0, const int8_t *w1, int32_t depth,
                          uint32_t *sums)
{
    int32_t sum0 = 0, sum1 = 0;
    for (const int8_t *end = x + (depth & ~3); x != end; x += 4, w0 += 4, w1 += 4) {
        int32_t four = tn_load_four(x), odd = tn_odd_bytes(four), even = __sxtb16(four);
        sum0 = tn_add_four(sum0, even, odd, w0);
        sum1 = tn_add_four(sum1, even, odd, w1);
    }
    sums[0] = (uint32_t)sum0;
    sums[1] = (uint32_t)sum1;
    for (int32_t i = 0; i < (depth & 3); i++) {
        sums[0] += (uint32_t)(x[i] * w0[i]);
        sums[1] += (uint32_t)(x[i] * w1[i]);
    }
}

static inline int32_t tn_dot_centred(const tn_conv_s8_layer *conv, const int8_t *values,
                                     const int8_t *weights, int32_t count, uint32_t *sum)
{
    const int32_t x_offset = tn_twice(-conv->input_zero_point);
    const int32_t w_offset = tn_twice(-conv->weight_zero_point);
    int32_t total = (int32_t)*sum;
    for (const int8_t *end = values + (count & ~3); values != end; values += 4, weights += 4) {
        int32_t x = tn_load_four(values), w = tn_load_four(weights);
        total = __smlad(tn_add_odd_bytes(x_offset, x), tn_add_odd_bytes(w_offset, w), total);
        total = __smlad(__sxtab16(x_offset, x), __sxtab16(w_offset, w), total);
    }
    *sum = (uint32_t)total;
    return count & ~3;
}

/* Four channels at a time. An undilated row of taps has one index for values and weights. */
static inline void tn_sum_fours(const tn_conv_s8_layer *conv, const tn_span *span, int32_t first,
                                int32_t count, uint32_t *sums, int32_t dilation)
{
    const int32_t x_offset = tn_twice(-conv->input_zero_point);
    const int32_t w_offset = tn_twice(-conv->weight_zero_point);
    const int32_t across = span->weight_across, last = (span->columns - 1) * across;
    for (int32_t i = 0; i + 4 <= count; i += 4) {
        const int8_t *values = span->values + first + i, *weights = span->weights + first + i;
        int32_t sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;
        for (int32_t rows = span->rows;; values += span->value_down, weights += span->weight_down) {
            int32_t at = last;
            do {
                int32_t x = tn_load_four(values + at * dilation), w = tn_load_four(weights + at);
                int32_t x_odd = tn_add_odd_bytes(x_offset, x),
                        w_odd = tn_add_odd_bytes(w_offset, w);
                sum1 = __smlabb(x_odd, w_odd, sum1);
                sum3 = __smlatt(x_odd, w_odd, sum3);
                x = __sxtab16(x_offset, x);
                w = __sxtab16(w_offset, w);
                sum0 = __smlabb(x, w, sum0);
                sum2 = __smlatt(x, w, sum2);
                at -= across;
                __asm__("" : "+r"(at)); /* or GCC turns it into two pointers */
            } while (at >= 0);
            if (--rows == 0)
                break;
        }
        sums[i] = (uint32_t)sum0;
        sums[i + 1] = (uint32_t)sum1;
        sums[i + 2] = (uint32_t)sum2;
        sums[i + 3] = (uint32_t)sum3;
    }
}

TN_APART void tn_sum_whole_fours(const tn_conv_s8_layer *conv, const tn_span *span, int32_t first,
                                 int32_t count, uint32_t *sums)
{
    if (conv->window.x.dilation == 1)
        tn_sum_fours(conv, span, first, count, sums, 1);
    else
        tn_sum_fours(conv, span, first, count, sums, conv->window.x.dilation);
}

static inline int32_t tn_sum_span(const tn_conv_s8_layer *conv, const tn_span *span, int32_t first,
                                  int32_t count, uint32_t *sums)
{
    if (count < 4)
        return 0;
    tn_sum_whole_fours(conv, span, first, count, sums);
    if (count & 3) /* the last four overlap those before */
        tn_sum_whole_fours(conv, span, first + count - 4, 4, sums + count - 4);
    return count;
}

static inline int32_t tn_max_run(const int8_t *values, int8_t *largest, int32_t count)
{
    for (int32_t i = 0; i + 4 <= count; i += 4) {
        int32_t a = tn_load_four(values + i), b = tn_load_four(largest + i);
        (void)__ssub8(a, b); /* sets the flags that SEL reads */
        ((tn_unaligned *)(largest + i))->word = (int32_t)__sel((uint32_t)a, (uint32_t)b);
    }
    return count & ~3;
}

#endif
