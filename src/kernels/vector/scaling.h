/* From int32 to int8, as tuned/scaling.h describes. */
#ifndef TN_KERNELS_VECTOR_SCALING_H
#define TN_KERNELS_VECTOR_SCALING_H

#include "kernels/simd/bytes.h"
#include "kernels/tuned/scaling.h"

/* Shifting by a vector is one operation on every set, and by a number often two. */
TEMPLATE vs32 shift_counts(int32_t count)
{
    vs32 counts = (vs32)broadcast((uint32_t)count);
#if VECTOR_BYTES > 16
    PIN(counts);
#endif
    return counts;
}

typedef struct scaler {
    vs32 multiplier, left, right, below_zero;
    int64_t addend;
} scaler;

TEMPLATE scaler scaler_of(const tn_scaling_form *form)
{
    return (scaler){(vs32){0} + form->multiplier, shift_counts(form->left),
                    shift_counts(form->right), (vs32){0} + form->below_zero, form->addend};
}

TEMPLATE vs32 scaled(const scaler *s, vs32 v)
{
    vs32 high = scaled_products(32, (vs32)((vector)v << (vector)s->left), s->multiplier, s->addend);
    return (high + (v >> 31 & s->below_zero)) >> s->right;
}

/* Of four vectors in the order that narrowing undoes. */
TEMPLATE vs8 within_range(const tn_byte_range *range, const vs32 values[4])
{
    const vs16 zero_point = broadcast_s16(range->zero_point);
    vs8 bytes = narrow_to_s8(add_saturated(narrow_to_s16(values[0], values[1]), zero_point),
                             add_saturated(narrow_to_s16(values[2], values[3]), zero_point));
    return clamp_s8(bytes, broadcast_s8(range->min), broadcast_s8(range->max));
}

#endif
