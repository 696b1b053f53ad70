#include "quantize.h"

/* The least and the greatest of the row and 0. Floats of one sign are in the order of their bits,
 * with NaNs last, and integer maxima vectorise. */
static void quantize_find_range(const float *row, int32_t length, float *low, float *high)
{
    uint32_t negative = 0x80000000U;
    int32_t positive = 0;
    for (int32_t i = 0; i < length; i++) {
        uint32_t bits;
        memcpy(&bits, &row[i], sizeof bits);
        negative = bits > negative ? bits : negative;
        positive = tn_most((int32_t)bits, positive);
    }
    memcpy(low, &negative, sizeof *low);
    memcpy(high, &positive, sizeof *high);
}

int tn_quantize_rows(const void *layer, const tn_call *call)
{
    const tn_quantize_layer *quantize = (const tn_quantize_layer *)layer;
    const int32_t length = quantize->length;
    for (int32_t r = call->begin; r < call->end; r++) {
        const float *row = (const float *)call->operands[0] + r * length;
        int8_t *TN_RESTRICT numbers = (int8_t *)call->operands[1] + r * length;
        float low, high;
        quantize_find_range(row, length, &low, &high);
        const tn_row_scale s = tn_row_scale_of(low, high, quantize->asymmetric);
        ((float *)call->operands[2])[r] = s.scale;
        if (quantize->asymmetric)
            ((float *)call->operands[3])[r] = s.zero;
        const int32_t zero = (int32_t)s.zero;
        for (int32_t i = 0; i < length; i++)
            numbers[i] =
                (int8_t)(tn_round_by(0.5F, row[i] * s.factor, -128 - zero, 127 - zero) + zero);
    }
    return 0;
}
