#include <string.h>

#include "indexing.h"

static inline float join_floats(int32_t join, float kept, float next)
{
    switch (join) {
    case TN_JOIN_ADD: return kept + next;
    case TN_JOIN_MULTIPLY: return kept * next;
    case TN_JOIN_MAX: return next > kept ? next : kept;
    case TN_JOIN_MIN: return next < kept ? next : kept;
    default: return next;
    }
}

int tn_combine_rows_f32(const void *layer, const tn_call *call)
{
    const tn_combine_layer combine = *(const tn_combine_layer *)layer;
    const float *updates = (const float *)call->operands[2];
    float *output = (float *)call->operands[3];
    memmove(output, call->operands[0], (size_t)combine.bytes);
    for (int32_t i = 0; i < combine.indices; i++) {
        int32_t row = ((const int32_t *)call->operands[1])[i];
        if (row >= combine.rows)
            return 1;
        for (int32_t c = 0; row >= 0 && c < combine.width; c++)
            output[row * combine.width + c] = join_floats(
                combine.join, output[row * combine.width + c], updates[i * combine.width + c]);
    }
    return 0;
}
