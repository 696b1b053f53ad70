/* The geometry of StableHLO's operators, checked and in one form for rules and lowerings. */
#ifndef TN_LITE_STABLEHLO_H
#define TN_LITE_STABLEHLO_H

#include "lite/ops.h"

/* STABLEHLO_GATHER and STABLEHLO_SCATTER move windows of the operand, each placed by one vector of
 * indices, to or from a tensor of windows. */
typedef struct tn_indexed_windows {
    tn_shape window;    /* a size for each axis of the operand */
    tn_ints start_axes; /* the operand's axis for each element of an index vector */
    int vector_axis;    /* of the indices; their rank when each vector is a single number */
    tn_shape batch;     /* the indices' shape without that axis */
    /* The tensor of windows, and its axes in the order that puts the batch's first. */
    tn_shape shape;
    int64_t batch_first[TN_MAX_RANK];
} tn_indexed_windows;

tn_status tn_resolve_indexed_windows(const tn_node *node, tn_indexed_windows *w, tn_error *err);

/* STABLEHLO_PAD and the two REDUCE_WINDOWs spread an axis's elements `spread` apart, pad or crop
 * its ends, and then slide a window over it. PAD's window has size 1. */
typedef struct tn_spread_axis {
    int64_t spread, before, after;
    int64_t window, stride, dilation;
    int64_t output;
} tn_spread_axis;

tn_status tn_resolve_spread_axes(const tn_node *node, tn_spread_axis axes[TN_MAX_RANK],
                                 tn_error *err);

#endif
