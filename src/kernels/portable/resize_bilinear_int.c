#include "general.h"

static uint64_t blend_across(const tn_blend_layer *blend, const void *input, int32_t row,
                             tn_sample x, int32_t channel)
{
    const tn_resize_layer *resize = &blend->resize;
    int32_t start = row * resize->x.in * resize->channels + channel;
    uint64_t left =
        (uint64_t)tn_get_int(blend->element, input, start + x.before * resize->channels);
    uint64_t right =
        (uint64_t)tn_get_int(blend->element, input, start + x.after * resize->channels);
    return left * (uint32_t)(resize->x.unit - x.part) + right * (uint32_t)x.part;
}

int tn_resize_bilinear_int(const void *layer, const tn_call *call)
{
    const tn_blend_layer *blend = (const tn_blend_layer *)layer;
    const tn_resize_layer *resize = &blend->resize;
    int32_t at = call->begin * resize->x.out * resize->channels;
    for (int32_t row = call->begin; row < call->end; row++) {
        tn_sample y = tn_row_sample(resize, row);
        for (int32_t column = 0; column < resize->x.out; column++) {
            tn_sample x = tn_sample_at(&resize->x, column);
            for (int32_t c = 0; c < resize->channels; c++) {
                uint64_t upper = blend_across(blend, call->operands[0], y.before, x, c);
                uint64_t lower = blend_across(blend, call->operands[0], y.after, x, c);
                tn_put_int(blend->result, call->operands[1], at++,
                           upper * (uint32_t)(resize->y.unit - y.part) + lower * (uint32_t)y.part);
            }
        }
    }
    return 0;
}
