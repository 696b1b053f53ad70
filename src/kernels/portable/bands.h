/* Runs a few layers by turns, a band of rows at a time. A tensor that only passes between them
 * never exists whole: a buffer in the scratch holds the rows that are still needed. No row is
 * computed twice. An output may lie over rows of an input that have been consumed.
 * Operands: the tensors that do exist whole. There is one part. */
#ifndef TN_KERNELS_BANDS_H
#define TN_KERNELS_BANDS_H

#include "conv.h"
#include "pool.h"

enum {
    TN_MOST_STAGES = 16,
    TN_MOST_STAGE_OPERANDS = 4
};

typedef struct tn_stage_operand {
    int32_t source;    /* an operand of the call, or -1 - n for the buffer of stage n */
    int32_t row_bytes; /* 0 if every band reads all of it */
} tn_stage_operand;

typedef struct tn_stage {
    tn_kernel_function *run;
    const void *layer;
    int32_t layer_size; /* if it is one of tn_window_layer's; 0 for an elementwise layer */
    int32_t row_parts;
    int32_t buffer; /* where its buffer starts in the scratch, past what the kernels use */
    int32_t operand_count;
    tn_stage_operand operands[TN_MOST_STAGE_OPERANDS]; /* the last is the output */
} tn_stage;

/* A stage computes its next `rows` rows, once its buffer has dropped those before `first_kept`. */
typedef struct tn_band {
    uint8_t stage, rows;
    uint16_t first_kept;
} tn_band;

typedef struct tn_bands_layer {
    const tn_stage *stages;
    const tn_band *bands;
    int32_t stage_count, band_count;
} tn_bands_layer;

tn_kernel_function tn_bands;

/* The layers that start with a window, which slides over their first operand. */
typedef union tn_window_layer {
    tn_window window;
    tn_conv_s8_layer conv_s8;
    tn_conv_f32_layer conv_f32;
    tn_pool_s8_layer pool_s8;
    tn_pool_f32_layer pool_f32;
} tn_window_layer;

typedef struct tn_rows {
    int32_t begin, end;
} tn_rows;

static inline tn_rows tn_rows_under(const tn_axis *y, tn_rows output)
{
    tn_rows input = {
        tn_most(output.begin * y->stride - y->pad, 0),
        tn_least((output.end - 1) * y->stride - y->pad + (y->kernel - 1) * y->dilation + 1, y->in)};
    return input;
}

#endif
