/* An int8 or float convolution, seen in the same way by the tuners. */
#ifndef TN_KERNELS_TUNED_FILTER_H
#define TN_KERNELS_TUNED_FILTER_H

#include "kernels/job.h"
#include "kernels/tuned/micro.h"

/* A layer whose padding or dilation would need more scratch than this stays portable. */
enum {
    TN_MOST_SCRATCH = 1 << 26
};

typedef struct tn_filter {
    const tn_conv_s8_layer *s8; /* one of these two is NULL */
    const tn_conv_f32_layer *f32;
    tn_window window;
    bool pointwise; /* then the window is a single column of all the pixels */
    int32_t groups;
    tn_step_form form;               /* of its products; int16 or float until a tuner chooses */
    int32_t input_size, output_size; /* of an element, in bytes */
    int32_t input_zero_point;
    const tn_tuning *tuning;
    const tn_loops *loops;
    const tn_traits *traits;
    size_t packed_bytes;
} tn_filter;

tn_filter tn_filter_s8(const tn_conv_s8_layer *conv, const tn_tuning *tuning);
tn_filter tn_filter_f32(const tn_conv_f32_layer *conv, const tn_tuning *tuning);

/* Zeroed memory that lives with the plan, or NULL. */
void *tn_filter_alloc(tn_filter *filter, size_t count, size_t item_size);

/* Panels never span two groups. */
static inline int32_t tn_panels_per_group(const tn_filter *filter)
{
    return (filter->window.out_channels / filter->groups + TN_PANEL - 1) / TN_PANEL;
}

/* How many of a filter's weights in a row multiply neighbouring inputs. */
int32_t tn_segment_length(const tn_filter *filter);

tn_step_form tn_best_gemm_form(const tn_filter *filter);

static inline const char *tn_gemm_name(tn_step_form form)
{
    static const char *const names[] = {[TN_ONE_FLOAT] = "gemm_f32",
                                        [TN_TWO_BF16] = "gemm_bf16",
                                        [TN_TWO_INT16] = "gemm_s8_words",
                                        [TN_FOUR_BYTES] = "gemm_s8_bytes",
                                        [TN_EIGHT_BYTES] = "gemm_s8_bytes"};
    return names[form];
}

/* Input positions that `outputs` neighbouring outputs read, padding included. */
static inline int64_t tn_axis_span(const tn_axis *axis, int64_t outputs)
{
    return (outputs - 1) * axis->stride + (int64_t)(axis->kernel - 1) * axis->dilation + 1;
}

/* How an integer kernel's sum differs from that of weights times inputs less their zero points. */
typedef struct tn_sum_form {
    bool depthwise;
    int32_t input_offset; /* it multiplies input - zero point + input_offset */
    bool raw_weights;     /* and, for that offset, weights with their zero point left in */
} tn_sum_form;

typedef enum tn_outcome {
    TN_TUNED,
    TN_DECLINED,
    TN_OUT_OF_MEMORY
} tn_outcome;

/* One finish for each panel. `largest_sum`, which may be NULL, gets a bound on unbiased sums. */
tn_outcome tn_filter_finishes(tn_filter *filter, tn_sum_form form, const tn_finish **finishes,
                              int64_t *largest_sum);

/* Where a panel lies in a tensor of `pixels` by `channels`: at its first channel's number times
 * `channel_stride`. */
typedef struct tn_panel_place {
    ptrdiff_t channel_stride, pixel_stride;
} tn_panel_place;

static inline tn_panel_place tn_place_of_panel(tn_layout layout, ptrdiff_t pixels,
                                               ptrdiff_t channels, ptrdiff_t size)
{
    if (layout == TN_LAYOUT_BLOCKED)
        return (tn_panel_place){pixels * size, TN_PANEL * size};
    return (tn_panel_place){size, channels * size};
}

/* The depth of rows whose `bytes` lie together. Returns false when memory runs out. */
bool tn_straight_depth(tn_arena *arena, int32_t bytes, tn_depth *depth);

/* From an output's address to its residual's. */
static inline uintptr_t tn_to_residual(const tn_call *call, bool has_residual)
{
    return has_residual ? (uintptr_t)call->operands[1] - (uintptr_t)call->operands[2] : 0;
}

/* The algorithms, among which conv.c chooses. */
tn_outcome tn_use_dots(tn_filter *filter, tn_job *job);
tn_outcome tn_use_gemv(tn_filter *filter, tn_job *job);
tn_outcome tn_use_winograd(tn_filter *filter, tn_job *job);
tn_outcome tn_use_inner_product(tn_filter *filter, tn_job *job);
tn_outcome tn_use_gemm(tn_filter *filter, tn_job *job);
tn_outcome tn_use_staged_depthwise(tn_filter *filter, tn_job *job);
tn_outcome tn_use_direct_depthwise(tn_filter *filter, tn_job *job);

#endif
