#include <string.h>

#include "narrow.h"

/* From the bits of a float32 magnitude to those of a narrow one. */
static int32_t narrowed_magnitude(const tn_narrow_layer *format, int32_t bits)
{
    if (bits > 0x7f800000)
        return format->largest + 1 + (format->has_infinity ? 1 << (format->fraction_bits - 1) : 0);
    int32_t field = bits >> 23, significand = (bits & 0x7fffff) + (field ? 1 << 23 : 0);
    int32_t steps_above_least = tn_most(field, 1) - 127 - format->min_exponent;
    int32_t dropped = tn_least(23 - format->fraction_bits + tn_most(-steps_above_least, 0), 25);
    int32_t odd = significand >> dropped & 1;
    /* The leading one carries into the exponent. */
    int32_t narrow = (tn_most(steps_above_least, 0) << format->fraction_bits) +
                     ((significand + (1 << (dropped - 1)) - 1 + odd) >> dropped);
    return tn_least(narrow, format->largest + 1);
}

int tn_narrow_floats(const void *layer, const tn_call *call)
{
    const tn_narrow_layer *format = (const tn_narrow_layer *)layer;
    for (int32_t i = call->begin; i < call->end; i++) {
        uint32_t wide;
        memcpy(&wide, (const float *)call->operands[0] + i, sizeof wide);
        int32_t bits = narrowed_magnitude(format, (int32_t)(wide & 0x7fffffff)) |
                       (int32_t)(wide >> 31) << (format->bits - 1);
        if (format->bits == 16)
            ((uint16_t *)call->operands[1])[i] = (uint16_t)bits;
        else
            ((uint8_t *)call->operands[1])[i] = (uint8_t)bits;
    }
    return 0;
}
