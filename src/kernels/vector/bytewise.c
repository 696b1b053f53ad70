#include "kernels/vector/bytewise.h"

BYTE_LOOP(clamp_bytes)
{
    const tn_byte_clamp *clamp = constants;
    const vs8 flip = broadcast_s8(clamp->flip);
    const vs8 min = broadcast_s8(clamp->min), max = broadcast_s8(clamp->max);
    MAP_VECTORS(clamp_s8(x ^ flip, min, max));
}

BYTE_LOOP(larger_bytes)
{
    MAP_VECTORS(larger_s8(x, y));
}

BYTE_LOOP(smaller_bytes)
{
    MAP_VECTORS(smaller_s8(x, y));
}

/* The first number where the mask is clear. */
TEMPLATE vs16 either(const int32_t numbers[2], vs16 mask)
{
    return broadcast_s16(numbers[0]) ^ (mask & (int16_t)(numbers[0] ^ numbers[1]));
}

TEMPLATE vs8 on_lines(bool bends, const tn_byte_lines *lines, vs8 x)
{
    vs16 halves[2];
    UNROLLED (i, 2) {
        const vs16 raised = (vs16)zip(1, i, (vector){0}, (vector)x);
        const vs16 second = bends ? raised > (int16_t)(lines->knee * 256 - 1) : (vs16){0};
        halves[i] = add_saturated(high_products(raised, either(lines->slopes, second)),
                                  either(lines->offsets, second)) >>
                    lines->shift;
    }
    return clamp_s8(narrow_to_s8(halves[0], halves[1]), broadcast_s8(lines->min),
                    broadcast_s8(lines->max));
}

BYTE_LOOP(follow_lines)
{
    const tn_byte_lines lines = *(const tn_byte_lines *)constants;
    if (lines.knee > INT8_MAX)
        MAP_VECTORS(on_lines(false, &lines, x));
    else
        MAP_VECTORS(on_lines(true, &lines, x));
}

TEMPLATE vs8 linear_sums(const tn_linear_add *add, vs32 shift, vs8 a, vs8 b)
{
    vs32 sums[4];
    weigh_bytes(a, b, add->weights, broadcast(add->start), sums);
    vs8 bytes = narrow_to_s8(narrow_to_s16(sums[0] >> shift, sums[1] >> shift),
                             narrow_to_s16(sums[2] >> shift, sums[3] >> shift));
    return clamp_s8(bytes, broadcast_s8(add->min), broadcast_s8(add->max));
}

BYTE_LOOP(add_linear)
{
    const tn_linear_add add = *(const tn_linear_add *)constants;
    const vs32 shift = shift_counts(add.shift);
    MAP_VECTORS(linear_sums(&add, shift, x, y));
}

/* The sign goes in after the rounding, which is not symmetrical. */
TEMPLATE vs32 term_of(int quarter, const tn_add_term *term, const scaler *s, vs8 x)
{
    vs16 centred = widen_s8(quarter / 2, x) - (int16_t)term->zero_point;
    return scaled(s, widen_s16(quarter % 2, centred)) * term->sign;
}

TEMPLATE vs8 scaled_sums(const tn_add_s8_layer *add, const scaler scalers[3], vs8 a, vs8 b)
{
    vs32 sums[4];
    UNROLLED (q, 4)
        sums[q] = scaled(&scalers[2],
                         term_of(q, &add->a, &scalers[0], a) + term_of(q, &add->b, &scalers[1], b));
    return within_range(&(tn_byte_range){add->zero_point, add->min, add->max}, sums);
}

BYTE_LOOP(add_scaled)
{
    const tn_scaled_add *forms = constants;
    const tn_add_s8_layer add = *forms->layer;
    scaler scalers[] = {scaler_of(&forms->terms[0]), scaler_of(&forms->terms[1]),
                        scaler_of(&forms->sum)};
    scalers[0].left += add.left_shift;
    scalers[1].left += add.left_shift;
    MAP_VECTORS(scaled_sums(&add, scalers, x, y));
}
