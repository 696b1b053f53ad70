#include "general.h"

int tn_general_reduce_int(const void *layer, const tn_call *call)
{
    const tn_general_reduce_layer *fold = (const tn_general_reduce_layer *)layer;
    for (int32_t at = call->begin; at < call->end; at++) {
        int32_t first = at / fold->inner * fold->length * fold->inner + at % fold->inner, found = 0;
        int64_t kept = tn_get_int(fold->element, call->operands[0], first);
        for (int32_t i = 1; i < fold->length; i++) {
            int64_t joined =
                tn_join_ints(fold->join, kept,
                             tn_get_int(fold->element, call->operands[0], first + i * fold->inner));
            found = joined != kept ? i : found;
            kept = joined;
        }
        tn_put_int(fold->result, call->operands[1], at, (uint64_t)(fold->finds ? found : kept));
    }
    return 0;
}
