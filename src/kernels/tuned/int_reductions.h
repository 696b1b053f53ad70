/* Pools and reductions of narrow integers. Each folds into a line in the scratch, which has room
 * for vectors that run over, and then finishes that line in one flat pass. */
#ifndef TN_KERNELS_TUNED_INT_REDUCTIONS_H
#define TN_KERNELS_TUNED_INT_REDUCTIONS_H

#include "kernels/portable/pool.h"
#include "kernels/tuned/bytewise.h"

enum {
    TN_LINE_SLACK = 256 /* elements */
};

typedef enum tn_fold_result {
    TN_FOLD_LARGEST,
    TN_FOLD_POSITION, /* of the first largest, where `inner` is 1 */
    TN_FOLD_SUM,
    TN_FOLD_SCALED_SUM
} tn_fold_result;

/* Of bytes, over the middle axis of [outer][length][inner]. A part is one index of the outer axis.
 */
typedef struct tn_byte_fold {
    /* Its `flip` also makes the wanted byte the largest int8 beforehand. Its flips are the job's:
     * the first is left at 0, for `input_flip`. */
    tn_byte_clamp clamp;
    uint8_t input_flip;
    tn_fold_result result;
    int32_t length, inner;
    int32_t group;  /* rows that are taken as one, to fill the vectors */
    int32_t batch;  /* parts in a line */
    int32_t offset; /* added to a sum */
    tn_scaling_form form;
    int32_t zero_point;
} tn_byte_fold;

/* The scratch has a line for a row of the input, and then one for a row of the output. */
typedef struct tn_int_pool {
    tn_pool_s8_layer layer; /* its multiplier is 0 */
    bool averages, of_int16;
    uint8_t flips[2];
    size_t second_line;
} tn_int_pool;

/* TOSA's division of a window's sum by its size. */
static inline tn_scaling_form tn_averaging_form(int32_t size)
{
    const int bits = size > 1 ? 32 - __builtin_clz((uint32_t)size - 1) : 0;
    return tn_scaling_form_of((int32_t)(((int64_t)((1 << 30) + 1) << bits) / size), 30 + bits,
                              false);
}

#endif
