#include "base/floats.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    SCALE_BIAS = 127, /* fp8ue8m0 is all exponent */
    SCALE_NAN = 0xff,
    MXINT8_ONE = 64 /* mxint8 is two's complement with six fraction bits */
};

static const tn_float_format formats[TN_DTYPE_COUNT] = {
    [TN_FLOAT64] = {52, -1022, DBL_MAX, true, true},
    [TN_FLOAT32] = {23, -126, FLT_MAX, true, true},
    [TN_BFLOAT16] = {7, -126, 0x1.fep127, true, true},
    [TN_FLOAT16] = {10, -14, 65504, true, true},
    [TN_FP8E5M2] = {2, -14, 57344, true, true},
    [TN_FP8E4M3] = {3, -6, 448, false, true},
    [TN_FP8UE8M0] = {0, -127, 0x1p127, false, true},
    [TN_FP6E3M2] = {2, -2, 28, false, false},
    [TN_FP6E2M3] = {3, 0, 7.5, false, false},
    [TN_FP4E2M1] = {1, 0, 6, false, false},
    [TN_MXINT8] = {6, 0, 127.0 / MXINT8_ONE, false, false},
};

const tn_float_format *tn_float_format_of(tn_dtype dtype)
{
    return &formats[dtype];
}

/* For exponents of normal doubles. */
static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The exponent that the format gives to a magnitude, subnormals taking the least. */
static int exponent_in(const tn_float_format *format, double magnitude)
{
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    int exponent = (int)(bits >> 52) - 1023;
    return exponent < format->min_exponent ? format->min_exponent : exponent;
}

static double round_magnitude(const tn_float_format *format, double magnitude)
{
    if (magnitude <= 2 * format->max) {
        int last_place = exponent_in(format, magnitude) - format->fraction_bits;
        magnitude = rint(magnitude * power_of_two(-last_place)) * power_of_two(last_place);
    }
    if (magnitude <= format->max)
        return magnitude;
    return format->has_infinity ? INFINITY : format->has_nan ? NAN : format->max;
}

double tn_round_float(tn_dtype dtype, double value)
{
    const tn_float_format *format = &formats[dtype];
    if (dtype == TN_FLOAT64)
        return value;
    if (dtype == TN_FLOAT32)
        return (float)value;
    if (isnan(value))
        return format->has_nan ? value : 0;
    if (dtype == TN_MXINT8)
        return fmin(fmax(rint(value * MXINT8_ONE) / MXINT8_ONE, -2), format->max) + 0.0;
    if (dtype == TN_FP8UE8M0)
        return value < 0 ? NAN : round_magnitude(format, fmax(value, power_of_two(-SCALE_BIAS)));
    return copysign(round_magnitude(format, fabs(value)), value);
}

double tn_decode_float(tn_dtype dtype, uint16_t bits)
{
    if (dtype == TN_MXINT8)
        return (double)(int8_t)bits / MXINT8_ONE;
    if (dtype == TN_FP8UE8M0)
        return (uint8_t)bits == SCALE_NAN ? NAN : power_of_two((uint8_t)bits - SCALE_BIAS);
    const tn_float_format *format = &formats[dtype];
    unsigned sign_bit = 1u << (tn_dtype_bits(dtype) - 1), one = 1u << format->fraction_bits;
    unsigned fraction = bits & (one - 1), field = (bits & (sign_bit - 1)) >> format->fraction_bits;
    int exponent = format->min_exponent + (field ? (int)field - 1 : 0);
    double magnitude =
        (field ? one + fraction : fraction) * power_of_two(exponent - format->fraction_bits);
    if (magnitude > format->max)
        magnitude = fraction ? NAN : INFINITY;
    return bits & sign_bit ? -magnitude : magnitude;
}

uint16_t tn_encode_float(tn_dtype dtype, double value)
{
    const tn_float_format *format = &formats[dtype];
    value = tn_round_float(dtype, value);
    if (dtype == TN_MXINT8)
        return (uint8_t)(int)(value * MXINT8_ONE);
    if (dtype == TN_FP8UE8M0)
        return isnan(value) ? SCALE_NAN : (uint16_t)(exponent_in(format, value) + SCALE_BIAS);
    unsigned sign_bit = 1u << (tn_dtype_bits(dtype) - 1), one = 1u << format->fraction_bits;
    unsigned sign = signbit(value) ? sign_bit : 0, infinity = sign_bit - one;
    if (isnan(value))
        return (uint16_t)(sign | (format->has_infinity ? infinity | one / 2 : sign_bit - 1));
    if (isinf(value))
        return (uint16_t)(sign | infinity);
    /* A normal significand's leading one carries into the exponent field, which starts at 1. */
    int exponent = exponent_in(format, fabs(value));
    unsigned significand = (unsigned)(fabs(value) * power_of_two(format->fraction_bits - exponent));
    return (uint16_t)(sign | ((unsigned)(exponent - format->min_exponent) * one + significand));
}

double tn_load_float(tn_dtype dtype, const void *data, size_t index)
{
    switch (dtype) {
    case TN_FLOAT32: return ((const float *)data)[index];
    case TN_FLOAT64: return ((const double *)data)[index];
    case TN_FLOAT16:
    case TN_BFLOAT16: return tn_decode_float(dtype, ((const uint16_t *)data)[index]);
    case TN_UINT64: return (double)((const uint64_t *)data)[index];
    default:
        return tn_dtype_is_float(dtype) ? tn_decode_float(dtype, ((const uint8_t *)data)[index])
                                        : (double)tn_load_int(dtype, data, index);
    }
}

static int64_t nearest_integer(tn_dtype dtype, double value)
{
    value = rint(value);
    if (dtype == TN_UINT64 && value >= 0x1p63)
        return value >= 0x1p64 ? -1 : (int64_t)(uint64_t)value;
    if (value >= (double)tn_dtype_max(dtype))
        return tn_dtype_max(dtype);
    if (value <= (double)tn_dtype_min(dtype))
        return tn_dtype_min(dtype);
    return isnan(value) ? 0 : (int64_t)value;
}

void tn_store_float(tn_dtype dtype, void *data, size_t index, double value)
{
    switch (dtype) {
    case TN_FLOAT32: ((float *)data)[index] = (float)value; break;
    case TN_FLOAT64: ((double *)data)[index] = value; break;
    case TN_FLOAT16:
    case TN_BFLOAT16: ((uint16_t *)data)[index] = tn_encode_float(dtype, value); break;
    case TN_BOOL: ((uint8_t *)data)[index] = value != 0; break;
    default:
        if (tn_dtype_is_float(dtype))
            ((uint8_t *)data)[index] = (uint8_t)tn_encode_float(dtype, value);
        else
            tn_store_int(dtype, data, index, nearest_integer(dtype, value));
    }
}
