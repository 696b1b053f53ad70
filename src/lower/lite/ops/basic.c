/* Changes of quantisation and of shape. */
#include "lower/lite/quantized.h"

tn_value *tn_lower_quantize(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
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
        return tn_make_cast(l, x, TN_FLOAT32);
    return tn_dtype_is_integer(x->dtype) ? tn_make_dequantize(l, x) : tn_refuse_types(l);
}

tn_value *tn_lower_reshape(tn_lowering *l, const tn_node *node)
{
    return tn_make_reshape(l, node->inputs[0], &node->outputs[0]->shape);
}

tn_value *tn_lower_pad(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0], *filler = tn_optional_input(node, 2);
    int64_t amounts[2 * TN_MAX_RANK];
    for (size_t i = 0; i < tn_value_count(node->inputs[1]); i++)
        amounts[i] = tn_constant_int(node->inputs[1], i);
    if (!filler)
        filler = tn_make_zero_point(l, x->dtype, tn_zero_point_of(l, node->outputs[0]));
    return tn_make_pad(l, x, amounts, filler);
}
