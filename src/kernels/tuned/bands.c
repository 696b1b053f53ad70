#include "kernels/tuned/bands.h"

#include <string.h>

#include "base/numbers.h"

tn_bands tn_cut_bands(const tn_filter *filter, int64_t wanted_rows, int32_t multiple)
{
    const tn_window *window = &filter->window;
    int64_t count = tn_max(window->y.out / tn_max(wanted_rows, 1), 1);
    int64_t rows = tn_divide_up(tn_divide_up(window->y.out, count), multiple) * multiple;
    return (tn_bands){.window = *window,
                      .rows = (int32_t)rows,
                      .per_image = (int32_t)tn_divide_up(window->y.out, rows),
                      .panels = tn_panels_per_group(filter) * filter->groups,
                      .input_size = filter->input_size,
                      .staged_size = filter->staged_size,
                      .output_size = filter->output_size,
                      .input_zero_point = filter->input_zero_point,
                      .columns = (int32_t)tn_axis_span(&window->x, window->x.out),
                      .micro = filter->micro,
                      .afterwards = filter->f32 ? filter->f32->afterwards : (tn_afterwards){0}};
}

void tn_offer_blocked(tn_bands *bands, int operand, tn_job *job)
{
    int32_t channels = operand ? bands->window.out_channels : bands->window.in_channels;
    /* A pixel's 16 floats fill a cache line as they are. */
    int32_t size = operand ? bands->output_size : bands->input_size;
    if (channels % TN_PANEL == 0 && size == 1)
        job->layouts[operand] = &bands->layouts[operand];
    job->layout_channels[operand] = channels;
}

/* Only pointwise layers take a blocked input, so there is no padding. */
static void stage_blocks(const tn_bands *bands, const tn_band *band, int32_t rows,
                         const char *input, char *to)
{
    const tn_window *window = &bands->window;
    for (int32_t channel = 0; channel < window->in_channels; channel += TN_PANEL) {
        tn_panel_place place = tn_place_of_panel(TN_LAYOUT_BLOCKED, window->y.in,
                                                 window->in_channels, channel, bands->input_size);
        bands->micro->stage(
            &(tn_staging){.to = to + channel * bands->staged_size,
                          .from = input + place.start + band->first_row * place.pixel_stride,
                          .to_stride = tn_staged_pitch(bands),
                          .from_stride = place.pixel_stride,
                          .count = TN_PANEL,
                          .rows = rows,
                          .zero_point = bands->input_zero_point,
                          .size = bands->input_size});
    }
}

void tn_stage_band(const tn_bands *bands, const tn_band *band, int32_t rows, const char *input,
                   char *to)
{
    if (bands->layouts[0] == TN_LAYOUT_BLOCKED) {
        stage_blocks(bands, band, rows, input, to);
        return;
    }
    const tn_window *window = &bands->window;
    int32_t top = band->first_row * window->y.stride - window->y.pad;
    int32_t above = (int32_t)tn_clamp(-top, 0, rows);
    int32_t inside = (int32_t)tn_clamp(window->y.in - (top + above), 0, rows - above);
    ptrdiff_t left = tn_least(window->x.pad, bands->columns);
    ptrdiff_t width = tn_least(window->x.in, bands->columns - (int32_t)left);
    ptrdiff_t pitch = tn_staged_pitch(bands), pixel = window->in_channels * bands->staged_size;
    ptrdiff_t input_pitch = window->x.in * window->in_channels * bands->input_size;
    if (above)
        memset(to, bands->padding, (size_t)(above * pitch));
    if (inside) {
        tn_staging staging = {.to = to + above * pitch,
                              .from =
                                  input + (band->image * window->y.in + top + above) * input_pitch,
                              .to_stride = pitch,
                              .from_stride = input_pitch,
                              .count = width * window->in_channels,
                              .before = left * pixel,
                              .after = pitch - (left + width) * pixel,
                              .rows = inside,
                              .zero_point = bands->input_zero_point,
                              .size = bands->input_size};
        if (width == window->x.in && width == bands->columns) {
            staging.count *= inside;
            staging.rows = 1;
        }
        bands->micro->stage(&staging);
    }
    if (above + inside < rows)
        memset(to + (above + inside) * pitch, bands->padding,
               (size_t)((rows - above - inside) * pitch));
}

void tn_finish_band(const tn_bands *bands, const tn_band *band, const tn_call *call,
                    int32_t channel, int32_t channels)
{
    const tn_afterwards *afterwards = &bands->afterwards;
    if (!afterwards->wanted)
        return;
    tn_activation activation = {.slopes = afterwards->slopes ? afterwards->slopes + channel : NULL,
                                .pixels = band->rows * bands->window.x.out,
                                .channels = channels,
                                .min = afterwards->min,
                                .max = afterwards->max};
    activation.out = tn_band_output(bands, band, call, channel, &activation.stride);
    if (afterwards->has_residual)
        activation.residual =
            (const char *)call->operands[1] + (activation.out - (char *)call->operands[2]);
    bands->micro->activate(&activation);
}
