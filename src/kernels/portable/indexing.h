/* Kernels that take or give indices. Unless it says otherwise, a layer has one part. */
#ifndef TN_KERNELS_INDEXING_H
#define TN_KERNELS_INDEXING_H

#include "integers.h"

/* Each of a batch's `indices` names `run` neighbours among its `rows` rows. A part is one batch. */
typedef struct tn_rows_layer {
    int32_t index_element, rows, indices, run, row_bytes;
} tn_rows_layer;

tn_kernel_function tn_gather_rows; /* operands: the rows, the indices, the output */
/* Operands: the rows, the indices, the new rows, and the output, which may be the rows themselves.
 * Of equal indices, the last counts. */
tn_kernel_function tn_scatter;

/* The same operands, with int32 indices of which negative ones are skipped. */
typedef struct tn_combine_layer {
    tn_int_type type;
    int32_t join, rows, indices, width, bytes;
} tn_combine_layer;

tn_kernel_function tn_combine_rows_int, tn_combine_rows_f32;

/* The int32 positions of each row's k largest elements, for any k and any type; a NaN is least.
 * Operands: the input, the output. A part is one row. */
typedef struct tn_rank_layer {
    int32_t element, length, k;
} tn_rank_layer;

tn_kernel_function tn_rank_largest;

/* TFLite's non-maximum suppression. Operands: boxes, scores, and three settings (the overlap and
 * score thresholds, sigma); then indices, their scores, their count, and 12 bytes for each box. */
typedef struct tn_suppress_layer {
    int32_t boxes, most;
} tn_suppress_layer;

tn_kernel_function tn_suppress;

#ifdef TN_DESCRIBE
#define S tn_rows_layer
DESCRIBE(NUMBER(index_element), NUMBER(rows), NUMBER(indices), NUMBER(run), NUMBER(row_bytes));
#undef S

#define S tn_combine_layer
DESCRIBE(INNER(type, tn_int_type), NUMBER(join), NUMBER(rows), NUMBER(indices), NUMBER(width),
         NUMBER(bytes));
#undef S

#define S tn_rank_layer
DESCRIBE(NUMBER(element), NUMBER(length), NUMBER(k));
#undef S

#define S tn_suppress_layer
DESCRIBE(NUMBER(boxes), NUMBER(most));
#undef S
#endif

#endif
