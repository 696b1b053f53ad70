/* Kernels that move elements without looking at them. Sizes and strides count bytes. */
#ifndef TN_KERNELS_MOVE_H
#define TN_KERNELS_MOVE_H

#include "element.h"

/* Copies `size` bytes for each index of a box: a slice, a transpose, a reversal, a tiling, or one
 * piece of a concatenation or a padding. The last two axes are taken in blocks that suit the
 * cache. Operands: the input, the output. A part is one index of the first axis. */
typedef struct tn_copy_layer {
    int32_t size, rank; /* at least 2 axes */
    int32_t from_start, to_start;
    int32_t counts[TN_KERNEL_RANK], from_strides[TN_KERNEL_RANK], to_strides[TN_KERNEL_RANK];
} tn_copy_layer;

/* Each of a batch's `indices` int32 picks one of its `rows` rows.
 * Operands: the rows, the indices, the output. A part is one index. */
typedef struct tn_gather_layer {
    int32_t rows, indices, row_bytes;
} tn_gather_layer;

tn_kernel_function tn_copy, tn_gather;

#ifdef TN_DESCRIBE
#define S tn_copy_layer
DESCRIBE(NUMBER(size), NUMBER(rank), NUMBER(from_start), NUMBER(to_start), NUMBERS(counts),
         NUMBERS(from_strides), NUMBERS(to_strides));
#undef S

#define S tn_gather_layer
DESCRIBE(NUMBER(rows), NUMBER(indices), NUMBER(row_bytes));
#undef S
#endif

#endif
