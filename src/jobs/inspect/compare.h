/* How far apart two tensors are. */
#ifndef TN_JOBS_INSPECT_COMPARE_H
#define TN_JOBS_INSPECT_COMPARE_H

#include "ir/graph.h"

typedef struct tn_contents {
    const tn_value *tensor;
    const void *data;
} tn_contents;

/* Which of two rank-4 tensors is [N, C, H, W] where the other is [N, H, W, C]. */
typedef enum tn_layouts {
    TN_SAME_LAYOUT,
    TN_FIRST_IS_PLANAR,
    TN_SECOND_IS_PLANAR,
    TN_LAYOUTS_COUNT
} tn_layouts;

/* Whether the two have the same elements when read so. The same layout needs only equal counts. */
bool tn_layouts_fit(const tn_value *a, const tn_value *b, tn_layouts layouts);
/* Where a planar tensor holds the element that is number `index` with channels last. */
size_t tn_planar_index(const tn_shape *planar, size_t index);

typedef enum tn_comparison {
    TN_BY_STEPS,       /* integers on one scale, or with none */
    TN_BY_FLOATS,      /* floats of one type, or of 32 bits and more */
    TN_BY_DEQUANTISING /* real numbers in two encodings, which cannot be expected to be equal */
} tn_comparison;

tn_comparison tn_comparison_of(const tn_value *a, const tn_value *b);
/* What to add to an integer of `b` for the integer of `a` that means the same. Without scales,
 * int8 stands for uint8 less 128, as it does in every converter. */
double tn_integer_offset(const tn_value *a, const tn_value *b);

/* What is not yet a mismatch. */
typedef struct tn_tolerance {
    int steps;
    double fraction; /* for floats: of the tensor's largest magnitude */
} tn_tolerance;

typedef struct tn_difference {
    tn_comparison comparison;
    size_t count, mismatches; /* dequantised values mismatch by over a step, beyond the tolerance */
    bool is_identical;
    double largest_error; /* in steps, if by steps; infinite where only one side is finite */
    size_t largest_at;    /* as an index of `a` */
    double values[2];     /* there: as stored if by steps, and otherwise real */
    double snr_db;        /* the signal is the float side, or else `a`. Infinite if identical */
} tn_difference;

/* `layouts` must fit. */
tn_difference tn_compare_contents(tn_contents a, tn_contents b, tn_layouts layouts,
                                  tn_tolerance tolerance);

#endif
