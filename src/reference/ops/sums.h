/* Sums of products, which the convolutions and matrix products have in common. A run of
 * neighbouring output elements, the lanes, is summed at a time. Floats are summed in double. */
#ifndef TN_REFERENCE_OPS_SUMS_H
#define TN_REFERENCE_OPS_SUMS_H

#include "reference/ops/arithmetic.h"

typedef struct tn_sums {
    const tn_ref_call *call;
    tn_tensor_view x, w, output;
    int64_t x_zero, w_zero;
    enum {
        TN_SUM_INT8, /* which cannot overflow on the way, or may */
        TN_SUM_INTS,
        TN_SUM_FLOAT32,
        TN_SUM_FLOATS
    } method;
    tn_range range;
    bool overflowed;
    bool x_is_uniform; /* in bounds mode: every x counts as `x_largest` */
    double x_largest;
    bool x_is_padding; /* in bounds mode: every x counts as 0 */

    size_t lanes;
    int64_t ints[TN_RUN];
    double floats[TN_RUN];
} tn_sums;

/* The factors are inputs 0 and 1, with zero points from input `zero_points` on; or if that is 0,
 * inputs 0 and 2, each followed by its scales. A sum has at most `terms` products. */
void tn_sums_prepare(tn_sums *sums, const tn_ref_call *call, size_t zero_points, size_t terms);
/* For the bounds of an operator whose error may depend on all of its input. */
void tn_sums_use_largest_x(tn_sums *sums);

void tn_sums_begin(tn_sums *sums, size_t lanes);
/* Lane i gains x[x + k] * w[w + i * w_step + k] for each k below `length`. */
void tn_sums_add_rows(tn_sums *sums, size_t x, size_t w, size_t w_step, size_t length);
/* Lane i gains x[x + i * x_step] * w[w + i]. */
void tn_sums_add_lanes(tn_sums *sums, size_t x, size_t x_step, size_t w);
/* Adds bias[channel + i], or its only element, and writes the lanes. `bias` may be NULL. */
tn_status tn_sums_end(tn_sums *sums, const tn_tensor_view *bias, size_t channel, size_t output);

/* The largest magnitude in a float tensor. */
double tn_largest_magnitude(const tn_tensor_view *tensor);

#endif
