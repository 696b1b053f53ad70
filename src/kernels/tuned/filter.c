#include "kernels/tuned/filter.h"

#include <stdlib.h>

#include "base/numbers.h"

tn_filter tn_filter_s8(const tn_conv_s8_layer *conv, const tn_tuning *tuning)
{
    const tn_loops *loops = tn_loops_for(tuning->isa);
    return (tn_filter){.s8 = conv,
                       .window = conv->window,
                       .groups = conv->groups,
                       .form = TN_TWO_INT16,
                       .input_size = conv->input_size,
                       .output_size = conv->output_size,
                       .input_zero_point = conv->input_zero_point,
                       .tuning = tuning,
                       .loops = loops,
                       .traits = loops->traits()};
}

tn_filter tn_filter_f32(const tn_conv_f32_layer *conv, const tn_tuning *tuning)
{
    const tn_loops *loops = tn_loops_for(tuning->isa);
    return (tn_filter){.f32 = conv,
                       .window = conv->window,
                       .groups = conv->groups,
                       .form = TN_ONE_FLOAT,
                       .input_size = 4,
                       .output_size = 4,
                       .tuning = tuning,
                       .loops = loops,
                       .traits = loops->traits()};
}

int32_t tn_segment_length(const tn_filter *filter)
{
    const tn_window *window = &filter->window;
    bool joins_taps = filter->groups == 1 && window->x.dilation == 1;
    return (joins_taps ? window->x.kernel : 1) * window->in_channels / filter->groups;
}

tn_step_form tn_best_gemm_form(const tn_filter *filter)
{
    /* A last step that is not whole would multiply a neighbour by 0, and that may be a NaN. */
    if (filter->f32)
        return filter->tuning->bf16 && tn_isa_has_bf16(filter->tuning->isa) &&
                       tn_segment_length(filter) % 2 == 0
                   ? TN_TWO_BF16
                   : TN_ONE_FLOAT;
    /* With the least zero point, a weight could be too large for two int8. */
    return filter->input_size == 1 && filter->s8->weight_zero_point > INT8_MIN
               ? filter->traits->byte_form
               : TN_TWO_INT16;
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
        if (!tn_finish_s8(filter->traits->formula, filter->s8, first, channels, facts,
                          &made[panel]))
            return TN_DECLINED;
    }
    return TN_TUNED;
}

bool tn_straight_depth(tn_arena *arena, int32_t bytes, tn_depth *depth)
{
    int32_t runs = bytes / TN_RUN_BYTES, steps = (bytes % TN_RUN_BYTES + 3) / 4;
    int32_t *offsets = TN_NEW(arena, int32_t, (size_t)(runs + steps));
    for (int32_t i = 0; offsets && i < runs + steps; i++)
        offsets[i] = TN_RUN_BYTES * tn_least(i, runs) + 4 * tn_most(i - runs, 0);
    *depth = (tn_depth){offsets, runs, steps};
    return offsets != NULL;
}
