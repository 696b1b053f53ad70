/* A product so thin that packing `b` would not pay. It is read where it lies, along
 * whichever of its axes is dense. A part is a piece of one row's columns. */
#ifndef TN_KERNELS_TUNED_THIN_MATMUL_H
#define TN_KERNELS_TUNED_THIN_MATMUL_H

#include "kernels/job.h"
#include "kernels/portable/matmul.h"

typedef struct tn_thin_matmul {
    tn_matmul_layer layer;
    bool floats;
    int32_t pieces, piece_columns; /* of a row */
} tn_thin_matmul;

bool tn_is_thin_matmul(const tn_matmul_layer *layer);
/* As a tuner, for such a layer. */
bool tn_tune_thin_matmul(const tn_matmul_layer *layer, bool floats, const tn_tuning *tuning,
                         tn_job *job);

#endif
