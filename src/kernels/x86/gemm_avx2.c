#include "kernels/x86/gemm_rows.h"

enum {
    RUN = 4 /* steps in one turn of the loop */
};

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
    /* Large float weights come from memory. Each tile fetches an eighth of the next panel. */
    uintptr_t steps = (uintptr_t)(g->segments * g->segment_bytes / TN_STEP_INPUT);
    uintptr_t turn = (uintptr_t)(offsets - g->row_offsets) / TN_TILE_ROWS % 8;
    uintptr_t ahead = (uintptr_t)weights + steps * (TN_STEP_WEIGHTS + turn * 8);
    const int32_t *segment = g->segment_offsets, *last_segment = segment + g->segments;
    do {
        ptrdiff_t at = *segment, end = at + g->segment_bytes;
        /* A core that is shared with another thread runs short of instruction slots first. */
        for (; rows > 3 && at <= end - RUN * TN_STEP_INPUT; at += RUN * TN_STEP_INPUT) {
            OPAQUE(at);
            UNROLLED (i, RUN)
                multiply_step(floats, rows, halves, tile, a, at + i * TN_STEP_INPUT,
                              weights + i * TN_STEP_WEIGHTS);
            if (floats && halves == 2) {
                __builtin_prefetch((const void *)ahead, 0, 2);
                ahead += RUN * 8;
                OPAQUE(ahead);
            }
            weights += RUN * TN_STEP_WEIGHTS;
        }
        for (; at != end; at += TN_STEP_INPUT, weights += TN_STEP_WEIGHTS) {
            OPAQUE(at);
            multiply_step(floats, rows, halves, tile, a, at, weights);
        }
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
