#include <string.h>

#include "move.h"

/* A short row takes less time to copy in constant pieces than a call of memcpy does. */
static inline void gather_row(char *to, const char *from, size_t size)
{
    if (size < 16 || size > 128) {
        memcpy(to, from, size);
        return;
    }
    for (size_t at = 0; at + 16 < size; at += 16)
        memcpy(to + at, from + at, 16);
    memcpy(to + size - 16, from + size - 16, 16);
}

static inline int gather_rows(size_t size, const tn_gather_layer *gather, const tn_call *call)
{
    const int32_t *indices = (const int32_t *)call->operands[1], rows = gather->rows;
    char *output = (char *)call->operands[2];
    for (int32_t i = call->begin; i < call->end;) {
        int32_t batch = i / gather->indices,
                end = tn_least(call->end, (batch + 1) * gather->indices);
        const char *input = (const char *)call->operands[0] + (size_t)batch * (size_t)rows * size;
        for (; i < end; i++) {
            if (indices[i] < 0 || indices[i] >= rows)
                return 1;
            gather_row(output + (size_t)i * size, input + (size_t)indices[i] * size, size);
        }
    }
    return 0;
}

int tn_gather(const void *layer, const tn_call *call)
{
    const tn_gather_layer *gather = (const tn_gather_layer *)layer;
    switch (gather->row_bytes) {
    case 1: return gather_rows(1, gather, call);
    case 4: return gather_rows(4, gather, call);
    default: return gather_rows((size_t)gather->row_bytes, gather, call);
    }
}
