/* FULLY_CONNECTED and BATCH_MATMUL. */
#include "lite/details.h"
#include "lower/lite/layers/layers.h"

/* The stored order is blocks of rows by columns, with either within a block running first. */
static tn_value *unshuffled_weights(tn_lowering *l, const tn_node *node, tn_value *weights)
{
    int64_t format = tn_attr_int(&node->attrs, "weights_format");
    int64_t units = weights->shape.dims[0], depth = weights->shape.dims[1];
    const tn_value *source = l->source->inputs[1];
    tn_value *blocks;
    if (format == TN_WEIGHTS_DEFAULT)
        return weights;
    if (format == TN_WEIGHTS_SHUFFLED_16X1_FLOAT32 && units % 16 == 0) {
        blocks = tn_make_reshape(&l->b, weights, &TN_SHAPE_OF(units / 16, depth, 16, 1));
    } else if (format == TN_WEIGHTS_SHUFFLED_4X16_INT8 && units % 4 == 0 && depth % 16 == 0 &&
               source->dtype == TN_UINT8 && tn_value_is_constant(source)) {
        /* These are stored with 128 taken off already. */
        blocks = tn_build_constant(&l->b, TN_INT8, &TN_SHAPE_OF(units / 4, depth / 16, 4, 16),
                                   source->data);
    } else {
        return TN_REJECT(l, "weights format %" PRId64 " does not suit %s weights of shape %s",
                         format, tn_dtype_label(source->dtype),
                         tn_shape_text(&weights->shape).text);
    }
    blocks = tn_make_transpose(&l->b, blocks, TN_INTS(0, 2, 1, 3));
    return tn_make_like(l, blocks, &weights->shape, weights);
}

static tn_value *as_rows(tn_lowering *l, tn_value *x, int64_t depth)
{
    return tn_make_like(l, x, &TN_SHAPE_OF((int64_t)tn_value_count(x) / depth, depth), x);
}

/* x as a hybrid layer sees it: each row rounded to 8 bits of its own range. */
static tn_value *rounded_rows(tn_lowering *l, tn_value *x, bool asymmetric)
{
    tn_hybrid_input input =
        tn_make_hybrid_input(l, as_rows(l, x, x->shape.dims[x->shape.rank - 1]), asymmetric);
    tn_value *rows = tn_make_cast(&l->b, input.numbers, TN_FLOAT32);
    if (asymmetric)
        rows = tn_make_sub(&l->b, rows, input.zero_points);
    return tn_make_reshape(&l->b, tn_make_mul(&l->b, rows, input.scales), &x->shape);
}

/* TFLite's older kernel, for weights with no block_shape, is asymmetric whatever the option. */
static tn_value *rounded_for_blocks(tn_lowering *l, const tn_node *node, tn_value *x)
{
    const tn_lite_tensor *weights = tn_lite_tensor_of(l->source->inputs[1]);
    if (weights->scheme != TN_QUANT_BLOCKWISE || !tn_lowering_ok(l))
        return x;
    return rounded_rows(l, x,
                        tn_attr_int(&node->attrs, "asymmetric_quantize_inputs") ||
                            !tn_attr_ints(&weights->scheme_fields, "block_shape").count);
}

tn_value *tn_lower_fully_connected(tn_lowering *l, const tn_node *node)
{
    tn_value *x = as_rows(l, node->inputs[0], node->inputs[1]->shape.dims[1]);
    tn_value *bias = tn_optional_input(node, 2);
    bool is_float = x->dtype == TN_FLOAT32;
    tn_value *weights = is_float ? tn_float_layer_weights(l, node, 1) : node->inputs[1];
    weights = unshuffled_weights(l, node, weights);
    if (node->output_count == 2) /* the shuffled kernel's workspace */
        tn_set_result(l, 1,
                      tn_make_filled(&l->b, node->outputs[1]->dtype, &node->outputs[1]->shape, 0));
    if (tn_value_count(node->outputs[0]) == 0)
        return tn_make_filled(&l->b, node->outputs[0]->dtype, &node->outputs[0]->shape, 0);
    if (!is_float) {
        x = tn_make_quantized_layer(l, node, &tn_dense_product, x, weights, bias);
        return tn_make_fused_activation(l, node, x);
    }
    x = rounded_for_blocks(l, node, x);
    x = tn_make_float_layer(l, &tn_dense_product, x, weights, bias,
                            tn_attr_int(&node->attrs, "asymmetric_quantize_inputs"));
    if (weights->dtype == TN_FLOAT32)
        return tn_make_fused_activation(l, node, x);
    return tn_make_float_activation(l, x, tn_attr_int(&node->attrs, "fused_activation_function"));
}

static tn_value *swap_last_axes(tn_lowering *l, tn_value *x)
{
    int64_t perms[TN_MAX_RANK];
    int rank = x->shape.rank;
    for (int axis = 0; axis < rank; axis++)
        perms[axis] = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
    return tn_make_transpose(&l->b, x, perms, (size_t)rank);
}

/* One matrix of constants on the right makes a fully connected layer. */
static tn_value *matmul_as_layer(tn_lowering *l, const tn_node *node, tn_value *x, bool adj_y)
{
    tn_value *y = node->inputs[1], *weights = adj_y ? y : swap_last_axes(l, y);
    int rank = y->shape.rank;
    int64_t depth = y->shape.dims[rank - 2 + adj_y], units = y->shape.dims[rank - 1 - adj_y];
    weights = tn_make_like(l, weights, &TN_SHAPE_OF(units, depth), y);
    weights->quant.axis = y->quant.axis == rank - 1 - adj_y ? 0 : 1;
    x = tn_make_like(l, x, &TN_SHAPE_OF((int64_t)tn_value_count(x) / depth, depth),
                     node->inputs[0]);
    if (x->dtype != TN_FLOAT32)
        return tn_make_quantized_layer(l, node, &tn_dense_product, x, weights, NULL);
    return tn_make_float_layer(l, &tn_dense_product, x, weights, NULL,
                               tn_attr_int(&node->attrs, "asymmetric_quantize_inputs"));
}

/* [..., rows, columns] broadcast to the output's batch, which becomes one axis. */
static tn_value *as_batch(tn_lowering *l, tn_value *x, const tn_shape *output)
{
    if (!tn_lowering_ok(l))
        return x;
    tn_shape full = *output;
    int64_t rows = full.dims[full.rank - 2] = x->shape.dims[x->shape.rank - 2];
    int64_t columns = full.dims[full.rank - 1] = x->shape.dims[x->shape.rank - 1];
    return tn_make_reshape(&l->b, tn_make_broadcast(&l->b, x, &full),
                           &TN_SHAPE_OF(tn_shape_span(&full, 0, full.rank - 2), rows, columns));
}

tn_value *tn_lower_batch_matmul(tn_lowering *l, const tn_node *node)
{
    tn_value *left = node->inputs[0], *right = node->inputs[1];
    const tn_value *output = node->outputs[0];
    bool adj_y = tn_attr_int(&node->attrs, "adj_y");
    bool is_scaled = left->dtype != TN_FLOAT32 && output->dtype != TN_INT32;
    if (tn_value_count(left) == 0)
        return tn_make_filled(&l->b, output->dtype, &output->shape, tn_zero_point_of(l, output));
    tn_value *x = tn_attr_int(&node->attrs, "adj_x") ? swap_last_axes(l, left) : left, *y = right;
    if (!tn_lowering_ok(l))
        return x;
    if (tn_value_is_constant(y) && tn_shape_span(&y->shape, 0, y->shape.rank - 2) == 1 &&
        (x->dtype == TN_FLOAT32 || (is_scaled && y->dtype == TN_INT8)))
        return matmul_as_layer(l, node, x, adj_y);
    if (x->dtype == TN_FLOAT32 && y->dtype == TN_INT8) {
        x = rounded_rows(l, x, tn_attr_int(&node->attrs, "asymmetric_quantize_inputs"));
        y = tn_make_dequantize(l, y);
    }
    int32_t y_zero_point = is_scaled ? tn_zero_point_of(l, right) : 0;
    if (x->dtype == TN_INT16 && y->dtype == TN_INT8) {
        y = tn_make_cast(&l->b, y_zero_point ? tn_make_centred(l, y) : y, TN_INT16);
        y_zero_point = 0;
    }
    if (x->dtype != y->dtype ||
        (x->dtype != TN_FLOAT32 && x->dtype != TN_INT8 && x->dtype != TN_INT16))
        return tn_refuse_types(l);
    x = as_batch(l, x, &output->shape);
    y = as_batch(l, adj_y ? swap_last_axes(l, y) : y, &output->shape);
    if (!is_scaled)
        return tn_make_matmul(&l->b, x, y, 0, 0);
    tn_value *sums = tn_make_matmul(&l->b, x, y, tn_zero_point_of(l, left), y_zero_point);
    double product = (double)tn_scale_of(l, left) * tn_scale_of(l, right);
    if (l->b.rounding != TN_ROUNDING_LITERT)
        product = (float)product;
    return tn_make_rescale(l, sums, tn_multiplier_of(product / tn_scale_of(l, output)), 0,
                           tn_zero_point_of(l, output), output->dtype);
}
