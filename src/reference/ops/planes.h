/* For operators that only move elements. A block-scaled tensor is two plain ones, its planes:
 * the elements, and the scales, whose last axis is shorter. Each is moved in the same way. */
#ifndef TN_REFERENCE_OPS_PLANES_H
#define TN_REFERENCE_OPS_PLANES_H

#include "reference/call.h"

typedef struct tn_ref_plane {
    char *data;  /* not to be written, if it is an input's */
    size_t size; /* of an element */
    tn_shape shape;
} tn_ref_plane;

static inline int tn_plane_count(const tn_ref_call *call)
{
    return call->node->outputs[0]->block_size ? 2 : 1;
}

static inline tn_ref_plane tn_plane_of(tn_tensor_view tensor, int index)
{
    if (index == 0)
        return (tn_ref_plane){tensor.result, tn_dtype_size(tensor.dtype), *tensor.shape};
    tn_ref_plane scales = {tensor.result_scales, tn_dtype_size(tn_scale_type(&tensor)),
                           *tensor.shape};
    scales.shape.dims[scales.shape.rank - 1] /= TN_BLOCK_SIZE;
    return scales;
}

#endif
