/* The sums of products that every kind of layer starts from. */
#include "lower/lite/layers/layers.h"

const tn_product tn_dense_product = {TN_TOSA_MATMUL};

tn_value *tn_make_cropped(tn_lowering *l, tn_value *x, const tn_window_axis *axes, int count)
{
    tn_shape kept = x->shape;
    for (int i = 0; i < count; i++)
        kept.dims[1 + i] += tn_min(axes[i].pad_after, 0);
    return tn_make_slice(&l->b, x, (int64_t[TN_MAX_RANK]){0}, &kept);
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

int64_t tn_layer_channels(const tn_product *product, const tn_value *weights)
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
        x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(rows, 1, 1, depth));
        weights = tn_make_reshape(&l->b, weights, &TN_SHAPE_OF(units, 1, 1, depth));
        sums = tn_make_sums(l, &(tn_product){TN_TOSA_CONV2D, {point, point}}, x, weights, bias,
                            x_zero_point, weights_zero_point);
    } else {
        weights = tn_make_rank(&l->b, tn_make_transpose(&l->b, weights, TN_INTS(1, 0)), 3);
        sums = tn_make_matmul(&l->b, tn_make_rank(&l->b, x, 3), weights, x_zero_point,
                              weights_zero_point);
        if (bias)
            sums = tn_make_add(&l->b, sums, tn_make_reshape(&l->b, bias, &TN_SHAPE_OF(units)));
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
    return tn_make_slice(&l->b, x, (int64_t[TN_MAX_RANK]){0}, &kept);
}

tn_value *tn_make_sums(tn_lowering *l, const tn_product *product, tn_value *x, tn_value *weights,
                       tn_value *bias, int32_t x_zero_point, int32_t weights_zero_point)
{
    if (product->id == TN_TOSA_MATMUL)
        return dense_sums(l, x, weights, bias, x_zero_point, weights_zero_point);
    tn_dtype dtype = sum_type(x->dtype);
    tn_shape channels = TN_SHAPE_OF(tn_layer_channels(product, weights));
    bias = bias ? tn_make_cast(&l->b, tn_make_reshape(&l->b, bias, &channels), dtype)
                : tn_make_filled(&l->b, dtype, &channels, 0);
    if (product->id == TN_TOSA_DEPTHWISE_CONV2D) {
        const int64_t *dims = weights->shape.dims, inputs = x->shape.dims[3];
        weights = tn_make_reshape(&l->b, weights,
                                  &TN_SHAPE_OF(dims[1], dims[2], inputs, dims[3] / inputs));
    }
    int axis_count = product->id == TN_TOSA_CONV3D ? 3 : 2;
    bool is_transposed = product->id == TN_TOSA_TRANSPOSE_CONV2D;
    x = is_transposed ? crop_for_transposed(l, x, product->axes)
                      : tn_make_cropped(l, x, product->axes, axis_count);
    tn_value *x_zero = tn_make_zero_point(&l->b, x->dtype, x_zero_point);
    tn_value *weights_zero = tn_make_zero_point(&l->b, weights->dtype, weights_zero_point);
    tn_node *node =
        tn_start_op(&l->b, product->id, TN_VALUES(x, weights, bias, x_zero, weights_zero), dtype);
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
    return tn_finish_op(&l->b, node);
}

bool tn_has_one_zero_point(const tn_value *value)
{
    for (size_t i = 1; i < value->quant.count; i++)
        if (value->quant.zero_points[i] != value->quant.zero_points[0])
            return false;
    return true;
}

bool tn_scales_follow_channels(tn_lowering *l, const tn_product *product, const tn_value *weights)
{
    int axis = product->id == TN_TOSA_DEPTHWISE_CONV2D ? 3 : 0;
    if (weights->quant.count > 1 &&
        (weights->quant.axis != axis || (int64_t)weights->quant.count != weights->shape.dims[axis]))
        TN_REFUSE(l, "the weights' scales must lie along the output channels, not axis %d",
                  weights->quant.axis);
    return tn_lowering_ok(l);
}
