/* Convolutions and pools: zero points, accumulators, and the padding that changed its meaning. */
#include <string.h>

#include "base/numbers.h"
#include "ir/rewrite.h"
#include "lower/versions/upgrade.h"

/* Before 0.30 a window could stop short of the padded input's end. What it never reached comes off
 * the padding, and then off the input. A malformed node is left for the checker. */
static void trim_unreached(tn_builder *b, tn_node *node, size_t axes, const int64_t *kernel)
{
    tn_ints pad = tn_attr_ints(&node->attrs, "pad"), stride = tn_attr_ints(&node->attrs, "stride");
    tn_ints dilation = tn_attr_ints(&node->attrs, "dilation");
    if (pad.count != 2 * axes || stride.count != axes ||
        (dilation.count && dilation.count != axes) ||
        (size_t)node->inputs[0]->shape.rank != axes + 2)
        return;
    int64_t trimmed[6];
    memcpy(trimmed, pad.items, pad.count * sizeof *trimmed);
    for (size_t axis = 0; axis < axes; axis++) {
        int64_t size = node->inputs[0]->shape.dims[axis + 1], *after = &trimmed[2 * axis + 1];
        int64_t reach = (kernel[axis] - 1) * (dilation.count ? dilation.items[axis] : 1) + 1;
        int64_t room = size + trimmed[2 * axis] + *after - reach;
        /* A pool's padding had to be less than its kernel. */
        if (room < 0 || stride.items[axis] < 1 || *after < 0 ||
            (!dilation.count && *after >= reach))
            continue;
        int64_t spare = room % stride.items[axis], cut = tn_max(spare - *after, 0);
        *after -= spare - cut;
        if (cut >= size &&
            node->input_count == 5) { /* it sees only padding, so that must become input */
            int64_t amounts[10] = {0};
            size += amounts[2 * axis + 2] = trimmed[2 * axis];
            trimmed[2 * axis] = 0;
            node->inputs[0] =
                tn_make_op(b, TN_TOSA_PAD,
                           TN_VALUES(node->inputs[0], tn_make_shape(b, amounts, 2 * axes + 4),
                                     node->inputs[3]));
        }
        if (cut < size)
            node->inputs[0] = tn_make_slice_axis(b, node->inputs[0], (int)axis + 1, 0, size - cut);
    }
    tn_set_ints(b, &node->attrs, "pad", trimmed, pad.count);
}

void tn_upgrade_pool(tn_builder *b, tn_node *node, tn_tosa_version version)
{
    tn_dtype dtype = node->inputs[0]->dtype;
    tn_value *input_zp = tn_take_scalar(b, node, "input_zp", dtype);
    tn_value *output_zp = tn_take_scalar(b, node, "output_zp", dtype);
    if (node->op->id == TN_TOSA_MAX_POOL2D)
        tn_attr_remove(&node->attrs, "acc_type");
    else if (node->input_count == 1)
        tn_replace_inputs(b, node, 1, TN_VALUES(input_zp, output_zp));
    if (node->op->id == TN_TOSA_AVG_POOL2D && !tn_attr_int(&node->attrs, "acc_type"))
        tn_set_int(b, &node->attrs, "acc_type", tn_dtype_is_float(dtype) ? TN_FLOAT32 : TN_INT32);
    tn_ints kernel = tn_attr_ints(&node->attrs, "kernel");
    if (version < TN_V0_30 && kernel.count == 2)
        trim_unreached(b, node, 2, kernel.items);
    tn_build_append(b, node);
}

static void fully_connected_to_conv(tn_builder *b, tn_node *node)
{
    tn_value *output = node->outputs[0];
    for (int i = 0; i < 2; i++) {
        const int64_t *dims = node->inputs[i]->shape.dims;
        node->inputs[i] = tn_make_reshape(b, node->inputs[i], &TN_SHAPE_OF(dims[0], 1, 1, dims[1]));
    }
    node->op = tn_tosa_op(TN_TOSA_CONV2D);
    tn_set_ints(b, &node->attrs, "pad", TN_INTS(0, 0, 0, 0));
    tn_set_ints(b, &node->attrs, "stride", TN_INTS(1, 1));
    tn_set_ints(b, &node->attrs, "dilation", TN_INTS(1, 1));
    tn_value *sums = tn_redirect_node(
        b, node, output->dtype, &TN_SHAPE_OF(output->shape.dims[0], 1, 1, output->shape.dims[1]));
    tn_define_as(b, output, tn_make_reshape(b, sums, &output->shape));
}

/* Puts `dilation` - 1 weights that add nothing between each two along `axis`. */
static tn_value *dilate(tn_builder *b, tn_value *weight, tn_value *zero, int axis, int64_t dilation)
{
    tn_shape shape = weight->shape;
    int64_t size = shape.dims[axis];
    if (dilation == 1 || size <= 1)
        return weight;
    weight = tn_make_reshape(
        b, weight,
        &TN_SHAPE_OF(tn_shape_span(&shape, 0, axis + 1), 1, tn_shape_span(&shape, axis + 1, 4)));
    weight =
        tn_make_op(b, TN_TOSA_PAD,
                   TN_VALUES(weight, tn_make_shape(b, TN_INTS(0, 0, 0, dilation - 1, 0, 0)), zero));
    shape.dims[axis] = size * dilation;
    return tn_make_slice_axis(b, tn_make_reshape(b, weight, &shape), axis, 0,
                              (size - 1) * dilation + 1);
}

/* How many input rows lie wholly within a crop of `-pad` output rows. */
static int64_t rows_cropped(int64_t pad, int64_t kernel, int64_t stride)
{
    return pad > -kernel ? 0 : (-pad - kernel) / stride + 1;
}

/* Today an edge loses less than a kernel, so the input rows that it would lose whole are dropped.
 * If that is all of them, one stays, holding the zero point, and the output is the bias. */
static void limit_crop(tn_builder *b, tn_node *node, int axis, int64_t stride, int64_t pads[2])
{
    int64_t kernel = node->inputs[1]->shape.dims[axis], size = node->inputs[0]->shape.dims[axis];
    int64_t first = rows_cropped(pads[0], kernel, stride),
            last = rows_cropped(pads[1], kernel, stride);
    if (first + last < size) {
        node->inputs[0] = tn_make_slice_axis(b, node->inputs[0], axis, first, size - first - last);
        pads[0] += first * stride;
        pads[1] += last * stride;
        return;
    }
    int64_t amounts[8] = {0};
    amounts[2 * (size_t)axis] = 1;
    tn_value *padded = tn_make_op(
        b, TN_TOSA_PAD, TN_VALUES(node->inputs[0], tn_make_shape(b, amounts, 8), node->inputs[3]));
    node->inputs[0] = tn_make_slice_axis(b, padded, axis, 0, 1);
    pads[0] = 0;
    pads[1] = node->outputs[0]->shape.dims[axis] - kernel;
}

/* Until 0.30 out_pad was taken off, not added, and the output's size decided the far edge. */
static void turn_out_pad(tn_builder *b, tn_node *node)
{
    tn_ints crop = tn_attr_ints(&node->attrs, "out_pad");
    tn_ints dilation = tn_attr_ints(&node->attrs, "dilation");
    const int64_t *stride = tn_attr_ints(&node->attrs, "stride").items;
    int64_t pads[4] = {0};
    for (size_t i = 0; i < 2; i++) {
        int axis = (int)i + 1;
        if (dilation.count)
            node->inputs[1] = dilate(b, node->inputs[1], node->inputs[4], axis, dilation.items[i]);
        if (b->status != TN_OK)
            return;
        int64_t full =
            (node->inputs[0]->shape.dims[axis] - 1) * stride[i] + node->inputs[1]->shape.dims[axis];
        pads[2 * i] = -crop.items[i * crop.count / 2];
        pads[2 * i + 1] = node->outputs[0]->shape.dims[axis] - full - pads[2 * i];
        limit_crop(b, node, axis, stride[i], &pads[2 * i]);
    }
    tn_attr_remove(&node->attrs, "dilation");
    tn_set_ints(b, &node->attrs, "out_pad", pads, 4);
    tn_build_append(b, node);
}

void tn_upgrade_convolution(tn_builder *b, tn_node *node, tn_tosa_version version)
{
    /* A float sum, or its bias alone, could be wider than its factors. Now all are widened. */
    tn_value *output = node->outputs[0];
    bool has_wide_bias = version >= TN_V0_100_BYTES && node->inputs[2]->dtype == TN_FLOAT32 &&
                         tn_attr_int(&node->attrs, "acc_type") == TN_FLOAT32;
    tn_dtype sum = has_wide_bias ? TN_FLOAT32 : output->dtype;
    for (size_t i = 0; i < node->input_count && sum == TN_FLOAT32; i++)
        if (i != 2)
            node->inputs[i] = tn_make_cast(b, node->inputs[i], sum);
    if (node->input_count == 3)
        tn_replace_inputs(b, node, 3,
                          TN_VALUES(tn_take_scalar(b, node, "input_zp", node->inputs[0]->dtype),
                                    tn_take_scalar(b, node, "weight_zp", node->inputs[1]->dtype)));
    if (!tn_attr_int(&node->attrs, "acc_type"))
        tn_set_int(b, &node->attrs, "acc_type", sum == TN_BFLOAT16 ? TN_FLOAT32 : sum);
    tn_set_int(b, &node->attrs, "local_bound", tn_attr_int(&node->attrs, "local_bound"));
    tn_attr_remove(&node->attrs, "output_shape");
    if (b->status != TN_OK)
        return;

    int id = node->op->id;
    const tn_shape *weight = &node->inputs[1]->shape;
    if (id == TN_RETIRED_FULLY_CONNECTED) {
        fully_connected_to_conv(b, node);
    } else if (id == TN_TOSA_TRANSPOSE_CONV2D && version <= TN_V0_30) {
        turn_out_pad(b, node);
    } else if (sum != output->dtype) {
        tn_define_as(
            b, output,
            tn_make_cast(b, tn_redirect_node(b, node, sum, &output->shape), output->dtype));
    } else {
        if (version < TN_V0_30 && weight->rank == (id == TN_TOSA_CONV3D ? 5 : 4))
            trim_unreached(b, node, (size_t)weight->rank - 2,
                           weight->dims + (id != TN_TOSA_DEPTHWISE_CONV2D));
        tn_build_append(b, node);
    }
}

static bool ends_fully_connected(const tn_node *node)
{
    return tn_is_tosa(node, TN_TOSA_RESHAPE) &&
           strcmp(node->origin.op_name, "FULLY_CONNECTED") == 0;
}

static void pull_up(tn_builder *b, tn_node *node, void *context)
{
    (void)context;
    bool is_epilogue = (tn_is_tosa(node, TN_TOSA_RESCALE) || tn_is_tosa(node, TN_TOSA_CLAMP)) &&
                       node->input_count && node->output_count == 1;
    const tn_node *move = is_epilogue ? node->inputs[0]->producer : NULL;
    if (!ends_fully_connected(move) ||
        !tn_shape_equal(&node->inputs[0]->shape, &node->outputs[0]->shape)) {
        tn_build_append(b, node);
        return;
    }
    tn_value *output = node->outputs[0];
    node->inputs[0] = move->inputs[0];
    tn_value *result = tn_redirect_node(b, node, output->dtype, &move->inputs[0]->shape);
    b->origin = move->origin;
    tn_node *moved = tn_build_node(b, move->op, move->inputs, move->input_count, &output, 1);
    if (b->status == TN_OK)
        moved->inputs[0] = result;
}

static bool is_from_the_file(const tn_node *node)
{
    return !ends_fully_connected(node);
}

void tn_join_epilogues(tn_builder *b)
{
    tn_rewrite_nodes(b, pull_up, NULL);
    if (b->status == TN_OK)
        b->status = tn_remove_dead_nodes(b->module, is_from_the_file, b->err);
}
