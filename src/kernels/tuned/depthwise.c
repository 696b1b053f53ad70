/* Depthwise convolution, 16 channels at a time. Their padded plane is staged in the first-level
 * cache, so the loops have no borders. Where one multiply-add instruction can take two taps,
 * integer planes interleave rows in pairs. */
#include "base/numbers.h"
#include "kernels/tuned/bands.h"
#include "kernels/tuned/tuners.h"

enum {
    PLANE_BYTES = 16 * 1024,
    FEW_PIXELS = 4,
    LEAST_BAND_ROWS = 4
};

typedef struct depthwise_job {
    tn_bands bands;
    tn_tap_rows taps[2];              /* with the first panel's weights */
    int32_t paired_rows, pixel_bytes; /* 1 or 2 rows make one staged row, of such pixels */
    size_t panel_bytes;
    const tn_finish *finishes;
} depthwise_job;

static void run_panel(const depthwise_job *job, const tn_band *band, int32_t panel,
                      const tn_call *call)
{
    const tn_bands *bands = &job->bands;
    const tn_window *window = &bands->window;
    int32_t first = panel * TN_PANEL, channels = job->finishes[panel].channels;
    int32_t repeats = window->out_channels / window->in_channels;
    bool in_order = repeats == 1 && channels == TN_PANEL;
    uint8_t sources[TN_PANEL];
    for (int32_t lane = 0; !in_order && lane < TN_PANEL; lane++)
        sources[lane] =
            (uint8_t)((first + tn_least(lane, channels - 1)) / repeats - first / repeats);

    ptrdiff_t image_pixels = window->y.in * window->x.in, pixels = image_pixels * window->batch;
    tn_panel_place place = tn_place_of_panel(bands->layouts[0], pixels, window->in_channels,
                                             first / repeats, bands->input_size);
    const char *input = call->operands[0];
    bands->micro->stage_plane(
        &(tn_plane){.to = call->scratch,
                    .from = input + place.start + band->image * image_pixels * place.pixel_stride,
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

    tn_depthwise depthwise = {call->scratch,        (ptrdiff_t)bands->columns * job->pixel_bytes,
                              &window->y,           &window->x,
                              band->rows,           {job->taps[0], job->taps[1]},
                              &job->finishes[panel]};
    for (int odd = 0; odd < 2; odd++)
        depthwise.taps[odd].weights += (size_t)panel * job->panel_bytes;
    depthwise.out = tn_band_output(bands, band, call, first, &depthwise.out_stride);
    bands->micro->depthwise(&depthwise);
    tn_finish_band(bands, band, call, first, channels);
}

static int run_depthwise(const void *layer, const tn_call *call)
{
    const depthwise_job *job = layer;
    for (int32_t part = call->begin; part < call->end;) {
        tn_band band = tn_band_at(&job->bands, part, call->end);
        for (int32_t panel = band.first_panel; panel < band.last_panel; panel++)
            run_panel(job, &band, panel, call);
        part += band.last_panel - band.first_panel;
    }
    return 0;
}

/* Packs kernel row `ky` of all panels. `half` says which row of a staged pair it multiplies. */
static void pack_row(const tn_filter *filter, const depthwise_job *job, int32_t ky, int32_t half,
                     char *to)
{
    const tn_window *window = &filter->window;
    const uint8_t *lanes = filter->all_micro->depthwise_lanes.sums;
    for (int32_t first = 0; first < window->out_channels;
         first += TN_PANEL, to += job->panel_bytes) {
        for (int32_t kx = 0; kx < window->x.kernel; kx++) {
            int32_t tap = (ky * window->x.kernel + kx) * window->out_channels;
            for (int32_t lane = 0; lane < TN_PANEL; lane++) {
                int32_t channel = first + (filter->s8 ? lanes[lane] : lane);
                int32_t at = kx * TN_PANEL + lane;
                if (channel >= window->out_channels)
                    continue;
                if (filter->s8)
                    ((int16_t *)to)[job->paired_rows * at + half] =
                        (int16_t)(filter->s8->weights[tap + channel] -
                                  filter->s8->weight_zero_point);
                else
                    ((float *)to)[at] = tn_scaled_weight(filter->f32, channel, tap + channel);
            }
        }
    }
}

/* The staged row that kernel row `ky` reads, for an output that starts on an odd or even row. */
static int32_t staged_row(const depthwise_job *job, int32_t odd, int32_t ky)
{
    return (odd + ky * job->bands.window.y.dilation) / job->paired_rows;
}

static bool pack_weights(tn_filter *filter, depthwise_job *job)
{
    const tn_axis *y = &filter->window.y;
    int32_t lists = y->stride % 2 ? job->paired_rows : 1, rows = 0;
    for (int32_t odd = 0; odd < lists; odd++)
        for (int32_t ky = 0; ky < y->kernel; ky++)
            rows += ky == 0 || staged_row(job, odd, ky) != staged_row(job, odd, ky - 1);
    size_t row_bytes = (size_t)filter->window.x.kernel * (size_t)job->pixel_bytes;
    job->panel_bytes = (size_t)rows * row_bytes;
    char *weights = tn_filter_alloc(filter, (size_t)job->bands.panels, job->panel_bytes);
    int32_t *offsets = tn_filter_alloc(filter, (size_t)rows, sizeof *offsets);
    if (!weights || !offsets)
        return false;
    for (int32_t odd = 0; odd < lists; odd++) {
        int32_t count = 0;
        for (int32_t ky = 0; ky < y->kernel; ky++) {
            int32_t offset = staged_row(job, odd, ky) * job->bands.columns * job->pixel_bytes;
            if (count == 0 || offsets[count - 1] != offset)
                offsets[count++] = offset;
            pack_row(filter, job, ky, (odd + ky * y->dilation) % job->paired_rows,
                     weights + (size_t)(count - 1) * row_bytes);
        }
        job->taps[odd] = job->taps[1] = (tn_tap_rows){offsets, count, weights};
        offsets += count;
        weights += (size_t)count * row_bytes;
    }
    return true;
}

static tn_outcome use_depthwise(tn_filter *filter, tn_job *job)
{
    const tn_window *window = &filter->window;
    int64_t row_bytes = tn_axis_span(&window->x, window->x.out) * TN_PANEL * filter->staged_size;
    int64_t halo = tn_axis_span(&window->y, 1) - 1;
    int64_t rows = tn_max((PLANE_BYTES / row_bytes - halo) / window->y.stride,
                          tn_max(LEAST_BAND_ROWS, halo / window->y.stride));
    filter->groups = 1; /* panels run across all the channels */
    tn_bands bands = tn_cut_bands(filter, rows, 1);
    int64_t plane_rows = tn_axis_span(&window->y, bands.rows) + 1;
    if (row_bytes > TN_MOST_SCRATCH / plane_rows)
        return TN_DECLINED;

    depthwise_job *depthwise = tn_filter_alloc(filter, 1, sizeof *depthwise);
    if (!depthwise)
        return TN_OUT_OF_MEMORY;
    depthwise->bands = bands;
    depthwise->paired_rows = filter->s8 && filter->all_micro->pairs_rows ? 2 : 1;
    depthwise->pixel_bytes = TN_PANEL * filter->staged_size * depthwise->paired_rows;
    tn_sum_form form = {.depthwise = true, .input_offset = filter->input_zero_point};
    tn_outcome outcome = tn_filter_finishes(filter, form, &depthwise->finishes, NULL);
    if (outcome != TN_TUNED)
        return outcome;
    if (!pack_weights(filter, depthwise))
        return TN_OUT_OF_MEMORY;
    *job = (tn_job){
        filter->micro->names.depthwise,   run_depthwise,       depthwise, tn_band_parts(&bands),
        (size_t)(row_bytes * plane_rows), filter->packed_bytes};
    if (window->in_channels == window->out_channels)
        tn_offer_blocked(&depthwise->bands, 0, job);
    tn_offer_blocked(&depthwise->bands, 1, job);
    return TN_TUNED;
}

bool tn_tune_depthwise_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    tn_filter filter = tn_filter_s8(layer, tuning);
    return use_depthwise(&filter, job) != TN_OUT_OF_MEMORY;
}

bool tn_tune_depthwise_f32(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    tn_filter filter = tn_filter_f32(layer, tuning);
    /* With so few pixels there is nothing to stage for, and the plain form runs along channels. */
    if (filter.window.y.out * filter.window.x.out <= FEW_PIXELS &&
        filter.window.in_channels == filter.window.out_channels)
        return true;
    tn_outcome outcome = tn_use_direct_depthwise(&filter, job);
    return (outcome == TN_DECLINED ? use_depthwise(&filter, job) : outcome) != TN_OUT_OF_MEMORY;
}
