/* One row of floats times a few long filters, which would leave most of a panel idle. */
#include <string.h>

#include "kernels/tuned/filter.h"
#include "kernels/tuned/thin_matmul.h"

enum {
    MOST_CHANNELS = 8,
    LEAST_DEPTH = 64
};

typedef struct dots_job {
    const tn_conv_f32_layer *conv;
    float *weights;
    tn_thin_matmul product;
    tn_kernel_function *multiply;
} dots_job;

static int run_dots(const void *layer, const tn_call *call)
{
    const dots_job *job = layer;
    void *operands[] = {call->operands[0], job->weights, tn_float_output(job->conv, call)};
    job->multiply(&job->product, &(tn_call){operands, NULL, 0, 1});
    tn_finish_floats(job->conv, call, 0);
    return 0;
}

tn_outcome tn_use_dots(tn_filter *filter, tn_job *job)
{
    const int32_t depth = filter->window.in_channels, channels = filter->window.out_channels;
    if (!filter->f32 || !filter->pointwise || filter->groups > 1 || filter->window.y.out > 1 ||
        channels > MOST_CHANNELS || depth < LEAST_DEPTH)
        return TN_DECLINED;
    const size_t count = (size_t)depth * (size_t)channels;
    dots_job *dots = tn_filter_alloc(filter, 1, sizeof *dots);
    float *weights = tn_filter_alloc(filter, count, sizeof *weights);
    if (!dots || !weights)
        return TN_OUT_OF_MEMORY;
    const tn_matmul_layer product = {
        1, 1, depth, channels, {0, depth, 1}, {0, 1, depth}, {0, channels, 1}};
    *dots = (dots_job){filter->f32,
                       memcpy(weights, filter->f32->weights, count * sizeof *weights),
                       {product, true, 1, channels},
                       filter->loops->thin_matmul};
    *job = (tn_job){"dots_f32", run_dots, dots, 1};
    return TN_TUNED;
}
