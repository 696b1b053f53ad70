/* Depthwise convolution, 16 channels at a time. Their padded plane is staged in the first-level
 * cache, so the loops have no borders. Where one instruction can take two or four taps, integer
 * planes interleave that many rows. */
#include "base/numbers.h"
#include "kernels/tuned/bands.h"

enum {
    PLANE_BYTES = 16 * 1024,
    LEAST_BAND_ROWS = 4,
    SPARE_PIXELS = 4 /* that the loops touch past a row's end */
};

/* The weights of all panels, for steps of one form. */
typedef struct packed_taps {
    tn_step_form form;
    tn_tap_rows rows[2]; /* with the first panel's weights */
    size_t panel_bytes;
} packed_taps;

typedef struct depthwise_job {
    tn_banding bands;
    /* The best form, and int16 for the panels in which a weight less its zero point leaves int8. */
    packed_taps taps[2];
    const bool *overflows;
    const tn_finish *finishes;
} depthwise_job;

static int32_t pixel_bytes(tn_step_form form)
{
    return tn_step_bytes(form) * TN_PANEL;
}

static void run_panel(const depthwise_job *job, const tn_output_band *band, int32_t panel,
                      const tn_call *call)
{
    const tn_banding *bands = &job->bands;
    const tn_window *window = &bands->window;
    const packed_taps *taps = &job->taps[job->overflows && job->overflows[panel]];
    int32_t first = panel * TN_PANEL, channels = job->finishes[panel].channels, source = first;
    bool in_order = window->out_channels == window->in_channels && channels == TN_PANEL;
    uint8_t sources[TN_PANEL];
    if (!in_order) {
        int32_t repeats = window->out_channels / window->in_channels;
        source = first / repeats;
        for (int32_t lane = 0; lane < TN_PANEL; lane++)
            sources[lane] = (uint8_t)((first + tn_least(lane, channels - 1)) / repeats - source);
    }

    ptrdiff_t image_pixels = window->y.in * window->x.in, pixels = image_pixels * window->batch;
    tn_panel_place place =
        tn_place_of_panel(bands->layouts[0], pixels, window->in_channels, bands->input_size);
    const char *input = call->operands[0];
    bands->loops->stage_plane(
        &(tn_plane){.form = taps->form,
                    .to = call->scratch,
                    .from = input + source * place.channel_stride +
                            band->image * image_pixels * place.pixel_stride,
                    .from_end = input + pixels * window->in_channels * bands->input_size,
                    .pixel_stride = place.pixel_stride,
                    .y = &window->y,
                    .x = &window->x,
                    .first_row = band->first_row * window->y.stride,
                    .rows = (int32_t)tn_axis_span(&window->y, band->rows),
                    .columns = bands->columns,
                    .zero_point = bands->input_zero_point,
                    .size = bands->input_size,
                    .sources = in_order ? NULL : sources});

    tn_depthwise depthwise = {taps->form,
                              call->scratch,
                              (ptrdiff_t)bands->columns * pixel_bytes(taps->form),
                              &window->y,
                              &window->x,
                              band->rows,
                              {taps->rows[0], taps->rows[1]},
                              &job->finishes[panel],
                              tn_band_outputs(bands, band, call, first)};
    for (int odd = 0; odd < 2; odd++)
        depthwise.taps[odd].weights += (size_t)panel * taps->panel_bytes;
    bands->loops->depthwise_plane(&depthwise);
}

static int run_depthwise(const void *layer, const tn_call *call)
{
    const depthwise_job *job = layer;
    for (int32_t part = call->begin; part < call->end;) {
        tn_output_band band = tn_band_at(&job->bands, part, call->end);
        for (int32_t panel = band.first_panel; panel < band.last_panel; panel++)
            run_panel(job, &band, panel, call);
        part += band.last_panel - band.first_panel;
    }
    return 0;
}

/* Packs kernel row `ky` of all panels. `place` says which row of a staged pixel it multiplies. */
static void pack_row(const tn_filter *filter, const packed_taps *taps, int32_t ky, int32_t place,
                     char *to)
{
    const tn_window *window = &filter->window;
    const int32_t span = tn_products_in_step(taps->form);
    for (int32_t first = 0; first < window->out_channels;
         first += TN_PANEL, to += taps->panel_bytes) {
        const int32_t lanes = tn_least(TN_PANEL, window->out_channels - first);
        for (int32_t kx = 0; kx < window->x.kernel; kx++) {
            const int32_t tap = (ky * window->x.kernel + kx) * window->out_channels + first;
            for (int32_t lane = 0, at = kx * TN_PANEL * span + place; lane < lanes;
                 lane++, at += span) {
                if (filter->f32) {
                    ((float *)to)[at] = tn_scaled_weight(filter->f32, first + lane, tap + lane);
                    continue;
                }
                int32_t weight = filter->s8->weights[tap + lane] - filter->s8->weight_zero_point;
                if (taps->form == TN_FOUR_BYTES)
                    to[at] = (char)weight;
                else
                    ((int16_t *)to)[at] = (int16_t)weight;
            }
        }
    }
}

/* Lists the staged rows under the kernel, for an output that starts on an odd or an even row, and
 * packs their weights. Without `offsets` it only counts them. */
static int32_t list_rows(const tn_filter *filter, const packed_taps *taps, int32_t odd,
                         int32_t pitch, int32_t *offsets, char *weights)
{
    const tn_axis *y = &filter->window.y;
    const int32_t span = tn_products_in_step(taps->form), advance = tn_plane_advance(taps->form);
    const ptrdiff_t row_bytes = (ptrdiff_t)filter->window.x.kernel * pixel_bytes(taps->form);
    int32_t count = 0, top = 0; /* the image's row at which the last staged row starts */
    for (int32_t ky = 0; ky < y->kernel; ky++) {
        const int32_t row = odd + ky * y->dilation;
        if (count == 0 || row >= top + span) {
            top = row / advance * advance;
            count++;
        }
        if (offsets) {
            offsets[count - 1] = top / advance * pitch;
            pack_row(filter, taps, ky, row - top, weights + (count - 1) * row_bytes);
        }
    }
    return count;
}

static bool pack_weights(tn_filter *filter, const tn_banding *bands, tn_step_form form,
                         packed_taps *taps)
{
    const int32_t lists = filter->window.y.stride % 2 ? tn_plane_advance(form) : 1;
    const size_t row_bytes = (size_t)filter->window.x.kernel * (size_t)pixel_bytes(form);
    size_t rows = 0;
    taps->form = form;
    for (int32_t odd = 0; odd < lists; odd++)
        rows += (size_t)list_rows(filter, taps, odd, 0, NULL, NULL);
    taps->panel_bytes = rows * row_bytes;
    char *weights = tn_filter_alloc(filter, (size_t)bands->panels, taps->panel_bytes);
    int32_t *offsets = tn_filter_alloc(filter, rows, sizeof *offsets);
    if (!weights || !offsets)
        return false;
    for (int32_t odd = 0; odd < lists; odd++) {
        int32_t count =
            list_rows(filter, taps, odd, bands->columns * pixel_bytes(form), offsets, weights);
        taps->rows[odd] = taps->rows[1] = (tn_tap_rows){offsets, count, weights};
        offsets += count;
        weights += (size_t)count * row_bytes;
    }
    return true;
}

static bool pack_overflows(tn_filter *filter, depthwise_job *job)
{
    const tn_window *window = &filter->window;
    const int8_t *weights = filter->s8->weights;
    bool *overflows = tn_filter_alloc(filter, (size_t)job->bands.panels, sizeof *overflows);
    if (!overflows)
        return false;
    for (int32_t tap = 0; tap < window->y.kernel * window->x.kernel; tap++) {
        for (int32_t channel = 0; channel < window->out_channels; channel++) {
            int32_t weight = *weights++ - filter->s8->weight_zero_point;
            if (weight < INT8_MIN || weight > INT8_MAX) {
                overflows[channel / TN_PANEL] = true;
                job->overflows = overflows;
            }
        }
    }
    return !job->overflows ||
           pack_weights(filter, &job->bands, filter->traits->word_tap_form, &job->taps[1]);
}

tn_outcome tn_use_staged_depthwise(tn_filter *filter, tn_job *job)
{
    const tn_window *window = &filter->window;
    if (filter->s8)
        filter->form =
            filter->input_size == 1 ? filter->traits->byte_tap_form : filter->traits->word_tap_form;
    const int64_t size = pixel_bytes(filter->form) / tn_plane_advance(filter->form);
    const int64_t row_bytes = tn_axis_span(&window->x, window->x.out) * size;
    const int64_t halo = tn_axis_span(&window->y, 1) - 1;
    const int64_t rows = tn_max((PLANE_BYTES / row_bytes - halo) / window->y.stride,
                                tn_max(LEAST_BAND_ROWS, halo / window->y.stride));
    filter->groups = 1; /* panels run across all the channels */
    const tn_banding bands = tn_cut_bands(filter, rows, tn_plane_advance(filter->form));
    const int64_t plane_rows = tn_axis_span(&window->y, tn_least(bands.rows, window->y.out)) + 1;
    const int64_t spare = (int64_t)SPARE_PIXELS * window->x.stride * TN_STEP_WEIGHTS;
    if (row_bytes > TN_MOST_SCRATCH / plane_rows || spare > TN_MOST_SCRATCH)
        return TN_DECLINED;

    depthwise_job *depthwise = tn_filter_alloc(filter, 1, sizeof *depthwise);
    if (!depthwise)
        return TN_OUT_OF_MEMORY;
    depthwise->bands = bands;
    tn_sum_form form = {.depthwise = true, .input_offset = filter->input_zero_point};
    if (filter->input_size == 1)
        form.input_offset += filter->traits->byte_offset;
    tn_outcome outcome = tn_filter_finishes(filter, form, &depthwise->finishes, NULL);
    if (outcome != TN_TUNED)
        return outcome;
    const bool bytes = filter->form == TN_FOUR_BYTES;
    if (!pack_weights(filter, &bands, filter->form, &depthwise->taps[0]) ||
        (bytes && filter->s8->weight_zero_point && !pack_overflows(filter, depthwise)))
        return TN_OUT_OF_MEMORY;
    *job = (tn_job){filter->f32 ? "depthwise_f32_staged"
                    : bytes     ? "depthwise_s8_bytes"
                                : "depthwise_s8_words",
                    run_depthwise, depthwise, tn_band_parts(&bands),
                    (size_t)(row_bytes * plane_rows + spare)};
    if (window->in_channels == window->out_channels)
        tn_offer_blocked(&depthwise->bands, 0, job);
    tn_offer_blocked(&depthwise->bands, 1, job);
    return TN_TUNED;
}
