/* The most multiply-adds that one core does in a second, measured by loops that touch no memory. */
#ifndef TN_KERNELS_PEAK_H
#define TN_KERNELS_PEAK_H

#include <stdbool.h>
#include <stdint.h>

#include "base/cpu.h"

typedef struct tn_peak {
    double floats;   /* fp32 */
    double integers; /* int16 products into int32 sums, which is what exact int8 needs */
} tn_peak;

/* Takes about 20 ms. An instruction set without loops of its own gets plain C's rate, which tuned
 * kernels may pass. */
tn_peak tn_peak_measure(tn_isa isa);

/* Returns how many multiply-adds it did. */
typedef int64_t tn_peak_loop(int32_t repeats);
tn_peak_loop tn_peak_floats_avx2, tn_peak_integers_avx2;

#endif
