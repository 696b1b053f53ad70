#include "kernels/tuned/bands.h"

#include <string.h>

#include "base/numbers.h"

static tn_staging_conversion conversion_for(const tn_filter *filter)
{
    if (filter->form == TN_TWO_BF16)
        return TN_TO_BF16;
    if (filter->form >= TN_FOUR_BYTES)
        return filter->traits->byte_offset ? TN_FLIP_SIGNS : TN_COPY;
    return filter->input_size == 1 ? TN_WIDEN : TN_COPY;
}

tn_banding tn_cut_bands(const tn_filter *filter, int64_t wanted_rows, int32_t multiple)
{
    const tn_window *window = &filter->window;
    int64_t count = tn_max(window->y.out / tn_max(wanted_rows, 1), 1);
    int64_t rows = tn_divide_up(tn_divide_up(window->y.out, count), multiple) * multiple;
    return (tn_banding){.window = *window,
                        .rows = (int32_t)rows,
                        .per_image = (int32_t)tn_divide_up(window->y.out, rows),
                        .panels = tn_panels_per_group(filter) * filter->groups,
                        .input_size = filter->input_size,
                        .staged_size = tn_element_bytes(filter->form),
                        .output_size = filter->output_size,
                        .input_zero_point = filter->input_zero_point,
                        .columns = (int32_t)tn_axis_span(&window->x, window->x.out),
                        .conversion = conversion_for(filter),
                        .loops = filter->loops,
                        .traits = filter->traits,
                        .has_residual = filter->f32 && filter->f32->afterwards.has_residual};
}

void tn_offer_blocked(tn_banding *bands, int operand, tn_job *job)
{
    int32_t channels = operand ? bands->window.out_channels : bands->window.in_channels;
    /* A pixel's 16 floats fill a cache line as they are. */
    int32_t size = operand ? bands->output_size : bands->input_size;
    if (channels % TN_PANEL == 0 && size == 1)
        job->layouts[operand] = &bands->layouts[operand];
    job->layout_channels[operand] = channels;
}

void tn_stage_band(const tn_banding *bands, const tn_output_band *band, int32_t rows,
                   const char *input, char *to)
{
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
        bool joined = width == window->x.in && width == bands->columns;
        tn_staging staging =
            tn_band_staging(bands, (joined ? inside : 1) * width * window->in_channels);
        staging.to = to + above * pitch;
        staging.from = input + (band->image * window->y.in + top + above) * input_pitch;
        staging.to_stride = pitch;
        staging.from_stride = input_pitch;
        staging.before = left * pixel;
        staging.after = pitch - (left + width) * pixel;
        staging.rows = joined ? 1 : inside;
        bands->loops->stage(&staging);
    }
    if (above + inside < rows)
        memset(to + (above + inside) * pitch, bands->padding,
               (size_t)((rows - above - inside) * pitch));
}
