/* tn_reduce_f32, but for products. */
#include "kernels/portable/reduce.h"
#include "kernels/vector/folds.h"

enum {
    STRIP = 4,        /* vectors of neighbouring columns that are folded together */
    ROWS_AT_ONCE = 64 /* so that a wide tensor is read in a few streams */
};

/* Folds rows into `vectors` vectors of `to`, the last of which is masked. Four chains hide the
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
                results[c][i] = combine(kind, results[c][i],
                                        (vf32)(vectors == 1 ? load_lanes(at, last) : load(at)));
            }
    UNROLLED (i, vectors) {
        const lane_mask mask = vectors == 1 ? last : first_lanes(LANES);
        vf32 result = results[0][i];
        UNROLLED (c, chains - 1)
            result = combine(kind, result, results[c + 1][i]);
        for (int32_t rest = row; rest < rows; rest++)
            result =
                combine(kind, result, (vf32)load_lanes(from + rest * stride + i * LANES, mask));
        if (continues)
            result = combine(kind, (vf32)load_lanes(to + i * LANES, mask), result);
        store_lanes(to + i * LANES, (vector)result, mask);
    }
}

TEMPLATE void fold_columns(fold kind, const float *from, int32_t length, int32_t inner, float *to)
{
    for (int32_t first = 0; first < length; first += ROWS_AT_ONCE, from += ROWS_AT_ONCE * inner) {
        const int32_t rows = tn_least(ROWS_AT_ONCE, length - first);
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

/* The first place of a row's extreme, which is NaN if the row has one. */
TEMPLATE int32_t place_of(fold kind, const float *row, int32_t length, float extreme)
{
    int32_t at = 0;
    if (isnan(extreme)) {
        while (!isnan(row[at]))
            at++;
        return at;
    }
    for (const vf32 wanted = broadcast_float(extreme);; at += LANES) {
        const vf32 values = load_first_floats(row + at, length - at);
        uint32_t found =
            kind == MAX ? lanes_not_less(values, wanted) : lanes_not_less(wanted, values);
        if (found)
            return at + __builtin_ctz(found);
    }
}

TEMPLATE void find_in_rows(fold kind, int32_t length, const tn_call *call)
{
    int32_t *output = call->operands[1];
    for (int32_t first = call->begin; first < call->end; first += LANES) {
        const int32_t count = tn_least(LANES, call->end - first);
        const float *row = (const float *)call->operands[0] + first * length;
        float extremes[LANES];
        store_floats(extremes, fold_rows(kind, row, length, count));
        for (int32_t i = 0; i < count; i++, row += length)
            output[first + i] = place_of(kind, row, length, extremes[i]);
    }
}

TEMPLATE void find_in_columns(fold kind, int32_t length, int32_t inner, const tn_call *call)
{
    for (int32_t outer = call->begin; outer < call->end; outer++) {
        for (int32_t at = 0; at < inner; at += LANES) {
            const lane_mask mask = first_lanes(tn_least(inner - at, LANES));
            const float *column = (const float *)call->operands[0] + outer * length * inner + at;
            vf32 best = (vf32)load_lanes(column, mask), found = {0};
            for (int32_t i = 1; i < length; i++) {
                const vf32 next = (vf32)load_lanes(column + i * inner, mask);
                const vs32 stays = (kind == MAX ? next <= best : next >= best) | (best != best);
                found = where(stays, found, (vf32)broadcast((uint32_t)i));
                best = combine(kind, best, next);
            }
            store_lanes((int32_t *)call->operands[1] + outer * inner + at, (vector)found, mask);
        }
    }
}

TEMPLATE void find_parts(fold kind, const tn_reduce_layer *reduce, const tn_call *call)
{
    if (reduce->inner == 1)
        find_in_rows(kind, reduce->length, call);
    else
        find_in_columns(kind, reduce->length, reduce->inner, call);
}

int LOOP(reduce_floats)(const void *layer, const tn_call *call)
{
    const tn_reduce_layer *reduce = layer;
    switch (reduce->reduction) {
    case TN_REDUCE_SUM: fold_parts(SUM, reduce, call); break;
    case TN_REDUCE_MAX: fold_parts(MAX, reduce, call); break;
    case TN_REDUCE_MIN: fold_parts(MIN, reduce, call); break;
    case TN_REDUCE_ARG_MAX: find_parts(MAX, reduce, call); break;
    default: find_parts(MIN, reduce, call);
    }
    return 0;
}
