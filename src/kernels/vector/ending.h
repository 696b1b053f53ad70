/* From a tile's biased sums to its outputs. A set's rescale_*.h gives:
 *
 *   FORMULA                 a tn_formula
 *   rescaler_of, rescale    the constants for a vector of channels, and their use
 *   lacks_zero_point        whether that is still to be added to the results
 *   unswapped               undoes any reordering by `rescale`, once its results are narrowed */
#ifndef TN_KERNELS_VECTOR_ENDING_H
#define TN_KERNELS_VECTOR_ENDING_H

#include "kernels/simd/products.h"

#if VECTOR_BYTES == 16
#include "kernels/simd/rescale_neon.h"
#else
#include "kernels/simd/rescale_x86.h"
#endif

enum {
    CHEAP_MASKS = VECTOR_BYTES == 64,
    SPARE_ROWS = 3 /* finish_rows reads this many more than it is given */
};

/* The first `count` of a tile's rows exist. A tile is the least size that holds them. */
TEMPLATE bool row_exists(int rows, int row, int32_t count)
{
    return row <= rows - ROW_STEP || row < count;
}

/* A tile of floats, and where it goes. With `masked`, its last vector has only `lanes` lanes. */
typedef struct float_tile {
    int rows, vectors;
    bool masked;
    int32_t count, lanes;
    vector (*sums)[TILE_VECTORS];
    tn_outputs out;
} float_tile;

/* A NaN passes through. */
TEMPLATE void limit_tile(bool from_below, float_tile t, float limit)
{
    const vf32 limits = broadcast_float(limit);
    UNROLLED (row, t.rows)
        UNROLLED (v, t.vectors)
            t.sums[row][v] = (vector)(from_below ? larger(limits, (vf32)t.sums[row][v])
                                                 : smaller(limits, (vf32)t.sums[row][v]));
}

TEMPLATE void add_residual(float_tile t)
{
    const char *from = (const char *)((uintptr_t)t.out.at + t.out.to_residual);
    UNROLLED (row, t.rows) {
        UNROLLED (v, t.vectors) {
            const char *at = from + place_in_strip(v, t.out.panel_stride);
            vector residual =
                t.masked && v == t.vectors - 1 ? load_lanes(at, first_lanes(t.lanes)) : load(at);
            t.sums[row][v] = (vector)((vf32)t.sums[row][v] + (vf32)residual);
        }
        from += row + 1 < t.count ? t.out.stride : 0;
        OPAQUE(from);
    }
}

/* The slopes of the next panel are those of the next tn_finish. */
TEMPLATE void end_floats(float_tile t, const tn_float_ending *ending, const void *slopes)
{
    if (ending->has_min)
        limit_tile(true, t, ending->min);
    if (ending->has_max)
        limit_tile(false, t, ending->max);
    if (!ending->has_more)
        return;
    if (ending->has_residual)
        add_residual(t);
    if (ending->has_slopes) {
        UNROLLED (v, t.vectors) {
            const vf32 slope =
                (vf32)load((const char *)slopes + place_in_strip(v, sizeof(tn_finish)));
            UNROLLED (row, t.rows) {
                const vf32 x = (vf32)t.sums[row][v];
                t.sums[row][v] = (vector)where_negative(x, x * slope, x);
                PIN(t.sums[row][v]);
            }
        }
    }
    if (ending->clamps_again) {
        limit_tile(true, t, ending->last_min);
        limit_tile(false, t, ending->last_max);
    }
}

/* Serves int32 sums too. Rows from `sure` on are stored only if they exist. */
TEMPLATE void store_tile(float_tile t, int sure)
{
    char *to = t.out.at;
    UNROLLED (row, t.rows) {
        if (row >= sure && row >= t.count)
            break;
        UNROLLED (v, t.vectors) {
            char *at = to + place_in_strip(v, t.out.panel_stride);
            if (!t.masked || v < t.vectors - 1)
                store(at, t.sums[row][v]);
            else if (CHEAP_MASKS)
                store_lanes(at, t.sums[row][v], first_lanes(t.lanes));
            else
                store_bytes(at, t.sums[row][v], 4 * (ptrdiff_t)t.lanes);
        }
        to += t.out.stride;
        OPAQUE(to);
    }
}

/* What makes bytes of one panel's sums. */
typedef struct byte_finisher {
    rescaler rescalers[PANEL_VECTORS];
    vs16 zero_point;
    vs8 min, max;
    int32_t channels;
} byte_finisher;

TEMPLATE byte_finisher finisher_of(const tn_finish *finish)
{
    byte_finisher f = {.zero_point = broadcast_s16(finish->zero_point),
                       .min = broadcast_s8(finish->min),
                       .max = broadcast_s8(finish->max),
                       .channels = finish->channels};
    UNROLLED (v, PANEL_VECTORS)
        f.rescalers[v] = rescaler_of(finish, v * LANES);
    return f;
}

/* Four vectors of sums, `width` of them for each pixel, as those pixels' bytes in order. */
TEMPLATE vector bytes_of_sums(tn_finish_kind kind, int width, const byte_finisher *f,
                              const vector sums[4])
{
    vs16 words[2];
    UNROLLED (i, 2) {
        words[i] =
            narrow_to_s16(rescale(kind, &f->rescalers[2 * i % width], sums[2 * i]),
                          rescale(kind, &f->rescalers[(2 * i + 1) % width], sums[2 * i + 1]));
        if (lacks_zero_point(kind))
            words[i] = add_saturated(words[i], f->zero_point);
    }
    vs8 bytes = clamp_s8(narrow_to_s8(words[0], words[1]), f->min, f->max);
    return unswapped(kind, 1, (vector)bytes_in_order(bytes));
}

/* Stores at most `count` pixels from `bytes`, in which they are `size` apart. */
TEMPLATE void store_pixels(int size, vector bytes, int32_t count, int32_t channels, char *out,
                           ptrdiff_t stride)
{
    const int pixels = VECTOR_BYTES / size;
    const bool whole = count >= pixels && channels == size;
    if (whole && (pixels == 1 || stride == size)) {
        store(out, bytes);
        return;
    }
    UNROLLED (i, pixels) {
        if (whole)
            store_part(size, i, out + i * stride, bytes, size);
    }
    UNROLLED (i, pixels) {
        if (!whole && (i == 0 || i < count))
            store_part(size, i, out + i * stride, bytes, channels);
    }
}

/* Whether a tile with this finish is rescaled as it leaves the registers. Elsewhere sums wait in a
 * buffer, which leaves all the registers to the tile, and then to the rescaling's constants. */
TEMPLATE bool ends_in_registers(const tn_finish *finish)
{
    return FORMULA == TN_SPLIT && finish->kind >= TN_FINISH_SPLIT;
}

/* Vector `v` of each of a tile's rows, which are a multiple of 4, is a whole panel. */
TEMPLATE void end_bytes_as(tn_finish_kind kind, int rows, int v, vector (*tile)[TILE_VECTORS],
                           const tn_finish *finish, int32_t count, char *out, ptrdiff_t stride)
{
    const byte_finisher f = finisher_of(finish);
    UNROLLED (i, rows / 4) {
        const vector sums[] = {tile[4 * i][v], tile[4 * i + 1][v], tile[4 * i + 2][v],
                               tile[4 * i + 3][v]};
        store_pixels(TN_PANEL, bytes_of_sums(kind, 1, &f, sums),
                     i < rows / 4 - 1 ? 4 : count - 4 * i, f.channels, out + 4 * i * stride,
                     stride);
    }
}

TEMPLATE void end_bytes(int rows, int v, vector (*tile)[TILE_VECTORS], const tn_finish *finish,
                        int32_t count, char *out, ptrdiff_t stride)
{
    if (finish->kind == TN_FINISH_SPLIT)
        end_bytes_as(TN_FINISH_SPLIT, rows, v, tile, finish, count, out, stride);
    else
        end_bytes_as(TN_FINISH_SPLIT_BY_SIGN, rows, v, tile, finish, count, out, stride);
}

#endif
