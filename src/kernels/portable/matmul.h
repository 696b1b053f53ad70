/* A batch of products [rows][depth] x [depth][columns], both known only at run time.
 * Operands: a, b, the output. A part is one row, counted through the whole batch. */
#ifndef TN_KERNELS_MATMUL_H
#define TN_KERNELS_MATMUL_H

#include "kernel.h"

/* Where a matrix's elements lie, so that a transposed operand needs no copy. */
typedef struct tn_matrix {
    int32_t batch_stride, row_stride, column_stride;
} tn_matrix;

typedef struct tn_matmul_layer {
    int32_t batch, rows, depth, columns;
    tn_matrix a, b, out; /* a and the output have a column stride of 1 */
    int32_t a_zero_point, b_zero_point;
} tn_matmul_layer;

tn_kernel_function tn_matmul_f32;
tn_kernel_function tn_matmul_s8; /* gives int32, which wraps */

static inline int32_t tn_row_start(const tn_matmul_layer *matmul, const tn_matrix *matrix,
                                   int32_t row)
{
    return row / matmul->rows * matrix->batch_stride + row % matmul->rows * matrix->row_stride;
}

#ifdef TN_DESCRIBE
#define S tn_matrix
DESCRIBE(NUMBER(batch_stride), NUMBER(row_stride), NUMBER(column_stride));
#undef S

#define S tn_matmul_layer
DESCRIBE(NUMBER(batch), NUMBER(rows), NUMBER(depth), NUMBER(columns), INNER(a, tn_matrix),
         INNER(b, tn_matrix), INNER(out, tn_matrix), NUMBER(a_zero_point), NUMBER(b_zero_point));
#undef S
#endif

#endif
