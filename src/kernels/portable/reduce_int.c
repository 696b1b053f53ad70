#include "reduce.h"

TN_DEFINE_REDUCE(reduce_s8, int8_t, uint32_t, 0)
TN_DEFINE_REDUCE(reduce_u8, uint8_t, uint32_t, 0)
TN_DEFINE_REDUCE(reduce_s16, int16_t, uint32_t, 0)
TN_DEFINE_REDUCE(reduce_s32, int32_t, uint32_t, 0)
TN_DEFINE_REDUCE(reduce_s64, int64_t, uint64_t, 0)

int tn_reduce_int(const void *layer, const tn_call *call)
{
    const tn_reduce_layer *reduce = (const tn_reduce_layer *)layer;
    switch (reduce->element) {
    case TN_S8: reduce_s8(reduce, call); break;
    case TN_U8: reduce_u8(reduce, call); break;
    case TN_S16: reduce_s16(reduce, call); break;
    case TN_S32: reduce_s32(reduce, call); break;
    default: reduce_s64(reduce, call); break;
    }
    return 0;
}
