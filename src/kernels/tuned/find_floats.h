/* The int32 places of the first extremes along the middle axis of [outer][length][inner]. A part is
 * one index of the outer axis. */
#ifndef TN_KERNELS_TUNED_FIND_FLOATS_H
#define TN_KERNELS_TUNED_FIND_FLOATS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct tn_float_search {
    int32_t length, inner;
    bool least, nan_wins;
} tn_float_search;

#endif
