/* The specification's helpers that several operators use. */
#ifndef TN_REFERENCE_OPS_ARITHMETIC_H
#define TN_REFERENCE_OPS_ARITHMETIC_H

#include <math.h>

#include "reference/call.h"

/* The values that a result must keep to. */
typedef struct tn_range {
    int64_t low, high;
    bool wraps; /* then any value will do, and storing it keeps the low bits */
} tn_range;

static inline tn_range tn_range_of(const tn_ref_call *call, tn_dtype dtype)
{
    return (tn_range){tn_dtype_min(dtype), tn_dtype_max(dtype), call->wraps || dtype == TN_UINT64};
}

static inline bool tn_in_range(const tn_range *range, int64_t value)
{
    return range->wraps || (value >= range->low && value <= range->high);
}

/* apply_add_s and apply_sub_s: each returns whether its REQUIRE held. */
static inline bool tn_apply_add(const tn_range *range, int64_t a, int64_t b, int64_t *sum)
{
    return __builtin_add_overflow(a, b, sum) ? range->wraps : tn_in_range(range, *sum);
}

static inline bool tn_apply_sub(const tn_range *range, int64_t a, int64_t b, int64_t *difference)
{
    return __builtin_sub_overflow(a, b, difference) ? range->wraps
                                                    : tn_in_range(range, *difference);
}

static inline int64_t tn_wrapping_add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t tn_wrapping_sub(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

static inline int64_t tn_wrapping_mul(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

/* value * multiplier / 2^shift, with halves rounded up. `shift` is from 1 to 63. */
static inline int64_t tn_apply_scale(int64_t value, int64_t multiplier, int shift)
{
    int64_t product = tn_wrapping_mul(value, multiplier);
    return (product >> shift) + (product >> (shift - 1) & 1);
}

/* The low `bits` bits, from 1 to 64, as a mask. */
static inline int64_t tn_low_bits(int bits)
{
    return (int64_t)(UINT64_MAX >> (64 - bits));
}

/* After an exclusive or with this, values of the type compare as int64_t does. */
static inline int64_t tn_order_flip(tn_dtype dtype)
{
    return dtype == TN_UINT64 ? INT64_MIN : 0;
}

static inline double tn_apply_max(double a, double b, bool ignores_nan)
{
    if (isnan(a) || isnan(b))
        return !ignores_nan ? NAN : isnan(a) ? b : a;
    return a >= b ? a : b;
}

static inline double tn_apply_min(double a, double b, bool ignores_nan)
{
    if (isnan(a) || isnan(b))
        return !ignores_nan ? NAN : isnan(a) ? b : a;
    return a < b ? a : b;
}

#endif
