/* Removes channels whose value cannot depend on the input.
 *
 * Training often leaves channels dead. Bounding each sum from its weights and its inputs' ranges
 * proves which. In  conv [-> depthwise] -> conv  such channels are dropped from the tensors
 * between, and what they added to the last layer goes into its bias. No result changes. */
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "kernels/portable/conv.h"
#include "plan/stages.h"

enum {
    CHANNEL_MULTIPLE = 16
}; /* fewer channels than a whole panel save nothing */

typedef struct range {
    int32_t low, high;
} range;

/* The channels that stay, in order, and after them those that go. */
typedef struct choice {
    const int32_t *channels;
    int32_t kept;
} choice;

typedef struct tensor_facts {
    tn_step *writer;
    uint32_t readers;
} tensor_facts;

static tn_conv_s8_layer *layer_of(const tn_step *step)
{
    return (tn_conv_s8_layer *)step->layer; /* the plan's own copy */
}

static bool is_conv(const tn_step *step, tn_kernel_id kernel)
{
    if (!step || step->kind != TN_STEP_KERNEL || step->kernel != kernel)
        return false;
    const tn_conv_s8_layer *conv = step->layer;
    return conv->input_size == 1 &&
           (kernel == TN_KERNEL_CONV_S8 ? conv->groups == 1
                                        : conv->window.in_channels == conv->window.out_channels);
}

static int32_t taps_of(const tn_conv_s8_layer *conv)
{
    return conv->window.y.kernel * conv->window.x.kernel;
}

static bool pads(const tn_axis *axis)
{
    return axis->pad > 0 ||
           (axis->out - 1) * axis->stride + (axis->kernel - 1) * axis->dilation >= axis->in;
}

static bool is_padded(const tn_conv_s8_layer *conv)
{
    return pads(&conv->window.y) || pads(&conv->window.x);
}

/* What a channel can give, for `count` weights `stride` apart and inputs in `input`. It gives the
 * whole range as soon as the channel is seen to vary, so a live layer costs almost nothing. */
static range output_range(const tn_conv_s8_layer *conv, int32_t channel, const int8_t *weights,
                          int32_t count, int32_t stride, range input)
{
    const range any = {conv->requant.min, conv->requant.max};
    int64_t least = input.low - conv->input_zero_point, most = input.high - conv->input_zero_point;
    if (is_padded(conv)) {
        least = tn_min(least, 0);
        most = tn_max(most, 0);
    }
    int64_t low = conv->bias[channel], high = low;
    for (int32_t i = 0; i < count; i++) {
        int64_t weight = weights[i * stride] - conv->weight_zero_point;
        low += tn_min(weight * least, weight * most);
        high += tn_max(weight * least, weight * most);
        if (i % 8 != 7 && i != count - 1)
            continue;
        if (low < INT32_MIN || high > INT32_MAX ||
            tn_requantize(&conv->requant, channel, (int32_t)low) !=
                tn_requantize(&conv->requant, channel, (int32_t)high))
            return any;
    }
    int32_t value = tn_requantize(&conv->requant, channel, (int32_t)low);
    return (range){value, value};
}

/* The kept entries of the middle axis of [outer][channels][size bytes]. */
static void *kept_entries(tn_planner *p, const void *data, int32_t outer, int32_t channels,
                          size_t size, choice c)
{
    char *result = tn_build_array(&p->b, (size_t)outer * (size_t)c.kept, size), *to = result;
    for (int32_t k = 0, run; result && k < c.kept; k += run, to += (size_t)run * size) {
        for (run = 1; k + run < c.kept && c.channels[k + run] == c.channels[k] + run;)
            run++;
        for (size_t i = 0; i < (size_t)outer; i++)
            memcpy(to + i * (size_t)c.kept * size,
                   (const char *)data + (i * (size_t)channels + (size_t)c.channels[k]) * size,
                   (size_t)run * size);
    }
    return result;
}

static void drop_outputs(tn_planner *p, tn_step *step, choice c)
{
    const int32_t kept = c.kept;
    tn_conv_s8_layer *conv = layer_of(step);
    tn_window *window = &conv->window;
    int32_t channels = window->out_channels;
    if (step->kernel == TN_KERNEL_CONV_S8) {
        conv->weights = kept_entries(p, conv->weights, 1, channels,
                                     (size_t)taps_of(conv) * (size_t)window->in_channels, c);
    } else {
        conv->weights = kept_entries(p, conv->weights, taps_of(conv), channels, 1, c);
        conv->groups = window->in_channels = kept;
    }
    conv->bias = kept_entries(p, conv->bias, 1, channels, sizeof(int32_t), c);
    if (conv->requant.per_channel) {
        conv->requant.multipliers =
            kept_entries(p, conv->requant.multipliers, 1, channels, sizeof(int32_t), c);
        conv->requant.shifts = kept_entries(p, conv->requant.shifts, 1, channels, 1, c);
    }
    window->out_channels = kept;
    step->multiply_adds = step->multiply_adds / (uint64_t)channels * (uint64_t)kept;
    step->operands[1].value = tn_build_value(
        &p->b, TN_INT8, &TN_SHAPE_OF(window->batch, window->y.out, window->x.out, kept));
}

static void drop_inputs(tn_planner *p, tn_step *step, const range *ranges, choice c)
{
    const int32_t kept = c.kept;
    tn_conv_s8_layer *conv = layer_of(step);
    int32_t channels = conv->window.in_channels, taps = taps_of(conv),
            outputs = conv->window.out_channels;
    int32_t *bias = tn_build_array(&p->b, (size_t)outputs, sizeof *bias);
    const int8_t *weights = conv->weights;
    for (int32_t out = 0; bias && out < outputs; out++) {
        int64_t sum = conv->bias[out];
        for (int32_t tap = 0; tap < taps; tap++, weights += channels)
            for (const int32_t *i = c.channels + kept; i < c.channels + channels; i++)
                sum += (weights[*i] - conv->weight_zero_point) *
                       (ranges[*i].low - conv->input_zero_point);
        bias[out] = (int32_t)sum;
    }
    conv->bias = bias;
    conv->weights = kept_entries(p, conv->weights, outputs * taps, channels, 1, c);
    conv->window.in_channels = kept;
    step->multiply_adds = step->multiply_adds / (uint64_t)channels * (uint64_t)kept;
}

/* `depthwise` may be NULL. `ranges` and `keep` have room for the channels. */
static void prune(tn_planner *p, tn_step *first, tn_step *depthwise, tn_step *last, range *ranges,
                  bool *keep)
{
    const tn_conv_s8_layer *source = first->layer, *reader = last->layer;
    int32_t channels = source->window.out_channels, kept = 0;
    int32_t depth = taps_of(source) * source->window.in_channels;
    for (int32_t i = 0; i < channels; i++) {
        ranges[i] = output_range(source, i, source->weights + i * depth, depth, 1,
                                 (range){INT8_MIN, INT8_MAX});
        if (depthwise) {
            const tn_conv_s8_layer *middle = depthwise->layer;
            ranges[i] =
                output_range(middle, i, middle->weights + i, taps_of(middle), channels, ranges[i]);
        }
        /* At a padded border, any constant but the zero point would add less than elsewhere. */
        keep[i] = ranges[i].low != ranges[i].high ||
                  (is_padded(reader) && ranges[i].low != reader->input_zero_point);
        kept += keep[i];
    }
    for (int32_t i = 0; i < channels && (kept == 0 || kept % CHANNEL_MULTIPLE); i++) {
        kept += !keep[i];
        keep[i] = true;
    }
    int32_t *order =
        kept < channels ? tn_build_array(&p->b, (size_t)channels, sizeof *order) : NULL;
    if (!order)
        return;
    for (int32_t i = 0, staying = 0, going = kept; i < channels; i++)
        order[keep[i] ? staying++ : going++] = i;
    choice c = {order, kept};
    drop_inputs(p, last, ranges, c);
    drop_outputs(p, first, c);
    if (depthwise) {
        depthwise->operands[0].value = first->operands[1].value;
        drop_outputs(p, depthwise, c);
    }
    last->operands[0].value = (depthwise ? depthwise : first)->operands[1].value;
}

/* The convolution that makes the step's input for it alone, channel for channel. */
static tn_step *feeder_of(const tensor_facts *facts, const tn_step *step, tn_kernel_id kernel)
{
    const tensor_facts *input = &facts[step->operands[0].value->id];
    if (input->readers != 1 || !is_conv(input->writer, kernel))
        return NULL;
    bool same_channels =
        layer_of(input->writer)->window.out_channels == layer_of(step)->window.in_channels;
    return same_channels && layer_of(input->writer)->output_size == 1 ? input->writer : NULL;
}

static void prune_block(tn_planner *p, tn_block *block, tensor_facts *facts)
{
    for (size_t i = 0; i < block->graph->output_count; i++)
        facts[block->graph->outputs[i]->id].readers++;
    for (size_t s = 0; s < block->step_count; s++) {
        tn_step *step = &block->steps[s];
        for (size_t i = 0; i < step->input_count + step->output_count; i++) {
            if (i < step->input_count)
                facts[step->operands[i].value->id].readers++;
            else
                facts[step->operands[i].value->id].writer = step;
        }
    }
    for (size_t s = 0; s < block->step_count && p->b.status == TN_OK; s++) {
        tn_step *last = &block->steps[s];
        if (!is_conv(last, TN_KERNEL_CONV_S8) ||
            layer_of(last)->window.in_channels <= CHANNEL_MULTIPLE)
            continue;
        tn_step *depthwise = feeder_of(facts, last, TN_KERNEL_DEPTHWISE_S8);
        tn_step *first = feeder_of(facts, depthwise ? depthwise : last, TN_KERNEL_CONV_S8);
        size_t channels = (size_t)layer_of(last)->window.in_channels;
        range *ranges = tn_alloc(channels, sizeof *ranges + sizeof(bool));
        if (!ranges)
            tn_build_check(&p->b, tn_fail_memory(p->b.err));
        else if (first)
            prune(p, first, depthwise, last, ranges, (bool *)(ranges + channels));
        tn_free(ranges);
    }
}

void tn_remove_constant_channels(tn_planner *p)
{
    const tn_module *module = p->b.module;
    tensor_facts *facts = tn_alloc(module->value_count, sizeof *facts);
    if (!facts)
        tn_build_check(&p->b, tn_fail_memory(p->b.err));
    for (size_t g = 0; g < module->graph_count && p->b.status == TN_OK; g++)
        if (p->blocks[g])
            prune_block(p, p->blocks[g], facts);
    tn_free(facts);
}
