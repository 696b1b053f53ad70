/* A layer with one or two output pixels. Each weight is used once, so what counts is reading
 * them fast: int8 weights stay int8, and floats under a zero input are not read at all. */
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "kernels/tuned/filter.h"

enum {
    MOST_PIXELS = 2,
    PANELS_PER_PART = TN_GEMV_STRIP / TN_PANEL,
    QUAD = 4
};

typedef struct gemv_job {
    tn_gemv_floats_loop *loop;
    tn_window window;
    bool pointwise, has_residual;
    int32_t pixels, input_size, output_size;
    int32_t group_depth, depth, channels, panels, parts; /* of one group */
    const char *weights;
    size_t panel_bytes, patch_offset;
    const tn_finish *finishes;
    int32_t input_zero_point, weight_zero_point;
    bool skip_zeros;
} gemv_job;

/* What the weights' zero point takes from every sum of this row. */
static int32_t correction_of(const gemv_job *job, const int8_t *row)
{
    uint32_t sum = 0;
    for (int32_t i = 0; job->weight_zero_point && i < job->depth; i++)
        sum += (uint32_t)(row[i] - job->input_zero_point);
    return (int32_t)(sum * (uint32_t)-job->weight_zero_point);
}

/* One group's inputs for one output pixel: where they lie, or else gathered in `patch`. */
static const char *inputs_of(const gemv_job *job, const char *input, int32_t pixel, int32_t group,
                             char *patch)
{
    const tn_window *window = &job->window;
    const size_t tap_bytes = (size_t)job->group_depth * (size_t)job->input_size;
    input += (size_t)group * tap_bytes;
    if (job->pointwise)
        return input + pixel * window->in_channels * job->input_size;
    tn_patch taps = tn_patch_at(window, pixel / window->x.out, pixel % window->x.out);
    char *to = patch;
    for (int32_t ky = 0; ky < window->y.kernel; ky++) {
        for (int32_t kx = 0; kx < window->x.kernel; kx++, to += tap_bytes) {
            if (ky >= taps.y.first && ky < taps.y.last && kx >= taps.x.first && kx < taps.x.last)
                memcpy(to, input + tn_tap_index(window, &taps, ky, kx) * job->input_size,
                       tap_bytes);
            else
                memset(to, job->input_zero_point, tap_bytes);
        }
    }
    return patch;
}

/* `count` panels of one group, from its `first`. */
static void run_panels(const gemv_job *job, const tn_call *call, int32_t group, int32_t first,
                       int32_t count)
{
    int32_t panel = group * job->panels + first, channel = group * job->channels + first * TN_PANEL;
    for (int32_t pixel = 0; pixel < job->pixels; pixel++) {
        const char *input = inputs_of(job, call->operands[0], pixel, group,
                                      (char *)call->scratch + job->patch_offset);
        job->loop(&(tn_gemv){
            .input = input,
            .weights = job->weights + (size_t)panel * job->panel_bytes,
            .finishes = job->finishes + panel,
            .depth = job->depth,
            .panels = count,
            .correction = correction_of(job, (const int8_t *)input),
            .skip_zeros = job->skip_zeros,
            .out = {(char *)call->operands[1 + job->has_residual] +
                        (pixel * job->window.out_channels + channel) * job->output_size,
                    0, TN_PANEL * job->output_size, tn_to_residual(call, job->has_residual)},
            .scratch = call->scratch});
    }
}

static int run_gemv(const void *layer, const tn_call *call)
{
    const gemv_job *job = layer;
    for (int32_t part = call->begin, count; part < call->end; part += count) {
        int32_t group = part < job->parts ? 0 : part / job->parts,
                within = part - group * job->parts;
        int32_t first = within * PANELS_PER_PART;
        count = tn_least(job->parts - within, call->end - part);
        run_panels(job, call, group, first, tn_least(count * PANELS_PER_PART, job->panels - first));
    }
    return 0;
}

static void pack_quads(const gemv_job *job, const int8_t *weights, char *packed)
{
    for (int32_t channel = 0; channel < job->channels; channel++, weights += job->depth) {
        char *lane =
            packed + (size_t)(channel / TN_PANEL) * job->panel_bytes + channel % TN_PANEL * QUAD;
        int32_t k = 0;
        for (; k + QUAD <= job->depth; k += QUAD, lane += QUAD * TN_PANEL)
            memcpy(lane, weights + k, QUAD);
        if (k < job->depth)
            memcpy(lane, weights + k, (size_t)(job->depth - k));
    }
}

/* Returns whether all weights are finite: only then does a zero input add nothing. */
static bool pack_strips(const gemv_job *job, const tn_conv_f32_layer *conv, int32_t first_channel,
                        float *packed)
{
    int32_t in_strips = job->panels / PANELS_PER_PART * TN_GEMV_STRIP;
    size_t depth = (size_t)job->depth;
    bool finite = true;
    for (int32_t first = 0; first < job->channels; first += TN_PANEL) {
        size_t width = first < in_strips ? TN_GEMV_STRIP : TN_PANEL, lane = (size_t)first % width;
        size_t lanes = (size_t)tn_least(TN_PANEL, job->channels - first);
        float *to = packed + ((size_t)first - lane) * depth + lane;
        for (size_t k = 0; k < depth; k++) {
            for (size_t i = 0; i < lanes; i++) {
                size_t channel = (size_t)(first_channel + first) + i;
                to[k * width + i] =
                    tn_scaled_weight(conv, (int32_t)channel, (ptrdiff_t)(channel * depth + k));
                finite &= isfinite(to[k * width + i]) != 0;
            }
        }
    }
    return finite;
}

static bool pack_weights(tn_filter *filter, gemv_job *job)
{
    size_t group_bytes = (size_t)job->panels * job->panel_bytes;
    char *packed = tn_filter_alloc(filter, (size_t)filter->groups, group_bytes);
    job->weights = packed;
    job->skip_zeros = true;
    for (int32_t group = 0; packed && group < filter->groups; group++) {
        void *to = packed + (size_t)group * group_bytes;
        if (filter->s8)
            pack_quads(job, filter->s8->weights + group * job->channels * job->depth, to);
        else
            job->skip_zeros &= pack_strips(job, filter->f32, group * job->channels, to);
    }
    return packed != NULL;
}

tn_outcome tn_use_gemv(tn_filter *filter, tn_job *job)
{
    const tn_window *window = &filter->window;
    int32_t pixels = window->batch * window->y.out * window->x.out;
    /* With two pixels, only skipping zeros repays reading float weights twice. */
    bool dense = filter->pointwise && filter->groups == 1;
    if (pixels > (filter->s8 || dense ? MOST_PIXELS : 1) || (filter->s8 && filter->input_size > 1))
        return TN_DECLINED;
    gemv_job *gemv = tn_filter_alloc(filter, 1, sizeof *gemv);
    if (!gemv)
        return TN_OUT_OF_MEMORY;
    int32_t group_depth = window->in_channels / filter->groups,
            panels = tn_panels_per_group(filter);
    size_t depth = (size_t)window->y.kernel * (size_t)window->x.kernel * (size_t)group_depth;
    *gemv = (gemv_job){
        .loop = filter->s8 ? filter->loops->gemv_integers : filter->loops->gemv_floats,
        .window = *window,
        .pointwise = filter->pointwise,
        .has_residual = filter->f32 && filter->f32->afterwards.has_residual,
        .pixels = pixels,
        .group_depth = group_depth,
        .depth = (int32_t)depth,
        .channels = window->out_channels / filter->groups,
        .panels = panels,
        .parts = (int32_t)tn_divide_up(panels, PANELS_PER_PART),
        .input_size = filter->input_size,
        .output_size = filter->output_size,
        .panel_bytes = (filter->s8 ? tn_round_up(depth, QUAD) : depth * sizeof(float)) * TN_PANEL,
        .patch_offset = 4 * depth + 2 * (size_t)TN_SLACK,
        .input_zero_point = filter->input_zero_point,
        .weight_zero_point = filter->s8 ? filter->s8->weight_zero_point : 0};
    tn_sum_form form = {.input_offset = filter->input_zero_point + filter->traits->byte_offset,
                        .raw_weights = true};
    tn_outcome outcome = tn_filter_finishes(filter, form, &gemv->finishes, NULL);
    if (outcome != TN_TUNED)
        return outcome;
    if (!pack_weights(filter, gemv))
        return TN_OUT_OF_MEMORY;
    *job =
        (tn_job){filter->s8 ? "gemv_s8" : "gemv_f32", run_gemv, gemv, filter->groups * gemv->parts,
                 gemv->patch_offset + (filter->pointwise ? 0 : depth * (size_t)filter->input_size)};
    return TN_TUNED;
}
