/* The vector loop of tn_top_k_f32 gathers candidates in its scratch, eight bytes each. */
#ifndef TN_KERNELS_TUNED_TOP_K_H
#define TN_KERNELS_TUNED_TOP_K_H

#include "kernels/portable/reduce.h"

enum {
    TN_TOP_K_RUN = 32 /* elements that are looked at together */
};

static inline int32_t tn_top_k_candidates(const tn_top_k_layer *top)
{
    return tn_least(2 * top->k + TN_TOP_K_RUN, top->length) + TN_TOP_K_RUN;
}

#endif
