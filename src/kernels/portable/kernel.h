/* What all kernels share.
 *
 * The files of this folder also run on microcontrollers. They are freestanding, in the common
 * subset of C99 and C++, and the integer ones use no floating point. NAME.c defines one function,
 * tn_NAME, and nothing else with external linkage. */
#ifndef TN_KERNELS_KERNEL_H
#define TN_KERNELS_KERNEL_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) || defined(_MSC_VER)
#define TN_RESTRICT __restrict
#else
#define TN_RESTRICT
#endif

/* Before a short loop of constant length, which GCC would unroll and then fail to vectorise. */
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 8
#define TN_KEEP_LOOP _Pragma("GCC unroll 1")
#else
#define TN_KEEP_LOOP
#endif

/* One call of a kernel. A layer's work is numbered in parts (rows or elements: its struct says
 * which), and any ranges of them may run in any order, or at once with separate scratch. */
typedef struct tn_call {
    void *const *operands; /* the inputs, then the outputs */
    void *scratch;
    int32_t begin, end;
} tn_call;

/* `layer` is the kernel's own struct. A kernel allocates nothing and touches nothing outside its
 * operands and scratch. It returns 0, or 1 on meeting a bad index or divisor. */
typedef int tn_kernel_function(const void *layer, const tn_call *call);

static inline int32_t tn_least(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

static inline int32_t tn_most(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

/* A NaN stays a NaN. */
static inline float tn_clamp_f32(float value, float min, float max)
{
    value = value < min ? min : value;
    return value > max ? max : value;
}

#endif
