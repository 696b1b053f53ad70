/* [PAD] [SLICE] CONV2D or DEPTHWISE_CONV2D [RESCALE] [CLAMP]  =>  one step */
#include "kernels/portable/conv.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "plan/match/epilogue.h"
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
    tn_window window;
    int32_t groups;
    int64_t depth; /* products in each sum */
} conv_match;

/* One bias for each channel, also where the node broadcasts a single one. */
static const void *full_bias(tn_planner *p, const conv_match *m)
{
    const tn_value *bias = m->node->inputs[BIAS];
    size_t channels = (size_t)m->window.out_channels, size = tn_dtype_size(bias->dtype);
    if (tn_value_count(bias) == channels)
        return bias->data;
    char *repeated = tn_build_array(&p->b, channels, size);
    for (size_t i = 0; repeated && i < channels; i++)
        memcpy(repeated + i * size, bias->data, size);
    return repeated;
}

/* No partial sum of this channel, with or without its bias, is larger. */
static int64_t sum_bound(const conv_match *m, const tn_conv_s8_layer *conv, int32_t channel)
{
    int64_t first = m->depthwise ? channel : channel * m->depth;
    int64_t step = m->depthwise ? m->window.out_channels : 1, total = 0;
    for (int64_t i = 0; i < m->depth; i++)
        total += abs(conv->weights[first + i * step] - conv->weight_zero_point);
    int64_t largest_input = tn_max(conv->input_zero_point + 128, 127 - conv->input_zero_point);
    return total * largest_input + llabs(conv->bias[channel]);
}

static bool sums_cannot_overflow(const conv_match *m, const tn_conv_s8_layer *conv)
{
    for (int32_t channel = 0; channel < m->window.out_channels; channel++)
        if (m->depth * 255 * 255 + llabs(conv->bias[channel]) > INT32_MAX &&
            sum_bound(m, conv, channel) > INT32_MAX)
            return false;
    return true;
}

static bool is_plain_rescale(const tn_node *node, const tn_window *window)
{
    if (!tn_is_tosa(node, TN_TOSA_RESCALE) || !tn_constant_from(node, 1))
        return false;
    const tn_shape *shape = &node->inputs[0]->shape;
    return node->outputs[0]->dtype == TN_INT8 && node->inputs[1]->dtype == TN_INT32 &&
           node->inputs[2]->dtype == TN_INT8 && tn_constant_int(node->inputs[3], 0) == 0 &&
           !tn_attr_int(&node->attrs, "input_unsigned") &&
           !tn_attr_int(&node->attrs, "output_unsigned") &&
           tn_attr_int(&node->attrs, "rounding_mode") != TN_INEXACT_ROUND &&
           (!tn_attr_int(&node->attrs, "per_channel") ||
            shape->dims[shape->rank - 1] == window->out_channels);
}

/* Claims the RESCALE and clamps that follow, if their REQUIREs hold for any input. */
static tn_value *absorb_requant(tn_planner *p, const conv_match *m, tn_conv_s8_layer *conv)
{
    tn_value *sums = m->node->outputs[0];
    const tn_node *rescale = tn_user_past_reshape(p, sums);
    if (!is_plain_rescale(rescale, &m->window))
        return sums;
    tn_requant requant = {.multipliers = rescale->inputs[1]->data,
                          .shifts = rescale->inputs[2]->data,
                          .per_channel = tn_attr_int(&rescale->attrs, "per_channel") != 0,
                          .round_twice =
                              tn_attr_int(&rescale->attrs, "rounding_mode") == TN_DOUBLE_ROUND,
                          .zero_point = (int32_t)tn_constant_int(rescale->inputs[4], 0),
                          .min = INT8_MIN,
                          .max = INT8_MAX};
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

static tn_step *add_conv_s8(tn_planner *p, const conv_match *m)
{
    tn_value *const *inputs = m->node->inputs;
    tn_conv_s8_layer conv = {m->window,
                             m->groups,
                             inputs[WEIGHTS]->data,
                             full_bias(p, m),
                             (int32_t)tn_constant_int(inputs[INPUT_ZERO_POINT], 0),
                             (int32_t)tn_constant_int(inputs[WEIGHT_ZERO_POINT], 0)};
    if (!conv.bias || (p->checked && !sums_cannot_overflow(m, &conv)))
        return NULL;
    tn_value *output = absorb_requant(p, m, &conv);
    tn_value *input = absorb_borders(p, m, &conv.window);
    return tn_add_kernel(p, m->depthwise ? TN_KERNEL_DEPTHWISE_S8 : TN_KERNEL_CONV_S8, &conv,
                         sizeof conv, conv.window.batch * conv.window.y.out, &input, 1, output);
}

static tn_step *add_conv_f32(tn_planner *p, const conv_match *m)
{
    tn_conv_f32_layer conv = {m->window,       m->groups, m->node->inputs[WEIGHTS]->data,
                              full_bias(p, m), -INFINITY, INFINITY};
    tn_value *output = tn_absorb_float_clamps(p, m->node->outputs[0], &conv.min, &conv.max);
    tn_value *input = absorb_borders(p, m, &conv.window);
    return tn_add_kernel(p, m->depthwise ? TN_KERNEL_DEPTHWISE_F32 : TN_KERNEL_CONV_F32, &conv,
                         sizeof conv, conv.window.batch * conv.window.y.out, &input, 1, output);
}

static bool has_types(const tn_node *node, tn_dtype input, tn_dtype weights, tn_dtype sum)
{
    return node->inputs[INPUT]->dtype == input && node->inputs[WEIGHTS]->dtype == weights &&
           node->inputs[BIAS]->dtype == sum && node->outputs[0]->dtype == sum;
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

    tn_step *step = NULL;
    if (has_types(node, TN_INT8, TN_INT8, TN_INT32) || has_types(node, TN_INT8, TN_INT4, TN_INT32))
        step = add_conv_s8(p, &m);
    else if (has_types(node, TN_FLOAT32, TN_FLOAT32, TN_FLOAT32))
        step = add_conv_f32(p, &m);
    if (step)
        step->multiply_adds = tn_value_count(node->outputs[0]) * (uint64_t)m.depth;
    return step != NULL;
}
