#include "kernels/x86/gemm_rows.h"

TEMPLATE void multiply_tile(step_form form, int rows, int halves, const tn_gemm *g,
                            const int32_t *offsets, char *to, ptrdiff_t stride)
{
    const bool floats = form == ONE_FLOAT;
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

void tn_gemm_s8_6x16_avx2(const tn_gemm *g)
{
    gemm(TWO_INT16, g);
}

void tn_gemm_f32_6x16_avx2(const tn_gemm *g)
{
    gemm(ONE_FLOAT, g);
}
