#include "loops.h"

TN_APART void sum_channels_s8(const tn_conv_s8_layer *conv, const tn_patch *patch,
                              const void *input, int32_t first, int32_t count, uint32_t *sums)
{
    const tn_window *window = &conv->window;
    int32_t repeats = window->out_channels / window->in_channels;
    int16_t input_zero = (int16_t)conv->input_zero_point;
    int16_t weight_zero = (int16_t)conv->weight_zero_point;
    for (int32_t i = 0; i < count; i++)
        sums[i] = 0;
    for (int32_t ky = patch->y.first; ky < patch->y.last; ky++) {
        for (int32_t kx = patch->x.first; kx < patch->x.last; kx++) {
            int32_t pixel = tn_tap_index(window, patch, ky, kx);
            const int8_t *weights =
                conv->weights + (ky * window->x.kernel + kx) * window->out_channels + first;
            for (int32_t i = 0; i < count; i++) {
                int32_t at = pixel + (repeats == 1 ? first + i : (first + i) / repeats);
                int16_t value = conv->input_size == 2
                                    ? ((const int16_t *)input)[at]
                                    : (int16_t)(((const int8_t *)input)[at] - input_zero);
                sums[i] += (uint32_t)(value * (int16_t)(weights[i] - weight_zero));
            }
        }
    }
}

/* Leaves the span empty where the core's own loop does not apply. */
static tn_span span_of(const tn_conv_s8_layer *conv, const tn_patch *patch, const int8_t *input)
{
    const tn_window *window = &conv->window;
    int32_t channels = window->out_channels;
    tn_span span = {input, conv->weights, 0, patch->x.last - patch->x.first, 0, 0, 0, 0};
    if (conv->input_size != 1 || channels != window->in_channels || span.columns == 0 ||
        patch->y.first == patch->y.last)
        return span;
    span.values += tn_tap_index(window, patch, patch->y.first, patch->x.first);
    span.weights += (patch->y.first * window->x.kernel + patch->x.first) * channels;
    span.rows = patch->y.last - patch->y.first;
    span.value_across = window->x.dilation * channels;
    span.value_down = window->y.dilation * window->x.in * channels;
    span.weight_across = channels;
    span.weight_down = window->x.kernel * channels;
    return span;
}

static void depthwise_pixel_s8(const tn_conv_s8_layer *conv, const tn_patch *patch,
                               const void *input, void *output, int32_t index)
{
    const tn_span span = span_of(conv, patch, (const int8_t *)input);
    int32_t channels = conv->window.out_channels;
    uint32_t sums[TN_CHANNEL_RUN];
    for (int32_t first = 0; first < channels; first += TN_CHANNEL_RUN) {
        int32_t count = tn_least(TN_CHANNEL_RUN, channels - first);
        int32_t done = span.rows ? tn_sum_span(conv, &span, first, count, sums) : 0;
        if (done < count)
            sum_channels_s8(conv, patch, input, first + done, count - done, sums + done);
        if (conv->output_size == 1)
            tn_finish_sums(conv, first, count, sums, (int8_t *)output + index + first);
        else
            for (int32_t i = 0; i < count; i++)
                tn_store_sum(conv, output, index + first + i, first + i, sums[i]);
    }
}

int tn_depthwise_s8(const void *layer, const tn_call *call)
{
    const tn_conv_s8_layer *conv = (const tn_conv_s8_layer *)layer;
    const tn_window *window = &conv->window;
    for (int32_t row = call->begin; row < call->end; row++) {
        tn_patch patch = tn_patch_at(window, row, 0);
        for (int32_t column = 0; column < window->x.out; column++) {
            patch.x = tn_taps_at(&window->x, column);
            depthwise_pixel_s8(conv, &patch, call->operands[0], call->operands[1],
                               tn_pixel_index(window, row, column));
        }
    }
    return 0;
}
