/* Changes of quantisation and of shape. */
#include "lower/lite/quantized.h"

static tn_value *quantize_channels(tn_lowering *l, tn_value *x, const tn_value *like)
{
    const tn_quant *quant = &like->quant;
    tn_shape along = {x->shape.rank};
    for (int axis = 0; axis < along.rank; axis++)
        along.dims[axis] = axis == quant->axis ? x->shape.dims[axis] : 1;
    if (tn_shape_count(&along) != (int64_t)quant->count)
        return TN_REJECT(l, "the output has %zu scales along axis %d of shape %s", quant->count,
                         quant->axis, tn_shape_text(&x->shape).text);
    for (size_t i = 0; i < quant->count; i++)
        tn_channel_scale_of(l, like, i);
    x = tn_make_binary(&l->b, TN_TOSA_DIVIDE, x,
                       tn_build_constant(&l->b, TN_FLOAT32, &along, quant->scales));
    x = tn_make_round(l, tn_make_clamp(&l->b, x, -0x1p30, 0x1p30), 1, 0, TN_INT32);
    tn_value *zero_points = tn_build_constant(&l->b, TN_INT64, &along, quant->zero_points);
    x = tn_make_add(&l->b, x, tn_make_cast(&l->b, zero_points, TN_INT32));
    return tn_make_narrow(l, x, 0, like->dtype);
}

tn_value *tn_lower_quantize(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    if (x->dtype == TN_FLOAT32 && node->outputs[0]->quant.count > 1)
        return quantize_channels(l, x, node->outputs[0]);
    if (x->dtype == TN_FLOAT32)
        return tn_make_quantize(l, x, node->outputs[0]);
    if (x->dtype == TN_INT8 || x->dtype == TN_INT16 || x->dtype == TN_INT32)
        return tn_make_requantize(l, x, node->outputs[0]);
    return tn_refuse_types(l);
}

tn_value *tn_lower_dequantize(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    if (tn_dtype_is_float(x->dtype))
        return tn_make_cast(&l->b, x, TN_FLOAT32);
    return tn_dtype_is_integer(x->dtype) ? tn_make_dequantize(l, x) : tn_refuse_types(l);
}

tn_value *tn_lower_reshape(tn_lowering *l, const tn_node *node)
{
    return tn_make_reshape(&l->b, node->inputs[0], &node->outputs[0]->shape);
}

tn_value *tn_lower_pad(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0], *filler = tn_optional_input(node, 2);
    int64_t amounts[2 * TN_MAX_RANK];
    for (size_t i = 0; i < tn_value_count(node->inputs[1]); i++)
        amounts[i] = tn_constant_int(node->inputs[1], i);
    if (!filler)
        filler = tn_make_zero_point(&l->b, x->dtype, tn_zero_point_of(l, node->outputs[0]));
    return tn_make_pad(&l->b, x, amounts, filler);
}
