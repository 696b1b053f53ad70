/* TOSA's FFT2D and RFFT2D, by radix-2 transforms along the rows and then the columns.
 * Operands: the real input, for FFT2D the imaginary one, then the real and imaginary outputs.
 * A part is one image. Scratch: two floats for each element of an image. */
#ifndef TN_KERNELS_FOURIER_H
#define TN_KERNELS_FOURIER_H

#include "kernel.h"

typedef struct tn_fourier_layer {
    int32_t height, width; /* powers of 2 */
    int32_t real_input;    /* then the output keeps width / 2 + 1 columns */
    /* Entry n + k, for each power of 2 n under the longer side and k < n, is of the angle
     * -pi * k / n, or for the inverse transform +pi * k / n. */
    const float *cosines, *sines;
} tn_fourier_layer;

tn_kernel_function tn_fourier;

#ifdef TN_DESCRIBE
#define S tn_fourier_layer
COUNTER(fourier_turns, S, tn_most(l->height, l->width))
DESCRIBE(NUMBER(height), NUMBER(width), NUMBER(real_input), TO_NUMBERS(cosines, fourier_turns),
         TO_NUMBERS(sines, fourier_turns));
#undef S
#endif

#endif
