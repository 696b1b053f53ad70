/* Layers on float input, hybrid ones included. */
#include "lower/lite/layers/layers.h"

#include <math.h>

tn_value *tn_float_layer_weights(tn_lowering *l, const tn_node *node, size_t index)
{
    tn_value *weights = tn_optional_input(node, index);
    const tn_value *source = tn_optional_input(l->source, index);
    if (!weights || source->dtype != TN_UINT8 || !source->quant.count ||
        source->quant.zero_points[0] != 0 || !tn_has_one_zero_point(source))
        return weights;
    weights = tn_value_is_constant(source)
                  ? tn_build_constant(&l->b, TN_INT8, &source->shape, source->data)
                  : tn_make_with(&l->b, TN_TOSA_BITWISE_XOR, weights, -128);
    weights->quant = source->quant;
    return weights;
}

tn_node tn_with_float_layer_weights(tn_lowering *l, const tn_node *node)
{
    tn_node layer = *node;
    tn_value **inputs = tn_build_array(&l->b, node->input_count, sizeof *inputs);
    if (!inputs || node->inputs[0]->dtype != TN_FLOAT32)
        return layer;
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = tn_float_layer_weights(l, node, i);
    layer.inputs = tn_lowering_ok(l) ? inputs : node->inputs;
    return layer;
}

static tn_value *quotient(tn_lowering *l, tn_value *x, tn_value *y)
{
    return tn_make_binary(&l->b, TN_TOSA_DIVIDE, x, y);
}

/* `range`, or `otherwise` where it is 0. */
static tn_value *unless_zero(tn_lowering *l, tn_value *range, double otherwise)
{
    return tn_make_select(&l->b, tn_make_with(&l->b, TN_TOSA_EQUAL, range, 0),
                          tn_make_float(&l->b, otherwise), range);
}

/* TFLite on x86 adds a half and truncates, which also carries the float just under a half to 1. */
static tn_value *rounded(tn_lowering *l, tn_value *x, tn_dtype dtype)
{
    tn_value *size = tn_make_unary(&l->b, TN_TOSA_ABS, x);
    tn_value *carries = tn_make_with(&l->b, TN_TOSA_EQUAL, size, nextafterf(0.5f, 0));
    return tn_make_round(l, tn_make_select(&l->b, carries, tn_make_add(&l->b, x, x), x), 1, 0,
                         dtype);
}

enum {
    NUMBERS,
    SCALES,
    ZERO_POINTS
};

static void quantize_asymmetric(tn_lowering *l, tn_value *x, tn_value **results)
{
    tn_value *low =
        tn_make_clamp(&l->b, tn_make_reduce(&l->b, TN_TOSA_REDUCE_MIN, x, 2), -INFINITY, 0);
    tn_value *high =
        tn_make_clamp(&l->b, tn_make_reduce(&l->b, TN_TOSA_REDUCE_MAX, x, 2), 0, INFINITY);
    tn_value *range = unless_zero(l, tn_make_sub(&l->b, high, low), 255);
    tn_value *scales = results[SCALES] = tn_make_with(&l->b, TN_TOSA_DIVIDE, range, 255);
    tn_value *zero = results[ZERO_POINTS] = tn_make_binary(&l->b, TN_TOSA_ZERO_POINT, low, high);
    x = tn_make_mul(&l->b, x, quotient(l, tn_make_float(&l->b, 1), scales));
    x = tn_make_cast(&l->b, rounded(l, x, TN_INT16), TN_INT32);
    x = tn_make_add(&l->b, x, tn_make_cast(&l->b, zero, TN_INT32));
    results[NUMBERS] = tn_make_narrow(l, x, 0, TN_INT8);
}

static void quantize_symmetric(tn_lowering *l, tn_value *x, tn_value **results)
{
    tn_value *range =
        tn_make_reduce(&l->b, TN_TOSA_REDUCE_MAX, tn_make_unary(&l->b, TN_TOSA_ABS, x), 2);
    range = unless_zero(l, range, 127);
    results[SCALES] = tn_make_with(&l->b, TN_TOSA_DIVIDE, range, 127);
    x = tn_make_mul(&l->b, x, quotient(l, tn_make_float(&l->b, 127), range));
    results[NUMBERS] = rounded(l, x, TN_INT8);
}

tn_hybrid_input tn_make_hybrid_input(tn_lowering *l, tn_value *x, bool asymmetric)
{
    tn_shape shape = x->shape, per_item = x->shape;
    for (int axis = 1; axis < per_item.rank; axis++)
        per_item.dims[axis] = 1;
    x = tn_make_reshape(&l->b, x,
                        &TN_SHAPE_OF(shape.dims[0], tn_shape_span(&shape, 1, shape.rank)));
    tn_composite c = tn_begin_composite(&l->b, "quantize_rows", &x, 1);
    tn_value *results[3];
    (asymmetric ? quantize_asymmetric : quantize_symmetric)(l, c.inputs[0], results);
    tn_end_composite_list(&l->b, &c, results, asymmetric ? 3 : 2);
    tn_hybrid_input input = {.numbers = tn_make_reshape(&l->b, results[NUMBERS], &shape)};
    input.scales = tn_make_reshape(&l->b, results[SCALES], &per_item);
    if (asymmetric)
        input.zero_points = tn_make_reshape(&l->b, results[ZERO_POINTS], &per_item);
    return input;
}

static tn_value *weight_totals(tn_lowering *l, const tn_product *product, const tn_value *weights)
{
    void *data;
    size_t channels = (size_t)tn_layer_channels(product, weights), count = tn_value_count(weights);
    tn_value *totals =
        tn_build_blank_constant(&l->b, TN_INT32, &TN_SHAPE_OF((int64_t)channels), &data);
    if (!data || !count)
        return totals;
    uint32_t *sums = data;
    const int8_t *weight = weights->data;
    size_t depth = count / channels;
    if (product->id == TN_TOSA_DEPTHWISE_CONV2D) {
        for (size_t i = 0; i < count; i++)
            sums[i % channels] += (uint32_t)weight[i];
        return totals;
    }
    for (size_t channel = 0; channel < channels; channel++, weight += depth) {
        uint32_t sum = 0;
        for (size_t i = 0; i < depth; i++)
            sum += (uint32_t)weight[i];
        sums[channel] = sum;
    }
    return totals;
}

/* The zero point is known only at run time, so the padding is added while it is still 0.0. */
static tn_value *take_padding(tn_lowering *l, tn_product *product, tn_value *x)
{
    int64_t amounts[2 * TN_MAX_RANK] = {0};
    for (int i = 0; i < 2; i++) {
        tn_window_axis *axis = &product->axes[i];
        amounts[2 + 2 * i] = axis->pad_before;
        amounts[3 + 2 * i] = tn_max(axis->pad_after, 0);
        axis->pad_before = 0;
        axis->pad_after = tn_min(axis->pad_after, 0);
    }
    return tn_make_pad(&l->b, x, amounts, tn_make_float(&l->b, 0));
}

static tn_value *hybrid_layer(tn_lowering *l, tn_product product, tn_value *x, tn_value *weights,
                              bool asymmetric)
{
    bool in_integers = product.id != TN_TOSA_TRANSPOSE_CONV2D && tn_value_is_constant(weights);
    if (in_integers && asymmetric)
        x = take_padding(l, &product, x);
    tn_hybrid_input input = tn_make_hybrid_input(l, x, asymmetric);
    tn_value *sums, *zero_points = input.zero_points;
    if (in_integers) {
        sums = tn_make_sums(l, &product, input.numbers, weights, NULL, 0, 0);
    } else {
        x = tn_make_cast(&l->b, input.numbers, TN_FLOAT32);
        sums = tn_make_sums(l, &product, asymmetric ? tn_make_sub(&l->b, x, zero_points) : x,
                            tn_make_cast(&l->b, weights, TN_FLOAT32), NULL, 0, 0);
    }
    if (product.id == TN_TOSA_MATMUL)
        sums = tn_make_reshape(&l->b, sums, &TN_SHAPE_OF(x->shape.dims[0], weights->shape.dims[0]));
    if (in_integers && asymmetric)
        sums = tn_make_sub(&l->b, sums,
                           tn_make_mul(&l->b, tn_make_cast(&l->b, zero_points, TN_INT32),
                                       weight_totals(l, &product, weights)));
    tn_value *scales = tn_build_constant(
        &l->b, TN_FLOAT32, &TN_SHAPE_OF((int64_t)weights->quant.count), weights->quant.scales);
    /* For one row, a scale for each channel lets the two products share a step. */
    if (weights->quant.count == 1 &&
        (int64_t)tn_value_count(sums) == tn_layer_channels(&product, weights))
        scales =
            tn_make_filled(&l->b, TN_FLOAT32, &TN_SHAPE_OF(tn_layer_channels(&product, weights)),
                           weights->quant.scales[0]);
    return tn_make_mul(&l->b, tn_make_cast(&l->b, sums, TN_FLOAT32),
                       tn_make_mul(&l->b, input.scales, scales));
}

tn_value *tn_make_float_layer(tn_lowering *l, const tn_product *product, tn_value *x,
                              tn_value *weights, tn_value *bias, bool asymmetric)
{
    if (bias && bias->dtype != TN_FLOAT32)
        return tn_refuse_types(l);
    if (weights->dtype == TN_INT8 && weights->quant.count && tn_has_one_zero_point(weights) &&
        weights->quant.zero_points[0] == 0) {
        if (!tn_scales_follow_channels(l, product, weights))
            return x;
        x = hybrid_layer(l, *product, x, weights, asymmetric);
        tn_shape channels = TN_SHAPE_OF(tn_layer_channels(product, weights));
        return bias ? tn_make_add(&l->b, x, tn_make_reshape(&l->b, bias, &channels)) : x;
    }
    weights = tn_dtype_is_integer(weights->dtype) ? tn_make_dequantize(l, weights)
                                                  : tn_make_cast(&l->b, weights, TN_FLOAT32);
    return tn_make_sums(l, product, x, weights, bias, 0, 0);
}

tn_value *tn_make_dense(tn_lowering *l, tn_value *x, tn_value *weights, tn_value *bias,
                        bool asymmetric)
{
    if (!tn_lowering_ok(l))
        return x;
    tn_shape shape = x->shape;
    int last = shape.rank - 1;
    x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(tn_shape_span(&shape, 0, last), shape.dims[last]));
    shape.dims[last] = weights->shape.dims[0];
    x = tn_make_float_layer(l, &tn_dense_product, x, weights, bias, asymmetric);
    return tn_make_reshape(&l->b, x, &shape);
}
