#include "kernels/tuned/filter.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "kernels/tuned/tuners.h"

tn_filter tn_filter_s8(const tn_conv_s8_layer *conv, const tn_tuning *tuning)
{
    const tn_micro *micro = tn_micro_for(tuning->isa);
    return (tn_filter){.s8 = conv,
                       .window = conv->window,
                       .groups = conv->groups,
                       .input_size = conv->input_size,
                       .staged_size = 2,
                       .output_size = conv->output_size,
                       .input_zero_point = conv->input_zero_point,
                       .tuning = tuning,
                       .all_micro = micro,
                       .micro = &micro->s8};
}

tn_filter tn_filter_f32(const tn_conv_f32_layer *conv, const tn_tuning *tuning)
{
    const tn_micro *micro = tn_micro_for(tuning->isa);
    return (tn_filter){.f32 = conv,
                       .window = conv->window,
                       .groups = conv->groups,
                       .input_size = 4,
                       .staged_size = 4,
                       .output_size = 4,
                       .tuning = tuning,
                       .all_micro = micro,
                       .micro = &micro->f32};
}

void *tn_filter_alloc(tn_filter *filter, size_t count, size_t item_size)
{
    filter->packed_bytes += count * item_size;
    return tn_arena_alloc(filter->tuning->arena, count, item_size);
}

static tn_sum_facts facts_of(const tn_filter *filter, tn_sum_form form, int32_t channel)
{
    const tn_conv_s8_layer *conv = filter->s8;
    const tn_window *window = &conv->window;
    int32_t depth = window->y.kernel * window->x.kernel;
    depth *= form.depthwise ? 1 : window->in_channels / conv->groups;
    int16_t zero_point = (int16_t)conv->weight_zero_point;
    int64_t sum = 0, magnitude = 0;
    if (form.depthwise) {
        for (int32_t i = 0; i < depth; i++) {
            sum += conv->weights[i * window->out_channels + channel] - zero_point;
            magnitude += abs(conv->weights[i * window->out_channels + channel] - zero_point);
        }
    } else {
        /* Runs short enough for int16 sums, which vectorise best. */
        const int8_t *weights = conv->weights + channel * depth;
        for (int32_t start = 0; start < depth; start += 128) {
            int16_t run_sum = 0, run_magnitude = 0;
            for (int32_t i = start, end = tn_least(start + 128, depth); i < end; i++) {
                int16_t weight = (int16_t)(weights[i] - zero_point), negated = (int16_t)-weight;
                run_sum = (int16_t)(run_sum + weight);
                run_magnitude = (int16_t)(run_magnitude + (weight > negated ? weight : negated));
            }
            sum += run_sum;
            magnitude += run_magnitude;
        }
    }
    tn_sum_facts facts = tn_sum_facts_of(conv, channel, sum, magnitude);
    facts.bias -= form.input_offset * (sum + (form.raw_weights ? (int64_t)depth * zero_point : 0));
    return facts;
}

tn_outcome tn_filter_finishes(tn_filter *filter, tn_sum_form form, const tn_finish **finishes,
                              int64_t *largest_sum)
{
    int32_t per_group = filter->window.out_channels / filter->groups;
    int32_t panels = tn_panels_per_group(filter), total = panels * filter->groups;
    tn_finish *made = tn_filter_alloc(filter, (size_t)total, sizeof *made);
    if (!made)
        return TN_OUT_OF_MEMORY;
    *finishes = made;
    const tn_micro *micro = filter->all_micro;
    for (int32_t panel = 0; panel < total; panel++) {
        int32_t within = panel % panels * TN_PANEL, first = panel / panels * per_group + within;
        int32_t channels = tn_least(TN_PANEL, per_group - within);
        if (filter->f32) {
            tn_finish_f32(filter->f32, first, channels, &made[panel]);
            continue;
        }
        tn_sum_facts facts[TN_PANEL];
        for (int32_t i = 0; i < channels; i++) {
            int64_t bias = filter->s8->bias[first + i];
            facts[i] = facts_of(filter, form, first + i);
            if (largest_sum)
                *largest_sum =
                    tn_max(*largest_sum, tn_max(facts[i].high - bias, bias - facts[i].low));
        }
        if (!micro->make_finish(&filter->s8->requant, filter->output_size, first, channels, facts,
                                form.depthwise ? &micro->depthwise_lanes : &micro->gemm_lanes,
                                &made[panel]))
            return TN_DECLINED;
    }
    return TN_TUNED;
}

static bool reads_each_pixel_once(const tn_axis *axis)
{
    return axis->kernel == 1 && axis->pad == 0 && axis->in == axis->out &&
           (axis->stride == 1 || axis->out == 1);
}

static bool tune_conv(tn_filter filter, tn_job *job)
{
    /* A pointwise layer is one long column of pixels, which can be cut anywhere. */
    tn_window *window = &filter.window;
    if (reads_each_pixel_once(&window->y) && reads_each_pixel_once(&window->x)) {
        int32_t pixels = window->batch * window->y.in * window->x.in;
        window->batch = 1;
        window->y = (tn_axis){pixels, pixels, 1, 1, 1, 0};
        window->x = (tn_axis){1, 1, 1, 1, 1, 0};
        filter.pointwise = true;
    }
    tn_outcome outcome = tn_use_gemv(&filter, job);
    if (outcome == TN_DECLINED)
        outcome = tn_use_winograd(&filter, job);
    if (outcome == TN_DECLINED)
        outcome = tn_use_gemm(&filter, job);
    job->packed_bytes = filter.packed_bytes;
    return outcome != TN_OUT_OF_MEMORY;
}

bool tn_tune_conv_s8(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    return tune_conv(tn_filter_s8(layer, tuning), job);
}

bool tn_tune_conv_f32(const void *layer, const tn_tuning *tuning, tn_job *job)
{
    return tune_conv(tn_filter_f32(layer, tuning), job);
}
