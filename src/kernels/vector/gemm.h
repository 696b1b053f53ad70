/* A strip of a matrix product, tile by tile, for steps of any form. */
#ifndef TN_KERNELS_VECTOR_GEMM_H
#define TN_KERNELS_VECTOR_GEMM_H

#include "base/memory.h"
#include "kernels/vector/ending.h"

enum {
    STRIP_PANELS = TILE_VECTORS / PANEL_VECTORS,
    BUFFER_ROWS = 48,
    RUN_WEIGHTS = TN_RUN_BYTES * TN_PANEL,
    RUN_LINES = RUN_WEIGHTS / TN_CACHE_LINE
};

/* What is done with a tile's sums. */
typedef enum tile_ending {
    STORE_SUMS,
    END_FLOATS,
    END_BYTES
} tile_ending;

/* Some rows of each product. */
typedef struct gemm_rows {
    const char *a, *weights;
    const int32_t *offsets;
    int32_t count, vectors;
    tile_ending ending;
    int32_t lanes; /* of the last vector */
    uint32_t turn; /* how many tiles came before, or more where there is nothing to prefetch */
    tn_outputs out;
} gemm_rows;

TEMPLATE void sum_tile(tn_step_form form, int rows, int vectors, const tn_gemm *g,
                       const gemm_rows *r, int32_t count, vector (*tile)[TILE_VECTORS])
{
    const char *a[TILE_ROWS], *weights = r->weights;
    const ptrdiff_t panel_bytes = g->panel_bytes;
    UNROLLED (row, rows) {
        a[row] = r->a + r->offsets[row_exists(rows, row, count) ? row : 0];
        OPAQUE(a[row]);
        UNROLLED (v, vectors)
            tile[row][v] =
                load((const char *)g->finishes->bias + place_in_strip(v, sizeof *g->finishes));
    }
    reorder_tile(form, rows, vectors, tile);
    /* The first tiles each prefetch a share of the upcoming strip, and the rest what they have. */
    const bool prefetches = PREFETCHES && vectors == TILE_VECTORS;
    uintptr_t ahead = 0;
    if (prefetches && r->turn < RUN_LINES * STRIP_PANELS)
        ahead = (uintptr_t)g->upcoming - (uintptr_t)g->weights +
                r->turn / RUN_LINES * (uintptr_t)panel_bytes + r->turn % RUN_LINES * TN_CACHE_LINE;
    const int32_t *offset = g->depth.offsets, *end = offset + g->depth.runs;
    for (; offset != end; offset++, weights += RUN_WEIGHTS) {
        OPAQUE(weights);
        multiply_tile_by(form, rows, vectors, TN_RUN_BYTES, tile, a, *offset, weights, panel_bytes);
        if (prefetches)
            __builtin_prefetch((const void *)((uintptr_t)weights + ahead), 0, 2);
    }
    for (end += g->depth.steps; offset != end; offset++, weights += tn_step_bytes(form) * TN_PANEL)
        multiply_tile_by(form, rows, vectors, tn_step_bytes(form), tile, a, *offset, weights,
                         panel_bytes);
    reorder_tile(form, rows, vectors, tile);
}

TEMPLATE void multiply_tile(tn_step_form form, int rows, int vectors, const tn_gemm *g,
                            const gemm_rows *r, int32_t count)
{
    vector sums[TILE_ROWS][TILE_VECTORS];
    count = ROW_STEP == 1 ? rows : count;
    sum_tile(form, rows, vectors, g, r, count, sums);
    if (FORMULA == TN_SPLIT && form == TN_FOUR_BYTES && r->ending == END_BYTES) {
        UNROLLED (v, vectors)
            end_bytes(rows, v, sums, &g->finishes[v], count, r->out.at + v * r->out.panel_stride,
                      r->out.stride);
        return;
    }
    const float_tile tile = {rows, vectors, CHEAP_MASKS, count, r->lanes, sums, r->out};
    if (form <= TN_TWO_BF16 && r->ending == END_FLOATS)
        end_floats(tile, &g->finishes->ending, g->finishes->slopes);
    store_tile(tile, rows - ROW_STEP + 1);
}

/* How many rows the next tile takes. Two middling tiles beat a full one and a tiny one. */
TEMPLATE int32_t rows_of_tile(int32_t left)
{
    if (left <= TILE_ROWS)
        return left;
    return ROW_STEP <= 2 && left <= TILE_ROWS + 2 ? TILE_ROWS - 2 : TILE_ROWS;
}

TEMPLATE void multiply_tiles(tn_step_form form, int vectors, const tn_gemm *g, const gemm_rows *all)
{
    gemm_rows r = *all;
    for (int32_t more = g->more;; more--) {
        for (int32_t left = all->count, count; left > 0; left -= count) {
            count = rows_of_tile(left);
#define TILE(rows) multiply_tile(form, rows, vectors, g, &r, count)
            WITH_SIZE(count, ROW_STEP, TILE_ROWS, TILE);
#undef TILE
            r.offsets += count;
            r.turn++;
            r.out.at += count * r.out.stride;
        }
        if (!more)
            return;
        r.offsets = all->offsets;
        r.a += g->next_a;
        r.weights += g->next_weights;
        r.out.at += g->next_out - all->count * r.out.stride;
    }
}

/* Each form gets a function of its own for this, so that the tiles have all the registers. */
typedef void rows_function(const tn_gemm *g, const gemm_rows *r);

TEMPLATE void multiply_rows(tn_step_form form, const tn_gemm *g, const gemm_rows *r)
{
#define TILES(vectors) multiply_tiles(form, vectors, g, r)
    WITH_SIZE(r->vectors, VECTOR_STEP, TILE_VECTORS, TILES);
#undef TILES
}

/* Chooses the ending, and returns whether the tiles can write the outputs themselves. */
TEMPLATE bool choose_ending(const tn_gemm *g, gemm_rows *r)
{
    const tn_finish *last = &g->finishes[STRIP_PANELS > 1 ? g->panels - 1 : 0];
    if (last->output_size == 4 && (CHEAP_MASKS || last->channels == r->vectors * LANES)) {
        r->ending = last->kind == TN_FINISH_FLOAT ? END_FLOATS : STORE_SUMS;
        r->lanes = last->channels;
        return true;
    }
    bool in_registers = g->form == TN_FOUR_BYTES;
    for (const tn_finish *finish = g->finishes; finish <= last; finish++)
        in_registers = in_registers && ends_in_registers(finish);
    r->ending = in_registers ? END_BYTES : STORE_SUMS;
    return in_registers;
}

TEMPLATE void multiply(rows_function *multiply_some, const tn_gemm *g)
{
    const uint32_t channels =
        (uint32_t)((g->panels - 1) * TN_PANEL + g->finishes[g->panels - 1].channels);
    const int32_t vectors = (int32_t)((channels - 1) / (VECTOR_STEP * LANES) + 1) * VECTOR_STEP;
    gemm_rows r = {g->a,
                   g->weights,
                   g->row_offsets,
                   g->rows,
                   vectors,
                   .lanes = LANES,
                   .turn = g->upcoming ? 0 : RUN_LINES * STRIP_PANELS,
                   .out = g->out};
    if (choose_ending(g, &r)) {
        multiply_some(g, &r);
        return;
    }
    const int32_t width = tn_least(vectors, PANEL_VECTORS);
    vector buffer[STRIP_PANELS][(BUFFER_ROWS + TILE_ROWS + SPARE_ROWS) * PANEL_VECTORS];
    r.out = (tn_outputs){(char *)buffer, width * VECTOR_BYTES, sizeof buffer[0]};
    for (int32_t row = 0; row < g->rows; row += r.count, r.offsets += r.count) {
        r.count = g->rows - row < BUFFER_ROWS + TILE_ROWS ? g->rows - row : BUFFER_ROWS;
        multiply_some(g, &r);
        r.turn += BUFFER_ROWS / TILE_ROWS;
        tn_outputs out = g->out;
        out.at += row * out.stride;
        for (int32_t i = 0; i < g->panels; i++, out.at += out.panel_stride)
            LOOP(finish_rows)(&g->finishes[i], buffer[i], width * LANES, r.count, &out);
    }
}

/* A tile's multiplies without its loads. Returns how many multiply-adds they were. */
TEMPLATE int64_t repeat_products(tn_step_form form, int32_t repeats)
{
    enum {
        SUMS = TILE_ROWS * TILE_VECTORS
    };
    vector sums[SUMS], factor = (vector)broadcast_float(1);
    UNROLLED (i, SUMS) {
        sums[i] = factor;
        PIN(sums[i]);
    }
    for (int32_t repeat = 0; repeat < repeats; repeat++)
        UNROLLED (i, SUMS / sums_of_step(form))
            add_products(form, &sums[i * sums_of_step(form)], factor, factor);
    UNROLLED (i, SUMS)
        PIN(sums[i]);
    return (int64_t)repeats * SUMS * LANES * tn_products_in_step(form);
}

#endif
