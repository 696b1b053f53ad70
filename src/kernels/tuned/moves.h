/* Copies, gathers and nearest resizes, as the vector layer runs them. Sizes and strides count
 * bytes. `flips` are those of tn_job. */
#ifndef TN_KERNELS_TUNED_MOVES_H
#define TN_KERNELS_TUNED_MOVES_H

#include <stdbool.h>

#include "kernels/portable/move.h"
#include "kernels/portable/resize.h"

enum {
    TN_PIECE = 16, /* the bytes that every set can put in any order at once */
    TN_MOST_WINDOWS = 4
};

/* What is done on each plane of the last two axes, down and across. */
typedef enum tn_copy_method {
    TN_COPY_ELEMENTS,
    TN_COPY_SPREAD,    /* each element is `spread` bytes of the input, over and over */
    TN_COPY_TRANSPOSE, /* the input is dense down and the output across, for a piece at least */
    TN_COPY_PICK       /* the output is dense across, and made a piece at a time */
} tn_copy_method;

typedef struct tn_move_axis {
    int32_t count, from, to;
} tn_move_axis;

/* A piece holds `elements` elements, whose bytes are picked from a few pieces of the input. */
typedef struct tn_picks {
    int32_t elements, windows;
    int32_t starts[TN_MOST_WINDOWS];
    uint8_t indices[TN_MOST_WINDOWS][TN_PIECE]; /* 255 for a byte of another window */
    bool overreaches;                           /* its lone window may pass `input_end` */
    int32_t input_end;
} tn_picks;

typedef struct tn_tuned_copy {
    tn_copy_method method;
    int32_t size, spread, rank, from_start, to_start;
    int32_t part; /* indices of the first axis; the last part takes what is left over too */
    tn_move_axis axes[TN_KERNEL_RANK];
    const tn_picks *picks;
    uint8_t flips[2];
} tn_tuned_copy;

typedef struct tn_tuned_gather {
    tn_gather_layer layer;
    uint8_t flips[2];
} tn_tuned_gather;

typedef struct tn_tuned_nearest {
    tn_resize_layer layer;
    const int32_t *columns; /* where each output pixel lies in a row of the input */
    uint8_t flips[2];
} tn_tuned_nearest;

#endif
