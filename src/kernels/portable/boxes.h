/* A detector's suppression: takes the best score, strikes out the boxes in its row that overlap its
 * box, and so on. Of equal scores the first is taken.
 *
 * Operands: scores [rows][boxes], which are -infinity when out of the running and never NaN; the
 * corners [4][boxes], as top, left, bottom and right; and the int32 places of `count` winners among
 * all the scores, or -1. It has one part. Scratch: 4 bytes for each score and 8 for each row. */
#ifndef TN_KERNELS_BOXES_H
#define TN_KERNELS_BOXES_H

#include "kernel.h"

typedef struct tn_boxes_layer {
    int32_t rows, boxes, count, most_in_row;
    float most_overlap; /* as intersection over union */
} tn_boxes_layer;

tn_kernel_function tn_take_boxes;

#endif
