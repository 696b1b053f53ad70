/* Winograd's transforms. */
#include "kernels/vector/ending.h"

enum {
    MOST_SIDE = 6,
    RUN_PIXELS = 32
};

typedef enum lane_type {
    INT16,
    INT32,
    FLOAT
} lane_type;

TEMPLATE vector add(lane_type type, vector a, vector b)
{
    return type == FLOAT   ? (vector)((vf32)a + (vf32)b)
           : type == INT16 ? (vector)((vu16)a + (vu16)b)
                           : a + b;
}

TEMPLATE vector subtract(lane_type type, vector a, vector b)
{
    return type == FLOAT   ? (vector)((vf32)a - (vf32)b)
           : type == INT16 ? (vector)((vu16)a - (vu16)b)
                           : a - b;
}

/* a + factor * b, for a factor of plus or minus 2, 4 or 8. */
TEMPLATE vector add_times(lane_type type, vector a, int factor, vector b)
{
    if (type == FLOAT)
        return (vector)multiply_add((vf32)b, broadcast_float((float)factor), (vf32)a);
    const int bits = __builtin_ctz((unsigned)factor);
    b = bits == 1 ? add(type, b, b) : type == INT16 ? (vector)((vu16)b << bits) : b << bits;
    return factor > 0 ? add(type, a, b) : subtract(type, a, b);
}

/* From a transformed product to a biased sum. */
TEMPLATE vector true_sum(lane_type type, int size, vector scaled, vector bias)
{
    const uint32_t inverse_of_9 = 0x38e38e39;
    if (type != FLOAT)
        scaled = (vector)(size == 2 ? (vs32)scaled >> 2 : (vs32)(scaled * inverse_of_9) >> 6);
    return add(type, scaled, bias);
}

TEMPLATE vector times(lane_type type, vector x, int factor)
{
    return type == FLOAT ? (vector)((vf32)x * (float)factor) : (vector)((vu16)x * (uint16_t)factor);
}

/* One axis of the weight transform, from the first three places, in whole numbers. */
TEMPLATE void transform_weight(lane_type type, int size, vector *g)
{
    const vector first = g[0], middle = g[1], last = g[2], ends = add(type, first, last);
    const int inner = size == 2 ? 1 : -4, outer = size == 2 ? 2 : 6;
    g[0] = times(type, first, outer);
    g[1] = times(type, add(type, ends, middle), inner);
    g[2] = times(type, subtract(type, ends, middle), inner);
    g[size + 1] = times(type, last, outer);
    if (size == 4) {
        const vector even = add_times(type, first, 4, last);
        g[3] = add_times(type, even, 2, middle);
        g[4] = add_times(type, even, -2, middle);
    }
}

/* How many times too large that leaves a place. Floats are divided by it once, at the end. */
TEMPLATE float excess(int size, int place)
{
    return size == 2 ? 2 : place == 5 ? 6 : 24;
}

TEMPLATE void transform_weights(lane_type type, int size, const char *taps,
                                ptrdiff_t position_bytes, char *packed)
{
    for (ptrdiff_t at = 0; at < position_bytes; at += VECTOR_BYTES) {
        vector rows[3][MOST_SIDE];
        UNROLLED (y, 3) {
            UNROLLED (x, 3)
                rows[y][x] = load(taps + (3 * y + x) * position_bytes + at);
            transform_weight(type, size, rows[y]);
        }
        char *to = packed + at;
        for (int x = 0; x < size + 2; x++) {
            vector column[MOST_SIDE] = {rows[0][x], rows[1][x], rows[2][x]};
            transform_weight(type, size, column);
            UNROLLED (y, size + 2) {
                store(to, type == FLOAT
                              ? (vector)((vf32)column[y] / (excess(size, x) * excess(size, y)))
                              : column[y]);
                to += position_bytes;
            }
        }
    }
}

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
    const ptrdiff_t depth = w.pixel_bytes, position_stride = w.tiles * w.input_stride;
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
            char *to = w.inputs + tile * w.input_stride + at;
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

/* Writes a tile's pixels, with `pitch` between its rows. Every product reaches one of its corners,
 * whose squares are added to `total`. */
TEMPLATE void transform_tile(lane_type type, int size, const tn_float_ending *ending,
                             const tn_finish *finish, const char *products, tn_outputs out,
                             ptrdiff_t pitch, vf32 *total)
{
    const int side = size + 2;
    for (int32_t lane = 0; lane < finish->channels; lane += LANES, products += VECTOR_BYTES) {
        vector rows[MOST_SIDE - 2][MOST_SIDE], bias = load(finish->bias + lane);
        UNROLLED (x, side) {
            vector column[MOST_SIDE];
            UNROLLED (y, side)
                column[y] = load(products + (x * side + y) * TN_STEP_WEIGHTS);
            transform_output(type, size, column);
            UNROLLED (y, size)
                rows[y][x] = column[y];
        }
        UNROLLED (y, size) {
            vector sums[MOST_SIDE - 2][TILE_VECTORS];
            transform_output(type, size, rows[y]);
            UNROLLED (x, size)
                sums[x][0] = true_sum(type, size, rows[y][x], bias);
            UNROLLED (x, size)
                if (type == FLOAT && y % (size - 1) == 0 && x % (size - 1) == 0)
                    *total = multiply_add((vf32)sums[x][0], (vf32)sums[x][0], *total);
            float_tile tile = {size, 1, false, size, LANES, sums, out};
            tile.out.at += y * pitch + 4 * lane;
            if (ending)
                end_floats(tile, ending, finish->slopes + lane);
            store_tile(tile, size);
        }
    }
}

/* Takes runs of tiles that are neighbours in the image, and finishes each of their rows at once. */
TEMPLATE bool transform_outputs(lane_type type, int size, const tn_winograd *winograd)
{
    const tn_winograd w = *winograd;
    const ptrdiff_t tile_bytes = (size + 2) * (size + 2) * TN_STEP_WEIGHTS;
    const ptrdiff_t pitch = w.out_columns * w.out.stride;
    vector buffer[MOST_SIDE - 2][RUN_PIXELS + SPARE_ROWS][PANEL_VECTORS];
    const tn_float_ending ending = w.finish->ending;
    vf32 total = {0};
    for (int32_t tile = 0, count; tile < w.tiles; tile += count) {
        int32_t top = (w.first_tile + tile) / w.tiles_across * size;
        int32_t across = (w.first_tile + tile) % w.tiles_across, left = across * size;
        count = tn_least(tn_least(w.tiles - tile, w.tiles_across - across), RUN_PIXELS / size);
        int32_t width = tn_least(count * size, w.out_columns - left);
        int32_t height = tn_least(size, w.out_rows - top), done = 0;
        const char *products = w.products + tile * tile_bytes;
        tn_outputs out = w.out;
        out.at += top * pitch + left * out.stride;
        if (type == FLOAT && w.finish->channels % LANES == 0 && height == size)
            for (; done + size <= width; done += size, products += tile_bytes) {
                transform_tile(type, size, &ending, w.finish, products, out, pitch, &total);
                out.at += size * out.stride;
            }
        width -= done;
        for (int32_t x = 0; x < width; x += size, products += tile_bytes)
            transform_tile(type, size, NULL, w.finish, products,
                           (tn_outputs){(char *)buffer[0][x], TN_STEP_WEIGHTS}, sizeof buffer[0],
                           &total);
        for (int32_t y = 0; width && y < height; y++, out.at += pitch)
            LOOP(finish_rows)(w.finish, buffer[y], TN_PANEL, width, &out);
    }
    return !lanes_not_less(total * 0, broadcast_float(1));
}

void LOOP(winograd_weights)(bool floats, int32_t size, const char *taps, ptrdiff_t position_bytes,
                            char *to)
{
    if (floats && size == 2)
        transform_weights(FLOAT, 2, taps, position_bytes, to);
    else if (floats)
        transform_weights(FLOAT, 4, taps, position_bytes, to);
    else if (size == 2)
        transform_weights(INT16, 2, taps, position_bytes, to);
    else
        transform_weights(INT16, 4, taps, position_bytes, to);
}

void LOOP(winograd_inputs)(const tn_winograd *w)
{
    if (w->floats && w->size == 2)
        transform_inputs(FLOAT, 2, w);
    else if (w->floats)
        transform_inputs(FLOAT, 4, w);
    else if (w->size == 2)
        transform_inputs(INT16, 2, w);
    else
        transform_inputs(INT16, 4, w);
}

bool LOOP(winograd_outputs)(const tn_winograd *w)
{
    if (w->floats)
        return w->size == 2 ? transform_outputs(FLOAT, 2, w) : transform_outputs(FLOAT, 4, w);
    return w->size == 2 ? transform_outputs(INT32, 2, w) : transform_outputs(INT32, 4, w);
}
