/* Pools, reductions, resizing and rescaling for the types and modes that have no faster kernel. */
#ifndef TN_KERNELS_GENERAL_H
#define TN_KERNELS_GENERAL_H

#include "integers.h"
#include "resize.h"
#include "window.h"

/* Operands: the input, for an average both zero points, the output. Averages are of at most 16
 * bits, and are limited to min and max. */
typedef struct tn_any_pool_layer {
    tn_window window;
    tn_int_type type;
    int32_t averages, min, max;
} tn_any_pool_layer;

tn_kernel_function tn_pool_s16; /* tn_pool_int for int16, by runs of channels */

/* TOSA's division by a patch's size. It is all zeros for a maximum. */
typedef struct tn_averager {
    int64_t offset, multiplier, zero_point;
    int32_t shift;
} tn_averager;

static inline tn_averager tn_averager_of(const tn_any_pool_layer *pool, const tn_call *call,
                                         int32_t size)
{
    tn_averager averager = {0, 0, 0, 0};
    if (!pool->averages)
        return averager;
    int32_t bits = 0;
    while ((1 << bits) < size)
        bits++;
    averager.offset = size * tn_get_int(pool->type.element, call->operands[1], 0);
    averager.multiplier = ((int64_t)((1 << 30) + 1) << bits) / size;
    averager.zero_point = tn_get_int(pool->type.element, call->operands[2], 0);
    averager.shift = 30 + bits;
    return averager;
}

static inline int64_t tn_average(const tn_any_pool_layer *pool, const tn_averager *by, int64_t sum)
{
    int64_t scaled = (sum - by->offset) * by->multiplier + ((int64_t)1 << (by->shift - 1));
    return tn_limit_int((scaled >> by->shift) + by->zero_point, pool->min, pool->max);
}

tn_kernel_function tn_pool_int;
tn_kernel_function tn_max_pool_numbers; /* of floats, where a NaN loses */

/* Over the middle axis of [outer][length][inner]. Operands: the input, the output. A part is one
 * element of the output. */
typedef struct tn_general_reduce_layer {
    int32_t element, join, length, inner;
    int32_t finds; /* the output is the position of the first largest or least element */
    tn_int_type result;
} tn_general_reduce_layer;

tn_kernel_function tn_general_reduce_int;

/* The largest or least of floats. */
typedef struct tn_reduce_min_max_layer {
    tn_general_reduce_layer fold;
    int32_t nan_wins;
} tn_reduce_min_max_layer;

tn_kernel_function tn_reduce_min_max_f32;

/* As tn_resize_bilinear_s8. */
typedef struct tn_blend_layer {
    tn_resize_layer resize;
    int32_t element;
    tn_int_type result;
} tn_blend_layer;

tn_kernel_function tn_resize_bilinear_int;

/* TOSA's RESCALE. Operands: the input, the multipliers, the shifts, both zero points, the output.
 * A part is one element. The masks zero-extend unsigned numbers, or are -1. */
typedef struct tn_rescale_layer {
    int32_t element, multiplier_element, channels, round_twice;
    int32_t narrows; /* the result wraps to int32 before it is limited */
    tn_int_type result;
    int64_t input_mask, output_mask, min, max;
} tn_rescale_layer;

tn_kernel_function tn_rescale_int;

/* x * factor as a float64 product would give it, rounded half away from zero, in integer
 * arithmetic. Operands: the input, the factors' bits (finite), the output. A part is one element.
 */
typedef struct tn_rescale_real_layer {
    int32_t element, channels;
    tn_int_type result;
    int64_t zero_point, min, max; /* all within 33 bits */
} tn_rescale_real_layer;

tn_kernel_function tn_rescale_real;

#ifdef TN_DESCRIBE
#define S tn_any_pool_layer
DESCRIBE(INNER(window, tn_window), INNER(type, tn_int_type), NUMBER(averages), NUMBER(min),
         NUMBER(max));
#undef S

#define S tn_general_reduce_layer
DESCRIBE(NUMBER(element), NUMBER(join), NUMBER(length), NUMBER(inner), NUMBER(finds),
         INNER(result, tn_int_type));
#undef S

#define S tn_reduce_min_max_layer
DESCRIBE(INNER(fold, tn_general_reduce_layer), NUMBER(nan_wins));
#undef S

#define S tn_blend_layer
DESCRIBE(INNER(resize, tn_resize_layer), NUMBER(element), INNER(result, tn_int_type));
#undef S

#define S tn_rescale_layer
DESCRIBE(NUMBER(element), NUMBER(multiplier_element), NUMBER(channels), NUMBER(round_twice),
         NUMBER(narrows), INNER(result, tn_int_type), NUMBER(input_mask), NUMBER(output_mask),
         NUMBER(min), NUMBER(max));
#undef S

#define S tn_rescale_real_layer
DESCRIBE(NUMBER(element), NUMBER(channels), INNER(result, tn_int_type), NUMBER(zero_point),
         NUMBER(min), NUMBER(max));
#undef S
#endif

#endif
