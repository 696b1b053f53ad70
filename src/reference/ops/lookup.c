/* Elementwise operators that pick their result: SELECT and TABLE. */
#include <string.h>

#include "reference/walk.h"

static inline void select_run(const tn_ref_call *call, const tn_walk *walk, size_t size)
{
    const uint8_t *condition = call->inputs[0];
    char *output = (char *)call->outputs[0] + walk->done * size;
    for (size_t i = 0; i < walk->count; i++) {
        int k = condition[walk->at[0] + i * walk->step[0]] ? 1 : 2;
        memcpy(output + i * size,
               (const char *)call->inputs[k] + (walk->at[k] + i * walk->step[k]) * size, size);
    }
}

tn_status tn_ref_select(const tn_ref_call *call)
{
    size_t size = tn_dtype_size(tn_output(call, 0).dtype);
    tn_walk walk = {0};
    tn_walk_broadcast(&walk, call, 3);
    while (tn_walk_next(&walk, SIZE_MAX)) {
        switch (size) { /* a constant size makes each copy one move */
        case 1: select_run(call, &walk, 1); break;
        case 4: select_run(call, &walk, 4); break;
        default: select_run(call, &walk, size);
        }
    }
    return TN_OK;
}

/* apply_lookup_s: the top 9 bits pick a segment, and the low 7 a point on it. */
static tn_status interpolate(const tn_ref_call *call, size_t count)
{
    const int16_t *input = call->inputs[0], *table = call->inputs[1];
    int32_t *output = call->outputs[0];
    for (size_t i = 0; i < count; i++) {
        int index = (input[i] + 32768) >> 7, fraction = input[i] & 0x7f;
        int32_t slope = table[index + 1] - table[index];
        if (!call->wraps && (slope < INT16_MIN || slope > INT16_MAX))
            return tn_unpredictable(call,
                                    "table entries %d and %d differ by %d, which must fit int16",
                                    index, index + 1, (int)slope);
        output[i] = table[index] * 128 + slope * fraction;
    }
    return TN_OK;
}

tn_status tn_ref_table(const tn_ref_call *call)
{
    tn_tensor_view input = tn_input(call, 0);
    if (input.dtype == TN_INT16)
        return interpolate(call, input.count);
    const uint8_t *bytes = input.data, *table = call->inputs[1];
    uint8_t *output = call->outputs[0];
    size_t size = tn_dtype_size(tn_output(call, 0).dtype);
    unsigned flip = input.dtype == TN_INT8 ? 0x80 : 0;
    if (size == 1)
        for (size_t i = 0; i < input.count; i++)
            output[i] = table[bytes[i] ^ flip];
    else
        for (size_t i = 0; i < input.count; i++)
            memcpy(output + i * size, table + (bytes[i] ^ flip) * size, size);
    return TN_OK;
}
