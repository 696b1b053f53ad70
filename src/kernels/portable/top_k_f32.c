#include "reduce.h"

static inline int outranks(float later, float earlier)
{
    return (later > earlier) | ((earlier != earlier) & (later == later));
}

/* Keeps the best so far in order. Most elements fail the first comparison. */
int tn_top_k_f32(const void *layer, const tn_call *call)
{
    const tn_top_k_layer top = *(const tn_top_k_layer *)layer;
    for (int32_t row = call->begin; row < call->end; row++) {
        const float *values = (const float *)call->operands[0] + row * top.length;
        int32_t *best = (int32_t *)call->operands[1] + row * top.k;
        float least = 0;
        for (int32_t i = 0; i < top.length; i++) {
            if (i >= top.k && (values[i] <= least || !outranks(values[i], least)))
                continue;
            int32_t last = tn_least(i, top.k - 1), place = 0;
            for (int32_t left = last; left > 0; left /= 2)
                place +=
                    outranks(values[i], values[best[place + (left - 1) / 2]]) ? 0 : (left + 1) / 2;
            memmove(best + place + 1, best + place, (size_t)(last - place) * sizeof *best);
            best[place] = i;
            least = values[best[last]];
        }
    }
    return 0;
}
