/* The loops of a GEMM, for all AArch64 sets. Each defines multiply_step. A tile of 6 rows holds 24
 * registers of sums and 6 of input, which leaves two for the weights. */
#ifndef TN_KERNELS_ARM_GEMM_H
#define TN_KERNELS_ARM_GEMM_H

#include "kernels/arm/finish.h"

/* Integer sums wait in a buffer of this many rows. Rescaling them in a loop of its own leaves all
 * the registers to the tile, and then to the rescaling's constants. */
enum {
    BUFFER_ROWS = 48
};

/* Adds one step to the first quarters of each row. `inputs` has 16 bytes of each row, or just the
 * first step's, and `step` says which step of them this is. */
TEMPLATE void multiply_step(step_form form, int rows, int quarters, sums *tile,
                            const vector *inputs, int step, const char *weights);

/* Runs `statement(step)` with the step as a literal, which an instruction's lane must be. */
#define WITH_STEP(step, statement)                                                                 \
    switch (step) {                                                                                \
    case 0: statement(0); break;                                                                   \
    case 1: statement(1); break;                                                                   \
    case 2: statement(2); break;                                                                   \
    default: statement(3); break;                                                                  \
    }

/* smmla's registers each hold 8 bytes of two rows. Doing this twice undoes it. */
TEMPLATE void interleave(vector *upper, vector *lower)
{
    uint64x2_t a = (uint64x2_t)*upper, b = (uint64x2_t)*lower;
    *upper = (vector)vzip1q_u64(a, b);
    *lower = (vector)vzip2q_u64(a, b);
}

TEMPLATE void interleave_rows(int rows, int quarters, sums *tile)
{
    UNROLLED (pair, rows / 2)
        UNROLLED (q, quarters)
            interleave(&tile[2 * pair].quarter[q], &tile[2 * pair + 1].quarter[q]);
}

TEMPLATE void prepare_inputs(step_form form, int rows, vector *inputs)
{
    UNROLLED (row, rows)
        if (form == TWO_INT16) /* its lanes can only be taken from the first 16 registers */
            __asm__("" : "+x"(inputs[row]));
    UNROLLED (pair, rows / 2)
        if (form == EIGHT_BYTES)
            interleave(&inputs[2 * pair], &inputs[2 * pair + 1]);
}

/* Returns the next segment's weights. */
TEMPLATE const char *multiply_segment(step_form form, int rows, int quarters, sums *tile,
                                      const char *const *a, ptrdiff_t at, ptrdiff_t bytes,
                                      const char *weights)
{
    const int step_bytes = form == EIGHT_BYTES ? 8 : TN_STEP_INPUT;
    const ptrdiff_t end = at + bytes, end_of_vectors = at + (bytes & ~15);
    vector inputs[TN_TILE_ROWS];
    for (; at != end_of_vectors; at += 16, weights += 16 * TN_PANEL) {
        OPAQUE(at);
        UNROLLED (row, rows)
            inputs[row] = load(a[row] + at);
        prepare_inputs(form, rows, inputs);
        UNROLLED (step, 16 / step_bytes)
            multiply_step(form, rows, quarters, tile, inputs, step,
                          weights + step * step_bytes * TN_PANEL);
    }
    for (; at != end; at += step_bytes, weights += step_bytes * TN_PANEL) {
        OPAQUE(at);
        UNROLLED (row, rows)
            inputs[row] = form == EIGHT_BYTES ? load_8(a[row] + at) : load_4(a[row] + at);
        prepare_inputs(form, rows, inputs);
        multiply_step(form, rows, quarters, tile, inputs, 0, weights);
    }
    return weights;
}

/* `rows` is even. If `count` is one less, the last row is computed and stored twice. */
TEMPLATE void multiply_tile(step_form form, int rows, int quarters, const tn_gemm *g,
                            const int32_t *offsets, int32_t count, char *to, ptrdiff_t stride)
{
    const char *a[TN_TILE_ROWS], *weights = g->panel;
    sums tile[TN_TILE_ROWS];
    UNROLLED (row, rows) {
        a[row] = g->a + offsets[row < rows - 1 ? row : count - 1];
        OPAQUE(a[row]);
        tile[row] = load_sums(g->finish->bias);
    }
    if (form == EIGHT_BYTES)
        interleave_rows(rows, quarters, tile);
    const int32_t *segment = g->segment_offsets, *end = segment + g->segments;
    do
        weights =
            multiply_segment(form, rows, quarters, tile, a, *segment, g->segment_bytes, weights);
    while (++segment != end);
    if (form == EIGHT_BYTES)
        interleave_rows(rows, quarters, tile);
    if (form == ONE_FLOAT && g->finish->kind == TN_FINISH_FLOAT) {
        float_vector min = broadcast_float(g->finish->float_min);
        float_vector max = broadcast_float(g->finish->float_max);
        UNROLLED (row, rows)
            UNROLLED (q, quarters)
                tile[row].quarter[q] = clamp_floats(min, max, tile[row].quarter[q]);
    }
    UNROLLED (row, rows) {
        char *pixel = to + (row < rows - 1 ? row : count - 1) * stride;
        OPAQUE(pixel);
        UNROLLED (q, quarters)
            store(pixel + 16 * q, tile[row].quarter[q]);
    }
}

TEMPLATE void multiply_rows(step_form form, int quarters, const tn_gemm *g, int32_t first,
                            int32_t count, char *to, ptrdiff_t stride)
{
    const int32_t *offsets = g->row_offsets + first;
    for (int32_t rows; count > 0; count -= rows, offsets += rows, to += rows * stride) {
        rows = tile_rows(count);
        if (rows > 4)
            multiply_tile(form, 6, quarters, g, offsets, rows, to, stride);
        else if (rows > 2)
            multiply_tile(form, 4, quarters, g, offsets, rows, to, stride);
        else
            multiply_tile(form, 2, quarters, g, offsets, rows, to, stride);
    }
}

TEMPLATE void gemm(step_form form, const tn_gemm *g)
{
    sums buffer[BUFFER_ROWS + TN_TILE_ROWS];
    const tn_finish *finish = g->finish;
    bool direct =
        (form == ONE_FLOAT || finish->kind == TN_FINISH_INT32) && finish->channels % 8 == 0;
    for (int32_t row = 0, count; row < g->rows; row += count) {
        char *out = g->out + row * g->out_stride, *to = direct ? out : (char *)buffer;
        ptrdiff_t stride = direct ? g->out_stride : (ptrdiff_t)sizeof(sums);
        count = g->rows - row;
        count = direct || count < BUFFER_ROWS + TN_TILE_ROWS ? count : BUFFER_ROWS;
        if (finish->channels > 8)
            multiply_rows(form, 4, g, row, count, to, stride);
        else
            multiply_rows(form, 2, g, row, count, to, stride);
        if (!direct)
            tn_finish_rows_neon(finish, buffer, count, out, g->out_stride);
    }
}

/* Stops the compiler from merging sums that are equal, or dropping those that are not used. */
#define KEEP(sum) __asm__ volatile("" : "+w"(sum))

/* A tn_peak_loop: one step of a whole tile, again and again on the same few bytes. */
TEMPLATE int64_t repeat_step(step_form form, int32_t repeats)
{
    static const sums zeros[2];
    const char *weights = (const char *)zeros;
    sums tile[TN_TILE_ROWS];
    vector inputs[TN_TILE_ROWS];
    OPAQUE(weights);
    UNROLLED (row, TN_TILE_ROWS) {
        tile[row] = load_sums(weights);
        inputs[row] = load(weights);
        UNROLLED (q, 4)
            KEEP(tile[row].quarter[q]);
    }
    for (int32_t repeat = 0; repeat < repeats; repeat++)
        multiply_step(form, TN_TILE_ROWS, 4, tile, inputs, 0, weights);
    UNROLLED (row, TN_TILE_ROWS)
        UNROLLED (q, 4)
            KEEP(tile[row].quarter[q]);
    return (int64_t)repeats * TN_TILE_ROWS * TN_PANEL * products_in_step(form);
}

#endif
