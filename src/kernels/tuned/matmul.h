/* What the loops around a run-time product's GEMM take. */
#ifndef TN_KERNELS_TUNED_MATMUL_H
#define TN_KERNELS_TUNED_MATMUL_H

#include "kernels/portable/matmul.h"
#include "kernels/tuned/micro.h"
#include "kernels/tuned/scaling.h"

/* Packs up to a panel of a matrix's columns as `steps` steps, with zeros past its ends. As int16
 * they lose their zero point. As bytes they keep it, and each column's sum is noted. As
 * bfloat16 they need twice their room on the way. */
struct tn_matrix_panel {
    tn_step_form form;
    const char *from;
    ptrdiff_t down, across; /* in elements */
    int32_t depth, columns, steps, zero_point;
    char *to;
    int32_t *column_sums;
};

/* Makes the sums of (a + offset) * b into those of (a - a_zero_point) * (b - b_zero_point). */
struct tn_zero_points {
    const int8_t *a;
    const int32_t *column_sums;
    int32_t *sums;
    ptrdiff_t a_stride, sums_stride;
    int32_t rows, depth, columns;
    int32_t offset, a_zero_point, b_zero_point;
};

typedef struct tn_narrowing {
    tn_scaling_form form;
    tn_byte_range range;
} tn_narrowing;

#endif
