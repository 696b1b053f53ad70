#include "reference/verify/verify.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/floats.h"
#include "reference/verify/allowance.h"

/* The failing elements of one tensor, and the worst of them. */
typedef struct failures {
    size_t count, worst_index;
    double worst_distance;
    char worst[256];
} failures;

/* Counts a failure, and says whether it is the worst yet, for the caller to describe. */
static bool is_worst(failures *found, size_t index, double distance)
{
    distance = isnan(distance) ? INFINITY : fabs(distance);
    if (found->count++ && distance <= found->worst_distance)
        return false;
    found->worst_index = index;
    found->worst_distance = distance;
    return true;
}

static size_t count_of(const tn_result *result)
{
    return (size_t)tn_shape_count(&result->shape);
}

static bool conclude(const tn_result *result, const failures *found, const char *noun,
                     tn_error *why)
{
    if (!found->count)
        return true;
    tn_shape position = result->shape;
    int64_t rest = (int64_t)found->worst_index;
    for (int axis = position.rank - 1; axis >= 0; axis--) {
        position.dims[axis] = rest % result->shape.dims[axis];
        rest /= result->shape.dims[axis];
    }
    tn_fail(why, TN_INVALID_MODEL, "%zu of %zu %s fail; the worst, at %s, %s", found->count,
            count_of(result), noun, tn_shape_text(&position).text, found->worst);
    return false;
}

static double double_at(const void *data, size_t index)
{
    return data ? ((const double *)data)[index] : 0;
}

static void judge(failures *found, size_t index, double actual, double reference,
                  tn_allowance allowed)
{
    if (tn_allows(&allowed, actual) || !is_worst(found, index, actual - reference))
        return;
    if (allowed.low < allowed.high)
        snprintf(found->worst, sizeof found->worst, "is %.9g, wanted %.9g (from %.9g to %.9g)",
                 actual, reference, allowed.low, allowed.high);
    else if (allowed.low == allowed.high || allowed.nan)
        snprintf(found->worst, sizeof found->worst, "is %.9g, wanted %.9g", actual,
                 allowed.low == allowed.high ? allowed.low : NAN);
    else
        snprintf(found->worst, sizeof found->worst, "has a bound that nothing can meet");
}

static bool verify_floats(const tn_result *result, tn_error *why)
{
    failures found = {0};
    for (size_t i = 0, count = count_of(result); i < count; i++) {
        double actual = tn_load_float(result->dtype, result->actual, i);
        double reference = double_at(result->reference, i);
        tn_allowance allowed =
            tn_allowance_for(&result->rule, result->dtype, reference, double_at(result->bounds, i));
        /* A range cannot tell the two zeros apart, and this rule goes by the sign. */
        if (result->rule.mode == TN_PRECISION_FP_SPECIAL && actual == 0 && reference != 0 &&
            !signbit(actual) != !signbit(reference) && isfinite(reference))
            allowed = (tn_allowance){reference, reference};
        judge(&found, i, actual, reference, allowed);
    }
    return conclude(result, &found, "elements", why);
}

static int64_t integer_at(const tn_result *result, const void *data, size_t index)
{
    int64_t value = tn_load_int(result->dtype, data, index);
    int bits = tn_dtype_bits(result->dtype);
    return result->rule.is_unsigned && value < 0 && bits < 63 ? value + (INT64_C(1) << bits)
                                                              : value;
}

static bool verify_integers(const tn_result *result, tn_error *why)
{
    failures found = {0};
    const void *highest =
        result->rule.mode == TN_PRECISION_EXACT ? result->reference : result->bounds;
    for (size_t i = 0, count = count_of(result); i < count; i++) {
        int64_t actual = integer_at(result, result->actual, i);
        int64_t low = integer_at(result, result->reference, i);
        int64_t high = integer_at(result, highest, i);
        if ((actual >= low && actual <= high) || !is_worst(&found, i, (double)actual - (double)low))
            continue;
        int length = snprintf(found.worst, sizeof found.worst, "is %" PRId64 ", wanted %" PRId64,
                              actual, low);
        if (high != low)
            snprintf(found.worst + length, sizeof found.worst - (size_t)length, " to %" PRId64,
                     high);
    }
    return conclude(result, &found, "elements", why);
}

/* Element `index`'s error in the specification's units, which is 0 where there is no limit. */
static double dot_product_error(const tn_result *result, size_t index, failures *found)
{
    double actual = tn_load_float(result->dtype, result->actual, index);
    double reference = double_at(result->reference, index),
           bound = double_at(result->bounds, index);
    double rounding = ldexp(1, -1 - tn_normal_frac(result->dtype));
    double limit = result->rule.dot_product.abs_bound;
    if (isnan(reference)) {
        judge(found, index, actual, reference, (tn_allowance){1, 0, .nan = true});
        return 0;
    }
    if (isnan(bound) || isinf(tn_round_float(result->dtype, bound * (1 + limit * rounding))))
        return 0;
    if (bound == 0) {
        judge(found, index, actual, reference, (tn_allowance){reference != 0, 0});
        return 0;
    }
    double unit = fmax(bound * rounding, tn_normal_min(result->dtype));
    double error = (actual - reference) / unit;
    if (!(fabs(error) <= limit) && is_worst(found, index, error))
        snprintf(found->worst, sizeof found->worst, "is %.9g, wanted %.9g give or take %.3g",
                 actual, reference, limit * unit);
    return error;
}

static bool verify_dot_products(const tn_result *result, tn_error *why)
{
    failures found = {0};
    double sum = 0, squares = 0, set = result->rule.dot_product.data_set;
    for (size_t i = 0, count = count_of(result); i < count; i++) {
        double error = dot_product_error(result, i, &found);
        sum += error;
        squares += error * error;
    }
    if (!conclude(result, &found, "dot products", why))
        return false;

    double most_squares = result->rule.dot_product.variance_bound * (double)count_of(result);
    double most_sum = sqrt(10 * most_squares);
    /* Only data sets 3 to 5 have errors of both signs. */
    if (set >= 3 && set <= 5 && fabs(sum) > most_sum)
        tn_fail(why, TN_INVALID_MODEL,
                "the errors lean one way: their sum is %.6g, wanted at most %.6g", fabs(sum),
                most_sum);
    else if (squares > most_squares)
        tn_fail(why, TN_INVALID_MODEL,
                "the errors vary too much: their squares sum to %.6g, wanted at most %.6g", squares,
                most_squares);
    else
        return true;
    return false;
}

static bool needs_bounds(tn_precision_mode mode)
{
    return mode == TN_PRECISION_DOT_PRODUCT || mode == TN_PRECISION_FP_SPECIAL ||
           mode == TN_PRECISION_ABS_ERROR || mode == TN_PRECISION_RESCALE_INEXACT ||
           mode == TN_PRECISION_PRECOMPUTED || mode == TN_PRECISION_FROM_BLOCK;
}

bool tn_verify(const tn_result *result, tn_error *why)
{
    tn_precision_mode mode = result->rule.mode;
    bool is_float = tn_dtype_is_float(result->dtype);
    if (needs_bounds(mode) && !result->bounds)
        tn_fail(why, TN_BAD_ARGUMENT, "its rule needs the bounds of a precise run");
    else if (mode != TN_PRECISION_EXACT && is_float == (mode == TN_PRECISION_RESCALE_INEXACT))
        tn_fail(why, TN_BAD_ARGUMENT, "its rule does not apply to %s",
                tn_dtype_label(result->dtype));
    else if (mode == TN_PRECISION_DOT_PRODUCT)
        return verify_dot_products(result, why);
    else
        return is_float ? verify_floats(result, why) : verify_integers(result, why);
    return false;
}

/* The specification's tosa_reference_check_scale: a scale may be off by its rule's ulps, and the
 * values must then suit the scale that was chosen. */
static bool verify_rescaled(const tn_result *values, const tn_result *scales, tn_error *why)
{
    failures bad_scales = {0}, bad_values = {0};
    size_t blocks = count_of(scales), block_size = blocks ? count_of(values) / blocks : 0;
    for (size_t block = 0; block < blocks; block++) {
        double scale = tn_load_float(scales->dtype, scales->actual, block);
        double reference_scale = double_at(scales->reference, block);
        tn_allowance allowed = tn_allowance_for(&scales->rule, scales->dtype, reference_scale, 0);
        allowed.nan = false;
        if (!isnan(reference_scale))
            judge(&bad_scales, block, scale, reference_scale, allowed);
        for (size_t i = block * block_size; i < (block + 1) * block_size; i++) {
            double reference = double_at(values->reference, i) * reference_scale / scale;
            judge(&bad_values, i, tn_load_float(values->dtype, values->actual, i), reference,
                  tn_allowance_for(&values->rule, values->dtype, reference, 0));
        }
    }
    return conclude(scales, &bad_scales, "scales", why) &&
           conclude(values, &bad_values, "elements", why);
}

bool tn_verify_blocks(const tn_result *values, const tn_result *scales, tn_error *why)
{
    size_t count = count_of(values), blocks = count_of(scales);
    tn_precision_mode mode = values->rule.mode;
    if (!tn_dtype_is_float(values->dtype) || !tn_dtype_is_float(scales->dtype) ||
        (blocks ? count % blocks : count) != 0)
        tn_fail(why, TN_BAD_ARGUMENT,
                "%zu %s values and %zu %s scales do not make blocks of floats", count,
                tn_dtype_label(values->dtype), blocks, tn_dtype_label(scales->dtype));
    else if (mode != scales->rule.mode || (mode != TN_PRECISION_EXACT && mode != TN_PRECISION_ULP))
        tn_fail(why, TN_BAD_ARGUMENT, "values and scales must both have the rule EXACT, or ULP");
    else if (mode == TN_PRECISION_ULP)
        return verify_rescaled(values, scales, why);
    else if (!tn_verify(scales, why))
        tn_error_within(why, "its scales");
    else
        return tn_verify(values, why);
    return false;
}
