/* Layers from integers to integers. */
#include "lower/lite/layers/layers.h"

#include "lite/types.h"

/* TOSA has one zero point for all the weights, so several are taken off beforehand. */
static tn_value *centred_weights(tn_lowering *l, tn_value *weights)
{
    tn_shape along = {weights->shape.rank};
    for (int axis = 0; axis < along.rank; axis++)
        along.dims[axis] = axis == weights->quant.axis ? (int64_t)weights->quant.count : 1;
    tn_value *zero_points = tn_build_constant(&l->b, TN_INT64, &along, weights->quant.zero_points);
    return tn_make_sub(&l->b, tn_make_cast(&l->b, weights, TN_INT16),
                       tn_make_cast(&l->b, zero_points, TN_INT16));
}

/* The kernels for one scale multiply the two scales as floats, and those for a scale a channel as
 * doubles. The signed convolutions are all of the second kind, and so are tflite-micro's
 * FULLY_CONNECTED and all of LiteRT's layers, which alone take int16 weights. */
static bool multiplies_as_floats(tn_lowering *l, const tn_product *product, const tn_value *weights)
{
    if (l->b.rounding == TN_ROUNDING_LITERT || weights->dtype == TN_INT16 ||
        (l->b.rounding == TN_ROUNDING_MICRO && tn_is_lite(l->source, TN_LITE_FULLY_CONNECTED)))
        return false;
    return weights->quant.count == 1 &&
           (product->id == TN_TOSA_MATMUL || l->source->outputs[0]->dtype == TN_UINT8);
}

static tn_value *scale_sums(tn_lowering *l, const tn_node *node, const tn_product *product,
                            tn_value *sums, const tn_value *x, const tn_value *weights)
{
    const tn_value *output = node->outputs[0];
    bool in_reals = l->b.rounding == TN_ROUNDING_LITERT && weights->dtype != TN_INT16 &&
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
    tn_node *rescale =
        tn_start_op(&l->b, TN_TOSA_RESCALE_REAL, TN_VALUES(sums, reals), output->dtype);
    tn_set_int(&l->b, &rescale->attrs, "zero_point", zero_point);
    return tn_finish_op(&l->b, rescale);
}

/* Sums of int16 by int8 are scaled as 64-bit numbers unless the node asks for 32. */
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
    if (!tn_scales_follow_channels(l, product, weights))
        return x;
    bool is_plain = tn_has_one_zero_point(weights);
    tn_value *sums =
        tn_make_sums(l, product, x, is_plain ? weights : centred_weights(l, weights), bias,
                     tn_zero_point_of(l, x), is_plain ? tn_zero_point_of(l, weights) : 0);
    if (is_wide && weights->dtype == TN_INT8 && has_narrow_sums(node, bias))
        sums = tn_make_narrow(l, sums, 0, TN_INT32);
    return scale_sums(l, node, product, sums, x, weights);
}
