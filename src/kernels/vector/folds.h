/* Sums, products and extremes of rows of floats. A row's result does not depend on which rows go
 * with it. */
#ifndef TN_KERNELS_VECTOR_FOLDS_H
#define TN_KERNELS_VECTOR_FOLDS_H

#include "kernels/vector/floats.h"

typedef enum fold {
    SUM,
    PRODUCT,
    MAX, /* a NaN wins */
    MIN,
    LARGEST /* a NaN may be missed */
} fold;

TEMPLATE vf32 neutral(fold kind)
{
    return broadcast_float(kind == SUM       ? -0.0F
                           : kind == PRODUCT ? 1
                           : kind == MIN     ? INFINITY
                                             : -INFINITY);
}

TEMPLATE vf32 combine(fold kind, vf32 a, vf32 b)
{
    return kind == SUM       ? a + b
           : kind == PRODUCT ? a * b
           : kind == MAX     ? max_floats(a, b)
           : kind == MIN     ? min_floats(a, b)
                             : larger(a, b);
}

/* The first `count` floats, of 1 to LANES, and then lanes that change no result. */
TEMPLATE vf32 load_for_fold(fold kind, const float *at, int32_t count)
{
    return where(lane_numbers() < count, (vf32)load_lanes(at, first_lanes(count)), neutral(kind));
}

/* Folds a row into the lanes of one vector. */
TEMPLATE vf32 fold_to_lanes(fold kind, const float *row, int32_t length)
{
    if (length <= LANES)
        return load_for_fold(kind, row, length);
    vf32 result = load_floats(row);
    int32_t at = LANES;
    if (length >= 8 * LANES) {
        vf32 chains[4];
        UNROLLED (i, 4)
            chains[i] = load_floats(row + i * LANES);
        for (at = 4 * LANES; at + 4 * LANES <= length; at += 4 * LANES)
            UNROLLED (i, 4)
                chains[i] = combine(kind, chains[i], load_floats(row + at + i * LANES));
        result =
            combine(kind, combine(kind, chains[0], chains[1]), combine(kind, chains[2], chains[3]));
    }
    for (; at + LANES <= length; at += LANES)
        result = combine(kind, result, load_floats(row + at));
    if (at == length)
        return result;
    const vf32 last = load_floats(row + length - LANES);
    const vs32 is_new = lane_numbers() >= LANES - (length - at);
    return combine(kind, result, kind <= PRODUCT ? where(is_new, last, neutral(kind)) : last);
}

TEMPLATE vf32 fold_pairs(fold kind, vf32 a, vf32 b)
{
    return combine(kind, even_floats(a, b), odd_floats(a, b));
}

/* Gives the result in every lane. */
TEMPLATE vf32 fold_lanes(fold kind, vf32 lanes)
{
    UNROLLED (level, __builtin_ctz(LANES))
        lanes = fold_pairs(kind, lanes, lanes);
    return lanes;
}

/* Takes `count` vectors, a power of 2, as rows of that many lanes, and gives a lane for each row.
 */
TEMPLATE vf32 fold_vectors(fold kind, int count, const vf32 *vectors)
{
    vf32 partial[LANES / 2];
    UNROLLED (i, count / 2)
        partial[i] = fold_pairs(kind, vectors[2 * i], vectors[2 * i + 1]);
    UNROLLED (level, __builtin_ctz((unsigned)count) - 1)
        UNROLLED (i, count >> (level + 2))
            partial[i] = fold_pairs(kind, partial[2 * i], partial[2 * i + 1]);
    return partial[0];
}

TEMPLATE vf32 fold_packed_rows(fold kind, int length, const float *rows)
{
    vf32 vectors[LANES];
    UNROLLED (i, length)
        vectors[i] = load_floats(rows + i * LANES);
    return fold_vectors(kind, length, vectors);
}

/* For an odd length, each column of the rows has one element in every lane of their vectors. The
 * columns are then paired as a row's lanes would be. */
TEMPLATE vf32 fold_odd_rows(fold kind, int length, const float *rows)
{
    vf32 columns[8];
    UNROLLED (column, length) {
        vf32 mixed = load_floats(rows);
        UNROLLED (i, length - 1)
            mixed = where((lane_numbers() + (i + 1) * LANES) % length == column,
                          load_floats(rows + (i + 1) * LANES), mixed);
        columns[column] = pick_floats(mixed, (lane_numbers() * length + column) % LANES);
    }
    UNROLLED (level, 3)
        UNROLLED (i, length)
            if (i % (2 << level) == 0 && i + (1 << level) < length)
                columns[i] = combine(kind, columns[i], columns[i + (1 << level)]);
    return columns[0];
}

/* The results of `count` neighbouring rows, of 1 to LANES, each in its lane. */
TEMPLATE vf32 fold_rows(fold kind, const float *rows, int32_t length, int32_t count)
{
    if (count == 1)
        return fold_lanes(kind, fold_to_lanes(kind, rows, length));
    if (count == LANES && length == 2)
        return fold_packed_rows(kind, 2, rows);
    if (count == LANES && length == 3)
        return fold_odd_rows(kind, 3, rows);
    if (count == LANES && length == 5 && LANES > 5)
        return fold_odd_rows(kind, 5, rows);
    if (count == LANES && length == 4)
        return fold_packed_rows(kind, 4, rows);
    if (count == LANES && length == LANES)
        return fold_packed_rows(kind, LANES, rows);
    vf32 vectors[LANES];
    for (int32_t i = 0; i < count; i++)
        vectors[i] = fold_to_lanes(kind, rows + i * length, length);
    for (int32_t i = count; i < LANES; i++)
        vectors[i] = (vf32){0};
    return fold_vectors(kind, LANES, vectors);
}

#endif
