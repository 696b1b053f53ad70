/* What SLICE and STRIDED_SLICE take from each axis, once masks and negative numbers are resolved.
 */
#ifndef TN_LITE_SLICING_H
#define TN_LITE_SLICING_H

#include "lite/ops.h"

enum {
    TN_START_KNOWN = -1
};

typedef struct tn_slice_axis {
    int64_t start, count, step;
    int run_time_start; /* the element of input 1 that gives the start, or TN_START_KNOWN */
} tn_slice_axis;

typedef struct tn_slicing {
    tn_slice_axis axes[TN_MAX_RANK]; /* one for each of the input's */
    tn_shape shape;                  /* of the result */
    /* Entry 0 of input 2 comes from data and ends the first axis, whose count is then a bound. */
    bool is_bound;
} tn_slicing;

/* The starts may depend on data where that leaves the shape fixed. */
tn_status tn_resolve_slicing(const tn_node *node, tn_slicing *slicing, tn_error *err);

#endif
