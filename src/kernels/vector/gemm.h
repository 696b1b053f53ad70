/* A strip of a matrix product, tile by tile, for steps of any form. */
#ifndef TN_KERNELS_VECTOR_GEMM_H
#define TN_KERNELS_VECTOR_GEMM_H

#include "kernels/vector/ending.h"

enum {
    STRIP_PANELS = TILE_VECTORS / PANEL_VECTORS,
    BUFFER_ROWS = 48,
    PREFETCH_TURNS = TN_RUN_BYTES * TN_PANEL * STRIP_PANELS / (PREFETCHED_BYTES + !PREFETCHED_BYTES)
};

/* What is done with a tile's sums. */
typedef enum tile_ending {
    STORE_SUMS,
    END_FLOATS,
    END_BYTES
} tile_ending;

/* Some rows of one product. */
typedef struct gemm_rows {
    const char *a, *weights;
    const int32_t *offsets;
    int32_t count;
    tile_ending ending;
    int32_t lanes; /* of the last vector */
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
    /* Large weights come from memory. Each tile fetches its share of the next strip's. */
    const bool prefetches = PREFETCHED_BYTES && form != TN_TWO_INT16 && vectors == TILE_VECTORS;
    const uintptr_t turn = (uintptr_t)(r->offsets - g->row_offsets) / TILE_ROWS % PREFETCH_TURNS;
    uintptr_t ahead = (uintptr_t)weights + STRIP_PANELS * (uintptr_t)panel_bytes +
                      turn * (uintptr_t)g->depth.runs * PREFETCHED_BYTES;
    const int32_t *offset = g->depth.offsets, *end = offset + g->depth.runs;
    for (; offset != end; offset++, weights += TN_RUN_BYTES * TN_PANEL) {
        multiply_tile_by(form, rows, vectors, TN_RUN_BYTES, tile, a, *offset, weights, panel_bytes);
        if (prefetches) {
            __builtin_prefetch((const void *)ahead, 0, 2);
            ahead += PREFETCHED_BYTES;
            OPAQUE(ahead);
        }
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
        end_floats(tile, &g->finishes->ending, slopes_of(g->finishes, 0));
    store_tile(tile, rows - ROW_STEP + 1);
}

/* How many rows the next tile takes. Two middling tiles beat a full one and a tiny one. */
TEMPLATE int32_t rows_of_tile(int32_t left)
{
    if (left <= TILE_ROWS)
        return left;
    return ROW_STEP <= 2 && left <= TILE_ROWS + 2 ? TILE_ROWS - 2 : TILE_ROWS;
}

TEMPLATE void multiply_rows(tn_step_form form, int vectors, const tn_gemm *g, gemm_rows r)
{
    for (int32_t count; r.count > 0; r.count -= count) {
        count = rows_of_tile(r.count);
#define TILE(rows) multiply_tile(form, rows, vectors, g, &r, count)
        WITH_SIZE(count, ROW_STEP, TILE_ROWS, TILE);
#undef TILE
        r.offsets += count;
        r.out.at += count * r.out.stride;
    }
}

/* Chooses the ending, and returns whether the tiles can write the outputs themselves. */
TEMPLATE bool choose_ending(tn_step_form form, int vectors, const tn_gemm *g, gemm_rows *r)
{
    const tn_finish *last = &g->finishes[STRIP_PANELS > 1 ? g->panels - 1 : 0];
    if (last->output_size == 4 && (CHEAP_MASKS || last->channels == vectors * LANES)) {
        r->ending = last->kind == TN_FINISH_FLOAT ? END_FLOATS : STORE_SUMS;
        r->lanes = last->channels;
        return true;
    }
    bool in_registers = form == TN_FOUR_BYTES;
    for (const tn_finish *finish = g->finishes; finish <= last; finish++)
        in_registers = in_registers && ends_in_registers(finish);
    r->ending = in_registers ? END_BYTES : STORE_SUMS;
    return in_registers;
}

TEMPLATE void multiply_strip(tn_step_form form, int vectors, const tn_gemm *g)
{
    const int width = vectors < PANEL_VECTORS ? vectors : PANEL_VECTORS;
    vector buffer[STRIP_PANELS][(BUFFER_ROWS + TILE_ROWS + SPARE_ROWS) * PANEL_VECTORS];
    gemm_rows r = {g->a, g->weights, .lanes = LANES,
                   .out = {(char *)buffer, width * VECTOR_BYTES, sizeof buffer[0]}};
    const bool direct = choose_ending(form, vectors, g, &r);
    for (int32_t product = 0; product <= g->more; product++) {
        for (int32_t row = 0; row < g->rows; row += r.count) {
            tn_outputs out = g->out;
            out.at += product * g->next_out + row * out.stride;
            r.offsets = g->row_offsets + row;
            r.count = g->rows - row;
            if (direct)
                r.out = out;
            else if (r.count >= BUFFER_ROWS + TILE_ROWS)
                r.count = BUFFER_ROWS;
            multiply_rows(form, vectors, g, r);
            for (int32_t i = 0; !direct && i < g->panels; i++, out.at += out.panel_stride)
                LOOP(finish_rows)(&g->finishes[i], buffer[i], width * LANES, r.count, &out);
        }
        r.a += g->next_a;
        r.weights += g->next_weights;
    }
}

TEMPLATE void multiply(tn_step_form form, const tn_gemm *g)
{
    const int32_t channels = (g->panels - 1) * TN_PANEL + g->finishes[g->panels - 1].channels;
#define STRIP(vectors) multiply_strip(form, vectors, g)
    WITH_SIZE((channels + LANES - 1) / LANES, VECTOR_STEP, TILE_VECTORS, STRIP);
#undef STRIP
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
