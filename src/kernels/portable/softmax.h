/* Softmax over rows of `depth` elements. Operands: the input, the output. A part is one row. */
#ifndef TN_KERNELS_SOFTMAX_H
#define TN_KERNELS_SOFTMAX_H

#include "kernel.h"

typedef struct tn_softmax_s8_layer {
    int32_t depth;            /* under 4096, so that the sum fits Q12.19 */
    const int32_t *exp_table; /* 256 values in Q0.31, by distance below the row's largest */
} tn_softmax_s8_layer;

typedef struct tn_softmax_f32_layer {
    int32_t depth;
    float beta;
} tn_softmax_f32_layer;

tn_kernel_function tn_softmax_s8, tn_softmax_f32;

#ifdef TN_DESCRIBE
#define S tn_softmax_s8_layer
DESCRIBE(NUMBER(depth), TO_NUMBERS(exp_table, byte_values));
#undef S

#define S tn_softmax_f32_layer
DESCRIBE(NUMBER(depth), NUMBER(beta));
#undef S
#endif

#endif
