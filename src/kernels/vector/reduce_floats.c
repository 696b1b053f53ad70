/* tn_reduce_f32, but for its searches. */
#include "kernels/portable/reduce.h"
#include "kernels/vector/folds.h"

enum {
    STRIP = 4, /* vectors of neighbouring columns that are folded together */
    WIDE_ROW = 256,
    NARROW_ROWS_AT_ONCE = 64,
    WIDE_ROWS_AT_ONCE = 8 /* each is a stream for the prefetcher */
};

TEMPLATE vf32 load_part(int vectors, const float *at, lane_mask mask)
{
    return (vf32)(vectors == 1 ? load_lanes(at, mask) : load(at));
}

/* Folds rows into `vectors` vectors of `to`; a single one is masked. Four chains hide the
 * latency of each step. */
TEMPLATE void fold_strip(fold kind, int vectors, const float *from, int32_t rows, ptrdiff_t stride,
                         lane_mask last, bool continues, float *to)
{
    const int chains = vectors == 1 ? 4 : 2;
    vf32 results[4][STRIP];
    UNROLLED (c, chains)
        UNROLLED (i, vectors)
            results[c][i] = neutral(kind);
    int32_t row = 0;
    for (; row + chains <= rows; row += chains)
        UNROLLED (c, chains)
            UNROLLED (i, vectors) {
                const float *at = from + (row + c) * stride + i * LANES;
                results[c][i] = combine(kind, results[c][i], load_part(vectors, at, last));
            }
    UNROLLED (i, vectors) {
        vf32 result = results[0][i];
        UNROLLED (c, chains - 1)
            result = combine(kind, result, results[c + 1][i]);
        for (int32_t rest = row; rest < rows; rest++)
            result =
                combine(kind, result, load_part(vectors, from + rest * stride + i * LANES, last));
        if (continues)
            result = combine(kind, load_part(vectors, to + i * LANES, last), result);
        if (vectors == 1)
            store_lanes(to, (vector)result, last);
        else
            store_floats(to + i * LANES, result);
    }
}

TEMPLATE void fold_columns(fold kind, const float *from, int32_t length, int32_t inner, float *to)
{
    const int32_t most = inner < WIDE_ROW ? NARROW_ROWS_AT_ONCE : WIDE_ROWS_AT_ONCE;
    for (int32_t first = 0; first < length; first += most, from += (ptrdiff_t)most * inner) {
        const int32_t rows = tn_least(most, length - first);
        int32_t at = 0;
        for (; at + STRIP * LANES <= inner; at += STRIP * LANES)
            fold_strip(kind, STRIP, from + at, rows, inner, first_lanes(LANES), first, to + at);
        for (; at < inner; at += LANES)
            fold_strip(kind, 1, from + at, rows, inner, first_lanes(tn_least(inner - at, LANES)),
                       first, to + at);
    }
}

TEMPLATE void fold_parts(fold kind, const tn_reduce_layer *reduce, const tn_call *call)
{
    const int32_t length = reduce->length, inner = reduce->inner, end = call->end;
    const float *input = call->operands[0];
    float *output = call->operands[1];
    /* Rows narrower than a vector are first folded several at a time, as one wider row. */
    const int32_t joined = 2 * inner <= LANES && length >= 8 * LANES ? LANES / inner : 1;
    for (int32_t outer = call->begin; inner == 1 && outer < end; outer += LANES) {
        const int32_t count = tn_least(LANES, end - outer);
        store_first_floats(output + outer, fold_rows(kind, input + outer * length, length, count),
                           count);
    }
    for (int32_t outer = call->begin; inner > 1 && outer < end; outer++) {
        const float *from = input + outer * length * inner;
        float partial[2 * LANES];
        int32_t rows = length;
        for (int pass = joined > 1; pass >= 0; pass--) {
            fold_columns(kind, from, pass ? rows / joined : rows, pass ? joined * inner : inner,
                         pass ? partial : output + outer * inner);
            if (!pass)
                break;
            memcpy(partial + joined * inner, from + (rows - rows % joined) * inner,
                   (size_t)(rows % joined * inner) * sizeof(float));
            rows = joined + rows % joined;
            from = partial;
        }
    }
}

int LOOP(reduce_floats)(const void *layer, const tn_call *call)
{
    const tn_reduce_layer *reduce = layer;
    switch (reduce->reduction) {
    case TN_REDUCE_SUM: fold_parts(SUM, reduce, call); break;
    case TN_REDUCE_PRODUCT: fold_parts(PRODUCT, reduce, call); break;
    case TN_REDUCE_MAX: fold_parts(MAX, reduce, call); break;
    default: fold_parts(MIN, reduce, call);
    }
    return 0;
}
