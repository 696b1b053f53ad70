#include "lower/lite/linear.h"

#include <math.h>

#include "lite/types.h"

const tn_product tn_dense_product = {TN_TOSA_MATMUL};

tn_value *tn_make_like(tn_lowering *l, tn_value *x, const tn_shape *shape, const tn_value *like)
{
    tn_value *view = tn_make_view(l, x, shape);
    view->quant = like->quant;
    return view;
}

tn_value *tn_make_float_activation(tn_lowering *l, tn_value *x, int64_t activation)
{
    double low, high;
    if (activation == TN_ACTIVATION_TANH)
        return tn_make_unary(l, TN_TOSA_TANH, x);
    if (activation == TN_ACTIVATION_SIGN_BIT)
        return tn_make_cast(l, tn_make_binary(l, TN_TOSA_GREATER, tn_make_float(l, 0), x),
                            x->dtype);
    if (activation < TN_ACTIVATION_NONE || activation > TN_ACTIVATION_SIGN_BIT)
        return TN_REJECT(l, "activation %" PRId64 " is unknown", activation);
    tn_activation_range(l, (tn_activation)activation, x, &low, &high);
    return tn_make_clamp(l, x, low, high);
}

static tn_value *mean_along(tn_lowering *l, tn_value *x, uint32_t axes)
{
    tn_value *sum = tn_make_reduce(l, TN_TOSA_REDUCE_SUM, x, axes);
    return tn_make_with(l, TN_TOSA_MUL, sum,
                        (double)tn_value_count(sum) / (double)tn_value_count(x));
}

tn_value *tn_make_normalised(tn_lowering *l, tn_value *x, uint32_t axes, bool centred,
                             double epsilon)
{
    if (centred)
        x = tn_make_sub(l, x, mean_along(l, x, axes));
    tn_value *spread =
        tn_make_with(l, TN_TOSA_ADD, mean_along(l, tn_make_mul(l, x, x), axes), epsilon);
    return tn_make_mul(l, x, tn_make_unary(l, TN_TOSA_RSQRT, spread));
}

tn_value *tn_make_cropped(tn_lowering *l, tn_value *x, const tn_window_axis *axes, int count)
{
    tn_shape kept = x->shape;
    for (int i = 0; i < count; i++)
        kept.dims[1 + i] += tn_min(axes[i].pad_after, 0);
    return tn_make_slice(l, x, (int64_t[TN_MAX_RANK]){0}, &kept);
}

void tn_set_window(tn_lowering *l, tn_node *node, const tn_window_axis *axes, int count)
{
    bool pools = tn_is_tosa(node, TN_TOSA_AVG_POOL2D) || tn_is_tosa(node, TN_TOSA_MAX_POOL2D);
    int64_t pad[6] = {0}, stride[3] = {0}, third[3] = {0};
    for (int i = 0; i < count; i++) {
        pad[2 * i] = axes[i].pad_before;
        pad[2 * i + 1] = tn_max(axes[i].pad_after, 0);
        stride[i] = axes[i].stride;
        third[i] = pools ? axes[i].kernel : axes[i].dilation;
    }
    tn_set_ints(&l->b, &node->attrs, "pad", pad, 2 * (size_t)count);
    tn_set_ints(&l->b, &node->attrs, "stride", stride, (size_t)count);
    tn_set_ints(&l->b, &node->attrs, pools ? "kernel" : "dilation", third, (size_t)count);
}

static int64_t channel_count(const tn_product *product, const tn_value *weights)
{
    return weights->shape.dims[product->id == TN_TOSA_DEPTHWISE_CONV2D ? 3 : 0];
}

static tn_dtype sum_type(tn_dtype input)
{
    return input == TN_INT8 ? TN_INT32 : input == TN_INT16 ? TN_INT48 : input;
}

/* Constant weights make a 1x1 convolution, whose weights the planner packs. */
static tn_value *dense_sums(tn_lowering *l, tn_value *x, tn_value *weights, tn_value *bias,
                            int32_t x_zero_point, int32_t weights_zero_point)
{
    int64_t rows = x->shape.dims[0], depth = x->shape.dims[1], units = weights->shape.dims[0];
    tn_value *sums;
    if (tn_value_is_constant(weights) || x->dtype == TN_INT16 || x->dtype != weights->dtype) {
        tn_window_axis point = {.input = 1, .kernel = 1, .stride = 1, .dilation = 1, .output = 1};
        x = tn_make_reshape(l, x, &TN_SHAPE_OF(rows, 1, 1, depth));
        weights = tn_make_reshape(l, weights, &TN_SHAPE_OF(units, 1, 1, depth));
        sums = tn_make_sums(l, &(tn_product){TN_TOSA_CONV2D, {point, point}}, x, weights, bias,
                            x_zero_point, weights_zero_point);
    } else {
        weights = tn_make_rank(l, tn_make_transpose(l, weights, TN_INTS(1, 0)), 3);
        sums = tn_make_matmul(l, tn_make_rank(l, x, 3), weights, x_zero_point, weights_zero_point);
        if (bias)
            sums = tn_make_add(l, sums, tn_make_reshape(l, bias, &TN_SHAPE_OF(units)));
    }
    return sums;
}

static void set_transposed_window(tn_lowering *l, tn_node *node, const tn_window_axis *axes)
{
    int64_t pad[4];
    for (int i = 0; i < 2; i++) {
        int64_t full = (node->inputs[0]->shape.dims[1 + i] - 1) * axes[i].stride + axes[i].kernel;
        pad[2 * i] = -axes[i].pad_before;
        pad[2 * i + 1] = axes[i].input + axes[i].pad_before - full;
    }
    tn_set_ints(&l->b, &node->attrs, "out_pad", pad, 4);
    tn_set_ints(&l->b, &node->attrs, "stride", TN_INTS(axes[0].stride, axes[1].stride));
}

/* Drops the input that would land wholly past the output. */
static tn_value *crop_for_transposed(tn_lowering *l, tn_value *x, const tn_window_axis *axes)
{
    tn_shape kept = x->shape;
    for (int i = 0; i < 2; i++)
        kept.dims[1 + i] = tn_min(kept.dims[1 + i],
                                  tn_divide_up(axes[i].input + axes[i].pad_before, axes[i].stride));
    return tn_make_slice(l, x, (int64_t[TN_MAX_RANK]){0}, &kept);
}

tn_value *tn_make_sums(tn_lowering *l, const tn_product *product, tn_value *x, tn_value *weights,
                       tn_value *bias, int32_t x_zero_point, int32_t weights_zero_point)
{
    if (product->id == TN_TOSA_MATMUL)
        return dense_sums(l, x, weights, bias, x_zero_point, weights_zero_point);
    tn_dtype dtype = sum_type(x->dtype);
    tn_shape channels = TN_SHAPE_OF(channel_count(product, weights));
    bias = bias ? tn_make_cast(l, tn_make_reshape(l, bias, &channels), dtype)
                : tn_make_filled(l, dtype, &channels, 0);
    if (product->id == TN_TOSA_DEPTHWISE_CONV2D) {
        const int64_t *dims = weights->shape.dims, inputs = x->shape.dims[3];
        weights =
            tn_make_reshape(l, weights, &TN_SHAPE_OF(dims[1], dims[2], inputs, dims[3] / inputs));
    }
    int axis_count = product->id == TN_TOSA_CONV3D ? 3 : 2;
    bool is_transposed = product->id == TN_TOSA_TRANSPOSE_CONV2D;
    x = is_transposed ? crop_for_transposed(l, x, product->axes)
                      : tn_make_cropped(l, x, product->axes, axis_count);
    tn_value *x_zero = tn_make_zero_point(l, x->dtype, x_zero_point);
    tn_value *weights_zero = tn_make_zero_point(l, weights->dtype, weights_zero_point);
    tn_node *node =
        tn_start_op(l, product->id, TN_VALUES(x, weights, bias, x_zero, weights_zero), dtype);
    if (!tn_lowering_ok(l))
        return x;
    if (is_transposed)
        set_transposed_window(l, node, product->axes);
    else
        tn_set_window(l, node, product->axes, axis_count);
    tn_set_int(&l->b, &node->attrs, "acc_type", dtype);
    tn_set_int(&l->b, &node->attrs, "local_bound", false);
    if (product->groups > 1)
        tn_set_int(&l->b, &node->attrs, "groups", product->groups);
    return tn_finish_op(l, node);
}

static bool has_one_zero_point(const tn_value *value)
{
    for (size_t i = 1; i < value->quant.count; i++)
        if (value->quant.zero_points[i] != value->quant.zero_points[0])
            return false;
    return true;
}

static bool scales_follow_channels(tn_lowering *l, const tn_product *product,
                                   const tn_value *weights)
{
    int axis = product->id == TN_TOSA_DEPTHWISE_CONV2D ? 3 : 0;
    if (weights->quant.count > 1 &&
        (weights->quant.axis != axis || (int64_t)weights->quant.count != weights->shape.dims[axis]))
        TN_REFUSE(l, "the weights' scales must lie along the output channels, not axis %d",
                  weights->quant.axis);
    return tn_lowering_ok(l);
}

/* TOSA has one zero point for all the weights, so several are taken off beforehand. */
static tn_value *centred_weights(tn_lowering *l, tn_value *weights)
{
    tn_shape along = {weights->shape.rank};
    for (int axis = 0; axis < along.rank; axis++)
        along.dims[axis] = axis == weights->quant.axis ? (int64_t)weights->quant.count : 1;
    tn_value *zero_points = tn_build_constant(&l->b, TN_INT64, &along, weights->quant.zero_points);
    return tn_make_sub(l, tn_make_cast(l, weights, TN_INT16),
                       tn_make_cast(l, zero_points, TN_INT16));
}

tn_value *tn_float_layer_weights(tn_lowering *l, const tn_node *node, size_t index)
{
    tn_value *weights = tn_optional_input(node, index);
    const tn_value *source = tn_optional_input(l->source, index);
    if (!weights || source->dtype != TN_UINT8 || !tn_value_is_constant(source) ||
        !source->quant.count || source->quant.zero_points[0] != 0 || !has_one_zero_point(source))
        return weights;
    weights = tn_build_constant(&l->b, TN_INT8, &source->shape, source->data);
    weights->quant = source->quant;
    return weights;
}

static tn_value *quotient(tn_lowering *l, tn_value *x, tn_value *y)
{
    return tn_make_binary(l, TN_TOSA_DIVIDE, x, y);
}

/* `range`, or `otherwise` where it is 0. */
static tn_value *unless_zero(tn_lowering *l, tn_value *range, double otherwise)
{
    return tn_make_select(l, tn_make_with(l, TN_TOSA_EQUAL, range, 0), tn_make_float(l, otherwise),
                          range);
}

enum {
    NUMBERS,
    SCALES,
    ZERO_POINTS
};

static void quantize_asymmetric(tn_lowering *l, tn_value *x, tn_value **results)
{
    tn_value *low = tn_make_clamp(l, tn_make_reduce(l, TN_TOSA_REDUCE_MIN, x, 2), -INFINITY, 0);
    tn_value *high = tn_make_clamp(l, tn_make_reduce(l, TN_TOSA_REDUCE_MAX, x, 2), 0, INFINITY);
    tn_value *range = unless_zero(l, tn_make_sub(l, high, low), 255);
    tn_value *scales = results[SCALES] = tn_make_with(l, TN_TOSA_DIVIDE, range, 255);
    tn_value *zero = tn_make_sub(l, tn_make_float(l, -128), quotient(l, low, scales));
    zero = results[ZERO_POINTS] =
        tn_make_cast(l, tn_make_round(l, zero, 1, 0, TN_INT8), TN_FLOAT32);
    x = tn_make_add(l, tn_make_mul(l, x, quotient(l, tn_make_float(l, 1), scales)), zero);
    results[NUMBERS] = tn_make_round(l, x, 1, 0, TN_INT8);
}

static void quantize_symmetric(tn_lowering *l, tn_value *x, tn_value **results)
{
    tn_value *range = tn_make_reduce(l, TN_TOSA_REDUCE_MAX, tn_make_unary(l, TN_TOSA_ABS, x), 2);
    range = unless_zero(l, range, 127);
    results[SCALES] = tn_make_with(l, TN_TOSA_DIVIDE, range, 127);
    x = tn_make_mul(l, x, quotient(l, tn_make_float(l, 127), range));
    results[NUMBERS] = tn_make_round(l, x, 1, 0, TN_INT8);
}

tn_hybrid_input tn_make_hybrid_input(tn_lowering *l, tn_value *x, bool asymmetric)
{
    tn_shape shape = x->shape, per_item = x->shape;
    for (int axis = 1; axis < per_item.rank; axis++)
        per_item.dims[axis] = 1;
    x = tn_make_reshape(l, x, &TN_SHAPE_OF(shape.dims[0], tn_shape_span(&shape, 1, shape.rank)));
    tn_composite c = tn_begin_composite(l, "quantize_rows", &x, 1);
    tn_value *results[3];
    (asymmetric ? quantize_asymmetric : quantize_symmetric)(l, c.inputs[0], results);
    tn_end_composite_list(l, &c, results, asymmetric ? 3 : 2);
    tn_hybrid_input input = {.numbers = tn_make_reshape(l, results[NUMBERS], &shape)};
    input.scales = tn_make_reshape(l, results[SCALES], &per_item);
    if (asymmetric)
        input.zero_points = tn_make_reshape(l, results[ZERO_POINTS], &per_item);
    return input;
}

static tn_value *weight_totals(tn_lowering *l, const tn_product *product, const tn_value *weights)
{
    void *data;
    size_t channels = (size_t)channel_count(product, weights), count = tn_value_count(weights);
    tn_value *totals =
        tn_build_blank_constant(&l->b, TN_INT32, &TN_SHAPE_OF((int64_t)channels), &data);
    bool channels_last = product->id == TN_TOSA_DEPTHWISE_CONV2D;
    for (size_t i = 0; data && i < count; i++)
        ((uint32_t *)data)[channels_last ? i % channels : i / (count / channels)] +=
            (uint32_t)((const int8_t *)weights->data)[i];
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
    return tn_make_pad(l, x, amounts, tn_make_float(l, 0));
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
        x = tn_make_cast(l, input.numbers, TN_FLOAT32);
        sums = tn_make_sums(l, &product, asymmetric ? tn_make_sub(l, x, zero_points) : x,
                            tn_make_cast(l, weights, TN_FLOAT32), NULL, 0, 0);
    }
    if (product.id == TN_TOSA_MATMUL)
        sums = tn_make_reshape(l, sums, &TN_SHAPE_OF(x->shape.dims[0], weights->shape.dims[0]));
    if (in_integers && asymmetric)
        sums = tn_make_sub(l, sums,
                           tn_make_mul(l, tn_make_cast(l, zero_points, TN_INT32),
                                       weight_totals(l, &product, weights)));
    tn_value *scales = tn_build_constant(
        &l->b, TN_FLOAT32, &TN_SHAPE_OF((int64_t)weights->quant.count), weights->quant.scales);
    /* For one row, a scale for each channel lets the two products share a step. */
    if (weights->quant.count == 1 &&
        (int64_t)tn_value_count(sums) == channel_count(&product, weights))
        scales = tn_make_filled(l, TN_FLOAT32, &TN_SHAPE_OF(channel_count(&product, weights)),
                                weights->quant.scales[0]);
    return tn_make_mul(l, tn_make_cast(l, sums, TN_FLOAT32), tn_make_mul(l, input.scales, scales));
}

tn_value *tn_make_float_layer(tn_lowering *l, const tn_product *product, tn_value *x,
                              tn_value *weights, tn_value *bias, bool asymmetric)
{
    if (bias && bias->dtype != TN_FLOAT32)
        return tn_refuse_types(l);
    if (weights->dtype == TN_INT8 && weights->quant.count && has_one_zero_point(weights) &&
        weights->quant.zero_points[0] == 0) {
        if (!scales_follow_channels(l, product, weights))
            return x;
        x = hybrid_layer(l, *product, x, weights, asymmetric);
        tn_shape channels = TN_SHAPE_OF(channel_count(product, weights));
        return bias ? tn_make_add(l, x, tn_make_reshape(l, bias, &channels)) : x;
    }
    weights = tn_dtype_is_integer(weights->dtype) ? tn_make_dequantize(l, weights)
                                                  : tn_make_cast(l, weights, TN_FLOAT32);
    return tn_make_sums(l, product, x, weights, bias, 0, 0);
}

tn_value *tn_make_dense(tn_lowering *l, tn_value *x, tn_value *weights, tn_value *bias,
                        bool asymmetric)
{
    if (!tn_lowering_ok(l))
        return x;
    tn_shape shape = x->shape;
    int last = shape.rank - 1;
    x = tn_make_reshape(l, x, &TN_SHAPE_OF(tn_shape_span(&shape, 0, last), shape.dims[last]));
    shape.dims[last] = weights->shape.dims[0];
    x = tn_make_float_layer(l, &tn_dense_product, x, weights, bias, asymmetric);
    return tn_make_reshape(l, x, &shape);
}

/* The kernels for one scale multiply the two scales as floats, and those for a scale a channel as
 * doubles. The signed convolutions are all of the second kind, and so are tflite-micro's
 * FULLY_CONNECTED and all of LiteRT's layers. */
static bool multiplies_as_floats(tn_lowering *l, const tn_product *product, const tn_value *weights)
{
    if (l->rounding == TN_ROUNDING_LITERT ||
        (l->rounding == TN_ROUNDING_MICRO && tn_is_lite(l->source, TN_LITE_FULLY_CONNECTED)))
        return false;
    return weights->quant.count == 1 &&
           (product->id == TN_TOSA_MATMUL || l->source->outputs[0]->dtype == TN_UINT8);
}

static tn_value *scale_sums(tn_lowering *l, const tn_node *node, const tn_product *product,
                            tn_value *sums, const tn_value *x, const tn_value *weights)
{
    const tn_value *output = node->outputs[0];
    bool in_reals = l->rounding == TN_ROUNDING_LITERT &&
                    tn_is_lite(node, TN_LITE_FULLY_CONNECTED) &&
                    tn_attr_int(&node->attrs, "weights_format") == TN_WEIGHTS_DEFAULT;
    bool as_floats = multiplies_as_floats(l, product, weights);
    size_t count = (size_t)tn_max((int64_t)weights->quant.count, 1);
    float x_scale = tn_scale_of(l, x), output_scale = tn_scale_of(l, output);
    double *factors = tn_build_array(&l->b, count, sizeof *factors);
    tn_multiplier *multipliers = tn_build_array(&l->b, count, sizeof *multipliers);
    for (size_t i = 0; multipliers && i < count; i++) {
        float scale = tn_channel_scale_of(l, weights, i);
        factors[i] =
            (as_floats ? (float)(x_scale * scale) : (double)x_scale * scale) / output_scale;
        multipliers[i] = tn_multiplier_of(factors[i]);
    }
    int32_t zero_point = tn_zero_point_of(l, output);
    if (!in_reals)
        return tn_make_rescale_channels(l, sums, multipliers, count, 0, zero_point, output->dtype);
    tn_value *reals = tn_build_constant(&l->b, TN_FLOAT64, &TN_SHAPE_OF((int64_t)count), factors);
    tn_node *rescale = tn_start_op(l, TN_TOSA_RESCALE_REAL, TN_VALUES(sums, reals), output->dtype);
    tn_set_int(&l->b, &rescale->attrs, "zero_point", zero_point);
    return tn_finish_op(l, rescale);
}

/* Sums of int16 are scaled as 64-bit numbers unless the node asks for 32. */
static bool has_narrow_sums(const tn_node *node, const tn_value *bias)
{
    if (bias)
        return bias->dtype == TN_INT32;
    return tn_lite_dtype_of_code(tn_attr_int(&node->attrs, "quantized_bias_type")) == TN_INT32;
}

tn_value *tn_make_quantized_layer(tn_lowering *l, const tn_node *node, const tn_product *product,
                                  tn_value *x, tn_value *weights, tn_value *bias)
{
    bool is_wide = x->dtype == TN_INT16;
    if ((x->dtype != TN_INT8 && !is_wide) ||
        (weights->dtype != TN_INT8 && !(is_wide && weights->dtype == TN_INT16)) ||
        (bias && bias->dtype != TN_INT32 && !(is_wide && bias->dtype == TN_INT64)))
        return tn_refuse_types(l);
    if (!scales_follow_channels(l, product, weights))
        return x;
    bool is_plain = has_one_zero_point(weights);
    tn_value *sums =
        tn_make_sums(l, product, x, is_plain ? weights : centred_weights(l, weights), bias,
                     tn_zero_point_of(l, x), is_plain ? tn_zero_point_of(l, weights) : 0);
    if (is_wide && has_narrow_sums(node, bias))
        sums = tn_make_narrow(l, sums, 0, TN_INT32);
    return scale_sums(l, node, product, sums, x, weights);
}
