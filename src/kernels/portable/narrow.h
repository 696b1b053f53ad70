/* Between float32 and the floats of 16 or 8 bits. Operands: the input, the output. A part is one
 * element. */
#ifndef TN_KERNELS_NARROW_H
#define TN_KERNELS_NARROW_H

#include "kernel.h"

typedef struct tn_narrow_layer {
    int32_t bits, fraction_bits, min_exponent;
    int32_t largest; /* the bits of the largest finite value; the next are infinity, or a NaN */
    int32_t has_infinity;
} tn_narrow_layer;

tn_kernel_function tn_widen_floats;
tn_kernel_function tn_narrow_floats; /* to nearest, ties to even */

#ifdef TN_DESCRIBE
#define S tn_narrow_layer
DESCRIBE(NUMBER(bits), NUMBER(fraction_bits), NUMBER(min_exponent), NUMBER(largest),
         NUMBER(has_infinity));
#undef S
#endif

#endif
