#include "reference/verify/allowance.h"

#include <float.h>
#include <math.h>

#include "base/floats.h"

#define MXINT8_STEP (1.0 / 64)
#define MXINT8_LOWEST (-2.0)

static const tn_allowance anything = {-INFINITY, INFINITY, .nan = true};
static const tn_allowance nothing = {INFINITY, -INFINITY};
static const tn_allowance only_nan = {INFINITY, -INFINITY, .nan = true};

double tn_normal_min(tn_dtype dtype)
{
    return dtype == TN_MXINT8 ? MXINT8_STEP : ldexp(1, tn_float_format_of(dtype)->min_exponent);
}

int tn_normal_frac(tn_dtype dtype)
{
    return dtype == TN_MXINT8 ? 0 : tn_float_format_of(dtype)->fraction_bits;
}

static bool may_flush(tn_dtype dtype)
{
    return tn_dtype_bits(dtype) >= 16;
}

static double ulp_at(tn_dtype dtype, double value)
{
    if (dtype == TN_MXINT8)
        return MXINT8_STEP;
    if (!isfinite(value) || value == 0)
        return 0;
    return ldexp(fmax(ldexp(1, ilogb(value)), tn_normal_min(dtype)), -tn_normal_frac(dtype));
}

/* The specification's tosa_reference_check_fp_bnd, with an error of its own on each side. */
static tn_allowance within(tn_dtype dtype, double reference, double below, double above)
{
    const tn_float_format *format = tn_float_format_of(dtype);
    if (isnan(reference))
        return format->has_nan ? only_nan : anything;
    if (!(below >= 0 && above >= 0))
        return nothing;
    if (isinf(below) && isinf(above))
        return anything;

    double low = fabs(reference) - below, high = fabs(reference) + above;
    if (format->has_nan) {
        high = high > format->max ? INFINITY : high;
        low = fabs(low) > format->max ? copysign(INFINITY, low) : low;
    } else {
        double cap = dtype == TN_MXINT8 && reference < 0 ? -MXINT8_LOWEST : format->max;
        high = fmin(high, cap);
        low = fmin(low, cap);
    }
    return (tn_allowance){.low = reference < 0 ? -high : low,
                          .high = reference < 0 ? -low : high,
                          .zero = may_flush(dtype) && low < tn_normal_min(dtype),
                          .nan = !format->has_infinity && isinf(high)};
}

static tn_allowance around(tn_dtype dtype, double reference, double error)
{
    return within(dtype, reference, error, error);
}

static tn_allowance exactly(tn_dtype dtype, double reference)
{
    if (may_flush(dtype))
        return around(dtype, reference, 0);
    return isnan(reference) ? only_nan : (tn_allowance){reference, reference};
}

/* The specification's calcAbsErrorBound. */
static double abs_error(tn_dtype dtype, double magnitude, double factor, double lower_bound,
                        double normal_divisor)
{
    if (!isfinite(factor) && magnitude == 0)
        return 0;
    double size = fabs(magnitude) < tn_normal_min(dtype) ? tn_normal_min(dtype) : fabs(magnitude);
    if (lower_bound > 0 && !(lower_bound / factor < size))
        size = lower_bound / factor;
    return exp2(-tn_normal_frac(dtype) / normal_divisor) * size * factor;
}

static tn_allowance by_abs_error(const tn_precision_rule *rule, tn_dtype dtype, double reference,
                                 double bound)
{
    bool is_magnitude = rule->abs_error.bound_as_magnitude;
    double error = abs_error(dtype, is_magnitude ? bound : reference,
                             (is_magnitude ? 0 : bound) + rule->abs_error.base_bound,
                             rule->abs_error.lower_bound, rule->abs_error.normal_divisor);
    if (rule->abs_error.max_compare > 0 && error < rule->abs_error.max_compare)
        error = rule->abs_error.max_compare;
    return around(dtype, reference, error);
}

/* An 8-bit result is one of a wider type, rounded once. */
static double max_relative_error(const tn_precision_rule *rule, tn_dtype dtype, double reference)
{
    double relative = rule->relative.max * rule->relative.scale;
    if (tn_dtype_bits(dtype) <= 8)
        return relative + abs_error(dtype, fabs(reference) + relative, 1, 0, 1);
    return fmax(relative, abs_error(dtype, rule->relative.max, rule->relative.ulps, 0, 1));
}

static double from_block_error(tn_dtype dtype, double reference, double scale)
{
    if (!isfinite(reference) || reference == 0 || isnan(scale))
        return 0;
    return fmax(ulp_at(dtype, reference / scale) * scale, tn_normal_min(dtype));
}

/* Only the class of a result counts: NaN, infinite or finite, and its sign. A NaN bound means that
 * an implementation which also multiplies the padding may get a NaN. */
static tn_allowance by_class(double reference, double bound)
{
    if (isnan(reference))
        return only_nan;
    tn_allowance allowed = {reference, reference, .nan = isnan(bound)};
    if (isfinite(reference)) {
        allowed.low = signbit(reference) ? -DBL_MAX : 0;
        allowed.high = signbit(reference) ? 0 : DBL_MAX;
    }
    return allowed;
}

/* The factors may be multiplied in any order. `largest` is the product of those above 1, so the
 * product of the rest is reference / largest. Either may leave the type's normal range. */
static tn_allowance by_partial_products(tn_dtype dtype, double length, double reference,
                                        double largest)
{
    if (isnan(reference))
        return isnan(largest) ? only_nan : anything;
    if (!(largest >= 1))
        return nothing;
    double rounding = ldexp(1, -tn_normal_frac(dtype) - 1);
    double vanishing = rounding * tn_normal_min(dtype);
    largest *= pow(1 + rounding, length - 1);
    double smallest = fabs(reference) / largest;
    double step = fmin(fmax(rounding, vanishing / smallest), 0.5);
    bool overflows = largest > tn_float_format_of(dtype)->max, vanishes = smallest <= vanishing;

    tn_allowance allowed = around(dtype, reference, fabs(reference) * (pow(1 + step, length) - 1));
    allowed.zero |= vanishes;
    allowed.nan |= overflows && vanishes;
    allowed.infinity = overflows ? copysign(INFINITY, reference) : 0;
    allowed.low = signbit(reference) ? allowed.low : fmax(allowed.low, -DBL_MAX);
    allowed.high = signbit(reference) ? fmin(allowed.high, DBL_MAX) : allowed.high;
    return allowed;
}

static tn_allowance by_product(tn_dtype dtype, double length, double reference, double bound)
{
    if (bound != 0)
        return by_partial_products(dtype, length, reference, bound);
    double growth = pow(1 + ldexp(1, -tn_normal_frac(dtype) - 1), length) - 1;
    return around(dtype, reference, fmax(fabs(reference), tn_normal_min(dtype)) * growth);
}

tn_allowance tn_allowance_for(const tn_precision_rule *rule, tn_dtype dtype, double reference,
                              double bound)
{
    double ulp = ulp_at(dtype, reference);
    switch (rule->mode) {
    case TN_PRECISION_EXACT: return exactly(dtype, reference);
    case TN_PRECISION_ULP:
        return within(dtype, reference, ulp * rule->ulp.below, ulp * rule->ulp.above);
    case TN_PRECISION_FP_SPECIAL: return by_class(reference, bound);
    case TN_PRECISION_REDUCE_PRODUCT:
        return by_product(dtype, rule->product_length, reference, bound);
    case TN_PRECISION_ABS_ERROR: return by_abs_error(rule, dtype, reference, bound);
    case TN_PRECISION_MAX_RELATIVE:
        return around(dtype, reference, max_relative_error(rule, dtype, reference));
    case TN_PRECISION_RELATIVE:
        return around(dtype, reference,
                      fmax(rule->relative.max * rule->relative.scale, ulp * rule->relative.ulps));
    case TN_PRECISION_PRECOMPUTED: return around(dtype, reference, bound);
    case TN_PRECISION_FROM_BLOCK:
        return around(dtype, reference, from_block_error(dtype, reference, bound));
    default: return nothing;
    }
}

bool tn_allows(const tn_allowance *allowance, double actual)
{
    if (isnan(actual))
        return allowance->nan;
    if (actual == 0 ? allowance->zero : actual == allowance->infinity)
        return true;
    return actual >= allowance->low && actual <= allowance->high;
}
