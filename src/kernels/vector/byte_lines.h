/* Folds of `length` neighbouring bytes, each first XORed with `flip`. Bytes from `end` on are not
 * touched. */
#ifndef TN_KERNELS_VECTOR_BYTE_LINES_H
#define TN_KERNELS_VECTOR_BYTE_LINES_H

#include "kernels/portable/kernel.h"
#include "kernels/simd/bytes.h"

TEMPLATE piece byte_numbers(void)
{
    return (piece){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
}

/* The largest int8 has the least rank. What lies past a short line ranks last. */
TEMPLATE piece first_ranks(const int8_t *line, int32_t length, const int8_t *end, uint8_t flip)
{
    const uint8_t to_ranks = flip ^ INT8_MAX;
    if (length >= 16)
        return load_piece(line) ^ to_ranks;
    return (load_piece_before(line, end) ^ to_ranks) | (piece)(byte_numbers() >= (uint8_t)length);
}

TEMPLATE int32_t largest_in_line(const int8_t *line, int32_t length, const int8_t *end,
                                 uint8_t flip)
{
    const uint8_t to_ranks = flip ^ INT8_MAX;
    piece least = first_ranks(line, length, end, flip);
    if (length > 16) {
        for (ptrdiff_t at = 16; at < length - 16; at += 16)
            least = smaller_bytes(least, load_piece(line + at) ^ to_ranks);
        least = smaller_bytes(least, load_piece(line + length - 16) ^ to_ranks);
    }
    return INT8_MAX -
           (int32_t)(least_word(smaller_bytes(least, (piece)((segment)least << 8))) >> 8);
}

/* A key is a rank above a position, so the least is that of the first largest byte. */
TEMPLATE piece least_keys(piece ranks, piece positions)
{
    return smaller_words(zip_pieces(0, positions, ranks), zip_pieces(1, positions, ranks));
}

/* For up to 256 bytes. */
TEMPLATE uint32_t least_key(const int8_t *line, int32_t length, const int8_t *end, uint8_t flip)
{
    const uint8_t to_ranks = flip ^ INT8_MAX;
    piece positions = byte_numbers();
    piece least = least_keys(first_ranks(line, length, end, flip), positions);
    if (length > 16) {
        for (ptrdiff_t at = 16; at < length - 16; at += 16)
            least =
                smaller_words(least, least_keys(load_piece(line + at) ^ to_ranks, positions += 16));
        least = smaller_words(least, least_keys(load_piece(line + length - 16) ^ to_ranks,
                                                byte_numbers() + (uint8_t)(length - 16)));
    }
    return least_word(least);
}

TEMPLATE int32_t position_of_largest(const int8_t *line, int32_t length, const int8_t *end,
                                     uint8_t flip)
{
    uint32_t best = least_key(line, tn_least(length, 256), end, flip);
    int32_t start = 0;
    for (int32_t at = 256; at < length; at += 256) {
        const uint32_t key = least_key(line + at, tn_least(length - at, 256), end, flip);
        if (key >> 8 < best >> 8) {
            best = key;
            start = at;
        }
    }
    return start + (int32_t)(best & UINT8_MAX);
}

TEMPLATE int32_t sum_of_line(const int8_t *line, int32_t length, const int8_t *end, uint8_t flip)
{
    const uint8_t to_unsigned = flip ^ 0x80;
    segment sums = {0};
    ptrdiff_t at = 0;
    for (; at + 16 <= length; at += 16)
        sums += sums_of_halves(load_piece(line + at) ^ to_unsigned);
    if (length % 16)
        sums += sums_of_halves((load_piece_before(line + at, end) ^ to_unsigned) &
                               (piece)(byte_numbers() < (uint8_t)(length % 16)));
    return (int32_t)(sums[0] + sums[1]) + INT8_MIN * length;
}

#endif
