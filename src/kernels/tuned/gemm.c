/* Any convolution as a matrix product, without copying patches: a band of the input is padded and
 * widened once, and each output pixel reads its taps from there as segments. The taps of a kernel
 * row are neighbours in memory and make one segment, so thin first layers waste almost nothing.
 *
 * The 8-bit form does not widen. Its input keeps the zero point, which the bias makes up for. */
#include <string.h>

#include "base/numbers.h"
#include "kernels/tuned/bands.h"

enum {
    BAND_BYTES = 16 * 1024, /* staged input, so that it stays in the first-level cache */
    LEAST_BAND_PIXELS = 96, /* but enough to pay for fetching each panel */
    /* A deep band may outgrow the second-level cache. Prefetching hides that, and cutting the depth
     * into blocks measured 3 to 5% slower. */
    MOST_BAND_BYTES = 2048 * 1024,
    /* Larger int8 weights stay int8, and each panel is widened as it is needed. That halves both
     * the memory and the traffic from the outer caches. */
    MOST_WIDE_BYTES = 16 * 1024,
    MOST_SHARED_BYTES = 256 * 1024,
    LEAST_UNITS = 4,
    PANELS_PER_STAGING = 16 /* enough to hide the cost of staging a band again */
};

typedef struct gemm_job {
    tn_bands bands;
    int32_t group_panels, group_channels, group_depth;
    bool staged, narrow;
    int32_t unit_rows;
    int32_t step_weights; /* how many of a channel's weights one step takes */
    const int32_t *row_offsets, *segment_offsets;
    int32_t segments, segment_bytes;
    const char *weights;
    size_t panel_bytes, band_offset;
    int32_t weight_zero_point;
    const tn_finish *finishes;
} gemm_job;

static void widen_panel(const gemm_job *job, const char *narrow, char *wide)
{
    job->bands.micro->stage(&(tn_staging){.to = wide,
                                          .from = narrow,
                                          .count = (ptrdiff_t)job->panel_bytes / 2,
                                          .rows = 1,
                                          .size = 1,
                                          .zero_point = job->weight_zero_point});
}

static void run_band(const gemm_job *job, const tn_band *band, const tn_call *call)
{
    const tn_bands *bands = &job->bands;
    const tn_window *window = &bands->window;
    const char *a = call->operands[0];
    if (job->staged || bands->layouts[0] == TN_LAYOUT_BLOCKED) {
        char *staged = (char *)call->scratch + job->band_offset;
        tn_stage_band(bands, band, (int32_t)tn_axis_span(&window->y, band->rows), a, staged);
        a = staged;
    } else {
        a += (band->image * window->y.in + band->first_row * window->y.stride) *
             tn_staged_pitch(bands);
    }
    tn_gemm gemm = {a,
                    job->row_offsets,
                    job->segment_offsets,
                    band->rows * window->x.out,
                    job->segments,
                    job->segment_bytes};
    for (int32_t panel = band->first_panel; panel < band->last_panel; panel++) {
        int32_t group = panel / job->group_panels;
        int32_t channel = group * job->group_channels + panel % job->group_panels * TN_PANEL;
        gemm.a = a + group * job->group_depth * bands->staged_size;
        gemm.finish = &job->finishes[panel];
        gemm.out = tn_band_output(bands, band, call, channel, &gemm.out_stride);
        if (job->narrow) {
            widen_panel(job, job->weights + panel * job->panel_bytes / 2, call->scratch);
            gemm.panel = call->scratch;
        } else {
            gemm.panel = job->weights + panel * job->panel_bytes;
        }
        bands->micro->gemm(&gemm);
        tn_finish_band(bands, band, call, channel, gemm.finish->channels);
    }
}

static int run_gemm(const void *layer, const tn_call *call)
{
    const gemm_job *job = layer;
    for (int32_t part = call->begin; part < call->end;) {
        tn_band band = tn_band_at(&job->bands, part, call->end);
        run_band(job, &band, call);
        part += band.last_panel - band.first_panel;
    }
    return 0;
}

/* The same, where a part is `unit_rows` output rows with all their channels. */
static int run_gemm_by_rows(const void *layer, const tn_call *call)
{
    const gemm_job *job = layer;
    const tn_bands *bands = &job->bands;
    const int32_t height = bands->window.y.out, unit = job->unit_rows;
    const int32_t per_image = (height + unit - 1) / unit, per_band = bands->rows / unit;
    for (int32_t part = call->begin, count; part < call->end; part += count) {
        int32_t first = part % per_image, left = tn_least(call->end - part, per_image - first);
        count = (int32_t)tn_divide_up(left, tn_divide_up(left, per_band));
        tn_band band = {part / per_image, first * unit,
                        tn_least(count * unit, height - first * unit), 0, bands->panels};
        run_band(job, &band, call);
    }
    return 0;
}

/* One segment's weights in groups of `step`. Returns where the next segment goes. */
static inline char *pack_groups(int32_t step, const int8_t *weights, int32_t length,
                                int32_t zero_point, char *lane)
{
    for (; length >= step; length -= step, weights += step, lane += step * TN_PANEL)
        memcpy(lane, weights, (size_t)step);
    if (length == 0)
        return lane;
    memset(lane, zero_point, (size_t)step);
    memcpy(lane, weights, (size_t)length);
    return lane + step * TN_PANEL;
}

/* Lays one channel's weights into its lane of a panel, as groups of int8. */
static void pack_lane(const tn_filter *filter, const gemm_job *job, int32_t channel, char *lane)
{
    const tn_window *window = &filter->window;
    int32_t depth = window->y.kernel * window->x.kernel * job->group_depth;
    int32_t length = depth / job->segments;
    const int8_t *weights = filter->s8->weights + channel * depth;
    for (int32_t segment = 0; segment < job->segments; segment++, weights += length) {
        if (job->step_weights == 2) /* constant sizes make each copy one move */
            lane = pack_groups(2, weights, length, job->weight_zero_point, lane);
        else if (job->step_weights == 4)
            lane = pack_groups(4, weights, length, 0, lane);
        else
            lane = pack_groups(8, weights, length, 0, lane);
    }
}

/* A whole panel, in the order that it is written, which large layers need to load quickly. */
static void pack_floats(const tn_filter *filter, const gemm_job *job, int32_t first,
                        int32_t channels, float *panel)
{
    const ptrdiff_t depth = filter->window.y.kernel * filter->window.x.kernel * job->group_depth;
    const float *weights = filter->f32->weights + first * depth, *scales = filter->f32->scales;
    for (ptrdiff_t k = 0; k < depth; k++, panel += TN_PANEL) {
        if (channels == TN_PANEL)
            for (ptrdiff_t lane = 0; lane < TN_PANEL; lane++)
                panel[lane] = weights[lane * depth + k];
        else
            for (ptrdiff_t lane = 0; lane < channels; lane++)
                panel[lane] = weights[lane * depth + k];
        for (int32_t lane = 0; scales && lane < channels; lane++)
            panel[lane] *= scales[first + lane];
    }
}

static bool pack_weights(tn_filter *filter, gemm_job *job)
{
    bool widened = filter->staged_size == 2;
    size_t panels = (size_t)job->bands.panels;
    size_t packed_bytes = job->panel_bytes / (widened ? 2 : 1);
    char *packed = tn_filter_alloc(filter, panels, packed_bytes);
    if (!packed)
        return false;
    for (int32_t channel = 0; channel < filter->window.out_channels; channel++) {
        size_t group = (size_t)(channel / job->group_channels);
        size_t within = (size_t)(channel % job->group_channels);
        size_t panel = group * (size_t)job->group_panels + within / TN_PANEL;
        void *to = packed + panel * packed_bytes;
        if (filter->s8)
            pack_lane(filter, job, channel,
                      (char *)to + within % TN_PANEL * (size_t)job->step_weights);
        else if (within % TN_PANEL == 0)
            pack_floats(filter, job, channel, job->finishes[panel].channels, to);
    }
    job->weights = packed;
    if (!widened || job->narrow)
        return true;
    char *wide = tn_filter_alloc(filter, panels, job->panel_bytes);
    for (size_t panel = 0; wide && panel < panels; panel++)
        widen_panel(job, packed + panel * packed_bytes, wide + panel * job->panel_bytes);
    job->weights = wide;
    return wide != NULL;
}

static bool make_offsets(tn_filter *filter, gemm_job *job)
{
    const tn_window *window = &filter->window;
    int64_t pitch = tn_staged_pitch(&job->bands), pixel = window->in_channels * filter->staged_size;
    int32_t pixels = tn_least(job->bands.rows, window->y.out) * window->x.out;
    int32_t per_row = job->segments / window->y.kernel;
    int32_t *rows = tn_filter_alloc(filter, (size_t)pixels, sizeof *rows);
    int32_t *segments = tn_filter_alloc(filter, (size_t)job->segments, sizeof *segments);
    if (!rows || !segments)
        return false;
    for (int32_t i = 0; i < pixels; i++)
        rows[i] = (int32_t)(i / window->x.out * pitch * window->y.stride +
                            i % window->x.out * pixel * window->x.stride);
    for (int32_t i = 0; i < job->segments; i++)
        segments[i] = (int32_t)(i / per_row * pitch * window->y.dilation +
                                i % per_row * pixel * window->x.dilation);
    job->row_offsets = rows;
    job->segment_offsets = segments;
    return true;
}

static bool needs_padding(const tn_axis *axis)
{
    return axis->pad > 0 || tn_axis_span(axis, axis->out) > axis->in;
}

static tn_bands choose_bands(const tn_filter *filter, int32_t unit_rows)
{
    const tn_window *window = &filter->window;
    int64_t columns = tn_min(tn_axis_span(&window->x, window->x.out), TN_MOST_SCRATCH);
    int64_t pitch = tn_min(columns * window->in_channels * filter->staged_size, TN_MOST_SCRATCH);
    int64_t row_bytes = pitch * window->y.stride;
    int64_t rows = tn_max(BAND_BYTES / row_bytes, tn_divide_up(LEAST_BAND_PIXELS, window->x.out));
    return tn_cut_bands(filter, tn_min(rows, MOST_BAND_BYTES / row_bytes), unit_rows);
}

/* Chooses the microkernel, and with it the segments and whether the input needs staging. */
static tn_sum_form choose_form(tn_filter *filter, gemm_job *job)
{
    const tn_window *window = &filter->window;
    const tn_micro *set = filter->all_micro;
    bool bytes = tn_suits_bytes(filter);
    if (bytes) {
        filter->micro = &set->bytes;
        filter->staged_size = 1;
    }
    job->step_weights = bytes ? set->byte_step : TN_STEP_INPUT / filter->staged_size;
    job->group_panels = tn_panels_per_group(filter);
    job->group_channels = window->out_channels / filter->groups;
    job->group_depth = window->in_channels / filter->groups;
    int32_t run = filter->groups == 1 && window->x.dilation == 1 ? window->x.kernel : 1;
    int32_t length = run * job->group_depth;
    job->segments = window->y.kernel * window->x.kernel / run;
    /* A last step that is not whole reads past its segment, and so perhaps past the input. */
    bool as_it_is = filter->f32 || (bytes && !set->byte_offset && length % set->byte_step == 0);
    job->staged = !as_it_is || needs_padding(&window->y) || needs_padding(&window->x);
    return (tn_sum_form){.input_offset = bytes ? filter->input_zero_point + set->byte_offset : 0};
}

/* Threads that share a layer by rows keep their pixels from one layer to the next, but each reads
 * all the weights. An int8 layer of one band goes by channels, as its depthwise neighbours do. */
static void choose_parts(const tn_filter *filter, const gemm_job *gemm, bool may_stage, tn_job *job)
{
    const tn_bands *bands = &gemm->bands;
    int32_t units =
        filter->window.batch * (int32_t)tn_divide_up(filter->window.y.out, gemm->unit_rows);
    if (gemm->panel_bytes * (size_t)bands->panels <= MOST_SHARED_BYTES && units >= LEAST_UNITS &&
        (filter->f32 || tn_band_parts(bands) > bands->panels)) {
        job->run = run_gemm_by_rows;
        job->parts = units;
        job->grain = bands->rows / gemm->unit_rows;
        return;
    }
    job->run = run_gemm;
    job->parts = tn_band_parts(bands);
    if (may_stage)
        job->grain = bands->panels / (int32_t)tn_divide_up(bands->panels, PANELS_PER_STAGING);
}

tn_outcome tn_use_gemm(tn_filter *filter, tn_job *job)
{
    const tn_window *window = &filter->window;
    gemm_job *gemm = tn_filter_alloc(filter, 1, sizeof *gemm);
    if (!gemm)
        return TN_OUT_OF_MEMORY;
    tn_sum_form form = choose_form(filter, gemm);
    gemm->unit_rows = window->x.out == 1 ? TN_TILE_ROWS : 1;
    gemm->bands = choose_bands(filter, gemm->unit_rows);
    gemm->bands.padding = form.input_offset;
    if (!gemm->staged)
        gemm->bands.columns = window->x.in;
    int64_t band_rows = tn_axis_span(&window->y, tn_least(gemm->bands.rows, window->y.out));
    int64_t pitch = (int64_t)gemm->bands.columns * window->in_channels * filter->staged_size;
    if (pitch > TN_MOST_SCRATCH / band_rows)
        return TN_DECLINED;

    int32_t length = window->y.kernel * window->x.kernel / gemm->segments * gemm->group_depth;
    gemm->segment_bytes =
        (int32_t)tn_round_up((size_t)length, (size_t)gemm->step_weights) * filter->staged_size;
    gemm->panel_bytes = (size_t)gemm->segments * (size_t)gemm->segment_bytes * TN_PANEL;
    gemm->narrow = filter->staged_size == 2 &&
                   gemm->panel_bytes * (size_t)gemm->bands.panels > MOST_WIDE_BYTES;
    gemm->band_offset = gemm->narrow ? gemm->panel_bytes : 0;
    gemm->weight_zero_point = filter->s8 ? filter->s8->weight_zero_point : 0;
    tn_outcome outcome = tn_filter_finishes(filter, form, &gemm->finishes, NULL);
    if (outcome != TN_TUNED)
        return outcome;
    if (!make_offsets(filter, gemm) || !pack_weights(filter, gemm))
        return TN_OUT_OF_MEMORY;

    bool may_stage = gemm->staged || (filter->s8 && filter->pointwise); /* a blocked input */
    size_t scratch = gemm->band_offset + (may_stage ? (size_t)(pitch * band_rows) + TN_SLACK : 0);
    *job = (tn_job){filter->micro->names.gemm, .layer = gemm, .scratch_bytes = scratch};
    choose_parts(filter, gemm, may_stage, job);
    if (filter->pointwise)
        tn_offer_blocked(&gemm->bands, 0, job);
    if (gemm->group_channels % TN_PANEL == 0)
        tn_offer_blocked(&gemm->bands, 1, job);
    return TN_TUNED;
}
