#include "passes/lite/pass.h"

#include <math.h>
#include <string.h>

#include "lite/rules.h"

enum {
    NO_BIAS = 0,
    MOST_INPUTS = 4
};

/* Operators that are linear in their weights, which are input 1, and in their bias. */
typedef struct layer_kind {
    tn_lite_id id;
    int channel_axis; /* of the weights */
    size_t bias;
} layer_kind;

static const layer_kind *kind_of(const tn_node *node)
{
    static const layer_kind kinds[] = {
        {TN_LITE_CONV_2D, 0, 2},        {TN_LITE_DEPTHWISE_CONV_2D, 3, 2},
        {TN_LITE_TRANSPOSE_CONV, 0, 3}, {TN_LITE_FULLY_CONNECTED, 0, 2},
        {TN_LITE_INSTANCE_NORM, 0, 2},  {TN_LITE_RMS_NORM, 0, NO_BIAS},
    };
    for (size_t i = 0; i < TN_COUNT_OF(kinds); i++)
        if (tn_is_lite(node, kinds[i].id))
            return &kinds[i];
    return NULL;
}

bool tn_float_weights(const tn_node *layer, const tn_value **weights, const tn_value **bias)
{
    const layer_kind *kind = kind_of(layer);
    if (!kind || tn_attr_int(&layer->attrs, "weights_format") != TN_WEIGHTS_DEFAULT)
        return false;
    *weights = layer->inputs[1];
    *bias = kind->bias == NO_BIAS ? NULL : tn_optional_input(layer, kind->bias);
    if (!tn_is_float_constant(*weights) || (*weights)->shape.rank <= kind->channel_axis)
        return false;
    if (kind->bias == NO_BIAS)
        return (*weights)->shape.rank == 1 && layer->input_count == 2;
    return !*bias || (tn_is_float_constant(*bias) &&
                      (int64_t)tn_value_count(*bias) == (*weights)->shape.dims[kind->channel_axis]);
}

/* Infinities are left out because inf * 0 is NaN. */
bool tn_is_per_channel(const tn_value *constant, const tn_value *y, int64_t channels)
{
    if (!constant)
        return true;
    const tn_shape *shape = &constant->shape;
    int64_t count = tn_shape_count(shape);
    if (shape->rank > y->shape.rank ||
        (count != 1 && (count != channels || shape->dims[shape->rank - 1] != channels)))
        return false;
    for (int64_t i = 0; i < count; i++)
        if (!isfinite(((const float *)constant->data)[i]))
            return false;
    return true;
}

static double at_channel(const tn_value *constant, size_t channel, double if_absent)
{
    if (!constant)
        return if_absent;
    return ((const float *)constant->data)[tn_value_count(constant) == 1 ? 0 : channel];
}

tn_value *tn_channel_constant(tn_rewriter *r, const tn_value *constant, int64_t channels,
                              float if_absent)
{
    void *data;
    tn_value *result = tn_lite_blank(&r->b, TN_FLOAT32, &TN_SHAPE_OF(channels), &data);
    for (size_t c = 0; data && c < (size_t)channels; c++)
        ((float *)data)[c] = (float)at_channel(constant, c, if_absent);
    return result;
}

bool tn_is_epsilon(const tn_value *constant)
{
    return tn_value_count(constant) == 1 && *(const float *)constant->data > 0;
}

static tn_value *scaled_weights(tn_rewriter *r, const tn_value *weights, int axis,
                                const tn_value *scale)
{
    const tn_shape *shape = &weights->shape;
    size_t run = (size_t)tn_shape_span(shape, axis + 1, shape->rank);
    void *data;
    tn_value *result = tn_lite_blank(&r->b, TN_FLOAT32, shape, &data);
    for (size_t i = 0, count = data ? tn_value_count(weights) : 0; i < count; i += run) {
        float factor = (float)at_channel(scale, i / run % (size_t)shape->dims[axis], 1);
        for (size_t k = i; k < i + run; k++)
            ((float *)data)[k] = ((const float *)weights->data)[k] * factor;
    }
    return result;
}

static tn_value *moved_bias(tn_rewriter *r, const tn_value *bias, int64_t channels,
                            const tn_value *scale, const tn_value *offset)
{
    void *data;
    tn_value *result = tn_lite_blank(&r->b, TN_FLOAT32, &TN_SHAPE_OF(channels), &data);
    for (size_t c = 0; data && c < (size_t)channels; c++)
        ((float *)data)[c] =
            (float)(at_channel(bias, c, 0) * at_channel(scale, c, 1) + at_channel(offset, c, 0));
    return result;
}

bool tn_fold_into_layer(tn_rewriter *r, const tn_value *y, const tn_value *scale,
                        const tn_value *offset)
{
    const tn_node *layer = y->producer;
    const layer_kind *kind = kind_of(layer);
    const tn_value *weights, *bias;
    if (!tn_has_one_use(r, y) || !tn_float_weights(layer, &weights, &bias) ||
        (offset && kind->bias == NO_BIAS))
        return false;
    int64_t channels = weights->shape.dims[kind->channel_axis];
    if (!tn_is_per_channel(scale, y, channels) || !tn_is_per_channel(offset, y, channels))
        return false;

    tn_value *inputs[MOST_INPUTS] = {0};
    memcpy(inputs, layer->inputs, layer->input_count * sizeof *inputs);
    if (scale)
        inputs[1] = scaled_weights(r, weights, kind->channel_axis, scale);
    if (kind->bias != NO_BIAS)
        inputs[kind->bias] = moved_bias(r, bias, channels, scale, offset);
    tn_node *fused = tn_rewrite_activated(
        r, kind->id, inputs, kind->bias == NO_BIAS ? 2 : kind->bias + 1, &layer->attrs);
    fused->origin = layer->origin;
    return true;
}

bool tn_fold_batch_norm(tn_rewriter *r, tn_lite_id id)
{
    tn_match m = {0};
    if (!tn_matches(r, r->node->outputs[0], "ADD(p=MUL(y, #s), #o)", &m))
        return false;
    const tn_node *layer = tn_sound_producer(r, tn_bound(&m, 'y'), id);
    return layer && tn_activation_of(layer) == TN_ACTIVATION_NONE &&
           tn_has_one_use(r, tn_bound(&m, 'p')) &&
           tn_fold_into_layer(r, tn_bound(&m, 'y'), tn_bound(&m, 's'), tn_bound(&m, 'o'));
}

uint32_t tn_reduction_mask(const tn_node *reduction)
{
    uint32_t mask = 0;
    tn_error impossible; /* inference has read them already */
    tn_reduced_axes(reduction, &mask, &impossible);
    return mask;
}

tn_value *tn_axes_constant(tn_rewriter *r, uint32_t mask)
{
    int64_t axes[TN_MAX_RANK];
    size_t count = 0;
    for (int axis = 0; axis < TN_MAX_RANK; axis++)
        if (mask >> axis & 1)
            axes[count++] = axis;
    return tn_lite_int32_list(&r->b, axes, count);
}
