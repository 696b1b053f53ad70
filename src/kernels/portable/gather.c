#include <string.h>

#include "move.h"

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
            memcpy(output + (size_t)i * size, input + (size_t)indices[i] * size, size);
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
