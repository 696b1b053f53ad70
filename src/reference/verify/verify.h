/* TOSA's precision rules: whether a result lies close enough to one computed in float64. */
#ifndef TN_REFERENCE_VERIFY_VERIFY_H
#define TN_REFERENCE_VERIFY_VERIFY_H

#include "base/dtype.h"
#include "base/error.h"
#include "ir/shape.h"

/* The comments say what each rule reads from the bounds, which come from a second precise run. */
typedef enum tn_precision_mode {
    TN_PRECISION_EXACT,
    TN_PRECISION_ULP,
    TN_PRECISION_DOT_PRODUCT,    /* the dot product of the magnitudes */
    TN_PRECISION_FP_SPECIAL,     /* the same */
    TN_PRECISION_REDUCE_PRODUCT, /* from TOSA 1.1: the largest partial product, at least 1 */
    TN_PRECISION_ABS_ERROR,      /* a factor of the error, or the magnitude that it scales with */
    TN_PRECISION_MAX_RELATIVE,
    TN_PRECISION_RELATIVE,        /* MAX_RELATIVE's forerunner, which counts the result's ulps */
    TN_PRECISION_RESCALE_INEXACT, /* the highest result; the reference is the lowest */
    TN_PRECISION_PRECOMPUTED,     /* the error itself */
    TN_PRECISION_FROM_BLOCK       /* the element's block scale */
} tn_precision_mode;

/* Each mode reads only its own part. */
typedef struct tn_precision_rule {
    tn_precision_mode mode;
    struct {
        double above, below; /* away from zero and towards it */
    } ulp;
    struct {
        double data_set, abs_bound, variance_bound;
    } dot_product;
    struct {
        double lower_bound, normal_divisor, max_compare, base_bound;
        bool bound_as_magnitude;
    } abs_error;
    struct {
        double max, scale, ulps;
    } relative;
    double product_length;
    bool is_unsigned; /* of RESCALE_INEXACT */
} tn_precision_rule;

/* For a float `dtype`, the reference and the bounds are doubles; otherwise they have that type. */
typedef struct tn_result {
    tn_precision_rule rule;
    tn_dtype dtype;
    tn_shape shape;
    const void *actual, *reference;
    const void *bounds; /* may be NULL */
} tn_result;

/* Each returns whether the result complies. If not, `why` says where and by how much. */
bool tn_verify(const tn_result *result, tn_error *why);
/* Values and the scales of their blocks, which run along the last axis. */
bool tn_verify_blocks(const tn_result *values, const tn_result *scales, tn_error *why);

#endif
