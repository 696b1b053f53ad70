#include "kernels/x86/finish_avx2.h"

/* Integer sums wait in a buffer of this many rows. Rescaling them in a loop of its own leaves all
 * the registers to the tile, and then to the rescaling's constants. */
enum {
    BUFFER_ROWS = 48
};

TEMPLATE void multiply_tile(bool floats, int rows, int halves, const tn_gemm *g,
                            const int32_t *offsets, char *to, ptrdiff_t stride)
{
    const char *a[TN_TILE_ROWS], *weights = g->panel;
    sums tile[TN_TILE_ROWS];
    UNROLLED (row, rows) {
        a[row] = g->a + offsets[row];
        OPAQUE(a[row]);
        tile[row] = bias_of(g->finish);
    }
    const int32_t *segment = g->segment_offsets, *last_segment = segment + g->segments;
    do {
        ptrdiff_t at = *segment, end = at + g->segment_bytes;
        do {
            multiply_step(floats, rows, halves, tile, a, at, weights);
            weights += TN_STEP_WEIGHTS;
            at += TN_STEP_INPUT;
            OPAQUE(at);
        } while (at != end);
    } while (++segment != last_segment);
    store_tile(floats, rows, halves, g->finish, tile, to, stride);
}

TEMPLATE void multiply_rows(bool floats, int halves, const tn_gemm *g, int32_t first, int32_t count,
                            char *to, ptrdiff_t stride)
{
    const int32_t *offsets = g->row_offsets + first;
    for (int32_t rows; count > 0; count -= rows, offsets += rows, to += rows * stride) {
        switch (rows = tile_rows(count)) {
        case 6: multiply_tile(floats, 6, halves, g, offsets, to, stride); break;
        case 5: multiply_tile(floats, 5, halves, g, offsets, to, stride); break;
        case 4: multiply_tile(floats, 4, halves, g, offsets, to, stride); break;
        case 3: multiply_tile(floats, 3, halves, g, offsets, to, stride); break;
        case 2: multiply_tile(floats, 2, halves, g, offsets, to, stride); break;
        default: multiply_tile(floats, 1, halves, g, offsets, to, stride); break;
        }
    }
}

TEMPLATE void gemm(bool floats, int halves, const tn_gemm *g)
{
    sums buffer[BUFFER_ROWS + TN_TILE_ROWS + SPARE_ROWS];
    bool direct =
        (floats || g->finish->kind == TN_FINISH_INT32) && g->finish->channels == 8 * halves;
    for (int32_t row = 0, count; row < g->rows; row += count) {
        char *out = g->out + row * g->out_stride;
        count = g->rows - row;
        count = direct || count < BUFFER_ROWS + TN_TILE_ROWS ? count : BUFFER_ROWS;
        multiply_rows(floats, halves, g, row, count, direct ? out : (char *)buffer,
                      direct ? g->out_stride : 32 * halves);
        if (!direct)
            tn_finish_rows_avx2(g->finish, halves == 2 ? FROM_GEMM : FROM_HALF_PANEL, buffer, count,
                                out, g->out_stride);
    }
}

void tn_gemm_s8_6x16_avx2(const tn_gemm *g)
{
    if (g->finish->channels > 8)
        gemm(false, 2, g);
    else
        gemm(false, 1, g);
}

void tn_gemm_f32_6x16_avx2(const tn_gemm *g)
{
    if (g->finish->channels > 8)
        gemm(true, 2, g);
    else
        gemm(true, 1, g);
}
