/* Float depthwise without a channel multiplier, row by row from the input itself. */
#include "kernels/tuned/filter.h"

typedef struct direct_job {
    tn_window window;
    tn_depthwise_row row;
    tn_depthwise_row_loop *loop;
} direct_job;

static int run_direct(const void *layer, const tn_call *call)
{
    const direct_job *job = layer;
    const tn_window *window = &job->window;
    const ptrdiff_t pitch = window->x.in * job->row.out.stride;
    tn_depthwise_row row = job->row;
    row.out.to_residual = tn_to_residual(call, row.ending.has_residual);
    int32_t image = call->begin / window->y.out, within = call->begin % window->y.out;
    for (int32_t index = call->begin; index < call->end; index++, within++) {
        if (within == window->y.out) {
            within = 0;
            image++;
        }
        tn_taps taps = tn_taps_at(&window->y, within);
        row.first_row = taps.first;
        row.rows = taps.last - taps.first;
        int32_t y = row.rows ? taps.origin + taps.first * window->y.dilation : 0;
        row.input = (const char *)call->operands[0] + (image * window->y.in + y) * pitch;
        row.out.at = (char *)call->operands[1 + row.ending.has_residual] +
                     index * window->x.out * row.out.stride;
        job->loop(&row);
    }
    return 0;
}

static void pack_block(const tn_conv_f32_layer *conv, int32_t first, int32_t lanes, float *block)
{
    const int32_t channels = conv->window.out_channels;
    const int32_t taps = conv->window.y.kernel * conv->window.x.kernel;
    for (int32_t lane = 0, channel = first; lane < tn_least(lanes, channels); lane++, channel++) {
        block[lane] = conv->bias[channel];
        block[lanes + lane] = conv->afterwards.slopes ? conv->afterwards.slopes[channel] : 0;
        for (int32_t tap = 0; tap < taps; tap++)
            block[(2 + tap) * lanes + lane] =
                tn_scaled_weight(conv, channel, tap * channels + channel);
    }
}

tn_outcome tn_use_direct_depthwise(tn_filter *filter, tn_job *job)
{
    const tn_window *window = &filter->window;
    const int32_t channels = window->out_channels;
    /* Where pixels lie far apart they crowd a few of the cache's sets, and a line should be used
     * whole. */
    const bool by_panels =
        channels % TN_PANEL == 0 && (channels >= 4 * TN_PANEL || window->x.out <= 4);
    const int32_t lanes = by_panels ? TN_PANEL : filter->loops->vector_bytes / 4;
    const int32_t blocks = (channels + lanes - 1) / lanes;
    const ptrdiff_t block_size = (2 + (ptrdiff_t)window->y.kernel * window->x.kernel) * lanes;
    const ptrdiff_t pixel_bytes = 4 * (ptrdiff_t)channels;
    /* The columns of a tile that overhangs its row must fit int32. */
    if (tn_axis_span(&window->x, window->x.out + TN_PANEL) > INT32_MAX)
        return TN_DECLINED;
    direct_job *direct = tn_filter_alloc(filter, 1, sizeof *direct);
    float *weights = tn_filter_alloc(filter, (size_t)blocks, (size_t)block_size * sizeof *weights);
    if (!direct || !weights)
        return TN_OUT_OF_MEMORY;
    for (int32_t i = 0; i < blocks; i++)
        pack_block(filter->f32, tn_least(i * lanes, tn_most(channels - lanes, 0)), lanes,
                   weights + i * block_size);
    *direct = (direct_job){*window,
                           {.row_stride = pixel_bytes * window->x.in * window->y.dilation,
                            .x = window->x,
                            .channels = channels,
                            .block_channels = lanes,
                            .weights = (const char *)weights,
                            .block_bytes = 4 * block_size,
                            .ending = tn_float_ending_of(filter->f32),
                            .out = {NULL, pixel_bytes, TN_STEP_WEIGHTS}},
                           filter->loops->depthwise_row};
    *job = (tn_job){"depthwise_f32_direct", run_direct, direct, window->batch * window->y.out};
    return TN_TUNED;
}
