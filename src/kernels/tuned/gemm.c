/* Any convolution as a matrix product, without copying patches: a band of the input is padded and
 * widened once, and each output pixel reads its taps from there as segments. The taps of a kernel
 * row are neighbours in memory and make one segment, so thin first layers waste almost nothing.
 *
 * The 8-bit form does not widen. Its input keeps the zero point, which the bias makes up for. */
#include "base/memory.h"
#include "base/numbers.h"
#include "kernels/tuned/bands.h"
#include "kernels/tuned/gemm_weights.h"

enum {
    BAND_BYTES = 16 * 1024, /* staged input, so that it stays in the first-level cache */
    LEAST_BAND_PIXELS = 96, /* but enough to pay for fetching each panel */
    /* A deep band may outgrow the second-level cache. Prefetching hides that, and cutting the depth
     * into blocks measured 3 to 5% slower. */
    MOST_BAND_BYTES = 2048 * 1024,
    MOST_SHARED_BYTES = 256 * 1024,
    LEAST_UNITS = 4,
    PANELS_PER_STAGING = 16 /* enough to hide the cost of staging a band again */
};

/* Where a band's inputs lie, once any staging is done. */
typedef struct input_view {
    const int32_t *row_offsets;
    tn_depth depth;
} input_view;

typedef struct gemm_job {
    tn_banding bands;
    tn_step_form form;
    tn_gemm_floats_loop *loop;
    int32_t group_panels, group_channels, group_depth;
    bool staged;
    int32_t unit_rows;
    input_view views[2];    /* by the input's layout */
    ptrdiff_t block_stride; /* in the blocked view */
    tn_gemm_weights weights;
    size_t band_offset;
    const tn_finish *finishes;
} gemm_job;

/* Only pointwise layers of int8 take a blocked input, so there is no padding. */
static const char *blocked_input(const gemm_job *job, const tn_output_band *band,
                                 const tn_call *call)
{
    const tn_banding *bands = &job->bands;
    const char *input = (const char *)call->operands[0] + band->first_row * TN_PANEL;
    if (!job->staged)
        return input;
    tn_staging staging = tn_band_staging(bands, band->rows * TN_PANEL);
    staging.to = (char *)call->scratch + job->band_offset;
    staging.from = input;
    staging.to_stride = job->block_stride;
    staging.from_stride = bands->window.y.in * TN_PANEL;
    staging.rows = bands->window.in_channels / TN_PANEL;
    bands->loops->stage(&staging);
    return staging.to;
}

static const char *band_input(const gemm_job *job, const tn_output_band *band, const tn_call *call)
{
    const tn_banding *bands = &job->bands;
    const tn_axis *y = &bands->window.y;
    const char *input = call->operands[0];
    if (bands->layouts[0] == TN_LAYOUT_BLOCKED)
        return blocked_input(job, band, call);
    if (!job->staged)
        return input + (band->image * y->in + band->first_row * y->stride) * tn_staged_pitch(bands);
    char *staged = (char *)call->scratch + job->band_offset;
    tn_stage_band(bands, band, (int32_t)tn_axis_span(y, band->rows), input, staged);
    return staged;
}

static void run_band(const gemm_job *job, const tn_output_band *band, const tn_call *call)
{
    const tn_banding *bands = &job->bands;
    const input_view *view = &job->views[bands->layouts[0]];
    const char *a = band_input(job, band, call);
    tn_gemm gemm = {.form = job->form,
                    .row_offsets = view->row_offsets,
                    .rows = band->rows * bands->window.x.out,
                    .depth = view->depth,
                    .panel_bytes = (ptrdiff_t)job->weights.panel_bytes,
                    .tail_steps = job->weights.tail_steps};
    for (int32_t panel = band->first_panel; panel < band->last_panel; panel += gemm.panels) {
        int32_t group = panel / job->group_panels, within = panel % job->group_panels;
        gemm.a = a + group * job->group_depth * bands->staged_size;
        gemm.panels = tn_strip_panels(
            bands->traits, tn_least(band->last_panel - panel, job->group_panels - within));
        gemm.weights =
            tn_gemm_strip(&job->weights, bands->loops, panel, gemm.panels, call->scratch);
        gemm.upcoming = tn_upcoming_strip(&job->weights, panel + gemm.panels, bands->panels);
        gemm.finishes = &job->finishes[panel];
        gemm.out =
            tn_band_outputs(bands, band, call, group * job->group_channels + within * TN_PANEL);
        job->loop(&gemm);
    }
}

static int run_gemm(const void *layer, const tn_call *call)
{
    const gemm_job *job = layer;
    for (int32_t part = call->begin; part < call->end;) {
        tn_output_band band = tn_band_at(&job->bands, part, call->end);
        run_band(job, &band, call);
        part += band.last_panel - band.first_panel;
    }
    return 0;
}

/* The same, where a part is `unit_rows` output rows with all their channels. */
static int run_gemm_by_rows(const void *layer, const tn_call *call)
{
    const gemm_job *job = layer;
    const tn_banding *bands = &job->bands;
    const int32_t height = bands->window.y.out, unit = job->unit_rows;
    const int32_t per_image = (height + unit - 1) / unit, per_band = bands->rows / unit;
    for (int32_t part = call->begin, count; part < call->end; part += count) {
        int32_t first = part % per_image, left = tn_least(call->end - part, per_image - first);
        count = (int32_t)tn_divide_up(left, tn_divide_up(left, per_band));
        tn_output_band band = {part / per_image, first * unit,
                               tn_least(count * unit, height - first * unit), 0, bands->panels};
        run_band(job, &band, call);
    }
    return 0;
}

/* The offset of the input that a filter's weight number `k` multiplies. */
static int32_t offset_of_weight(const gemm_job *job, tn_layout layout, int32_t k)
{
    const tn_window *window = &job->bands.window;
    const ptrdiff_t size = job->bands.staged_size, tap = k / job->group_depth;
    if (layout == TN_LAYOUT_BLOCKED)
        return (int32_t)(k / TN_PANEL * job->block_stride + k % TN_PANEL * size);
    return (int32_t)(tap / window->x.kernel * window->y.dilation * tn_staged_pitch(&job->bands) +
                     tap % window->x.kernel * window->x.dilation * window->in_channels * size +
                     k % job->group_depth * size);
}

static bool make_view(tn_filter *filter, gemm_job *job, tn_layout layout)
{
    const tn_window *window = &filter->window;
    const tn_gemm_weights *weights = &job->weights;
    const bool blocked = layout == TN_LAYOUT_BLOCKED;
    const int64_t pixel = (blocked ? TN_PANEL : window->in_channels) * job->bands.staged_size;
    const int64_t pitch = blocked ? pixel : tn_staged_pitch(&job->bands) * window->y.stride;
    const int32_t height = tn_least(job->bands.rows, window->y.out);
    const int32_t pieces = weights->runs + weights->steps;
    int32_t *rows = tn_filter_alloc(filter, (size_t)height * (size_t)window->x.out, sizeof *rows);
    int32_t *offsets = tn_filter_alloc(filter, (size_t)pieces, sizeof *offsets);
    if (!rows || !offsets)
        return false;
    job->views[layout] = (input_view){rows, {offsets, weights->runs, weights->steps}};
    for (int32_t y = 0; y < height; y++)
        for (int32_t x = 0; x < window->x.out; x++)
            *rows++ = (int32_t)(y * pitch + x * pixel * window->x.stride);
    for (int32_t i = 0; i < pieces; i++)
        offsets[i] = offset_of_weight(job, layout, weights->pieces[i].first);
    return true;
}

static bool needs_padding(const tn_axis *axis)
{
    return axis->pad > 0 || tn_axis_span(axis, axis->out) > axis->in;
}

static tn_banding choose_bands(const tn_filter *filter, int32_t unit_rows)
{
    const tn_window *window = &filter->window;
    int64_t columns = tn_min(tn_axis_span(&window->x, window->x.out), TN_MOST_SCRATCH);
    int64_t pitch =
        tn_min(columns * window->in_channels * tn_element_bytes(filter->form), TN_MOST_SCRATCH);
    int64_t row_bytes = pitch * window->y.stride;
    int64_t rows = tn_max(BAND_BYTES / row_bytes, tn_divide_up(LEAST_BAND_PIXELS, window->x.out));
    return tn_cut_bands(filter, tn_min(rows, MOST_BAND_BYTES / row_bytes), unit_rows);
}

static bool needs_staging(const tn_filter *filter, const tn_banding *bands)
{
    /* A last step that is not whole reads past its segment, and so perhaps past the input. */
    return bands->conversion != TN_COPY ||
           tn_segment_length(filter) % tn_products_in_step(filter->form) ||
           needs_padding(&filter->window.y) || needs_padding(&filter->window.x);
}

/* Threads that share a layer by rows keep their pixels from one layer to the next, but each reads
 * all the weights. An int8 layer of one band goes by channels, as its depthwise neighbours do. */
static void choose_parts(const tn_filter *filter, const gemm_job *gemm, tn_job *job)
{
    const tn_banding *bands = &gemm->bands;
    int32_t units =
        filter->window.batch * (int32_t)tn_divide_up(filter->window.y.out, gemm->unit_rows);
    if (gemm->weights.panel_bytes * (size_t)bands->panels <= MOST_SHARED_BYTES &&
        units >= LEAST_UNITS && (filter->f32 || tn_band_parts(bands) > bands->panels)) {
        job->run = run_gemm_by_rows;
        job->parts = units;
        job->grain = bands->rows / gemm->unit_rows;
        return;
    }
    job->run = run_gemm;
    job->parts = tn_band_parts(bands);
    job->grain = tn_least(filter->traits->strip_panels, bands->panels);
    if (gemm->staged)
        job->grain = bands->panels / (int32_t)tn_divide_up(bands->panels, PANELS_PER_STAGING);
}

/* Returns the scratch that the staged input needs, or more than TN_MOST_SCRATCH. */
static int64_t lay_out(const tn_filter *filter, gemm_job *gemm)
{
    const tn_window *window = &filter->window;
    tn_banding *bands = &gemm->bands;
    gemm->form = filter->form;
    gemm->loop = gemm->weights.as_dots ? filter->loops->dot_products
                 : filter->f32         ? filter->loops->gemm_floats
                                       : filter->loops->gemm_integers;
    gemm->group_panels = tn_panels_per_group(filter);
    gemm->group_channels = window->out_channels / filter->groups;
    gemm->group_depth = window->in_channels / filter->groups;
    gemm->unit_rows = window->x.out == 1 ? filter->traits->tile_rows : 1;
    *bands = choose_bands(filter, gemm->unit_rows);
    if (filter->form >= TN_FOUR_BYTES)
        bands->padding = filter->input_zero_point + filter->traits->byte_offset;
    gemm->staged = needs_staging(filter, bands);
    if (!gemm->staged)
        bands->columns = window->x.in;
    if (gemm->weights.narrow)
        gemm->band_offset = (size_t)filter->traits->strip_panels * gemm->weights.panel_bytes;
    int64_t rows = tn_axis_span(&window->y, tn_least(bands->rows, window->y.out));
    int64_t pitch = (int64_t)bands->columns * window->in_channels * bands->staged_size;
    if (pitch > TN_MOST_SCRATCH / rows)
        return INT64_MAX;
    /* An odd number of cache lines spreads the blocks over the cache's sets. */
    gemm->block_stride =
        gemm->staged ? (ptrdiff_t)(tn_round_up((size_t)(rows * TN_PANEL * bands->staged_size),
                                               TN_CACHE_LINE) |
                                   TN_CACHE_LINE)
                     : (ptrdiff_t)window->y.in * TN_PANEL;
    int64_t blocks = filter->pointwise ? window->in_channels / TN_PANEL : 0;
    return gemm->staged ? tn_max(pitch * rows, blocks * gemm->block_stride) + TN_SLACK : 0;
}

tn_outcome tn_use_gemm(tn_filter *filter, tn_job *job)
{
    gemm_job *gemm = tn_filter_alloc(filter, 1, sizeof *gemm);
    if (!gemm || !tn_order_gemm_weights(filter, &gemm->weights))
        return TN_OUT_OF_MEMORY;
    int64_t staging = lay_out(filter, gemm);
    if (staging > TN_MOST_SCRATCH)
        return TN_DECLINED;
    tn_sum_form form = {.input_offset = gemm->bands.padding};
    tn_outcome outcome = tn_filter_finishes(filter, form, &gemm->finishes, NULL);
    if (outcome != TN_TUNED)
        return outcome;
    if (!make_view(filter, gemm, TN_LAYOUT_DENSE) || !tn_pack_gemm_weights(filter, &gemm->weights))
        return TN_OUT_OF_MEMORY;

    *job = (tn_job){tn_gemm_name(gemm->form), .layer = gemm,
                    .scratch_bytes = gemm->band_offset + (size_t)staging};
    if (gemm->weights.as_dots)
        job->name = filter->f32 ? "dot_products_f32" : "dot_products_s8";
    choose_parts(filter, gemm, job);
    if (filter->pointwise && filter->groups == 1 && !gemm->weights.as_dots)
        tn_offer_blocked(&gemm->bands, 0, job);
    if (gemm->group_channels % TN_PANEL == 0)
        tn_offer_blocked(&gemm->bands, 1, job);
    return !job->layouts[0] || make_view(filter, gemm, TN_LAYOUT_BLOCKED) ? TN_TUNED
                                                                          : TN_OUT_OF_MEMORY;
}
