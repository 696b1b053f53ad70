/* A layer's work as bands of output rows times panels of channels. A part is one panel of one
 * band, so threads can share a layer that has few rows as well as one that has few channels. */
#ifndef TN_KERNELS_TUNED_BANDS_H
#define TN_KERNELS_TUNED_BANDS_H

#include "kernels/tuned/filter.h"

typedef struct tn_bands {
    tn_window window;
    int32_t rows, per_image, panels;
    int32_t input_size, staged_size, output_size, input_zero_point;
    int32_t columns; /* of the staged image, padding included */
    int32_t padding; /* each byte of it */
    const tn_typed_micro *micro;
    tn_afterwards afterwards;
    tn_layout layouts[2];
} tn_bands;

/* Panels first_panel..last_panel-1 of one band. */
typedef struct tn_band {
    int32_t image, first_row, rows;
    int32_t first_panel, last_panel;
} tn_band;

/* Bands of about `wanted_rows`, a multiple of `multiple`, as even as they can be. */
tn_bands tn_cut_bands(const tn_filter *filter, int64_t wanted_rows, int32_t multiple);

/* Lets the planner choose the blocked layout for the input (0) or the output (1), if it fits. */
void tn_offer_blocked(tn_bands *bands, int operand, tn_job *job);

static inline int32_t tn_band_parts(const tn_bands *bands)
{
    return bands->window.batch * bands->per_image * bands->panels;
}

/* The parts from `part` up to `end` or the band's end, whichever is first. */
static inline tn_band tn_band_at(const tn_bands *bands, int32_t part, int32_t end)
{
    int32_t index = part / bands->panels, panel = part % bands->panels;
    int32_t first_row = index % bands->per_image * bands->rows;
    return (tn_band){index / bands->per_image, first_row,
                     tn_least(bands->rows, bands->window.y.out - first_row), panel,
                     tn_least(bands->panels, panel + end - part)};
}

static inline ptrdiff_t tn_staged_pitch(const tn_bands *bands)
{
    return (ptrdiff_t)bands->columns * bands->window.in_channels * bands->staged_size;
}

/* Copies `rows` rows of the padded input, from the first that the band reads, to `to`. */
void tn_stage_band(const tn_bands *bands, const tn_band *band, int32_t rows, const char *input,
                   char *to);

/* The address of the band's first pixel at `channel`, and the stride from pixel to pixel. */
static inline char *tn_band_output(const tn_bands *bands, const tn_band *band, const tn_call *call,
                                   int32_t channel, ptrdiff_t *stride)
{
    const tn_window *window = &bands->window;
    tn_panel_place place =
        tn_place_of_panel(bands->layouts[1], window->batch * window->y.out * window->x.out,
                          window->out_channels, channel, bands->output_size);
    *stride = place.pixel_stride;
    return (char *)call->operands[1 + bands->afterwards.has_residual] + place.start +
           (band->image * window->y.out + band->first_row) * window->x.out * place.pixel_stride;
}

/* Applies a float layer's tn_afterwards to channels of a band, while they are in the cache. */
void tn_finish_band(const tn_bands *bands, const tn_band *band, const tn_call *call,
                    int32_t channel, int32_t channels);

#endif
