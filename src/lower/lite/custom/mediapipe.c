/* MediaPipe's transposed convolution and its pair of pooling operators. Their options are the bytes
 * of TFLite's C structures: lists of int32. */
#include "lower/lite/custom/custom.h"

#include <math.h>

enum {
    PADDING, /* 1 is SAME and 2 is VALID */
    STRIDE_W,
    STRIDE_H,
    FILTER_W,
    FILTER_H,
    ACTIVATION,
    FIELD_COUNT,

    MOST_TAPS = 256
};

static bool read_fields(tn_lowering *l, const tn_node *node, size_t count, int64_t *fields)
{
    tn_bytes bytes = tn_attr_bytes(&node->attrs, "custom_options");
    if (bytes.size < 4 * count) {
        TN_REJECT(l, "its options have %zu bytes, but need %zu", bytes.size, 4 * count);
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const uint8_t *at = bytes.data + 4 * i;
        fields[i] = (int32_t)(at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24);
        if (fields[i] < 1 && i != ACTIVATION)
            TN_REJECT(l, "option %zu is %" PRId64 ", but must be positive", i, fields[i]);
    }
    fields[PADDING]--;
    if (node->inputs[0]->dtype != TN_FLOAT32)
        tn_refuse_types(l);
    return tn_lowering_ok(l) &&
           tn_lowering_check(l, tn_want_rank(node->inputs[0], 4, "the input", l->b.err));
}

static tn_value *give(tn_lowering *l, tn_value *result)
{
    tn_set_shaped_result(l, 0, result);
    return NULL;
}

tn_value *tn_lower_transpose_conv_bias(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0], *weights = node->inputs[1];
    int64_t fields[FIELD_COUNT];
    if (!read_fields(l, node, STRIDE_H + 1, fields) ||
        !tn_lowering_check(l, tn_want_rank(weights, 4, "the weights", l->b.err)))
        return NULL;
    tn_product product = {TN_TOSA_TRANSPOSE_CONV2D};
    for (int i = 0; i < 2; i++) {
        int64_t size = x->shape.dims[1 + i], kernel = weights->shape.dims[1 + i];
        int64_t stride = fields[STRIDE_H - i];
        int64_t cut =
            fields[PADDING] == TN_PADDING_SAME ? tn_max(0, kernel - (size - 1) % stride - 1) : 0;
        product.axes[i] = (tn_window_axis){.input = stride * (size - 1) + kernel - cut,
                                           .kernel = kernel,
                                           .stride = stride,
                                           .pad_before = cut / 2};
    }
    return give(l, tn_make_float_layer(l, &product, x, weights, node->inputs[2], true));
}

/* The element at (row, column) of every window. `padded` reaches a whole stride past the last. */
static tn_value *tap(tn_lowering *l, tn_value *padded, const tn_window_axis *axes, int64_t row,
                     int64_t column)
{
    int64_t batch = padded->shape.dims[0], channels = padded->shape.dims[3];
    int64_t height = axes[0].output, width = axes[1].output;
    tn_value *x = tn_make_slice(
        &l->b, padded, (int64_t[TN_MAX_RANK]){0, row, column},
        &TN_SHAPE_OF(batch, height * axes[0].stride, width * axes[1].stride, channels));
    x = tn_make_reshape(
        &l->b, x, &TN_SHAPE_OF(batch * height, axes[0].stride, width, axes[1].stride, channels));
    x = tn_make_slice(&l->b, x, (int64_t[TN_MAX_RANK]){0},
                      &TN_SHAPE_OF(batch * height, 1, width, 1, channels));
    return tn_make_reshape(&l->b, x, &TN_SHAPE_OF(batch, height, width, channels));
}

/* The second output is the first largest element's place in its window, plus 0.1. */
tn_value *tn_lower_max_pool_argmax(tn_lowering *l, const tn_node *node)
{
    int64_t fields[FIELD_COUNT], amounts[2 * TN_MAX_RANK] = {0};
    tn_window_axis axes[2];
    if (!read_fields(l, node, FIELD_COUNT, fields))
        return NULL;
    for (int i = 0; i < 2; i++) {
        axes[i] = (tn_window_axis){node->inputs[0]->shape.dims[1 + i], fields[FILTER_H - i],
                                   fields[STRIDE_H - i], 1};
        if (!tn_lowering_check(l, tn_place_window(&axes[i], fields[PADDING], l->b.err)))
            return NULL;
        amounts[2 + 2 * i] = axes[i].pad_before;
        amounts[3 + 2 * i] = tn_max(axes[i].pad_after + axes[i].stride - 1, 0);
    }
    int64_t taps = axes[0].kernel * axes[1].kernel;
    if (taps > MOST_TAPS)
        return TN_REFUSE(l, "its window has %" PRId64 " elements, more than %d", taps, MOST_TAPS);
    tn_value *padded =
        tn_make_pad(&l->b, node->inputs[0], amounts, tn_make_float(&l->b, -INFINITY));
    tn_value *best = tap(l, padded, axes, 0, 0);
    tn_value *place = tn_make_broadcast(&l->b, tn_make_float(&l->b, 0.1f), &best->shape);
    for (int64_t i = 1; i < taps; i++) {
        tn_value *next = tap(l, padded, axes, i / axes[1].kernel, i % axes[1].kernel);
        tn_value *wins = tn_make_binary(&l->b, TN_TOSA_GREATER, next, best);
        best = tn_make_select(&l->b, wins, next, best);
        place = tn_make_select(&l->b, wins, tn_make_float(&l->b, (float)i + 0.1f), place);
    }
    tn_set_shaped_result(l, 1, place);
    double low, high;
    tn_activation_range(l, (tn_activation)fields[ACTIVATION], best, &low, &high);
    return give(l, tn_make_clamp(&l->b, best, low, high));
}

tn_value *tn_lower_max_unpool(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    int64_t fields[FIELD_COUNT];
    if (!read_fields(l, node, FIELD_COUNT, fields) ||
        !tn_lowering_check(l, tn_want_shape(node->inputs[1], &x->shape, "the places", l->b.err)))
        return NULL;
    int64_t height = fields[FILTER_H], width = fields[FILTER_W], *dims = x->shape.dims;
    if (fields[STRIDE_H] != height || fields[STRIDE_W] != width || height * width > MOST_TAPS)
        return TN_REFUSE(l, "its strides must equal its window, of at most %d elements", MOST_TAPS);
    tn_shape apart = TN_SHAPE_OF(dims[0] * dims[1], 1, dims[2], 1, dims[3]);
    tn_shape output = TN_SHAPE_OF(dims[0], dims[1] * height, dims[2] * width, dims[3]);
    tn_value *places = tn_make_cast(&l->b, tn_make_iota(&l->b, height * width), TN_FLOAT32);
    places = tn_make_reshape(&l->b, places, &TN_SHAPE_OF(1, height, 1, width, 1));
    tn_value *chosen =
        tn_make_reshape(&l->b, tn_make_unary(&l->b, TN_TOSA_FLOOR, node->inputs[1]), &apart);
    chosen = tn_make_binary(&l->b, TN_TOSA_EQUAL, chosen, places);
    x = tn_make_select(&l->b, chosen, tn_make_reshape(&l->b, x, &apart), tn_make_float(&l->b, 0));
    return give(l, tn_make_reshape(&l->b, x, &output));
}
