#include <string.h>

#include "narrow.h"

/* From the bits of a narrow magnitude to those of a float32. */
static uint32_t widened_magnitude(const tn_narrow_layer *format, int32_t bits)
{
    int32_t field = bits >> format->fraction_bits, one = 1 << format->fraction_bits;
    if (bits > format->largest)
        return format->has_infinity && bits == format->largest + 1 ? 0x7f800000 : 0x7fc00000;
    int32_t significand = (bits & (one - 1)) + (field ? one : 0);
    int32_t steps_above_least = format->min_exponent + 126 + (field ? field - 1 : 0);
    for (; significand < one && steps_above_least > 0; steps_above_least--)
        significand *= 2;
    return (uint32_t)((steps_above_least << 23) + (significand << (23 - format->fraction_bits)));
}

int tn_widen_floats(const void *layer, const tn_call *call)
{
    const tn_narrow_layer *format = (const tn_narrow_layer *)layer;
    const int32_t sign = 1 << (format->bits - 1);
    for (int32_t i = call->begin; i < call->end; i++) {
        int32_t bits = format->bits == 16 ? ((const uint16_t *)call->operands[0])[i]
                                          : ((const uint8_t *)call->operands[0])[i];
        uint32_t wide = bits & (sign - 1) ? widened_magnitude(format, bits & (sign - 1)) : 0;
        wide |= bits & sign ? 0x80000000 : 0;
        memcpy((float *)call->operands[1] + i, &wide, sizeof wide);
    }
    return 0;
}
