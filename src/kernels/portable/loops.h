/* The inner loops of the int8 kernels. They exist once for each kind of core, give the same
 * integers, and are chosen here by the compiler's own macros. Define TN_PLAIN_C to get plain C.
 *
 * None reads or writes outside the ranges that it is given, except that an array of sums has room
 * for a multiple of 8. Sums wrap. Those that return a count do as many leading elements as suits
 * the core, perhaps none, and the caller does the rest. */
#ifndef TN_KERNELS_LOOPS_H
#define TN_KERNELS_LOOPS_H

#include "add.h"
#include "conv.h"

/* A function that is not inlined has all the registers to itself, and shares no stack frame. */
#if defined(__GNUC__)
#define TN_APART static __attribute__((noinline, unused))
#else
#define TN_APART static
#endif

/* The patches of TN_TILE_PIXELS output pixels, each `depth` long, in the core's own layout. */
typedef struct tn_tile {
    void *patches;
    int32_t depth;
} tn_tile;

/* The taps of a depthwise pixel that fall inside the input: where channel 0 of the first one is,
 * and the steps to the next. */
typedef struct tn_span {
    const int8_t *values, *weights;
    int32_t rows, columns;
    int32_t value_across, value_down, weight_across, weight_down;
} tn_span;

/* tn_tile_fill     sets all of one patch to a value.
 * tn_tile_put      copies `count` values into a patch, from place `at` on.
 * tn_tile_multiply gives each patch times `count` filters, in rows of TN_TILE_CHANNELS sums.
 * tn_dot_pair      gives sums[0] and sums[1], one vector times two filters.
 * tn_dot_centred   adds to *sum the products of values and weights, less their zero points.
 * tn_sum_span      gives such sums over a span, for `count` channels from `first`.
 * tn_finish_sums   adds the bias to the sums of those channels, and requantises them to int8.
 * tn_add_run       adds a to b. The output may be either of them.
 * tn_max_run       raises each of `largest` to the matching value. */
#if defined(TN_PLAIN_C) || !defined(__GNUC__) || defined(__ARM_BIG_ENDIAN)
#include "loops_plain.h"
#elif defined(__ARM_FEATURE_MVE)
#include "../cortex_m/loops_helium.h"
#elif defined(__ARM_FEATURE_SIMD32) && !defined(__ARM_NEON)
#include "../cortex_m/loops_dsp.h"
#else
#include "loops_plain.h"
#endif

#endif
