/* tn_quantize_rows. */
#include "kernels/portable/quantize.h"
#include "kernels/vector/floats.h"

/* Floats of one sign are in the order of their bits, with NaNs last. */
typedef struct range {
    vector negative;
    vs32 positive;
} range;

TEMPLATE range widened(range r, range by)
{
    return (range){larger_unsigned(r.negative, by.negative),
                   larger_signed(r.positive, by.positive)};
}

TEMPLATE range range_of(vf32 values)
{
    return (range){(vector)values, (vs32)values};
}

TEMPLATE tn_row_scale measure(const float *row, int32_t length, int32_t asymmetric)
{
    range all = {broadcast(0x80000000U), {0}}, other = all;
    int32_t at = 0;
    for (; at + 4 * LANES <= length; at += 4 * LANES) {
        UNROLLED (i, 2) {
            all = widened(all, range_of(load_floats(row + at + 2 * i * LANES)));
            other = widened(other, range_of(load_floats(row + at + (2 * i + 1) * LANES)));
        }
    }
    for (; at < length; at += LANES)
        other = widened(other, range_of(load_first_floats(row + at, length - at)));
    all = widened(all, other);
    UNROLLED (level, __builtin_ctz(LANES)) {
        const vs32 partners = lane_numbers() ^ (1 << level);
        all = widened(all, (range){(vector)pick_floats((vf32)all.negative, partners),
                                   (vs32)pick_floats((vf32)all.positive, partners)});
    }
    return tn_row_scale_of(((vf32)all.negative)[0], ((vf32)all.positive)[0], asymmetric);
}

/* An ordinary row has finite results near int8's range, which narrowing then saturates. */
TEMPLATE vector quantize_vectors(bool ordinary, const vf32 *values, tn_row_scale scale)
{
    vs32 numbers[4];
    UNROLLED (i, 4) {
        vf32 x = values[i] * scale.factor;
        if (!ordinary)
            x = where(x == x, clamp_floats(x, broadcast_float(-256), broadcast_float(256)),
                      (vf32){0});
        numbers[i] = integers_of(x + with_sign_of(broadcast_float(0.5F), x)) + (int32_t)scale.zero;
    }
    return (vector)bytes_in_order(
        narrow_to_s8(narrow_to_s16(numbers[0], numbers[1]), narrow_to_s16(numbers[2], numbers[3])));
}

static void quantize_row(const float *row, int8_t *numbers, int32_t length, tn_row_scale scale)
{
    const bool ordinary = scale.factor > 0 && scale.factor < 0x1p100F;
    vf32 values[4];
    int32_t at = 0;
    for (; ordinary && at + VECTOR_BYTES <= length; at += VECTOR_BYTES) {
        UNROLLED (i, 4)
            values[i] = load_floats(row + at + i * LANES);
        store(numbers + at, quantize_vectors(true, values, scale));
    }
    for (; at < length; at += VECTOR_BYTES) {
        UNROLLED (i, 4) {
            const int32_t first = tn_least(at + i * LANES, length);
            values[i] = load_first_floats(row + first, length - first);
        }
        store_bytes(numbers + at, quantize_vectors(false, values, scale),
                    tn_least(length - at, VECTOR_BYTES));
    }
}

int LOOP(quantize_floats)(const void *layer, const tn_call *call)
{
    const tn_quantize_layer quantize = *(const tn_quantize_layer *)layer;
    for (int32_t r = call->begin; r < call->end; r++) {
        const float *row = (const float *)call->operands[0] + r * quantize.length;
        const tn_row_scale scale = measure(row, quantize.length, quantize.asymmetric);
        ((float *)call->operands[2])[r] = scale.scale;
        if (quantize.asymmetric)
            ((float *)call->operands[3])[r] = scale.zero;
        quantize_row(row, (int8_t *)call->operands[1] + r * quantize.length, quantize.length,
                     scale);
    }
    return 0;
}
