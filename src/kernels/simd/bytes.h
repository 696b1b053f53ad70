/* More of the vector layer, for bodies that move bytes and compute with them. A vector is one or
 * more segments of 16 bytes.
 *
 *   zip                     interleaves the low or the high halves of each segment of two vectors
 *   load_segments           each segment from a place of its own
 *   segment_of, shuffle_segments
 *   in_zipping_order        so that two rounds of `zip` give whole vectors of neighbouring bytes
 *   store_widened           int8 as int16, less a zero point: 16 of them, or with AVX-512 32
 *   store_first             the first bytes of a segment
 *   larger_s8, smaller_s8
 *   where_less_s8           a's bytes where x < y, and b's elsewhere
 *   widen_s8, widen_s16     one half of the elements, in the order that narrowing undoes
 *   widen_in_order          the low or the high half of a vector of int16
 *   interleave_words        two vectors of int16, by turns and in order, as four of int32
 *   wide_products           of two vectors of int16, in the order of widen_s16
 *   high_products           the upper halves of products of int16
 *   small_products          of int32 lanes, within int16, of which b's are not negative
 *   scaled_products         (a * multipliers + addend) >> 1 to 32 bits, of 64-bit products
 *   weigh_bytes             start + a * one weight + b * another, in the order of widen_s16
 *   load_table, look_up     a table of 256 bytes
 *
 * A piece is one segment on its own.
 *
 *   pick_bytes              the bytes with these indices; 255 picks 0
 *   zip_pieces              of bytes
 *   smaller_bytes, smaller_words, least_word, sums_of_halves
 *                           of unsigned elements */
#ifndef TN_KERNELS_SIMD_BYTES_H
#define TN_KERNELS_SIMD_BYTES_H

#include "kernels/simd/simd.h"

enum {
    SEGMENTS = VECTOR_BYTES / 16
};

typedef uint64_t segment __attribute__((vector_size(16)));

#if VECTOR_BYTES < 64
TEMPLATE void store_first(char *at, segment bytes, int32_t count)
{
    if (count == 16) {
        memcpy(at, &bytes, 16);
        return;
    }
    uint64_t rest = bytes[0];
    if (count & 8) {
        memcpy(at, &rest, 8);
        rest = bytes[1];
        at += 8;
    }
    UNROLLED (i, 3) {
        const int size = 4 >> i;
        if (count & size) {
            memcpy(at, &rest, (size_t)size);
            rest >>= 8 * size;
            at += size;
        }
    }
}
#endif

typedef uint8_t piece __attribute__((vector_size(16)));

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

/* The first `count` bytes of a vector's part number `index`, where parts have 8 or 16 bytes. */
TEMPLATE void store_part(int size, int index, char *at, vector bytes, int32_t count)
{
    const segment whole = segment_of(index * size / 16, bytes);
    store_first(at, size == 8 && index % 2 ? (segment){whole[1], whole[1]} : whole, count);
}

/* A vector's worth of int32, plus `offset`, saturated. */
TEMPLATE vs8 load_as_bytes(const void *at, int32_t offset)
{
    vs16 halves[2];
    UNROLLED (i, 2) {
        const vs32 low = (vs32)load((const char *)at + 2 * i * VECTOR_BYTES);
        const vs32 high = (vs32)load((const char *)at + (2 * i + 1) * VECTOR_BYTES);
        halves[i] = add_saturated(narrow_to_s16(low, high), broadcast_s16(offset));
    }
    return bytes_in_order(narrow_to_s8(halves[0], halves[1]));
}

TEMPLATE piece load_piece(const void *at)
{
    piece value;
    memcpy(&value, at, sizeof value);
    return value;
}

/* Bytes from `end` on are not touched. */
TEMPLATE piece load_piece_before(const void *at, const void *end)
{
    const ptrdiff_t left = (const char *)end - (const char *)at;
    return __builtin_expect(left >= 16, 1) ? load_piece(at)
                                           : (piece)segment_of(0, load_bytes(at, left & 15));
}

TEMPLATE void store_piece(void *at, piece value)
{
    memcpy(at, &value, sizeof value);
}

#endif
