/* Rules for convolution, matrix products and pooling. */
#include "lite/rules.h"

#include "base/numbers.h"

tn_status tn_place_window(tn_window_axis *axis, int64_t padding, tn_error *err)
{
    TN_EXPECT(padding == TN_PADDING_SAME || padding == TN_PADDING_VALID,
              "padding is %" PRId64 ", which is neither SAME nor VALID", padding);
    TN_EXPECT(
        axis->kernel > 0 && axis->kernel <= INT32_MAX && axis->stride > 0 && axis->dilation > 0,
        "kernel size %" PRId64 ", stride %" PRId64 " and dilation %" PRId64 " must all be positive",
        axis->kernel, axis->stride, axis->dilation);
    int64_t reach = (axis->kernel - 1) * axis->dilation + 1;
    TN_EXPECT(reach <= INT32_MAX, "the window spans %" PRId64 " elements", reach);
    int64_t starts = padding == TN_PADDING_SAME ? axis->input : axis->input - reach + 1;
    TN_EXPECT(starts > -axis->stride,
              "a window of %" PRId64 " does not fit in an input of %" PRId64, reach, axis->input);
    axis->output = tn_divide_up(tn_max(starts, 0), axis->stride);
    int64_t total = (axis->output - 1) * axis->stride + reach - axis->input;
    axis->pad_before = tn_max(total, 0) / 2;
    axis->pad_after = total - axis->pad_before;
    return TN_OK;
}

/* The last `count` of depth, height and width. `kernel` is NULL for pooling. */
static tn_status place_windows(const tn_attrs *attrs, const int64_t *sizes, const int64_t *kernel,
                               int count, tn_window_axis *axes, tn_error *err)
{
    static const struct {
        const char *stride, *dilation, *kernel;
    } names[] = {{"stride_d", "dilation_d_factor", "filter_depth"},
                 {"stride_h", "dilation_h_factor", "filter_height"},
                 {"stride_w", "dilation_w_factor", "filter_width"}};
    for (int i = 0, n = 3 - count; i < count; i++, n++) {
        const tn_attr *dilation = tn_attr_find(attrs, names[n].dilation);
        axes[i] =
            (tn_window_axis){.input = sizes[i],
                             .kernel = kernel ? kernel[i] : tn_attr_int(attrs, names[n].kernel),
                             .stride = tn_attr_int(attrs, names[n].stride),
                             .dilation = dilation ? dilation->integer : 1};
        TN_TRY(tn_place_window(&axes[i], tn_attr_int(attrs, "padding"), err));
    }
    return TN_OK;
}

tn_status tn_window_2d(const tn_node *node, tn_window_axis axes[2], tn_error *err)
{
    const tn_value *weights = tn_optional_input(node, 1);
    TN_TRY(tn_want_rank(node->inputs[0], 4, "the input", err));
    if (weights)
        TN_TRY(tn_want_rank(weights, 4, "the weights", err));
    return place_windows(&node->attrs, node->inputs[0]->shape.dims + 1,
                         weights ? weights->shape.dims + 1 : NULL, 2, axes, err);
}

tn_status tn_window_3d(const tn_node *node, tn_window_axis axes[3], tn_error *err)
{
    TN_TRY(tn_want_rank(node->inputs[0], 5, "the input", err));
    TN_TRY(tn_want_rank(node->inputs[1], 5, "the weights", err));
    return place_windows(&node->attrs, node->inputs[0]->shape.dims + 1, node->inputs[1]->shape.dims,
                         3, axes, err);
}

/* A shape that arrives only as the model runs must be the file's. The run checks it. */
static tn_status transposed_output(const tn_node *node, tn_shape *shape, tn_error *err)
{
    *shape = node->outputs[0]->shape;
    if (!node->inputs[0]->data && shape->rank == node->inputs[2]->shape.rank)
        return TN_OK;
    return tn_constant_dims(node->inputs[0], "the output's shape", shape, err);
}

tn_status tn_transposed_window(const tn_node *node, tn_window_axis axes[3], tn_error *err)
{
    int rank = tn_is_lite(node, TN_LITE_CONV_3D_TRANSPOSE) ? 5 : 4;
    tn_shape output;
    TN_TRY(tn_want_rank(node->inputs[2], rank, "the input", err));
    TN_TRY(tn_want_rank(node->inputs[1], rank, "the weights", err));
    TN_TRY(tn_want_shape(node->inputs[0], &TN_SHAPE_OF(rank), "the output's shape", err));
    TN_TRY(transposed_output(node, &output, err));
    for (int axis = 0; axis < rank; axis++)
        TN_EXPECT(output.dims[axis] >= 0 && output.dims[axis] <= INT32_MAX,
                  "the output cannot have shape %s", tn_shape_text(&output).text);
    return place_windows(&node->attrs, output.dims + 1, node->inputs[1]->shape.dims + (rank == 4),
                         rank - 2, axes, err);
}

static tn_status expect_bias(const tn_value *bias, int64_t channels, tn_error *err)
{
    TN_EXPECT(!bias || (int64_t)tn_value_count(bias) == channels,
              "the bias has shape %s, but there are %" PRId64 " output channels",
              tn_shape_text(&bias->shape).text, channels);
    return TN_OK;
}

static tn_status infer_windowed(const tn_node *node, int channel_source, int channel_axis,
                                tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0];
    tn_window_axis axes[2];
    TN_TRY(tn_window_2d(node, axes, err));
    int64_t channels = node->inputs[channel_source]->shape.dims[channel_axis];
    *out = (tn_inferred){
        input->dtype, TN_SHAPE_OF(input->shape.dims[0], axes[0].output, axes[1].output, channels)};
    return expect_bias(tn_optional_input(node, 2), channels, err);
}

tn_status tn_infer_conv_2d(const tn_node *node, tn_inferred *out, tn_error *err)
{
    TN_TRY(infer_windowed(node, 1, 0, out, err));
    int64_t channels = node->inputs[0]->shape.dims[3], per_group = node->inputs[1]->shape.dims[3];
    TN_EXPECT(per_group > 0 && channels > 0 && channels % per_group == 0,
              "the weights have %" PRId64 " input channels, the input has %" PRId64, per_group,
              channels);
    TN_EXPECT(out->shape.dims[3] % (channels / per_group) == 0,
              "%" PRId64 " output channels do not divide into %" PRId64 " groups",
              out->shape.dims[3], channels / per_group);
    return TN_OK;
}

tn_status tn_infer_depthwise_conv_2d(const tn_node *node, tn_inferred *out, tn_error *err)
{
    TN_TRY(infer_windowed(node, 1, 3, out, err));
    const tn_shape *weights = &node->inputs[1]->shape;
    int64_t channels = node->inputs[0]->shape.dims[3];
    TN_EXPECT(weights->dims[0] == 1 && channels > 0 && weights->dims[3] % channels == 0,
              "weights of shape %s do not suit an input of %" PRId64 " channels",
              tn_shape_text(weights).text, channels);
    return TN_OK;
}

static tn_status expect_input_channels(const tn_value *input, int64_t wanted, tn_error *err)
{
    int64_t channels = input->shape.dims[input->shape.rank - 1];
    TN_EXPECT(channels == wanted && tn_value_count(input) > 0,
              "the weights have %" PRId64 " input channels, the input has shape %s", wanted,
              tn_shape_text(&input->shape).text);
    return TN_OK;
}

tn_status tn_infer_conv_3d(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0];
    const int64_t *weights = node->inputs[1]->shape.dims;
    tn_window_axis axes[3];
    TN_TRY(tn_window_3d(node, axes, err));
    TN_TRY(expect_input_channels(input, weights[3], err));
    *out = (tn_inferred){input->dtype, TN_SHAPE_OF(input->shape.dims[0], axes[0].output,
                                                   axes[1].output, axes[2].output, weights[4])};
    return expect_bias(tn_optional_input(node, 2), weights[4], err);
}

tn_status tn_infer_transpose_conv(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[2];
    const int64_t *weights = node->inputs[1]->shape.dims;
    tn_window_axis axes[3];
    TN_TRY(tn_transposed_window(node, axes, err));
    int last = input->shape.rank - 1;
    TN_TRY(expect_input_channels(input, weights[last], err));
    out->dtype = input->dtype;
    TN_TRY(transposed_output(node, &out->shape, err));
    TN_EXPECT(out->shape.dims[0] == input->shape.dims[0] &&
                  out->shape.dims[last] == weights[last == 3 ? 0 : 3],
              "the output's shape %s does not suit input %s and weights %s",
              tn_shape_text(&out->shape).text, tn_shape_text(&input->shape).text,
              tn_shape_text(&node->inputs[1]->shape).text);
    return expect_bias(tn_optional_input(node, 3), out->shape.dims[last], err);
}

tn_status tn_infer_pool_2d(const tn_node *node, tn_inferred *out, tn_error *err)
{
    return infer_windowed(node, 0, 3, out, err);
}

tn_status tn_infer_fully_connected(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0], *weights = node->inputs[1];
    bool has_workspace =
        tn_attr_int(&node->attrs, "weights_format") == TN_WEIGHTS_SHUFFLED_4X16_INT8;
    TN_EXPECT(node->output_count == 1 || (has_workspace && node->output_count == 2),
              "has %zu outputs, but gives 1", node->output_count);
    TN_TRY(tn_want_rank(weights, 2, "the weights", err));
    int64_t units = weights->shape.dims[0], depth = weights->shape.dims[1];
    int64_t count = tn_shape_count(&input->shape);
    int last = input->shape.rank - 1;
    bool keep_dims = tn_attr_int(&node->attrs, "keep_num_dims");
    TN_EXPECT(depth > 0 && count % depth == 0 &&
                  (!keep_dims || (last >= 0 && input->shape.dims[last] == depth)),
              "the weights take rows of %" PRId64 ", but the input has shape %s", depth,
              tn_shape_text(&input->shape).text);
    out->shape = keep_dims ? input->shape : TN_SHAPE_OF(count / depth, units);
    out->shape.dims[out->shape.rank - 1] = units;
    /* A quantised layer may widen its result. */
    if (!tn_dtype_is_integer(input->dtype) || !tn_dtype_is_integer(out->dtype))
        out->dtype = input->dtype;
    return expect_bias(tn_optional_input(node, 2), units, err);
}

tn_status tn_infer_batch_matmul(const tn_node *node, tn_inferred *out, tn_error *err)
{
    tn_shape x = node->inputs[0]->shape, y = node->inputs[1]->shape;
    bool adj_x = tn_attr_int(&node->attrs, "adj_x"), adj_y = tn_attr_int(&node->attrs, "adj_y");
    bool fits =
        x.rank >= 2 && y.rank >= 2 && x.dims[x.rank - 1 - adj_x] == y.dims[y.rank - 2 + adj_y];
    x.rank -= 2;
    y.rank -= 2;
    TN_EXPECT(fits && tn_shape_broadcast(&x, &y, &out->shape),
              "shapes %s%s and %s%s cannot be multiplied",
              tn_shape_text(&node->inputs[0]->shape).text, adj_x ? " transposed" : "",
              tn_shape_text(&node->inputs[1]->shape).text, adj_y ? " transposed" : "");
    out->shape.dims[out->shape.rank++] = x.dims[x.rank + adj_x];
    out->shape.dims[out->shape.rank++] = y.dims[y.rank + 1 - adj_y];
    if (node->inputs[0]->dtype != TN_INT8 || out->dtype != TN_INT32)
        out->dtype = node->inputs[0]->dtype;
    return TN_OK;
}
