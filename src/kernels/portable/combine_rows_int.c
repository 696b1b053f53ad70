#include <string.h>

#include "indexing.h"

int tn_combine_rows_int(const void *layer, const tn_call *call)
{
    const tn_combine_layer *combine = (const tn_combine_layer *)layer;
    const int32_t element = combine->type.element, width = combine->width;
    void *output = call->operands[3];
    memmove(output, call->operands[0], (size_t)combine->bytes);
    for (int32_t i = 0; i < combine->indices; i++) {
        int32_t row = ((const int32_t *)call->operands[1])[i];
        if (row >= combine->rows)
            return 1;
        for (int32_t c = 0; row >= 0 && c < width; c++) {
            int64_t joined =
                tn_join_ints(combine->join, tn_get_int(element, output, row * width + c),
                             tn_get_int(element, call->operands[2], i * width + c));
            tn_put_int(combine->type, output, row * width + c, (uint64_t)joined);
        }
    }
    return 0;
}
