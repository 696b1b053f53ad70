/* A fully connected layer on one or two rows. Each weight is used once, so what counts is reading
 * them fast: int8 weights stay int8, and floats under a zero input are not read at all. */
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "kernels/tuned/filter.h"

enum {
    MOST_ROWS = 2,
    PANELS_PER_PART = TN_STRIP / TN_PANEL,
    QUAD = 4
};

typedef struct gemv_job {
    const tn_typed_micro *micro;
    int32_t rows, depth, channels, panels, input_size, output_size;
    const char *weights;
    size_t panel_bytes;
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

static int run_gemv(const void *layer, const tn_call *call)
{
    const gemv_job *job = layer;
    int32_t first = call->begin * PANELS_PER_PART;
    for (int32_t row = 0; row < job->rows; row++) {
        const char *input = (const char *)call->operands[0] + row * job->depth * job->input_size;
        job->micro->gemv(
            &(tn_gemv){.input = input,
                       .weights = job->weights + (size_t)first * job->panel_bytes,
                       .finishes = job->finishes + first,
                       .depth = job->depth,
                       .panels = tn_least(call->end * PANELS_PER_PART, job->panels) - first,
                       .correction = correction_of(job, (const int8_t *)input),
                       .skip_zeros = job->skip_zeros,
                       .out = (char *)call->operands[1] +
                              (row * job->channels + first * TN_PANEL) * job->output_size,
                       .scratch = call->scratch});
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
static bool pack_strips(const gemv_job *job, const tn_conv_f32_layer *conv, float *packed)
{
    int32_t in_strips = job->panels / PANELS_PER_PART * TN_STRIP;
    size_t depth = (size_t)job->depth;
    bool finite = true;
    for (int32_t first = 0; first < job->channels; first += TN_PANEL) {
        size_t width = first < in_strips ? TN_STRIP : TN_PANEL, lane = (size_t)first % width;
        size_t lanes = (size_t)tn_least(TN_PANEL, job->channels - first);
        float *to = packed + ((size_t)first - lane) * depth + lane;
        for (size_t k = 0; k < depth; k++) {
            for (size_t i = 0; i < lanes; i++) {
                size_t channel = (size_t)first + i;
                to[k * width + i] =
                    tn_scaled_weight(conv, (int32_t)channel, (ptrdiff_t)(channel * depth + k));
                finite &= isfinite(to[k * width + i]) != 0;
            }
        }
    }
    return finite;
}

tn_outcome tn_use_gemv(tn_filter *filter, tn_job *job)
{
    const tn_window *window = &filter->window;
    if (!filter->pointwise || filter->groups > 1 || window->y.out > MOST_ROWS ||
        (filter->s8 ? filter->input_size > 1 : filter->f32->afterwards.wanted))
        return TN_DECLINED;
    gemv_job *gemv = tn_filter_alloc(filter, 1, sizeof *gemv);
    if (!gemv)
        return TN_OUT_OF_MEMORY;
    size_t depth = (size_t)window->in_channels;
    *gemv = (gemv_job){
        .micro = filter->micro,
        .rows = window->y.out,
        .depth = window->in_channels,
        .channels = window->out_channels,
        .panels = tn_panels_per_group(filter),
        .input_size = filter->input_size,
        .output_size = filter->output_size,
        .panel_bytes = (filter->s8 ? tn_round_up(depth, QUAD) : depth * sizeof(float)) * TN_PANEL,
        .input_zero_point = filter->input_zero_point,
        .weight_zero_point = filter->s8 ? filter->s8->weight_zero_point : 0};
    tn_sum_form form = {.input_offset = filter->input_zero_point + filter->all_micro->byte_offset,
                        .raw_weights = true};
    tn_outcome outcome = tn_filter_finishes(filter, form, &gemv->finishes, NULL);
    if (outcome != TN_TUNED)
        return outcome;
    void *packed = tn_filter_alloc(filter, (size_t)gemv->panels, gemv->panel_bytes);
    if (!packed)
        return TN_OUT_OF_MEMORY;
    if (filter->s8)
        pack_quads(gemv, filter->s8->weights, packed);
    else
        gemv->skip_zeros = pack_strips(gemv, filter->f32, packed);
    gemv->weights = packed;
    *job = (tn_job){filter->micro->names.gemv, run_gemv, gemv,
                    (int32_t)tn_divide_up(gemv->panels, PANELS_PER_PART),
                    8 * depth + 4 * (size_t)TN_SLACK};
    return TN_TUNED;
}
