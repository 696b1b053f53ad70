/* What the loops over floats share. */
#ifndef TN_KERNELS_VECTOR_FLOATS_H
#define TN_KERNELS_VECTOR_FLOATS_H

#include <math.h>

#include "kernels/portable/kernel.h"
#include "kernels/vector/loops.h"

TEMPLATE vf32 load_floats(const float *at)
{
    return (vf32)load(at);
}

TEMPLATE void store_floats(float *at, vf32 values)
{
    store(at, (vector)values);
}

/* At most `count` floats, which is not negative. The other lanes are zeros. */
TEMPLATE vf32 load_first_floats(const float *at, int32_t count)
{
    return (vf32)load_lanes(at, first_lanes(tn_least(count, LANES)));
}

TEMPLATE void store_first_floats(float *at, vf32 values, int32_t count)
{
    store_lanes(at, (vector)values, first_lanes(tn_least(count, LANES)));
}

TEMPLATE vf32 floats_of(vs32 integers)
{
    return __builtin_convertvector(integers, vf32);
}

/* Towards zero, for values that fit. */
TEMPLATE vs32 integers_of(vf32 values)
{
    return __builtin_convertvector(values, vs32);
}

/* a's lanes where a comparison holds, and b's elsewhere. */
TEMPLATE vf32 where(vs32 holds, vf32 a, vf32 b)
{
    return (vf32)((((vs32)a ^ (vs32)b) & holds) ^ (vs32)b);
}

TEMPLATE vs32 are_numbers(vf32 x)
{
    return x == x; // NOLINT(misc-redundant-expression): false for a NaN
}

TEMPLATE vf32 magnitude_of(vf32 x)
{
    return (vf32)((vector)x & INT32_MAX);
}

/* For a magnitude whose sign bit is clear. */
TEMPLATE vf32 with_sign_of(vf32 magnitude, vf32 x)
{
    return (vf32)((vector)magnitude | ((vector)x & 0x80000000U));
}

/* As tn_round_within does, for values that are within their bounds, or NaN. */
TEMPLATE vs32 round_halves_away(vf32 x)
{
    vf32 nudged = x + with_sign_of(broadcast_float(0.49999997F), x);
    return integers_of(where(are_numbers(x), nudged, (vf32){0}));
}

/* Writes each value `run` times, less the first `skipped`, until there are `count`. A vector more
 * may be written. */
static inline void spread_floats(float *to, const float *values, int32_t run, int32_t skipped,
                                 int32_t count)
{
    int32_t done = 0;
    for (; done < count && (skipped || run >= 2 * LANES); skipped = 0) {
        const vf32 value = broadcast_float(*values++);
        const int32_t end = tn_least(done + run - skipped, count);
        for (; done < end; done += LANES)
            store_floats(to + done, value);
        done = end;
    }
    if (done == count)
        return;
    const int32_t reciprocal = 65535 / run + 1; /* exact for the small numbers that it divides */
    const vs32 first = lane_numbers() * reciprocal;
    for (int32_t left = (count - done + run - 1) / run; left > 0; left -= LANES, values += LANES) {
        const vf32 some = load_first_floats(values, left);
        vs32 places = first;
        for (int32_t end = tn_least(done + run * LANES, count); done < end; done += LANES) {
            store_floats(to + done, pick_floats(some, places >> 16));
            places += LANES * reciprocal;
        }
    }
}

#endif
