/* Integer products with vpdpbusd and vpdpwssd, for vectors of 8 or 16 sums. A set includes this
 * after it has defined the type `wide`, and load_wide, store_wide, broadcast_wide, add_wide and
 * dot_product. Everything around the products is AVX2's. */
#ifndef TN_KERNELS_X86_VNNI_H
#define TN_KERNELS_X86_VNNI_H

#include "kernels/x86/gemm_rows.h"

enum {
    WIDE_BYTES = sizeof(wide),
    PER_PANEL = TN_STEP_WEIGHTS / WIDE_BYTES,
    /* A dot product takes up to 5 cycles and two can start in each, so a tile with few sums keeps
     * several copies of them, and gives its steps to each in turn. */
    MOST_CHAINS = 12,
    GEMV_WAYS = 4,
    /* Below this, Winograd's products are too short to repay a call for each position. */
    LEAST_WINOGRAD_DEPTH_BYTES = 64
};

TEMPLATE void add_step(step_form form, int rows, int vectors, wide (*tile)[PER_PANEL],
                       const char *const *a, ptrdiff_t at, const char *weights)
{
    wide w[PER_PANEL];
    UNROLLED (v, vectors)
        w[v] = load_wide(weights + v * WIDE_BYTES);
    UNROLLED (row, rows) {
        int32_t bits;
        memcpy(&bits, a[row] + at, sizeof bits);
        wide input = broadcast_wide(bits);
        UNROLLED (v, vectors)
            tile[row][v] = dot_product(form, tile[row][v], input, w[v]);
    }
}

TEMPLATE void multiply_tile(step_form form, int rows, int halves, const tn_gemm *g,
                            const int32_t *offsets, char *to, ptrdiff_t stride)
{
    const int vectors = halves == 2 ? PER_PANEL : 1;
    const bool two_ways = 2 * rows * vectors <= MOST_CHAINS;
    const char *a[TN_TILE_ROWS], *weights = g->panel;
    wide tile[TN_TILE_ROWS][PER_PANEL], other[TN_TILE_ROWS][PER_PANEL];
    UNROLLED (row, rows) {
        a[row] = g->a + offsets[row];
        OPAQUE(a[row]);
        UNROLLED (v, vectors) {
            tile[row][v] = load_wide(g->finish->bias + 8 * v);
            other[row][v] = broadcast_wide(0);
        }
    }
    const int32_t *segment = g->segment_offsets, *last_segment = segment + g->segments;
    const ptrdiff_t segment_bytes = g->segment_bytes;
    do {
        ptrdiff_t at = *segment, end = at + segment_bytes;
        if (two_ways && segment_bytes & TN_STEP_INPUT) {
            add_step(form, rows, vectors, other, a, at, weights);
            weights += TN_STEP_WEIGHTS;
            at += TN_STEP_INPUT;
            if (at == end)
                continue;
        }
        do {
            UNROLLED (way, 1 + two_ways)
                add_step(form, rows, vectors, way ? other : tile, a, at + way * TN_STEP_INPUT,
                         weights + way * TN_STEP_WEIGHTS);
            weights += (1 + two_ways) * TN_STEP_WEIGHTS;
            at += (1 + two_ways) * TN_STEP_INPUT;
            OPAQUE(at);
        } while (at != end);
    } while (++segment != last_segment);
    UNROLLED (row, rows) {
        UNROLLED (v, vectors)
            store_wide(halves, to + v * WIDE_BYTES,
                       two_ways ? add_wide(tile[row][v], other[row][v]) : tile[row][v]);
        to += stride;
        OPAQUE(to);
    }
}

TEMPLATE void gemv(const tn_gemv *g)
{
    const char *input = g->scratch, *weights = g->weights;
    const ptrdiff_t depth = g->depth;
    char *out = g->out;
    tn_stage_unsigned_bytes(&(tn_staging){g->scratch, g->input, .count = depth, .rows = 1});
    for (const tn_finish *finish = g->finishes; finish < g->finishes + g->panels; finish++) {
        wide ways[GEMV_WAYS][PER_PANEL];
        UNROLLED (way, GEMV_WAYS)
            UNROLLED (v, PER_PANEL)
                ways[way][v] = way == 0 ? load_wide(finish->bias + 8 * v)
                                        : broadcast_wide(way == 1 ? g->correction : 0);
        ptrdiff_t at = 0;
        for (; at + 4 * GEMV_WAYS <= depth; at += 4 * GEMV_WAYS)
            UNROLLED (way, GEMV_WAYS)
                add_step(FOUR_BYTES, 1, PER_PANEL, &ways[way], &input, at + 4 * way,
                         weights + (at + 4 * way) * TN_PANEL);
        for (; at < depth; at += 4)
            add_step(FOUR_BYTES, 1, PER_PANEL, ways, &input, at, weights + at * TN_PANEL);
        sums total[2] = {0};
        UNROLLED (v, PER_PANEL)
            store_wide(
                2, (char *)total + v * WIDE_BYTES,
                add_wide(add_wide(ways[0][v], ways[1][v]), add_wide(ways[2][v], ways[3][v])));
        tn_finish_rows_avx2(finish, FROM_GEMM, total, 1, out, 0);
        weights += at * TN_PANEL;
        out += finish->output_size * TN_PANEL;
    }
}

TEMPLATE void winograd_panel(const tn_winograd *winograd, void (*int16_gemm)(const tn_gemm *))
{
    if (winograd->depth_bytes < LEAST_WINOGRAD_DEPTH_BYTES) {
        tn_winograd_panel_s8_avx2(winograd);
        return;
    }
    tn_winograd_products(winograd, int16_gemm);
    tn_winograd_outputs_s8_avx2(winograd);
}

/* A tn_peak_loop. dot_product ends in a volatile statement, so none is dropped. */
TEMPLATE int64_t repeat_products(int32_t repeats)
{
    wide chains[MOST_CHAINS / 2][2], ones = broadcast_wide(1);
    UNROLLED (i, MOST_CHAINS / 2)
        UNROLLED (j, 2)
            chains[i][j] = broadcast_wide(2 * i + j);
    for (int32_t repeat = 0; repeat < repeats; repeat++)
        UNROLLED (i, MOST_CHAINS / 2)
            UNROLLED (j, 2)
                chains[i][j] = dot_product(FOUR_BYTES, chains[i][j], ones, ones);
    return (int64_t)repeats * MOST_CHAINS * WIDE_BYTES;
}

#endif
