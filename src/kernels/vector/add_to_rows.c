/* tn_combine_rows_int, for sums of bytes or of int32. */
#include "kernels/portable/indexing.h"
#include "kernels/vector/loops.h"

TEMPLATE int add_updates(int size, tn_combine_layer combine, const tn_call *call)
{
    const int32_t *rows = call->operands[1];
    const ptrdiff_t bytes = (ptrdiff_t)combine.width * size;
    const uint8_t *update = call->operands[2];
    for (int32_t i = 0; i < combine.indices; i++, update += bytes) {
        if (rows[i] >= combine.rows)
            return 1;
        if (rows[i] < 0)
            continue;
        uint8_t *row = (uint8_t *)call->operands[3] + rows[i] * bytes;
        ptrdiff_t at = 0;
        for (; at + VECTOR_BYTES <= bytes; at += VECTOR_BYTES) {
            const vector a = load(row + at), b = load(update + at);
            store(row + at, size == 1 ? (vector)((vu8)a + (vu8)b) : a + b);
        }
        for (; at < bytes; at += size) {
            if (size == 1)
                row[at] += update[at];
            else
                *(uint32_t *)(row + at) += *(const uint32_t *)(update + at);
        }
    }
    return 0;
}

int LOOP(add_to_rows)(const void *layer, const tn_call *call)
{
    const tn_combine_layer *combine = layer;
    memmove(call->operands[3], call->operands[0], (size_t)combine->bytes);
    return combine->type.element == TN_S8 ? add_updates(1, *combine, call)
                                          : add_updates(4, *combine, call);
}
