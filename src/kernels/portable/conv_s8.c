#include "loops.h"

static uint32_t dot_s8(const tn_conv_s8_layer *conv, const int8_t *input, const int8_t *weights,
                       int32_t count)
{
    int16_t input_zero = (int16_t)conv->input_zero_point;
    int16_t weight_zero = (int16_t)conv->weight_zero_point;
    uint32_t sum = 0;
    if (conv->input_size == 2)
        for (int32_t i = 0; i < count; i++)
            sum += (uint32_t)(((const int16_t *)(const void *)input)[i] *
                              (int16_t)(weights[i] - weight_zero));
    else
        for (int32_t i = tn_dot_centred(conv, input, weights, count, &sum); i < count; i++)
            sum +=
                (uint32_t)((int16_t)(input[i] - input_zero) * (int16_t)(weights[i] - weight_zero));
    return sum;
}

static uint32_t sum_patch_s8(const tn_conv_s8_layer *conv, const tn_patch *patch,
                             const int8_t *input, const int8_t *filter, int32_t depth)
{
    const tn_window *window = &conv->window;
    /* Taps that are neighbours in memory make one longer dot product. */
    int32_t run = conv->groups == 1 && window->x.dilation == 1 ? patch->x.last - patch->x.first : 1;
    uint32_t sum = 0;
    for (int32_t ky = patch->y.first; ky < patch->y.last; ky++)
        for (int32_t kx = patch->x.first; kx < patch->x.last; kx += run)
            sum += dot_s8(conv, input + tn_tap_index(window, patch, ky, kx) * conv->input_size,
                          filter + (ky * window->x.kernel + kx) * depth, run * depth);
    return sum;
}

TN_APART void conv_unfolded(const tn_conv_s8_layer *conv, const tn_call *call)
{
    const tn_window *window = &conv->window;
    const int8_t *input = (const int8_t *)call->operands[0];
    int32_t depth = window->in_channels / conv->groups;
    int32_t per_group = window->out_channels / conv->groups;
    int32_t filter_size = window->y.kernel * window->x.kernel * depth;
    int32_t index = call->begin * window->x.out * window->out_channels;
    for (int32_t row = call->begin; row < call->end; row++) {
        for (int32_t column = 0; column < window->x.out; column++) {
            tn_patch patch = tn_patch_at(window, row, column);
            for (int32_t group = 0, channel = 0; group < conv->groups; group++)
                for (int32_t i = 0; i < per_group; i++, channel++)
                    tn_store_sum(conv, call->operands[1], index++, channel,
                                 sum_patch_s8(conv, &patch,
                                              input + group * depth * conv->input_size,
                                              conv->weights + channel * filter_size, depth));
        }
    }
}

/* The tile comes by value, and the window is read first: any store might otherwise change them. */
static inline void copy_patch(const tn_conv_s8_layer *conv, const tn_patch *patch,
                              const int8_t *input, tn_tile tile, int32_t pixel)
{
    const tn_window *window = &conv->window;
    const int32_t channels = window->in_channels, line = window->x.kernel * channels;
    const int32_t width = (patch->x.last - patch->x.first) * channels;
    const int32_t rows = patch->y.last - patch->y.first;
    const int32_t across = window->x.dilation * channels;
    const int32_t down = window->y.dilation * window->x.in * channels;
    int32_t from = tn_tap_index(window, patch, patch->y.first, patch->x.first);
    int32_t at = patch->y.first * line + patch->x.first * channels;
    if (width < line || rows < window->y.kernel)
        tn_tile_fill(&tile, pixel, (int8_t)conv->input_zero_point);
    if (across == channels && width > 0)
        for (int32_t end = at + rows * line; at != end; at += line, from += down)
            tn_tile_put(&tile, pixel, at, input + from, width);
    else
        for (int32_t end = at + rows * line; at != end; at += line, from += down)
            for (int32_t i = 0, tap = from; i < width; i += channels, tap += across)
                tn_tile_put(&tile, pixel, at + i, input + tap, channels);
}

static void finish_tile(const tn_conv_s8_layer *conv, const tn_tile *tile, int8_t *const *outputs,
                        int32_t pixels)
{
    int32_t channels = conv->window.out_channels;
    uint32_t sums[TN_TILE_PIXELS * TN_TILE_CHANNELS];
    for (int32_t first = 0; first < channels; first += TN_TILE_CHANNELS) {
        int32_t count = tn_least(TN_TILE_CHANNELS, channels - first);
        tn_tile_multiply(tile, conv->weights + first * tile->depth, count, sums);
        for (int32_t pixel = 0; pixel < pixels; pixel++)
            tn_finish_sums(conv, first, count, sums + pixel * TN_TILE_CHANNELS,
                           outputs[pixel] + first);
    }
}

/* A tile may span rows. All of its input is copied before any of its output is written. */
TN_APART void conv_by_patches(const tn_conv_s8_layer *conv, const tn_call *call)
{
    const tn_window *window = &conv->window;
    const tn_tile tile = {call->scratch, window->y.kernel * window->x.kernel * window->in_channels};
    int8_t *outputs[TN_TILE_PIXELS];
    int32_t pixels = 0;
    /* The call's only tile may be short, and its spare patches are multiplied all the same. */
    for (int32_t spare = (call->end - call->begin) * window->x.out; spare < TN_TILE_PIXELS; spare++)
        tn_tile_fill(&tile, spare, 0);
    for (int32_t row = call->begin; row < call->end; row++) {
        tn_patch patch = tn_patch_at(window, row, 0);
        for (int32_t column = 0; column < window->x.out; column++) {
            patch.x = tn_taps_at(&window->x, column);
            copy_patch(conv, &patch, (const int8_t *)call->operands[0], tile, pixels);
            outputs[pixels++] = (int8_t *)call->operands[1] + tn_pixel_index(window, row, column);
            if (pixels == TN_TILE_PIXELS || (row + 1 == call->end && column + 1 == window->x.out)) {
                finish_tile(conv, &tile, outputs, pixels);
                pixels = 0;
            }
        }
    }
}

static void direct_pixel(const tn_conv_s8_layer *conv, const int8_t *input, int8_t *output)
{
    int32_t channels = conv->window.out_channels, depth = conv->window.in_channels;
    uint32_t sums[TN_CHANNEL_RUN];
    for (int32_t first = 0; first < channels; first += TN_CHANNEL_RUN) {
        int32_t count = tn_least(TN_CHANNEL_RUN, channels - first);
        for (int32_t i = 0; i < count; i += 2) {
            const int8_t *filter = conv->weights + (first + i) * depth;
            tn_dot_pair(input, filter, i + 1 < count ? filter + depth : filter, depth, sums + i);
        }
        tn_finish_sums(conv, first, count, sums, output + first);
    }
}

TN_APART void conv_direct(const tn_conv_s8_layer *conv, const tn_call *call)
{
    const tn_window *window = &conv->window;
    for (int32_t row = call->begin; row < call->end; row++) {
        for (int32_t column = 0; column < window->x.out; column++) {
            tn_patch patch = tn_patch_at(window, row, column);
            direct_pixel(conv,
                         (const int8_t *)call->operands[0] + tn_tap_index(window, &patch, 0, 0),
                         (int8_t *)call->operands[1] + tn_pixel_index(window, row, column));
        }
    }
}

int tn_conv_s8(const void *layer, const tn_call *call)
{
    const tn_conv_s8_layer *conv = (const tn_conv_s8_layer *)layer;
    if (conv->folded == TN_FOLDED_PATCHES)
        conv_by_patches(conv, call);
    else if (conv->folded == TN_FOLDED_DIRECT)
        conv_direct(conv, call);
    else
        conv_unfolded(conv, call);
    return 0;
}
