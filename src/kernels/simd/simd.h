/* The vector layer. A body in kernels/vector includes this, and is compiled once for each
 * instruction set. Ordinary arithmetic is the compiler's, on its vector types. Each set's header
 * adds the operations below, at that set's width, and its tile sizes.
 *
 *   first_lanes, load_lanes, store_lanes   the first 32-bit lanes alone; the rest load as zeros
 *   load_bytes, store_bytes                likewise the first bytes, of 0 to VECTOR_BYTES
 *   multiply_add                           a * b + c, rounded once
 *   clamp_floats                           a NaN passes through
 *   lane_numbers                           0, 1, 2 and so on
 *   where_less                             a's lanes where x < y, and b's elsewhere
 *   max_floats, min_floats                 a NaN wins
 *   larger, smaller                        quicker, but only b's NaN is sure to win
 *   larger_signed, larger_unsigned         of 32-bit lanes
 *   lanes_not_less                         a bit for each lane where a < b is false
 *   square_root, round_down, round_to_even
 *   rough_inverse_root                     to 11 bits, for normal floats
 *   even_floats, odd_floats                every other lane of a, and then of b
 *   pick_floats                            the lanes with these numbers
 *   where_negative                         a's lanes where x < 0, and b's elsewhere
 *   clamp_s8, clamp_s16, add_saturated
 *   load_as_s16, load_as_s32               half or a quarter of a vector of int8, widened
 *   narrow_to_s16, narrow_to_s8            saturate two vectors into one, in the set's own order
 *   words_in_order, bytes_in_order         undo that order, after the first or after both
 *
 * Functions marked TEMPLATE are always inlined, and their leading arguments are constants, so each
 * call becomes straight code with its arrays in registers. */
#ifndef TN_KERNELS_SIMD_SIMD_H
#define TN_KERNELS_SIMD_SIMD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `index` is declared here
#if defined(__OPTIMIZE__) && !defined(TN_PLAIN_TEMPLATES)
#define TEMPLATE static inline __attribute__((always_inline))
#ifdef __clang__ /* which would take a number as an order, even while the count is unknown */
#pragma clang diagnostic ignored "-Wpass-failed"
#define UNROLLED(index, count)                                                                     \
    _Pragma("clang loop unroll(full)") for (int index = 0; index < (count); index++)
#else
#define UNROLLED(index, count)                                                                     \
    _Pragma("GCC unroll 32") for (int index = 0; index < (count); index++)
#endif
#else /* where the speed of the build matters more than that of its result */
#define TEMPLATE static inline
#define UNROLLED(index, count) for (int index = 0; index < (count); index++)
#endif
// NOLINTEND(bugprone-macro-parentheses)

/* Hides a value's history, so that the compiler keeps it in one register and does not derive a
 * crowd of others from it. */
#define OPAQUE(variable) __asm__("" : "+r"(variable))

/* Likewise for a vector, which must also be computed by this point of the code. */
#if defined(TN_EMULATED)
#define PIN(variable) (void)(variable)
#elif defined(__x86_64__)
#define PIN(variable) __asm__ volatile("" : "+v"(variable))
#else
#define PIN(variable) __asm__ volatile("" : "+w"(variable))
#endif

/* Names the loop `name` of vector/loops.def for the set that is being compiled. */
#define LOOP(name) LOOP_OF_SET(name, TN_SET)
#define LOOP_OF_SET(name, set) LOOP_JOINED(name, set)
#define LOOP_JOINED(name, set) tn_##name##_##set

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

enum {
    LANES = VECTOR_BYTES / 4
};

typedef int8_t vs8 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t vu8 __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t vs16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t vu16 __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vs32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t vu64 __attribute__((vector_size(VECTOR_BYTES)));
typedef float vf32 __attribute__((vector_size(VECTOR_BYTES)));
/* Any type travels as this one. Its lanes are unsigned, so that sums may wrap. */
typedef uint32_t vector __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t unaligned_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

TEMPLATE vector load(const void *at)
{
    return *(const unaligned_vector *)at;
}

TEMPLATE void store(void *at, vector value)
{
    *(unaligned_vector *)at = value;
}

TEMPLATE vector broadcast(uint32_t value)
{
    return (vector){0} + value;
}

TEMPLATE vf32 broadcast_float(float value)
{
    return value - (vf32){0}; /* adding would lose the sign of -0 */
}

TEMPLATE vs16 broadcast_s16(int32_t value)
{
    return (vs16){0} + (int16_t)value;
}

TEMPLATE vs8 broadcast_s8(int32_t value)
{
    return (vs8){0} + (int8_t)value;
}

/* Four bytes of any type. */
TEMPLATE vector broadcast_4(const void *at)
{
    uint32_t bits;
    memcpy(&bits, at, sizeof bits);
    return broadcast(bits);
}

#if VECTOR_BYTES == 64
#include "kernels/simd/avx512.h"
#elif VECTOR_BYTES == 32
#include "kernels/simd/avx2.h"
#else
#include "kernels/simd/neon.h"
#endif

#endif
