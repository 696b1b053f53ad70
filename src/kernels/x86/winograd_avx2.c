#include "kernels/x86/finish_avx2.h"

enum {
    MOST_SIDE = 6,
    RUN_PIXELS = 32
};

typedef enum lane_type {
    INT16,
    INT32,
    FLOAT
} lane_type;

TEMPLATE __m256i add(lane_type type, __m256i a, __m256i b)
{
    if (type == FLOAT)
        return (__m256i)_mm256_add_ps((__m256)a, (__m256)b);
    return type == INT16 ? _mm256_add_epi16(a, b) : _mm256_add_epi32(a, b);
}

TEMPLATE __m256i subtract(lane_type type, __m256i a, __m256i b)
{
    if (type == FLOAT)
        return (__m256i)_mm256_sub_ps((__m256)a, (__m256)b);
    return type == INT16 ? _mm256_sub_epi16(a, b) : _mm256_sub_epi32(a, b);
}

/* a + factor * b, for a factor of plus or minus 2, 4 or 8. */
TEMPLATE __m256i add_times(lane_type type, __m256i a, int factor, __m256i b)
{
    if (type == FLOAT)
        return (__m256i)_mm256_fmadd_ps((__m256)b, _mm256_set1_ps((float)factor), (__m256)a);
    int bits = __builtin_ctz((unsigned)factor);
    b = bits == 1       ? add(type, b, b)
        : type == INT16 ? _mm256_slli_epi16(b, bits)
                        : _mm256_slli_epi32(b, bits);
    return factor > 0 ? add(type, a, b) : subtract(type, a, b);
}

/* One axis of the input transform, in place. */
TEMPLATE void transform_input(lane_type type, int size, __m256i *d)
{
    if (size == 2) {
        __m256i d1 = d[1], d2 = d[2];
        d[0] = subtract(type, d[0], d2);
        d[1] = add(type, d1, d2);
        d[2] = subtract(type, d2, d1);
        d[3] = subtract(type, d1, d[3]);
        return;
    }
    __m256i even = add_times(type, d[4], -4, d[2]), odd = add_times(type, d[3], -4, d[1]);
    __m256i even_step = subtract(type, d[4], d[2]), odd_step = subtract(type, d[3], d[1]);
    d[0] = add_times(type, even_step, 4, subtract(type, d[0], d[2]));
    d[5] = add_times(type, subtract(type, d[5], d[3]), -4, odd_step);
    d[1] = add(type, even, odd);
    d[2] = subtract(type, even, odd);
    d[3] = add_times(type, even_step, 2, odd_step);
    d[4] = add_times(type, even_step, -2, odd_step);
}

/* One axis of the output transform, into the first `size` places. */
TEMPLATE void transform_output(lane_type type, int size, __m256i *m)
{
    __m256i sum = add(type, m[1], m[2]), difference = subtract(type, m[1], m[2]);
    if (size == 2) {
        m[0] = add(type, m[0], sum);
        m[1] = subtract(type, difference, m[3]);
        return;
    }
    __m256i far_sum = add(type, m[3], m[4]), far_difference = subtract(type, m[3], m[4]);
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
        for (ptrdiff_t at = 0; at < depth; at += 32) {
            const char *from = w.band + size * (down * w.pitch + across * depth) + at;
            __m256i rows[MOST_SIDE][MOST_SIDE];
            UNROLLED (y, side) {
                UNROLLED (x, side)
                    rows[y][x] = load(from + x * depth);
                transform_input(type, size, rows[y]);
                from += w.pitch;
            }
            char *to = w.inputs + tile * depth + at;
            UNROLLED (x, side) {
                __m256i column[MOST_SIDE];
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

void tn_winograd_inputs_s8_avx2(const tn_winograd *winograd)
{
    if (winograd->size == 2)
        transform_inputs(INT16, 2, winograd);
    else
        transform_inputs(INT16, 4, winograd);
}

void tn_winograd_inputs_f32_avx2(const tn_winograd *winograd)
{
    if (winograd->size == 2)
        transform_inputs(FLOAT, 2, winograd);
    else
        transform_inputs(FLOAT, 4, winograd);
}

TEMPLATE void multiply_tile(bool floats, int rows, const char *inputs, ptrdiff_t depth,
                            const char *weights, char *products, ptrdiff_t tile_stride)
{
    const char *a[TN_TILE_ROWS];
    sums tile[TN_TILE_ROWS] = {0};
    UNROLLED (row, rows)
        a[row] = inputs + row * depth;
    ptrdiff_t at = 0;
    do {
        UNROLLED (step, 2)
            multiply_step(floats, rows, 2, tile, a, at + step * TN_STEP_INPUT,
                          weights + step * TN_STEP_WEIGHTS);
        weights += 2 * TN_STEP_WEIGHTS;
        at += 2 * TN_STEP_INPUT;
        OPAQUE(at);
    } while (at != depth);
    UNROLLED (row, rows)
        UNROLLED (h, 2)
            store(products + row * tile_stride + 32 * h, tile[row].half[h]);
}

TEMPLATE void multiply_positions(bool floats, const tn_winograd *winograd)
{
    const tn_winograd w = *winograd;
    const int positions = (w.size + 2) * (w.size + 2);
    const ptrdiff_t depth = w.depth_bytes, stride = positions * TN_STEP_WEIGHTS;
    const char *a = w.inputs, *weights = w.panel;
    for (int position = 0; position < positions; position++, weights += depth * TN_PANEL) {
        char *to = w.products + position * TN_STEP_WEIGHTS;
        for (int32_t left = w.tiles, rows; left > 0; left -= rows) {
            switch (rows = tile_rows(left)) {
            case 6: multiply_tile(floats, 6, a, depth, weights, to, stride); break;
            case 5: multiply_tile(floats, 5, a, depth, weights, to, stride); break;
            case 4: multiply_tile(floats, 4, a, depth, weights, to, stride); break;
            case 3: multiply_tile(floats, 3, a, depth, weights, to, stride); break;
            case 2: multiply_tile(floats, 2, a, depth, weights, to, stride); break;
            default: multiply_tile(floats, 1, a, depth, weights, to, stride); break;
            }
            a += rows * depth;
            to += rows * stride;
        }
    }
}

/* From a transformed product to a biased sum. */
TEMPLATE __m256i true_sum(lane_type type, int size, __m256i scaled, __m256i bias)
{
    const int inverse_of_9 = 0x38e38e39;
    if (type != FLOAT && size == 2)
        scaled = _mm256_srai_epi32(scaled, 2);
    else if (type != FLOAT)
        scaled = _mm256_srai_epi32(_mm256_mullo_epi32(scaled, _mm256_set1_epi32(inverse_of_9)), 6);
    return add(type, scaled, bias);
}

/* Writes a tile's pixels at `to`, with `pitch` between its rows. */
TEMPLATE void transform_tile(lane_type type, int size, const tn_finish *finish,
                             const char *products, char *to, ptrdiff_t pitch, ptrdiff_t stride)
{
    const int side = size + 2;
    const __m256 min = _mm256_set1_ps(finish->float_min), max = _mm256_set1_ps(finish->float_max);
    for (int h = 0; h < 2; h++, products += 32, to += 32) {
        __m256i rows[MOST_SIDE - 2][MOST_SIDE], bias = load(finish->bias + 8 * h);
        UNROLLED (x, side) {
            __m256i column[MOST_SIDE];
            UNROLLED (y, side)
                column[y] = load(products + (x * side + y) * TN_STEP_WEIGHTS);
            transform_output(type, size, column);
            UNROLLED (y, size)
                rows[y][x] = column[y];
        }
        UNROLLED (y, size) {
            transform_output(type, size, rows[y]);
            UNROLLED (x, size) {
                __m256i sum = true_sum(type, size, rows[y][x], bias);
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
            tn_finish_rows_avx2(w.finish, FROM_GEMM, buffer[y], width, out + y * pitch,
                                w.out_stride);
    }
}

void tn_winograd_panel_s8_avx2(const tn_winograd *winograd)
{
    multiply_positions(false, winograd);
    if (winograd->size == 2)
        transform_outputs(INT32, 2, winograd);
    else
        transform_outputs(INT32, 4, winograd);
}

void tn_winograd_panel_f32_avx2(const tn_winograd *winograd)
{
    multiply_positions(true, winograd);
    if (winograd->size == 2)
        transform_outputs(FLOAT, 2, winograd);
    else
        transform_outputs(FLOAT, 4, winograd);
}
