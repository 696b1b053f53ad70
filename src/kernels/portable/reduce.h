/* Reductions over the middle axis of [outer][length][inner]. Operands: the input, the output.
 * A part is one index of the outer axis. */
#ifndef TN_KERNELS_REDUCE_H
#define TN_KERNELS_REDUCE_H

#include <string.h>

#include "element.h"

typedef enum tn_reduction {
    TN_REDUCE_SUM, /* integers wrap */
    TN_REDUCE_PRODUCT,
    TN_REDUCE_MAX, /* a NaN wins */
    TN_REDUCE_MIN,
    TN_REDUCE_ARG_MAX, /* the int32 position of the first such element */
    TN_REDUCE_ARG_MIN
} tn_reduction;

typedef struct tn_reduce_layer {
    int32_t reduction, element, length, inner;
} tn_reduce_layer;

tn_kernel_function tn_reduce_int, tn_reduce_f32;

/* The int32 sums of int8 less their zero point, which cannot overflow. */
typedef struct tn_sum_s8_layer {
    int32_t length, inner, zero_point;
} tn_sum_s8_layer;

tn_kernel_function tn_sum_s8;

/* tenon.top_k on rows of `length`, for a small k. A part is one row. */
typedef struct tn_top_k_layer {
    int32_t length, k;
} tn_top_k_layer;

tn_kernel_function tn_top_k_f32;

/* A line of neighbouring elements is folded into this many partial results first, which lets a
 * compiler use vectors without reordering anything itself. */
enum {
    TN_REDUCE_LANES = 32,
    TN_SHORT_LINE = 12 /* up to this, setting up vectors costs more than adding */
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
/* Defines name(input, output, length, inner), which combines `a` and `b` by the expression. */
#define TN_DEFINE_FOLD(name, type, expression)                                                     \
    static inline type name##_pair(type a, type b)                                                 \
    {                                                                                              \
        return (type)(expression);                                                                 \
    }                                                                                              \
    static inline void name##_row(type *TN_RESTRICT to, const type *from, int32_t count)           \
    {                                                                                              \
        for (int32_t i = 0; i < count; i++)                                                        \
            to[i] = name##_pair(to[i], from[i]);                                                   \
    }                                                                                              \
    static inline void name##_four_rows(type *TN_RESTRICT to, const type *from, int32_t count)     \
    {                                                                                              \
        for (int32_t i = 0; i < count; i++) {                                                      \
            type two = name##_pair(name##_pair(to[i], from[i]), from[count + i]);                  \
            to[i] = name##_pair(name##_pair(two, from[2 * count + i]), from[3 * count + i]);       \
        }                                                                                          \
    }                                                                                              \
    static void name(const type *input, type *output, int32_t length, int32_t inner)               \
    {                                                                                              \
        type lanes[TN_REDUCE_LANES];                                                               \
        if (inner == 1 && length >= 2 * TN_REDUCE_LANES) {                                         \
            int32_t at = TN_REDUCE_LANES;                                                          \
            memcpy(lanes, input, sizeof lanes);                                                    \
            for (; at + TN_REDUCE_LANES <= length; at += TN_REDUCE_LANES)                          \
                name##_row(lanes, input + at, TN_REDUCE_LANES);                                    \
            name##_row(lanes, input + at, length - at);                                            \
            name##_row(lanes, lanes + 16, 16);                                                     \
            name##_row(lanes, lanes + 8, 8);                                                       \
            input = lanes;                                                                         \
            length = 8;                                                                            \
        }                                                                                          \
        if (inner == 1) {                                                                          \
            type result = input[0];                                                                \
            for (int32_t i = 1; i < length; i++)                                                   \
                name##_row(&result, input + i, 1);                                                 \
            *output = result;                                                                      \
            return;                                                                                \
        }                                                                                          \
        memcpy(output, input, (size_t)inner * sizeof(type));                                       \
        int32_t i = 1;                                                                             \
        for (; i + 4 <= length; i += 4)                                                            \
            name##_four_rows(output, input + i * inner, inner);                                    \
        for (; i < length; i++)                                                                    \
            name##_row(output, input + i * inner, inner);                                          \
    }

/* Defines name(layer, call) for one element type. Sums and products are taken as `sum_type`, and
 * `is_nan` is an expression in `b`. */
#define TN_DEFINE_REDUCE(name, type, sum_type, is_nan)                                             \
    TN_DEFINE_FOLD(name##_sum, type, (sum_type)a + (sum_type)b)                                    \
    TN_DEFINE_FOLD(name##_product, type, (sum_type)a *(sum_type)b)                                 \
    TN_DEFINE_FOLD(name##_max, type, ((b > a) | (is_nan)) ? b : a)                                 \
    TN_DEFINE_FOLD(name##_min, type, ((b < a) | (is_nan)) ? b : a)                                 \
    static int32_t name##_find(const tn_reduce_layer *reduce, const type *line)                    \
    {                                                                                              \
        int32_t found = 0, least = reduce->reduction == TN_REDUCE_ARG_MIN;                         \
        type best = line[0];                                                                       \
        for (int32_t i = 0; i < reduce->length; i++) {                                             \
            type b = line[i * reduce->inner];                                                      \
            if (is_nan)                                                                            \
                return i;                                                                          \
            int better = least ? b < best : b > best;                                              \
            found = better ? i : found;                                                            \
            best = better ? b : best;                                                              \
        }                                                                                          \
        return found;                                                                              \
    }                                                                                              \
    static void name##_sum_short_lines(int32_t length, const tn_call *call)                        \
    {                                                                                              \
        const type *line = (const type *)call->operands[0] + call->begin * length;                 \
        for (int32_t outer = call->begin, end = call->end; outer < end; outer++, line += length) { \
            type sum = line[0];                                                                    \
            for (int32_t i = 1; i < TN_SHORT_LINE && i < length; i++)                              \
                sum = name##_sum_pair(sum, line[i]);                                               \
            ((type *)call->operands[1])[outer] = sum;                                              \
        }                                                                                          \
    }                                                                                              \
    static void name(const tn_reduce_layer *reduce, const tn_call *call)                           \
    {                                                                                              \
        int32_t length = reduce->length, inner = reduce->inner;                                    \
        if (reduce->reduction == TN_REDUCE_SUM && inner == 1 && length <= TN_SHORT_LINE) {         \
            name##_sum_short_lines(length, call);                                                  \
            return;                                                                                \
        }                                                                                          \
        for (int32_t outer = call->begin; outer < call->end; outer++) {                            \
            const type *input = (const type *)call->operands[0] + outer * length * inner;          \
            if (reduce->reduction >= TN_REDUCE_ARG_MAX) {                                          \
                for (int32_t i = 0; i < inner; i++)                                                \
                    ((int32_t *)call->operands[1])[outer * inner + i] =                            \
                        name##_find(reduce, input + i);                                            \
                continue;                                                                          \
            }                                                                                      \
            type *output = (type *)call->operands[1] + outer * inner;                              \
            switch (reduce->reduction) {                                                           \
            case TN_REDUCE_SUM: name##_sum(input, output, length, inner); break;                   \
            case TN_REDUCE_PRODUCT: name##_product(input, output, length, inner); break;           \
            case TN_REDUCE_MAX: name##_max(input, output, length, inner); break;                   \
            default: name##_min(input, output, length, inner); break;                              \
            }                                                                                      \
        }                                                                                          \
    }

// NOLINTEND(bugprone-macro-parentheses)

#ifdef TN_DESCRIBE
#define S tn_reduce_layer
DESCRIBE(NUMBER(reduction), NUMBER(element), NUMBER(length), NUMBER(inner));
#undef S

#define S tn_top_k_layer
DESCRIBE(NUMBER(length), NUMBER(k));
#undef S
#endif

#endif
