/* Convolutions and pooling. */
#include "lower/lite/layers/layers.h"

static bool scales_differ(const tn_value *weights)
{
    for (size_t i = 1; i < weights->quant.count; i++)
        if (weights->quant.scales[i] != weights->quant.scales[0])
            return true;
    return false;
}

static tn_value *convolve(tn_lowering *l, const tn_node *node, const tn_product *product,
                          tn_value *x, tn_value *bias)
{
    if (x->dtype == TN_FLOAT32) {
        tn_value *weights = tn_float_layer_weights(l, node, 1);
        /* Only the oldest of TFLite's hybrid kernels is symmetric. */
        bool asymmetric =
            product->id != TN_TOSA_CONV2D || product->groups > 1 || scales_differ(weights);
        x = tn_make_float_layer(l, product, x, weights, bias, asymmetric);
    } else {
        x = tn_make_quantized_layer(l, node, product, x, node->inputs[1], bias);
    }
    return tn_make_fused_activation(l, node, x);
}

tn_value *tn_lower_conv_2d(tn_lowering *l, const tn_node *node)
{
    tn_product product = {TN_TOSA_CONV2D};
    tn_lowering_check(l, tn_window_2d(node, product.axes, l->b.err));
    product.groups = node->inputs[0]->shape.dims[3] / node->inputs[1]->shape.dims[3];
    return convolve(l, node, &product, node->inputs[0], tn_optional_input(node, 2));
}

tn_value *tn_lower_depthwise_conv_2d(tn_lowering *l, const tn_node *node)
{
    tn_product product = {TN_TOSA_DEPTHWISE_CONV2D};
    tn_lowering_check(l, tn_window_2d(node, product.axes, l->b.err));
    return convolve(l, node, &product, node->inputs[0], tn_optional_input(node, 2));
}

/* The input of a transposed convolution. If the output's shape arrives as data, the plan is for the
 * file's. Any other then fails the run, as an index out of range. */
static tn_value *input_if_shape_holds(tn_lowering *l, const tn_node *node)
{
    tn_value *asked = node->inputs[0], *x = node->inputs[2];
    if (asked->data || !tn_value_count(x))
        return x;
    void *sizes;
    tn_value *planned = tn_build_blank_constant(&l->b, asked->dtype, &asked->shape, &sizes);
    for (size_t i = 0; sizes && i < tn_value_count(asked); i++)
        tn_store_int(asked->dtype, sizes, i, node->outputs[0]->shape.dims[i]);
    tn_value *same = tn_make_binary(&l->b, TN_TOSA_EQUAL, asked, planned);
    same = tn_make_reduce(&l->b, TN_TOSA_REDUCE_ALL, same, 1);
    tn_value *index =
        tn_make_cast(&l->b, tn_make_unary(&l->b, TN_TOSA_LOGICAL_NOT, same), TN_INT32);
    tn_value *row = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(1, 1, (int64_t)tn_value_count(x)));
    row = tn_make_view(&l->b, tn_make_gather(&l->b, row, tn_make_rank(&l->b, index, 2)), &x->shape);
    if (tn_lowering_ok(l))
        row->quant = x->quant;
    return row;
}

tn_value *tn_lower_transpose_conv(tn_lowering *l, const tn_node *node)
{
    tn_product product = {TN_TOSA_TRANSPOSE_CONV2D};
    tn_lowering_check(l, tn_transposed_window(node, product.axes, l->b.err));
    return convolve(l, node, &product, input_if_shape_holds(l, node), tn_optional_input(node, 3));
}

static tn_value *convolve_3d(tn_lowering *l, const tn_node *node, const tn_product *product,
                             tn_value *x, tn_value *weights, tn_value *bias)
{
    if (x->dtype != TN_FLOAT32 || weights->dtype != TN_FLOAT32)
        return tn_refuse_types(l);
    return tn_make_fused_activation(l, node,
                                    tn_make_float_layer(l, product, x, weights, bias, false));
}

tn_value *tn_lower_conv_3d(tn_lowering *l, const tn_node *node)
{
    tn_product product = {TN_TOSA_CONV3D};
    tn_lowering_check(l, tn_window_3d(node, product.axes, l->b.err));
    tn_value *weights = tn_make_transpose(&l->b, node->inputs[1], TN_INTS(4, 0, 1, 2, 3));
    return convolve_3d(l, node, &product, node->inputs[0], weights, tn_optional_input(node, 2));
}

/* Puts stride - 1 zeros after each element along `axis`. */
static tn_value *spread(tn_lowering *l, tn_value *x, int axis, int64_t stride)
{
    tn_shape shape = x->shape;
    x = tn_make_reshape(&l->b, x,
                        &TN_SHAPE_OF(tn_shape_span(&shape, 0, axis + 1), 1,
                                     tn_shape_span(&shape, axis + 1, shape.rank)));
    x = tn_make_pad(&l->b, x, (int64_t[2 * TN_MAX_RANK]){0, 0, 0, stride - 1},
                    tn_make_float(&l->b, 0));
    shape.dims[axis] *= tn_lowering_ok(l) ? stride : 1;
    return tn_make_reshape(&l->b, x, &shape);
}

/* TOSA has none, so it is a convolution of the spread input with the reversed weights. */
tn_value *tn_lower_conv_3d_transpose(tn_lowering *l, const tn_node *node)
{
    tn_product product = {TN_TOSA_CONV3D};
    tn_lowering_check(l, tn_transposed_window(node, product.axes, l->b.err));
    tn_value *x = input_if_shape_holds(l, node);
    tn_value *weights = tn_make_transpose(&l->b, node->inputs[1], TN_INTS(3, 0, 1, 2, 4));
    for (int i = 0; i < 3 && x->dtype == TN_FLOAT32; i++) {
        tn_window_axis *axis = &product.axes[i];
        x = spread(l, x, 1 + i, axis->stride);
        weights = tn_make_reverse(&l->b, weights, 1 + i);
        axis->pad_after = axis->input + axis->pad_before - x->shape.dims[1 + i];
        axis->pad_before = (axis->kernel - 1) * axis->dilation - axis->pad_before;
        axis->stride = 1;
    }
    return convolve_3d(l, node, &product, x, weights, tn_optional_input(node, 3));
}

static tn_value *pool(tn_lowering *l, const tn_node *node, tn_tosa_id id, tn_value *x)
{
    tn_window_axis axes[2];
    if (x->dtype != TN_FLOAT32 && x->dtype != TN_INT8 && x->dtype != TN_INT16)
        return tn_refuse_types(l);
    tn_lowering_check(l, tn_window_2d(node, axes, l->b.err));
    /* TFLite averages the stored numbers and rounds halves away from the stored 0. */
    tn_value *zero =
        tn_make_zero_point(&l->b, x->dtype, l->source->inputs[0]->dtype == TN_UINT8 ? -128 : 0);
    tn_value *operands[] = {tn_make_cropped(l, x, axes, 2), zero, zero};
    tn_node *pooling = tn_start_op(&l->b, id, operands, id == TN_TOSA_AVG_POOL2D ? 3 : 1, x->dtype);
    if (!tn_lowering_ok(l))
        return x;
    tn_set_window(l, pooling, axes, 2);
    if (id == TN_TOSA_AVG_POOL2D)
        tn_set_int(&l->b, &pooling->attrs, "acc_type",
                   x->dtype == TN_FLOAT32 ? x->dtype : TN_INT32);
    else
        tn_set_int(&l->b, &pooling->attrs, "nan_mode", TN_NAN_PROPAGATE);
    return tn_finish_op(&l->b, pooling);
}

tn_value *tn_lower_average_pool_2d(tn_lowering *l, const tn_node *node)
{
    return tn_make_fused_activation(l, node, pool(l, node, TN_TOSA_AVG_POOL2D, node->inputs[0]));
}

tn_value *tn_lower_max_pool_2d(tn_lowering *l, const tn_node *node)
{
    return tn_make_fused_activation(l, node, pool(l, node, TN_TOSA_MAX_POOL2D, node->inputs[0]));
}

tn_value *tn_lower_l2_pool_2d(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    if (x->dtype != TN_FLOAT32)
        return tn_refuse_types(l);
    x = pool(l, node, TN_TOSA_AVG_POOL2D, tn_make_mul(&l->b, x, x));
    return tn_make_fused_activation(l, node, tn_make_root(l, x));
}
