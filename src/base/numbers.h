/* Small integer helpers. */
#ifndef TN_BASE_NUMBERS_H
#define TN_BASE_NUMBERS_H

#include <stddef.h>
#include <stdint.h>

static inline int64_t tn_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t tn_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t tn_clamp(int64_t value, int64_t low, int64_t high)
{
    return tn_min(tn_max(value, low), high);
}

/* For value >= 0 and divisor > 0. */
static inline int64_t tn_divide_up(int64_t value, int64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline size_t tn_round_up(size_t value, size_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

#endif
