/* The loops around a GEMM's tile, for all x86 sets. Each defines multiply_tile. */
#ifndef TN_KERNELS_X86_GEMM_ROWS_H
#define TN_KERNELS_X86_GEMM_ROWS_H

#include "kernels/x86/finish_avx2.h"

/* Integer sums wait in a buffer of this many rows. Rescaling them in a loop of its own leaves all
 * the registers to the tile, and then to the rescaling's constants. */
enum {
    BUFFER_ROWS = 48
};

/* Stores the biased sums of `rows` rows by 8 * `halves` channels. */
TEMPLATE void multiply_tile(step_form form, int rows, int halves, const tn_gemm *g,
                            const int32_t *offsets, char *to, ptrdiff_t stride);

TEMPLATE void multiply_rows(step_form form, int halves, const tn_gemm *g, int32_t first,
                            int32_t count, char *to, ptrdiff_t stride)
{
    const int32_t *offsets = g->row_offsets + first;
    for (int32_t rows; count > 0; count -= rows, offsets += rows, to += rows * stride) {
        switch (rows = tile_rows(count)) {
        case 6: multiply_tile(form, 6, halves, g, offsets, to, stride); break;
        case 5: multiply_tile(form, 5, halves, g, offsets, to, stride); break;
        case 4: multiply_tile(form, 4, halves, g, offsets, to, stride); break;
        case 3: multiply_tile(form, 3, halves, g, offsets, to, stride); break;
        case 2: multiply_tile(form, 2, halves, g, offsets, to, stride); break;
        default: multiply_tile(form, 1, halves, g, offsets, to, stride); break;
        }
    }
}

TEMPLATE void multiply_panel(step_form form, int halves, const tn_gemm *g)
{
    sums buffer[BUFFER_ROWS + TN_TILE_ROWS + SPARE_ROWS];
    bool direct = (form == ONE_FLOAT || g->finish->kind == TN_FINISH_INT32) &&
                  g->finish->channels == 8 * halves;
    for (int32_t row = 0, count; row < g->rows; row += count) {
        char *out = g->out + row * g->out_stride;
        count = g->rows - row;
        count = direct || count < BUFFER_ROWS + TN_TILE_ROWS ? count : BUFFER_ROWS;
        multiply_rows(form, halves, g, row, count, direct ? out : (char *)buffer,
                      direct ? g->out_stride : 32 * halves);
        if (!direct)
            tn_finish_rows_avx2(g->finish, halves == 2 ? FROM_GEMM : FROM_HALF_PANEL, buffer, count,
                                out, g->out_stride);
    }
}

TEMPLATE void gemm(step_form form, const tn_gemm *g)
{
    if (g->finish->channels > 8)
        multiply_panel(form, 2, g);
    else
        multiply_panel(form, 1, g);
}

#endif
