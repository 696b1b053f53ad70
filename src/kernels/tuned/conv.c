/* Chooses the algorithm for a convolution. */
#include "kernels/tuned/filter.h"
#include "kernels/tuned/tuners.h"

enum {
    FEW_PIXELS = 4
};

static bool reads_each_pixel_once(const tn_axis *axis)
{
    return axis->kernel == 1 && axis->pad == 0 && axis->in == axis->out &&
           (axis->stride == 1 || axis->out == 1);
}

static bool covers_all(const tn_axis *axis)
{
    return axis->kernel == axis->in && axis->out == 1 && axis->pad == 0 && axis->dilation == 1;
}

static bool tune_conv(tn_filter filter, tn_job *job)
{
    /* A kernel as large as its image takes that as one deep pixel. */
    tn_window *window = &filter.window;
    if (filter.groups == 1 && covers_all(&window->y) && covers_all(&window->x)) {
        window->in_channels *= window->y.in * window->x.in;
        window->y = window->x = (tn_axis){1, 1, 1, 1, 1, 0};
    }
    /* A pointwise layer is one long column of pixels, which can be cut anywhere. */
    if (reads_each_pixel_once(&window->y) && reads_each_pixel_once(&window->x)) {
        int32_t pixels = window->batch * window->y.in * window->x.in;
        window->batch = 1;
        window->y = (tn_axis){pixels, pixels, 1, 1, 1, 0};
        window->x = (tn_axis){1, 1, 1, 1, 1, 0};
        filter.pointwise = true;
    }
    tn_outcome outcome = tn_use_dots(&filter, job);
    if (outcome == TN_DECLINED)
        outcome = tn_use_gemv(&filter, job);
    if (outcome == TN_DECLINED)
        outcome = tn_use_winograd(&filter, job);
    if (outcome == TN_DECLINED)
        outcome = tn_use_inner_product(&filter, job);
    if (outcome == TN_DECLINED)
        outcome = tn_use_gemm(&filter, job);
    job->packed_bytes = filter.packed_bytes;
    return outcome != TN_OUT_OF_MEMORY;
}

static bool tune_depthwise(tn_filter filter, tn_job *job)
{
    /* Tiles lie along rows, and a single column is the same in memory as a single row. */
    tn_window *window = &filter.window;
    if (window->x.in == 1 && reads_each_pixel_once(&window->x)) {
        tn_axis column = window->y;
        window->y = window->x;
        window->x = column;
    }
    bool direct = filter.f32 && window->in_channels == window->out_channels;
    /* With so few pixels there is no tile to fill, and the plain form runs along channels. */
    if (direct && window->y.out * window->x.out <= FEW_PIXELS)
        return true;
    tn_outcome outcome = (direct ? tn_use_direct_depthwise : tn_use_staged_depthwise)(&filter, job);
    job->packed_bytes = filter.packed_bytes;
    return outcome != TN_OUT_OF_MEMORY;
}

bool tn_tune_conv_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    return tune_conv(tn_filter_s8(layer, tuning), job);
}

bool tn_tune_conv_f32(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    return tune_conv(tn_filter_f32(layer, tuning), job);
}

bool tn_tune_depthwise_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    return tune_depthwise(tn_filter_s8(layer, tuning), job);
}

bool tn_tune_depthwise_f32(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    return tune_depthwise(tn_filter_f32(layer, tuning), job);
}
