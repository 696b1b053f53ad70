/* Winograd's input and output transforms, for vectors of any width. A set includes this after it
 * has defined the types vector, float_vector and sums; load, store, add, subtract, add_times,
 * true_sum, broadcast_float, clamp_floats and finish_rows; and SPARE_ROWS. */
#ifndef TN_KERNELS_TUNED_WINOGRAD_TRANSFORMS_H
#define TN_KERNELS_TUNED_WINOGRAD_TRANSFORMS_H

#include "kernels/tuned/templates.h"

enum {
    VECTOR_BYTES = sizeof(vector),
    MOST_SIDE = 6,
    RUN_PIXELS = 32
};

/* One axis of the input transform, in place. */
TEMPLATE void transform_input(lane_type type, int size, vector *d)
{
    if (size == 2) {
        vector d1 = d[1], d2 = d[2];
        d[0] = subtract(type, d[0], d2);
        d[1] = add(type, d1, d2);
        d[2] = subtract(type, d2, d1);
        d[3] = subtract(type, d1, d[3]);
        return;
    }
    vector even = add_times(type, d[4], -4, d[2]), odd = add_times(type, d[3], -4, d[1]);
    vector even_step = subtract(type, d[4], d[2]), odd_step = subtract(type, d[3], d[1]);
    d[0] = add_times(type, even_step, 4, subtract(type, d[0], d[2]));
    d[5] = add_times(type, subtract(type, d[5], d[3]), -4, odd_step);
    d[1] = add(type, even, odd);
    d[2] = subtract(type, even, odd);
    d[3] = add_times(type, even_step, 2, odd_step);
    d[4] = add_times(type, even_step, -2, odd_step);
}

/* One axis of the output transform, into the first `size` places. */
TEMPLATE void transform_output(lane_type type, int size, vector *m)
{
    vector sum = add(type, m[1], m[2]), difference = subtract(type, m[1], m[2]);
    if (size == 2) {
        m[0] = add(type, m[0], sum);
        m[1] = subtract(type, difference, m[3]);
        return;
    }
    vector far_sum = add(type, m[3], m[4]), far_difference = subtract(type, m[3], m[4]);
    m[0] = add(type, add(type, m[0], sum), far_sum);
    m[1] = add_times(type, difference, 2, far_difference);
    m[2] = add_times(type, sum, 4, far_sum);
    /* To fit int16, the last row of integer weights was scaled by a quarter less than the rest. */
    m[3] = add_times(
        type, type == FLOAT ? add(type, difference, m[5]) : add_times(type, difference, 4, m[5]), 8,
        far_difference);
}

TEMPLATE void transform_inputs(lane_type type, int size, const tn_winograd *winograd)
{
    const tn_winograd w = *winograd;
    const int side = size + 2;
    const ptrdiff_t depth = w.depth_bytes, position_stride = w.tiles * depth;
    int32_t down = w.first_tile / w.tiles_across, across = w.first_tile % w.tiles_across;
    for (int32_t tile = 0; tile < w.tiles; tile++) {
        for (ptrdiff_t at = 0; at < depth; at += VECTOR_BYTES) {
            const char *from = w.band + size * (down * w.pitch + across * depth) + at;
            vector rows[MOST_SIDE][MOST_SIDE];
            UNROLLED (y, side) {
                UNROLLED (x, side)
                    rows[y][x] = load(from + x * depth);
                transform_input(type, size, rows[y]);
                from += w.pitch;
            }
            char *to = w.inputs + tile * depth + at;
            UNROLLED (x, side) {
                vector column[MOST_SIDE];
                UNROLLED (y, side)
                    column[y] = rows[y][x];
                transform_input(type, size, column);
                UNROLLED (y, side) {
                    store(to, column[y]);
                    to += position_stride;
                    OPAQUE(to);
                }
            }
        }
        if (++across == w.tiles_across) {
            across = 0;
            down++;
        }
    }
}

/* Writes a tile's pixels at `to`, with `pitch` between its rows. */
TEMPLATE void transform_tile(lane_type type, int size, const tn_finish *finish,
                             const char *products, char *to, ptrdiff_t pitch, ptrdiff_t stride)
{
    const int side = size + 2;
    const float_vector min = broadcast_float(finish->float_min),
                       max = broadcast_float(finish->float_max);
    for (int h = 0; h < TN_STEP_WEIGHTS / VECTOR_BYTES;
         h++, products += VECTOR_BYTES, to += VECTOR_BYTES) {
        vector rows[MOST_SIDE - 2][MOST_SIDE], bias = load(finish->bias + VECTOR_BYTES / 4 * h);
        UNROLLED (x, side) {
            vector column[MOST_SIDE];
            UNROLLED (y, side)
                column[y] = load(products + (x * side + y) * TN_STEP_WEIGHTS);
            transform_output(type, size, column);
            UNROLLED (y, size)
                rows[y][x] = column[y];
        }
        UNROLLED (y, size) {
            transform_output(type, size, rows[y]);
            UNROLLED (x, size) {
                vector sum = true_sum(type, size, rows[y][x], bias);
                store(to + y * pitch + x * stride,
                      type == FLOAT ? clamp_floats(min, max, sum) : sum);
            }
        }
    }
}

/* Takes runs of tiles that are neighbours in the image, and finishes each of their rows at once. */
TEMPLATE void transform_outputs(lane_type type, int size, const tn_winograd *winograd)
{
    const tn_winograd w = *winograd;
    const ptrdiff_t tile_bytes = (size + 2) * (size + 2) * TN_STEP_WEIGHTS;
    const ptrdiff_t pitch = w.out_columns * w.out_stride;
    sums buffer[MOST_SIDE - 2][RUN_PIXELS + SPARE_ROWS];
    for (int32_t tile = 0, count; tile < w.tiles; tile += count) {
        int32_t top = (w.first_tile + tile) / w.tiles_across * size;
        int32_t across = (w.first_tile + tile) % w.tiles_across, left = across * size;
        count = tn_least(tn_least(w.tiles - tile, w.tiles_across - across), RUN_PIXELS / size);
        int32_t width = tn_least(count * size, w.out_columns - left);
        int32_t height = tn_least(size, w.out_rows - top);
        bool direct = type == FLOAT && w.finish->channels == TN_PANEL && width == count * size &&
                      height == size;
        char *out = w.out + top * pitch + left * w.out_stride;
        for (int32_t i = 0; i < count; i++) {
            const char *products = w.products + (tile + i) * tile_bytes;
            if (direct)
                transform_tile(type, size, w.finish, products, out + i * size * w.out_stride, pitch,
                               w.out_stride);
            else
                transform_tile(type, size, w.finish, products, (char *)&buffer[0][i * size],
                               sizeof buffer[0], sizeof(sums));
        }
        for (int32_t y = 0; !direct && y < height; y++)
            finish_rows(w.finish, buffer[y], width, out + y * pitch, w.out_stride);
    }
}

#endif
