#include <string.h>

#include "indexing.h"

int tn_gather_rows(const void *layer, const tn_call *call)
{
    const tn_rows_layer *gather = (const tn_rows_layer *)layer;
    const size_t row = (size_t)gather->row_bytes, piece = row * (size_t)gather->run;
    for (int32_t i = call->begin * gather->indices; i < call->end * gather->indices; i++) {
        int64_t index = tn_get_int(gather->index_element, call->operands[1], i);
        if (index < 0 || index > gather->rows - gather->run)
            return 1;
        size_t from = (size_t)(i / gather->indices * gather->rows + index);
        memcpy((char *)call->operands[2] + (size_t)i * piece,
               (const char *)call->operands[0] + from * row, piece);
    }
    return 0;
}
