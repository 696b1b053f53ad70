/* A bilinear resize of floats in two passes. An input row is blended across once, into the scratch,
 * and each output row is then a flat blend of two such rows. */
#ifndef TN_KERNELS_TUNED_RESIZE_FLOATS_H
#define TN_KERNELS_TUNED_RESIZE_FLOATS_H

#include "kernels/portable/resize.h"

/* The two floats of an input row that an output lies between, and the share of the second. */
typedef struct tn_float_resize {
    const tn_resize_layer *layer;
    /* With `by_lanes`, these have an entry for each float of an output row, rounded up to whole
     * vectors, and count from their vector's entry in `starts`: they then lie within one vector of
     * input. Otherwise they have one for each pixel. */
    const int32_t *before, *after, *starts;
    const float *shares;
    int32_t pitch; /* between the scratch's two rows, with a vector to spare */
} tn_float_resize;

#endif
