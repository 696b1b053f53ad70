#include "general.h"

int tn_rescale_int(const void *layer, const tn_call *call)
{
    const tn_rescale_layer *r = (const tn_rescale_layer *)layer;
    const int64_t input_zero = tn_get_int(r->element, call->operands[3], 0) & r->input_mask;
    const int64_t output_zero =
        tn_get_int(r->result.element, call->operands[4], 0) & r->output_mask;
    for (int32_t at = call->begin; at < call->end; at++) {
        int64_t multiplier = tn_get_int(r->multiplier_element, call->operands[1], at % r->channels);
        int64_t shift = tn_get_int(TN_S8, call->operands[2], at % r->channels);
        if (multiplier < 0 || shift < 2 || shift > 62)
            return 1;
        uint64_t value = (uint64_t)(tn_get_int(r->element, call->operands[0], at) & r->input_mask) -
                         (uint64_t)input_zero;
        int64_t round = (int64_t)1 << (shift - 1);
        if (r->round_twice && shift > 31)
            round += (int64_t)value >= 0 ? 1 << 30 : -(1 << 30);
        int64_t product = (int64_t)(value * (uint64_t)multiplier);
        /* A single rounding does not wrap, even next to the largest product. */
        int64_t result = r->round_twice ? (int64_t)((uint64_t)product + (uint64_t)round) >> shift
                                        : (product >> shift) + (product >> (shift - 1) & 1);
        result = tn_join_ints(TN_JOIN_ADD, result, output_zero);
        tn_put_int(r->result, call->operands[5], at,
                   (uint64_t)tn_limit_int(r->narrows ? (int32_t)result : result, r->min, r->max));
    }
    return 0;
}
