/* tn_combine_rows_f32, for rows of a vector or more. */
#include "kernels/portable/indexing.h"
#include "kernels/vector/floats.h"

TEMPLATE vf32 joined(tn_join join, const float *kept_at, const float *next_at)
{
    const vf32 kept = load_floats(kept_at), next = load_floats(next_at);
    switch (join) {
    case TN_JOIN_ADD: return kept + next;
    case TN_JOIN_MULTIPLY: return kept * next;
    case TN_JOIN_MAX: return where_less(kept, next, next, kept);
    case TN_JOIN_MIN: return where_less(next, kept, next, kept);
    default: return next;
    }
}

TEMPLATE int join_rows(tn_join join, tn_combine_layer combine, const tn_call *call)
{
    const int32_t *rows = call->operands[1], last = combine.width - LANES;
    const float *update = call->operands[2];
    float *output = call->operands[3];
    for (int32_t i = 0; i < combine.indices; i++, update += combine.width) {
        if (rows[i] >= combine.rows)
            return 1;
        if (rows[i] < 0)
            continue;
        float *row = output + rows[i] * combine.width;
        const vf32 end = joined(join, row + last, update + last);
        for (int32_t at = 0; at < last; at += LANES)
            store_floats(row + at, joined(join, row + at, update + at));
        store_floats(row + last, end);
    }
    return 0;
}

int LOOP(combine_floats)(const void *layer, const tn_call *call)
{
    const tn_combine_layer combine = *(const tn_combine_layer *)layer;
    memmove(call->operands[3], call->operands[0], (size_t)combine.bytes);
    switch (combine.join) {
    case TN_JOIN_ADD: return join_rows(TN_JOIN_ADD, combine, call);
    case TN_JOIN_MULTIPLY: return join_rows(TN_JOIN_MULTIPLY, combine, call);
    case TN_JOIN_MAX: return join_rows(TN_JOIN_MAX, combine, call);
    case TN_JOIN_MIN: return join_rows(TN_JOIN_MIN, combine, call);
    default: return join_rows(TN_JOIN_REPLACE, combine, call);
    }
}
