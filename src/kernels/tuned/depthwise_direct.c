/* Float 3x3 depthwise, straight from the input. Floats need no widening, so staging them would
 * only be a copy. */
#include <string.h>

#include "kernels/tuned/filter.h"

enum {
    LEAST_CHANNELS = 8
};

typedef struct direct_job {
    const tn_conv_f32_layer *conv;
    const float *weights;
    void (*compute_row)(const tn_depthwise_row *row);
} direct_job;

static int run_direct(const void *layer, const tn_call *call)
{
    const direct_job *job = layer;
    const tn_conv_f32_layer *conv = job->conv;
    const tn_window *window = &conv->window;
    const int32_t pitch = window->x.in * window->in_channels;
    const float *zeros = NULL;
    tn_depthwise_row row = {.weights = job->weights,
                            .bias = conv->bias,
                            .x = window->x,
                            .channels = window->in_channels,
                            .min = conv->min,
                            .max = conv->max};
    for (int32_t index = call->begin; index < call->end; index++) {
        const float *image =
            (const float *)call->operands[0] + index / window->y.out * window->y.in * pitch;
        for (int ky = 0; ky < 3; ky++) {
            int32_t y =
                index % window->y.out * window->y.stride + ky * window->y.dilation - window->y.pad;
            bool inside = y >= 0 && y < window->y.in;
            if (!inside && !zeros)
                zeros = memset(call->scratch, 0, (size_t)pitch * sizeof(float));
            row.rows[ky] = inside ? image + y * pitch : zeros;
        }
        row.out = (float *)call->operands[1] + tn_pixel_index(window, index, 0);
        job->compute_row(&row);
    }
    return 0;
}

tn_outcome tn_use_direct_depthwise(tn_filter *filter, tn_job *job)
{
    const tn_conv_f32_layer *conv = filter->f32;
    const tn_axis *x = &conv->window.x;
    int32_t channels = conv->window.out_channels;
    if (!filter->all_micro->depthwise_f32_row || conv->window.y.kernel != 3 || x->kernel != 3 ||
        x->dilation != 1 || x->pad > 1 || (int64_t)(x->out - 1) * x->stride + 1 - x->pad >= x->in ||
        x->stride > x->in || channels != conv->window.in_channels || channels < LEAST_CHANNELS ||
        conv->afterwards.wanted)
        return TN_DECLINED;
    direct_job *direct = tn_filter_alloc(filter, 1, sizeof *direct);
    float *weights = tn_filter_alloc(filter, 9 * (size_t)channels, sizeof *weights);
    if (!direct || !weights)
        return TN_OUT_OF_MEMORY;
    for (int32_t tap = 0; tap < 9; tap++)
        for (int32_t channel = 0; channel < channels; channel++)
            weights[tap * channels + channel] =
                tn_scaled_weight(conv, channel, tap * channels + channel);
    *direct = (direct_job){conv, weights, filter->all_micro->depthwise_f32_row};
    *job = (tn_job){
        filter->all_micro->depthwise_f32_row_name,        run_direct,          direct, job->parts,
        (size_t)x->in * (size_t)channels * sizeof(float), filter->packed_bytes};
    return TN_TUNED;
}
