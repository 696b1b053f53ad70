#include <string.h>

#include "indexing.h"

int tn_scatter(const void *layer, const tn_call *call)
{
    const tn_rows_layer *scatter = (const tn_rows_layer *)layer;
    const size_t row = (size_t)scatter->row_bytes, all = row * (size_t)scatter->rows;
    for (int32_t batch = call->begin; batch < call->end; batch++) {
        char *output = (char *)call->operands[3] + (size_t)batch * all;
        if (call->operands[3] != call->operands[0])
            memcpy(output, (const char *)call->operands[0] + (size_t)batch * all, all);
        for (int32_t i = batch * scatter->indices; i < (batch + 1) * scatter->indices; i++) {
            int64_t index = tn_get_int(scatter->index_element, call->operands[1], i);
            if (index < 0 || index >= scatter->rows)
                return 1;
            memcpy(output + (size_t)index * row, (const char *)call->operands[2] + (size_t)i * row,
                   row);
        }
    }
    return 0;
}
