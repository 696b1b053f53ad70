#include "reduce.h"

TN_DEFINE_REDUCE(reduce_s8, int8_t, uint32_t, 0)
TN_DEFINE_REDUCE(reduce_u8, uint8_t, uint32_t, 0)
TN_DEFINE_REDUCE(reduce_s16, int16_t, uint32_t, 0)
TN_DEFINE_REDUCE(reduce_s32, int32_t, uint32_t, 0)
TN_DEFINE_REDUCE(reduce_s64, int64_t, uint64_t, 0)

/* As in a segmentation's last layer. With the position in its low bits, the largest key is the
 * first largest element, and finding that vectorises. */
static void arg_max_of_bytes(const tn_reduce_layer *reduce, const tn_call *call)
{
    const int32_t length = reduce->length, flip = reduce->element == TN_S8 ? 0x80 : 0;
    for (int32_t outer = call->begin; outer < call->end; outer++) {
        const uint8_t *line = (const uint8_t *)call->operands[0] + outer * length;
        uint16_t best = 0;
        for (uint16_t i = 0; i < (uint16_t)length; i++) {
            uint16_t key = (uint16_t)((line[i] ^ flip) << 8 | (255 - i));
            best = key > best ? key : best;
        }
        ((int32_t *)call->operands[1])[outer] = 255 - (best & 255);
    }
}

int tn_reduce_int(const void *layer, const tn_call *call)
{
    const tn_reduce_layer *reduce = (const tn_reduce_layer *)layer;
    if (reduce->reduction == TN_REDUCE_ARG_MAX && reduce->element <= TN_U8 && reduce->inner == 1 &&
        reduce->length <= 256) {
        arg_max_of_bytes(reduce, call);
        return 0;
    }
    switch (reduce->element) {
    case TN_S8: reduce_s8(reduce, call); break;
    case TN_U8: reduce_u8(reduce, call); break;
    case TN_S16: reduce_s16(reduce, call); break;
    case TN_S32: reduce_s32(reduce, call); break;
    default: reduce_s64(reduce, call); break;
    }
    return 0;
}
