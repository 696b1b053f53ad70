/* A layer's work as bands of output rows times panels of channels. A part is one panel of one
 * band, so threads can share a layer that has few rows as well as one that has few channels. */
#ifndef TN_KERNELS_TUNED_BANDS_H
#define TN_KERNELS_TUNED_BANDS_H

#include "kernels/tuned/filter.h"

typedef struct tn_banding {
    tn_window window;
    int32_t rows, per_image, panels;
    int32_t input_size, staged_size, output_size, input_zero_point;
    int32_t columns; /* of the staged image, padding included */
    tn_staging_conversion conversion;
    int32_t padding; /* each byte of it */
    const tn_loops *loops;
    const tn_traits *traits;
    bool has_residual;
    tn_layout layouts[2];
} tn_banding;

/* Panels first_panel..last_panel-1 of one band. */
typedef struct tn_output_band {
    int32_t image, first_row, rows;
    int32_t first_panel, last_panel;
} tn_output_band;

/* Bands of about `wanted_rows`, a multiple of `multiple`, as even as they can be. */
tn_banding tn_cut_bands(const tn_filter *filter, int64_t wanted_rows, int32_t multiple);

/* Lets the planner choose the blocked layout for the input (0) or the output (1), if it fits. */
void tn_offer_blocked(tn_banding *bands, int operand, tn_job *job);

static inline int32_t tn_band_parts(const tn_banding *bands)
{
    return bands->window.batch * bands->per_image * bands->panels;
}

/* The parts from `part` up to `end` or the band's end, whichever is first. */
static inline tn_output_band tn_band_at(const tn_banding *bands, int32_t part, int32_t end)
{
    int32_t index = part / bands->panels, panel = part % bands->panels;
    int32_t first_row = index % bands->per_image * bands->rows;
    return (tn_output_band){index / bands->per_image, first_row,
                            tn_least(bands->rows, bands->window.y.out - first_row), panel,
                            tn_least(bands->panels, panel + end - part)};
}

static inline ptrdiff_t tn_staged_pitch(const tn_banding *bands)
{
    return (ptrdiff_t)bands->columns * bands->window.in_channels * bands->staged_size;
}

/* What converts `count` elements of the input at a time. */
static inline tn_staging tn_band_staging(const tn_banding *bands, ptrdiff_t count)
{
    return (tn_staging){bands->conversion, .bytes = count * bands->input_size, .rows = 1,
                        .zero_point = bands->input_zero_point, .padding = bands->padding};
}

/* Converts `rows` rows of the padded, dense input, from the first that the band reads, to `to`. */
void tn_stage_band(const tn_banding *bands, const tn_output_band *band, int32_t rows,
                   const char *input, char *to);

/* Where the band's results go, from `channel` on. */
static inline tn_outputs tn_band_outputs(const tn_banding *bands, const tn_output_band *band,
                                         const tn_call *call, int32_t channel)
{
    const tn_window *window = &bands->window;
    tn_panel_place place =
        tn_place_of_panel(bands->layouts[1], window->batch * window->y.out * window->x.out,
                          window->out_channels, bands->output_size);
    ptrdiff_t pixel = (band->image * window->y.out + band->first_row) * window->x.out;
    return (tn_outputs){(char *)call->operands[1 + bands->has_residual] +
                            channel * place.channel_stride + pixel * place.pixel_stride,
                        place.pixel_stride, TN_PANEL * place.channel_stride,
                        tn_to_residual(call, bands->has_residual)};
}

#endif
