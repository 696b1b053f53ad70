#include "kernels/x86/finish_avx2.h"

typedef __m256i vector;
typedef __m256 float_vector;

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

TEMPLATE __m256 broadcast_float(float value)
{
    return _mm256_set1_ps(value);
}

TEMPLATE void finish_rows(const tn_finish *finish, const sums *rows, int32_t count, char *out,
                          ptrdiff_t stride)
{
    tn_finish_rows_avx2(finish, FROM_GEMM, rows, count, out, stride);
}

#include "kernels/tuned/winograd_transforms.h"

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

void tn_winograd_outputs_s8_avx2(const tn_winograd *winograd)
{
    if (winograd->size == 2)
        transform_outputs(INT32, 2, winograd);
    else
        transform_outputs(INT32, 4, winograd);
}

void tn_winograd_panel_s8_avx2(const tn_winograd *winograd)
{
    multiply_positions(false, winograd);
    tn_winograd_outputs_s8_avx2(winograd);
}

void tn_winograd_panel_f32_avx2(const tn_winograd *winograd)
{
    multiply_positions(true, winograd);
    if (winograd->size == 2)
        transform_outputs(FLOAT, 2, winograd);
    else
        transform_outputs(FLOAT, 4, winograd);
}
