/* [PAD] [SLICE] CONV2D or DEPTHWISE_CONV2D [its epilogue]  =>  one step */
#include "kernels/portable/conv.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "plan/match/epilogue.h"
#include "plan/match/float_epilogue.h"
#include "plan/match/window.h"
#include "plan/matchers.h"

enum {
    INPUT,
    WEIGHTS,
    BIAS,
    INPUT_ZERO_POINT,
    WEIGHT_ZERO_POINT
};

typedef struct conv_match {
    const tn_node *node;
    bool depthwise;
    bool by_channel; /* it takes the depthwise kernel, and has its weights in that order */
    const void *weights;
    uint64_t multiply_adds;
    tn_window window;
    int32_t groups;
    int64_t depth; /* products in each sum */
} conv_match;

/* No partial sum of this channel, with or without its bias, is larger. */
static int64_t sum_bound(const conv_match *m, const tn_conv_s8_layer *conv, int32_t channel)
{
    int64_t first = m->by_channel ? channel : channel * m->depth;
    int64_t step = m->by_channel ? m->window.out_channels : 1, total = 0;
    const int16_t zero_point = (int16_t)conv->weight_zero_point;
    for (int64_t start = 0; start < m->depth; start += 128) { /* int16 sums vectorise best */
        int16_t run = 0;
        for (int64_t i = start, end = tn_min(start + 128, m->depth); i < end; i++) {
            int16_t weight = (int16_t)(conv->weights[first + i * step] - zero_point);
            int16_t negated = (int16_t)-weight;
            run = (int16_t)(run + (weight > negated ? weight : negated));
        }
        total += run;
    }
    int64_t largest_input =
        conv->input_size == 2 ? 32768
                              : tn_max(conv->input_zero_point + 128, 127 - conv->input_zero_point);
    return total * largest_input + llabs(conv->bias[channel]);
}

static bool sums_cannot_overflow(const conv_match *m, const tn_conv_s8_layer *conv)
{
    int64_t at_worst = m->depth * 255 * (conv->input_size == 2 ? 32768 : 255);
    for (int32_t channel = 0; channel < m->window.out_channels; channel++)
        if (at_worst + llabs(conv->bias[channel]) > INT32_MAX &&
            sum_bound(m, conv, channel) > INT32_MAX)
            return false;
    return true;
}

static bool is_plain_rescale(const tn_node *node, const tn_window *window)
{
    if (!tn_is_tosa(node, TN_TOSA_RESCALE) || !tn_constant_from(node, 1))
        return false;
    const tn_shape *shape = &node->inputs[0]->shape;
    tn_dtype to = node->outputs[0]->dtype;
    return (to == TN_INT8 || (to == TN_INT16 && tn_constant_int(node->inputs[4], 0) == 0)) &&
           tn_constant_int(node->inputs[3], 0) == 0 &&
           !tn_attr_int(&node->attrs, "input_unsigned") &&
           !tn_attr_int(&node->attrs, "output_unsigned") &&
           (!tn_attr_int(&node->attrs, "per_channel") ||
            shape->dims[shape->rank - 1] == window->out_channels);
}

/* An integer constant in another type, times `factor`, plus `addend`; NULL if one does not fit. */
static const void *converted(tn_planner *p, const tn_value *list, size_t count, tn_dtype dtype,
                             int64_t factor, int64_t addend)
{
    size_t own = tn_value_count(list);
    if (list->dtype == dtype && own == count && factor == 1 && addend == 0)
        return list->data;
    void *data = tn_build_array(&p->b, count, tn_dtype_size(dtype));
    for (size_t i = 0; data && i < count; i++) {
        int64_t value = tn_constant_int(list, i % own) * factor + addend;
        if (value < tn_dtype_min(dtype) || value > tn_dtype_max(dtype))
            return NULL;
        tn_store_int(dtype, data, i, value);
    }
    return data;
}

/* Claims the RESCALE and clamps that follow, if their REQUIREs hold for any input. */
static tn_value *absorb_requant(tn_planner *p, const conv_match *m, tn_conv_s8_layer *conv)
{
    tn_value *sums = m->node->outputs[0];
    const tn_node *rescale = tn_user_past_reshape(p, sums);
    if (!is_plain_rescale(rescale, &m->window))
        return sums;
    /* A 16-bit multiplier is a 32-bit one with 16 more zeros. */
    int widening = rescale->inputs[1]->dtype == TN_INT16 ? 16 : 0;
    size_t count = tn_value_count(rescale->inputs[1]);
    tn_dtype to = rescale->outputs[0]->dtype;
    tn_requant requant = {
        .multipliers = converted(p, rescale->inputs[1], count, TN_INT32, INT64_C(1) << widening, 0),
        .shifts = converted(p, rescale->inputs[2], count, TN_INT8, 1, widening),
        .per_channel = count > 1,
        .round_twice = tn_attr_int(&rescale->attrs, "rounding_mode") == TN_DOUBLE_ROUND,
        .zero_point = (int32_t)tn_constant_int(rescale->inputs[4], 0),
        .min = (int32_t)tn_dtype_min(to),
        .max = (int32_t)tn_dtype_max(to)};
    if (!requant.multipliers || !requant.shifts || (widening && requant.round_twice))
        return sums;
    for (int32_t channel = 0; channel < m->window.out_channels; channel++) {
        int32_t at = requant.per_channel ? channel : 0, shift = requant.shifts[at];
        /* From a shift of 32 on, every int32 is in range. */
        if (!tn_rescale_is_safe(shift >= 32 ? 0 : sum_bound(m, conv, channel),
                                requant.multipliers[at], shift))
            return sums;
    }
    tn_value *output =
        tn_absorb_int_clamps(p, tn_claim_user(p, sums, rescale), &requant.min, &requant.max);
    conv->requant = requant;
    return output;
}

static tn_value *absorb_borders(tn_planner *p, const conv_match *m, tn_window *window)
{
    tn_value *input = tn_absorb_crop(p, m->node->inputs[INPUT], window);
    return tn_absorb_pad(p, input, m->node->inputs[INPUT_ZERO_POINT], window);
}

/* Sums of int16 are int48 in TOSA. They take the int32 kernels where the weights prove that safe.
 */
static tn_step *add_conv_s8(tn_planner *p, const conv_match *m)
{
    tn_value *const *inputs = m->node->inputs;
    tn_conv_s8_layer conv = {
        m->window,
        m->groups,
        m->weights,
        converted(p, inputs[BIAS], (size_t)m->window.out_channels, TN_INT32, 1, 0),
        (int32_t)tn_constant_int(inputs[INPUT_ZERO_POINT], 0),
        (int32_t)tn_constant_int(inputs[WEIGHT_ZERO_POINT], 0),
        (int32_t)tn_dtype_size(inputs[INPUT]->dtype)};
    bool wide = m->node->outputs[0]->dtype != TN_INT32;
    if (!conv.bias || (conv.input_size == 2 && conv.input_zero_point) ||
        ((p->checked || wide) && !sums_cannot_overflow(m, &conv)))
        return NULL;
    tn_value *output = absorb_requant(p, m, &conv), *result = output;
    if (tn_dtype_size(output->dtype) == 8)
        result = tn_build_value(&p->b, TN_INT32, &output->shape);
    conv.output_size = (int32_t)tn_dtype_size(result->dtype);
    tn_value *input = absorb_borders(p, m, &conv.window);
    tn_step *step =
        tn_add_kernel(p, m->by_channel ? TN_KERNEL_DEPTHWISE_S8 : TN_KERNEL_CONV_S8, &conv,
                      sizeof conv, conv.window.batch * conv.window.y.out, &input, 1, result);
    step->multiply_adds = m->multiply_adds;
    if (result != output)
        tn_add_widening(p, result, output);
    return step;
}

static tn_step *add_conv_f32(tn_planner *p, const conv_match *m)
{
    tn_conv_f32_layer conv = {
        m->window,        m->groups,
        m->weights,       tn_per_channel_floats(p, m->node->inputs[BIAS], m->window.out_channels),
        .min = -INFINITY, .max = INFINITY};
    tn_value *inputs[2] = {absorb_borders(p, m, &conv.window)};
    tn_value *output = tn_absorb_float_epilogue(p, m->node->outputs[0], &conv, &inputs[1]);
    tn_step *step = tn_add_kernel(p, m->by_channel ? TN_KERNEL_DEPTHWISE_F32 : TN_KERNEL_CONV_F32,
                                  &conv, sizeof conv, conv.window.batch * conv.window.y.out, inputs,
                                  inputs[1] ? 2 : 1, output);
    step->local_bound = tn_attr_int(&m->node->attrs, "local_bound");
    step->multiply_adds = m->multiply_adds;
    return step;
}

/* With one input channel, a depthwise layer is an ordinary one whose weights lie the other way. */
static const void *weights_by_filter(tn_planner *p, const conv_match *m)
{
    const tn_value *weights = m->node->inputs[WEIGHTS];
    size_t size = tn_dtype_size(weights->dtype), channels = (size_t)m->window.out_channels;
    char *turned = tn_build_array(&p->b, tn_value_count(weights), size);
    for (size_t i = 0; turned && i < tn_value_count(weights); i++)
        memcpy(turned + (i % channels * (size_t)m->depth + i / channels) * size,
               (const char *)weights->data + i * size, size);
    return turned;
}

bool tn_match_conv(tn_planner *p, const tn_node *node)
{
    conv_match m = {node, tn_is_tosa(node, TN_TOSA_DEPTHWISE_CONV2D)};
    if ((!m.depthwise && !tn_is_tosa(node, TN_TOSA_CONV2D)) || !tn_constant_from(node, WEIGHTS))
        return false;
    const int64_t *kernel = node->inputs[WEIGHTS]->shape.dims + (m.depthwise ? 0 : 1);
    if (!tn_window_of(node, kernel[0], kernel[1], &m.window))
        return false;
    m.groups = m.depthwise ? m.window.in_channels
                           : (int32_t)tn_max(tn_attr_int(&node->attrs, "groups"), 1);
    m.depth = (int64_t)tn_value_count(node->inputs[WEIGHTS]) / m.window.out_channels;
    m.multiply_adds = tn_value_count(node->outputs[0]) * (uint64_t)m.depth;

    tn_dtype input = node->inputs[INPUT]->dtype, weights = node->inputs[WEIGHTS]->dtype;
    tn_dtype sum = node->outputs[0]->dtype;
    bool floats = input == TN_FLOAT32 && weights == TN_FLOAT32 && sum == TN_FLOAT32;
    bool integers = (input == TN_INT8 || input == TN_INT16) &&
                    (weights == TN_INT8 || weights == TN_INT4) &&
                    (sum == TN_INT32 || sum == TN_INT48 || sum == TN_INT64);
    if ((!floats && !integers) || node->inputs[BIAS]->dtype != sum)
        return false;
    m.by_channel = m.depthwise && m.groups > 1;
    m.weights =
        m.depthwise && !m.by_channel ? weights_by_filter(p, &m) : node->inputs[WEIGHTS]->data;
    return m.weights && (floats ? add_conv_f32(p, &m) : add_conv_s8(p, &m));
}
