/* Kernels on plain bytes. Operands: the input, the output. A part is one byte. */
#ifndef TN_KERNELS_BYTES_H
#define TN_KERNELS_BYTES_H

#include "kernel.h"

typedef struct tn_lookup_layer {
    const uint8_t *table; /* 256 results, by the input's bits */
} tn_lookup_layer;

tn_kernel_function tn_lookup;
tn_kernel_function tn_flip_sign; /* between uint8 and int8; it has no layer */

#ifdef TN_DESCRIBE
#define S tn_lookup_layer
DESCRIBE(TO_NUMBERS(table, byte_values));
#undef S
#endif

#endif
