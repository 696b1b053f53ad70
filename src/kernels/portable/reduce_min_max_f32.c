#include "general.h"

static int32_t find_extreme(const tn_reduce_min_max_layer *extreme, const float *line)
{
    const int32_t inner = extreme->fold.inner;
    const float sign = extreme->fold.join == TN_JOIN_MIN ? -1.0F : 1.0F;
    int32_t found = 0;
    float best = sign * line[0];
    for (int32_t i = 0; i < extreme->fold.length; i++) {
        float value = sign * line[i * inner];
        if (value != value && extreme->nan_wins)
            return i;
        if (value == value && !(value <= best)) {
            best = value;
            found = i;
        }
    }
    return found;
}

int tn_reduce_min_max_f32(const void *layer, const tn_call *call)
{
    const tn_reduce_min_max_layer *extreme = (const tn_reduce_min_max_layer *)layer;
    const tn_general_reduce_layer *fold = &extreme->fold;
    for (int32_t at = call->begin; at < call->end; at++) {
        const float *line = (const float *)call->operands[0] +
                            (at / fold->inner * fold->length * fold->inner + at % fold->inner);
        int32_t found = find_extreme(extreme, line);
        if (fold->finds)
            tn_put_int(fold->result, call->operands[1], at, (uint64_t)found);
        else
            ((float *)call->operands[1])[at] = line[found * fold->inner];
    }
    return 0;
}
