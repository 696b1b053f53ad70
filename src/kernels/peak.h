/* The most multiply-adds that one core does in a second, measured by loops that touch no memory. */
#ifndef TN_KERNELS_PEAK_H
#define TN_KERNELS_PEAK_H

#include <stdbool.h>
#include <stdint.h>

#include "base/cpu.h"

typedef struct tn_peak {
    double floats;   /* fp32 */
    double integers; /* exact int8: by 8-bit dot products, or else by int16 products */
} tn_peak;

/* Takes about 20 ms. The portable set gets plain C's rate. */
tn_peak tn_peak_measure(tn_isa isa);

#endif
