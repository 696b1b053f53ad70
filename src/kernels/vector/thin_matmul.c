#include "kernels/tuned/thin_matmul.h"

#include "kernels/vector/folds.h"

enum {
    STRIP = 8, /* vectors of sums, which hide each other's latency */
    LINES = 4  /* dot products that share a load of their common factor */
};

/* Lanes are floats, or int32 less the zero point. */
typedef struct operand {
    const char *at;
    int32_t zero_point;
} operand;

TEMPLATE operand moved(bool floats, operand x, ptrdiff_t elements)
{
    return (operand){x.at + elements * (floats ? 4 : 1), x.zero_point};
}

/* The lanes from `count` on are zeros. */
TEMPLATE vector load_elements(bool floats, operand x, ptrdiff_t at, int32_t count)
{
    x = moved(floats, x, at);
    if (floats)
        return count >= LANES ? load(x.at) : load_lanes(x.at, first_lanes(count));
    if (count >= LANES)
        return (vector)(load_as_s32(x.at) - x.zero_point);
    const vector bytes = load_bytes(x.at, count);
    return (vector)((load_as_s32(&bytes) - x.zero_point) & (lane_numbers() < count));
}

TEMPLATE vector broadcast_element(bool floats, operand x, ptrdiff_t at)
{
    x = moved(floats, x, at);
    return floats ? broadcast_4(x.at) : broadcast((uint32_t)(*(const int8_t *)x.at - x.zero_point));
}

TEMPLATE vector plus_product(bool floats, vector sum, vector a, vector b)
{
    return floats ? (vector)multiply_add((vf32)a, (vf32)b, (vf32)sum) : sum + a * b;
}

TEMPLATE vector plus(bool floats, vector a, vector b)
{
    return floats ? (vector)((vf32)a + (vf32)b) : a + b;
}

/* Sums b's rows, each times its element of a, in `vectors` vectors of `count` columns. A narrow
 * strip takes several rows at once. */
TEMPLATE void sum_strip(bool floats, int vectors, int32_t count, operand a, operand b,
                        ptrdiff_t stride, int32_t depth, uint32_t *out)
{
    const int chains = tn_least(STRIP / vectors, 4);
    vector sums[STRIP];
    UNROLLED (i, chains * vectors)
        sums[i] = (vector){0};
    int32_t k = 0;
    for (; k + chains <= depth; k += chains)
        UNROLLED (c, chains) {
            const vector factor = broadcast_element(floats, a, k + c);
            UNROLLED (i, vectors)
                sums[c * vectors + i] =
                    plus_product(floats, sums[c * vectors + i], factor,
                                 load_elements(floats, b, (k + c) * stride + i * LANES, count));
        }
    UNROLLED (i, vectors) {
        vector sum = sums[i];
        UNROLLED (c, chains - 1)
            sum = plus(floats, sum, sums[(c + 1) * vectors + i]);
        for (int32_t rest = k; rest < depth; rest++)
            sum = plus_product(floats, sum, broadcast_element(floats, a, rest),
                               load_elements(floats, b, rest * stride + i * LANES, count));
        if (count >= LANES)
            store(out + i * LANES, sum);
        else
            store_lanes(out, sum, first_lanes(count));
    }
}

TEMPLATE void sum_rows(bool floats, operand a, operand b, ptrdiff_t stride, int32_t depth,
                       int32_t columns, uint32_t *out)
{
    int32_t at = 0;
    UNROLLED (halvings, 4) {
        const int vectors = STRIP >> halvings;
        for (; at + vectors * LANES <= columns; at += vectors * LANES)
            sum_strip(floats, vectors, LANES, a, moved(floats, b, at), stride, depth, out + at);
    }
    if (at < columns)
        sum_strip(floats, 1, columns - at, a, moved(floats, b, at), stride, depth, out + at);
}

TEMPLATE vector join_pairs(bool floats, vector a, vector b)
{
    return plus(floats, (vector)even_floats((vf32)a, (vf32)b),
                (vector)odd_floats((vf32)a, (vf32)b));
}

/* The dot products of a with `lines` lines of b. Their sums do not depend on how many there are. */
TEMPLATE void dot_some(bool floats, int lines, operand a, operand b, ptrdiff_t stride,
                       int32_t depth, uint32_t *out, ptrdiff_t out_stride)
{
    vector sums[LINES][2];
    UNROLLED (i, LINES)
        sums[i][0] = sums[i][1] = (vector){0};
    int32_t k = 0;
    for (; k + 2 * LANES <= depth; k += 2 * LANES)
        UNROLLED (c, 2) {
            const vector factor = load_elements(floats, a, k + c * LANES, LANES);
            UNROLLED (i, lines)
                sums[i][c] =
                    plus_product(floats, sums[i][c], factor,
                                 load_elements(floats, b, i * stride + k + c * LANES, LANES));
        }
    for (; k < depth; k += LANES) {
        const vector factor = load_elements(floats, a, k, depth - k);
        UNROLLED (i, lines)
            sums[i][0] = plus_product(floats, sums[i][0], factor,
                                      load_elements(floats, b, i * stride + k, depth - k));
    }
    UNROLLED (i, LINES)
        sums[i][0] = plus(floats, sums[i][0], sums[i][1]);
    vector all = join_pairs(floats, join_pairs(floats, sums[0][0], sums[1][0]),
                            join_pairs(floats, sums[2][0], sums[3][0]));
    UNROLLED (level, __builtin_ctz(LANES / LINES))
        all = join_pairs(floats, all, all);
    UNROLLED (i, lines)
        memcpy(out + i * out_stride, &(uint32_t){all[i]}, sizeof *out);
}

TEMPLATE void dot_lines(bool floats, operand a, operand b, ptrdiff_t stride, int32_t depth,
                        int32_t count, uint32_t *out, ptrdiff_t out_stride)
{
    int32_t at = 0;
    for (; at + LINES <= count; at += LINES)
        dot_some(floats, LINES, a, moved(floats, b, at * stride), stride, depth,
                 out + at * out_stride, out_stride);
    for (; at < count; at++)
        dot_some(floats, 1, a, moved(floats, b, at * stride), stride, depth, out + at * out_stride,
                 0);
}

TEMPLATE void multiply_parts(bool floats, const tn_thin_matmul *thin, const tn_call *call)
{
    const tn_matmul_layer *m = &thin->layer;
    for (int32_t part = call->begin, parts; part < call->end; part += parts) {
        const int32_t row = part / thin->pieces, first = part % thin->pieces * thin->piece_columns;
        const int32_t columns = tn_least(thin->piece_columns, m->columns - first);
        const operand a = moved(floats, (operand){call->operands[0], m->a_zero_point},
                                tn_row_start(m, &m->a, row));
        const operand b = moved(floats, (operand){call->operands[1], m->b_zero_point},
                                row / m->rows * m->b.batch_stride + first * m->b.column_stride);
        uint32_t *out = (uint32_t *)call->operands[2] + tn_row_start(m, &m->out, row) + first;
        const bool by_rows = m->columns == 1 && m->b.row_stride == 1;
        parts = by_rows ? tn_least(m->rows - row % m->rows, call->end - part) : 1;
        if (m->b.row_stride != 1)
            sum_rows(floats, a, b, m->b.row_stride, m->depth, columns, out);
        else
            dot_lines(floats, by_rows ? b : a, by_rows ? a : b,
                      by_rows ? m->a.row_stride : m->b.column_stride, m->depth,
                      by_rows ? parts : columns, out, by_rows ? m->out.row_stride : 1);
    }
}

int LOOP(thin_matmul)(const void *layer, const tn_call *call)
{
    const tn_thin_matmul *thin = layer;
    if (thin->floats)
        multiply_parts(true, thin, call);
    else
        multiply_parts(false, thin, call);
    return 0;
}
