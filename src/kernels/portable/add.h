/* Quantised addition. Operands: a, b, the output. A part is one element. `b` may be shorter
 * than `a`: it repeats every `period` elements. The output may be `a` itself. */
#ifndef TN_KERNELS_ADD_H
#define TN_KERNELS_ADD_H

#include "rescale.h"

typedef struct tn_add_term {
    int32_t zero_point, multiplier, shift;
    int32_t sign; /* 1 or -1 */
} tn_add_term;

/* TFLite's quantised ADD and SUB: both terms are brought to one finer scale, then summed. */
typedef struct tn_add_s8_layer {
    int32_t period, left_shift;
    tn_add_term a, b;
    int32_t multiplier, shift, zero_point, min, max;
} tn_add_s8_layer;

tn_kernel_function tn_add_s8;

static inline int32_t tn_add_term_of(const tn_add_term *term, int32_t left_shift, int32_t value)
{
    int32_t raised = (value - term->zero_point) * (1 << left_shift);
    return term->sign * tn_rescale(raised, term->multiplier, term->shift, 1);
}

static inline int8_t tn_add_result(const tn_add_s8_layer *add, int32_t sum_of_terms)
{
    int32_t value = tn_rescale(sum_of_terms, add->multiplier, add->shift, 1) + add->zero_point;
    return (int8_t)tn_least(tn_most(value, add->min), add->max);
}

#ifdef TN_DESCRIBE
#define S tn_add_term
DESCRIBE(NUMBER(zero_point), NUMBER(multiplier), NUMBER(shift), NUMBER(sign));
#undef S

#define S tn_add_s8_layer
DESCRIBE(NUMBER(period), NUMBER(left_shift), INNER(a, tn_add_term), INNER(b, tn_add_term),
         NUMBER(multiplier), NUMBER(shift), NUMBER(zero_point), NUMBER(min), NUMBER(max));
#undef S
#endif

#endif
