/* More of the vector layer, for bodies that move bytes and compute with them. A vector is one or
 * more segments of 16 bytes.
 *
 *   zip                     interleaves the low or the high halves of each segment of two vectors
 *   load_segments           each segment from a place of its own
 *   larger_s8, smaller_s8
 *   where_less_s8           a's bytes where x < y, and b's elsewhere
 *   widen_s8, widen_s16     one half of the elements, in the order that narrowing undoes
 *   wide_products           likewise, of two vectors of int16
 *   scaled_products         (a * multipliers + addend) >> bits, of 64-bit products; bits is 31 or
 * 32 weigh_bytes             start + a * one weight + b * another, in four vectors of that order
 *   load_table, look_up     a table of 256 bytes
 *   load_piece, store_piece, pick_bytes
 *                           the widest vector whose bytes one instruction puts in any order; an
 *                           index of 255 picks 0 */
#ifndef TN_KERNELS_SIMD_BYTES_H
#define TN_KERNELS_SIMD_BYTES_H

#include "kernels/simd/simd.h"

enum {
    SEGMENTS = VECTOR_BYTES / 16
};

#if VECTOR_BYTES == 16
#include "kernels/simd/bytes_neon.h"
#else
#include "kernels/simd/bytes_x86.h"
#endif

/* A whole vector, or the `left` bytes that there are. */
TEMPLATE vector load_up_to(const void *at, ptrdiff_t left)
{
    return __builtin_expect(left >= VECTOR_BYTES, 1) ? load(at) : load_bytes(at, left);
}

TEMPLATE void store_up_to(void *at, vector value, ptrdiff_t left)
{
    if (__builtin_expect(left >= VECTOR_BYTES, 1))
        store(at, value);
    else
        store_bytes(at, value, left);
}

/* Fills `count` bytes by an expression in which NEXT(input) is that input's matching vector. */
#define MAP_VECTORS(out, count, expression)                                                        \
    do {                                                                                           \
        ptrdiff_t at_ = 0, left_ = VECTOR_BYTES;                                                   \
        for (; at_ + VECTOR_BYTES <= (count); at_ += VECTOR_BYTES)                                 \
            store((out) + at_, (vector)(expression));                                              \
        left_ = (count) % VECTOR_BYTES;                                                            \
        if (left_ > 0)                                                                             \
            store_bytes((out) + at_, (vector)(expression), left_);                                 \
    } while (0)
#define NEXT(input) ((vs8)load_up_to((input) + at_, left_))

TEMPLATE piece load_piece(const void *at)
{
    piece value;
    memcpy(&value, at, sizeof value);
    return value;
}

TEMPLATE void store_piece(void *at, piece value)
{
    memcpy(at, &value, sizeof value);
}

#endif
