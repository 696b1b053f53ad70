#include "kernels/x86/vectors_avx2.h"

TEMPLATE void gemm_tile(bool floats, int rows, int halves, const tn_gemm *g, int32_t first,
                        int wanted)
{
    const char *a[TN_TILE_ROWS], *weights = g->panel;
    sums tile[TN_TILE_ROWS];
    UNROLLED (row, rows) {
        a[row] = g->a + g->row_offsets[first + (row < wanted ? row : 0)];
        tile[row] = bias_of(g->finish);
    }
    const int32_t *segment = g->segment_offsets, *last_segment = segment + g->segments;
    do {
        ptrdiff_t at = *segment, end = at + g->segment_bytes;
        do {
            multiply_step(floats, rows, halves, tile, a, at, weights);
            weights += TN_STEP_WEIGHTS;
            at += TN_STEP_INPUT;
        } while (at != end);
    } while (++segment != last_segment);
    finish_any(floats, false, rows, wanted, g->finish, tile, g->out + first * g->out_stride,
               g->out_stride);
}

TEMPLATE void gemm(bool floats, const tn_gemm *g)
{
    if (g->finish->channels <= TN_PANEL / 2) {
        for (int32_t row = 0; row < g->rows; row += TN_TILE_ROWS)
            gemm_tile(floats, TN_TILE_ROWS, 1, g, row, g->rows - row);
        return;
    }
    for (int32_t row = 0, rows; row < g->rows; row += rows) {
        switch (rows = tile_rows(g->rows - row)) {
        case 6: gemm_tile(floats, 6, 2, g, row, 6); break;
        case 5: gemm_tile(floats, 5, 2, g, row, 5); break;
        case 4: gemm_tile(floats, 4, 2, g, row, 4); break;
        case 3: gemm_tile(floats, 3, 2, g, row, 3); break;
        default: gemm_tile(floats, 2, 2, g, row, rows); break;
        }
    }
}

void tn_gemm_s8_6x16_avx2(const tn_gemm *g)
{
    gemm(false, g);
}

void tn_gemm_f32_6x16_avx2(const tn_gemm *g)
{
    gemm(true, g);
}
