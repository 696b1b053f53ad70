/* TRANSPOSE_CONV2D and CONV3D as a CONV2D between moves, so that they run on its kernels. */
#include <string.h>

#include "base/numbers.h"
#include "plan/match/epilogue.h"
#include "plan/rewrite/rewrites.h"

/* No rewrite here makes a tensor of more elements, or one that dwarfs the node's own. */
enum {
    MOST_ELEMENTS = 1 << 27,
    MOST_GROWTH = 32,
    FREE_ELEMENTS = 1 << 18,
    LEAST_SPLIT_CHANNELS = 16,
    MOST_PARTS = 64 /* of a transposed convolution, each a convolution of its own */
};

static bool is_modest(const tn_shape *shape)
{
    int64_t count = tn_shape_count(shape);
    return count > 0 && count <= MOST_ELEMENTS;
}

static bool is_in_proportion(const tn_shape *shape, const tn_node *node)
{
    size_t own = tn_value_count(node->inputs[0]) + tn_value_count(node->inputs[1]) +
                 tn_value_count(node->outputs[0]);
    return is_modest(shape) && tn_shape_count(shape) <= MOST_GROWTH * (int64_t)own + FREE_ELEMENTS;
}

static bool has_plain_operands(const tn_node *node)
{
    return tn_constant_from(node, 1) && is_modest(&node->inputs[0]->shape) &&
           is_modest(&node->inputs[1]->shape) && is_modest(&node->outputs[0]->shape) &&
           node->inputs[0]->block_size <= 1 && node->inputs[1]->block_size <= 1;
}

static tn_value *append_conv2d(tn_builder *b, const tn_node *node, tn_value *input,
                               tn_value *weights, tn_value *bias, const tn_shape *shape)
{
    tn_value *result =
        tn_build_op(b, tn_tosa_op(TN_TOSA_CONV2D),
                    TN_VALUES(input, weights, bias, node->inputs[3], node->inputs[4]),
                    node->outputs[0]->dtype, shape);
    tn_copy_attrs(b, &result->producer->attrs, &node->attrs);
    return result;
}

/* With a stride of s, output q * s + r (before padding) takes only taps r, r + s, ... So each of
 * the s phases is an ordinary convolution over q with `taps` taps, and they become channels.
 * Where s does not divide the kernel, the later phases have a tap fewer. A weight of 0 in its
 * place lets a NaN through. So for floats those phases are convolved apart, or the result is only a
 * draft, whose NaNs are computed again. */
typedef struct phases {
    int64_t stride, kernel, taps;
    int64_t full;            /* how many phases take all the taps */
    int64_t outputs, pad[2]; /* of the convolution */
    int64_t crop;            /* where the wanted outputs start once the phases are interleaved */
} phases;

static int64_t divide_down(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static phases phases_of(const tn_node *node, int axis, bool splits)
{
    int64_t stride = tn_attr_ints(&node->attrs, "stride").items[axis];
    int64_t pad = tn_attr_ints(&node->attrs, "out_pad").items[2 * axis];
    int64_t kernel = node->inputs[1]->shape.dims[1 + axis],
            in = node->inputs[0]->shape.dims[1 + axis];
    int64_t taps = tn_divide_up(kernel, stride);
    int64_t full = splits ? (kernel - 1) % stride + 1 : stride;
    int64_t first = tn_min(divide_down(-pad, stride), taps - 1 - (full < stride && taps > 1));
    int64_t last =
        tn_max(divide_down(node->outputs[0]->shape.dims[1 + axis] - 1 - pad, stride), in - 1);
    return (phases){stride,
                    kernel,
                    taps,
                    full,
                    last - first + 1,
                    {taps - 1 - first, last - (in - 1)},
                    -pad - first * stride};
}

/* Neighbouring phases along one axis, which have the same number of taps. */
typedef struct span {
    const phases *axis;
    int64_t first, count, taps;
} span;

static span span_of(const phases *axis, int64_t first, int64_t count)
{
    return (span){axis, first, count, axis->taps - (first >= axis->full)};
}

static tn_value *weights_by_phase(tn_builder *b, const tn_node *node, span down, span across,
                                  const tn_shape *shape)
{
    const tn_value *weights = node->inputs[1];
    const phases *y = down.axis, *x = across.axis;
    int64_t channels = weights->shape.dims[0];
    size_t size = tn_dtype_size(weights->dtype), depth_bytes = (size_t)shape->dims[3] * size;
    void *data;
    tn_value *result = tn_build_blank_constant(b, weights->dtype, shape, &data);
    char *to = data;
    for (int64_t out = 0; data && out < shape->dims[0]; out++) {
        int64_t phase = out / channels;
        for (int64_t tap = 0; tap < down.taps * across.taps; tap++, to += depth_bytes) {
            int64_t ky =
                down.first + phase / across.count + (down.taps - 1 - tap / across.taps) * y->stride;
            int64_t kx = across.first + phase % across.count +
                         (across.taps - 1 - tap % across.taps) * x->stride;
            size_t from = (size_t)((out % channels * y->kernel + ky) * x->kernel + kx);
            if (ky < y->kernel && kx < x->kernel)
                memcpy(to, (const char *)weights->data + from * depth_bytes, depth_bytes);
            else
                for (size_t at = 0; at < depth_bytes; at += size)
                    memcpy(to + at, node->inputs[4]->data, size);
        }
    }
    return result;
}

/* A list with an entry for each channel gets one for each channel of each phase. */
static tn_value *for_all_phases(tn_builder *b, tn_value *list, int64_t count)
{
    size_t bytes = tn_value_bytes(list);
    void *data;
    tn_value *result = tn_build_blank_constant(b, list->dtype, &TN_SHAPE_OF(count), &data);
    for (size_t at = 0; data && at < tn_value_bytes(result); at += bytes)
        memcpy((char *)data + at, list->data, bytes);
    return result;
}

/* Applies the RESCALE and CLAMPs that follow before the phases are interleaved, where the
 * convolution's kernel can take them. Returns the number of nodes covered, its own included. */
static size_t hoist_epilogue(tn_builder *b, tn_node_list rest, const uint32_t *uses,
                             tn_value **result)
{
    size_t taken = 1;
    for (; taken < rest.count; taken++) {
        const tn_node *next = rest.nodes[taken];
        const tn_value *previous = rest.nodes[taken - 1]->outputs[0];
        if ((!tn_is_tosa(next, TN_TOSA_RESCALE) && !tn_is_tosa(next, TN_TOSA_CLAMP)) ||
            next->inputs[0] != previous || uses[previous->id] != 1 || !tn_constant_from(next, 1))
            break;
        tn_value *inputs[5] = {*result};
        bool per_channel = tn_attr_int(&next->attrs, "per_channel");
        for (size_t i = 1; i < next->input_count; i++)
            inputs[i] = per_channel && i < 3
                            ? for_all_phases(b, next->inputs[i], (*result)->shape.dims[3])
                            : next->inputs[i];
        *result = tn_repeat_op(b, next, inputs, &(*result)->shape);
    }
    return taken;
}

/* [batch, outputs, outputs, phases * channels]. Phases without a tap have only the bias. */
static tn_value *convolve_phases(tn_builder *b, const tn_node *node, span down, span across)
{
    const phases *y = down.axis, *x = across.axis;
    const int64_t *out = node->outputs[0]->shape.dims;
    int64_t channels = down.count * across.count * out[3];
    tn_shape shape = TN_SHAPE_OF(out[0], y->outputs, x->outputs, channels);
    tn_value *bias = for_all_phases(b, node->inputs[2], channels);
    if (!down.taps || !across.taps) {
        bias = tn_make_reshape(b, bias, &TN_SHAPE_OF(1, 1, 1, channels));
        tn_value *copies =
            tn_build_int_list(b, TN_SHAPE, TN_INTS(out[0], y->outputs, x->outputs, 1));
        return tn_build_op(b, tn_tosa_op(TN_TOSA_TILE), TN_VALUES(bias, copies), bias->dtype,
                           &shape);
    }
    tn_shape filter = TN_SHAPE_OF(channels, down.taps, across.taps, node->inputs[1]->shape.dims[3]);
    tn_value *result = append_conv2d(
        b, node, node->inputs[0], weights_by_phase(b, node, down, across, &filter), bias, &shape);
    tn_attrs *attrs = &result->producer->attrs;
    tn_set_ints(b, attrs, "pad",
                TN_INTS(y->pad[0] - (y->taps - down.taps), y->pad[1],
                        x->pad[0] - (x->taps - across.taps), x->pad[1]));
    tn_set_ints(b, attrs, "stride", TN_INTS(1, 1));
    tn_set_ints(b, attrs, "dilation", TN_INTS(1, 1));
    return result;
}

/* On a host, one convolution beats several that are too narrow for its vectors, or that Winograd
 * tiles would not fit. */
static bool prefers_draft(const tn_node *node)
{
    phases y = phases_of(node, 0, true), x = phases_of(node, 1, true);
    return node->inputs[0]->dtype == TN_FLOAT32 && node->outputs[0]->dtype == TN_FLOAT32 &&
           (y.full < y.stride || x.full < x.stride) &&
           (node->outputs[0]->shape.dims[3] < LEAST_SPLIT_CHANNELS || (y.taps == 3 && x.taps == 3));
}

size_t tn_rewrite_transposed_conv(tn_builder *b, tn_node_list rest, const uint32_t *uses,
                                  bool saves_space)
{
    const tn_node *node = rest.nodes[0];
    if (!has_plain_operands(node))
        return 0;
    bool drafts = !saves_space && prefers_draft(node);
    bool splits = !drafts && tn_dtype_is_float(node->inputs[0]->dtype);
    phases y = phases_of(node, 0, splits), x = phases_of(node, 1, splits);
    const int64_t *out = node->outputs[0]->shape.dims;
    tn_shape apart = TN_SHAPE_OF(out[0], y.outputs, x.outputs, y.stride, x.stride, out[3]);
    if (!is_in_proportion(&apart, node))
        return 0;
    int64_t channels = y.stride * x.stride * out[3];
    tn_shape filter = TN_SHAPE_OF(channels, y.taps, x.taps, node->inputs[1]->shape.dims[3]);
    if (!is_in_proportion(&filter, node) || (x.full < x.stride && 2 * y.stride > MOST_PARTS))
        return 0;
    tn_value *parts[MOST_PARTS], *result = node->outputs[0];
    size_t count = 0, taken = 1;
    for (int64_t row = 0, rows; row < y.stride; row += rows) {
        rows = x.full < x.stride ? 1 : row ? y.stride - row : y.full;
        for (int64_t column = 0, columns; column < x.stride; column += columns) {
            columns = column ? x.stride - column : x.full;
            result = convolve_phases(b, node, span_of(&y, row, rows), span_of(&x, column, columns));
            taken = drafts ? 1 : hoist_epilogue(b, rest, uses, &result);
            parts[count++] = result;
        }
    }
    if (count > 1) {
        result = tn_build_op(b, tn_tosa_op(TN_TOSA_CONCAT), parts, count, result->dtype,
                             &TN_SHAPE_OF(out[0], y.outputs, x.outputs, channels));
        tn_set_int(b, &result->producer->attrs, "axis", 3);
    }

    result = tn_make_transpose(b, tn_make_reshape(b, result, &apart), TN_INTS(0, 1, 3, 2, 4, 5));
    result = tn_make_reshape(
        b, result, &TN_SHAPE_OF(out[0], y.outputs * y.stride, x.outputs * x.stride, out[3]));
    result =
        tn_build_op(b, tn_tosa_op(TN_TOSA_SLICE),
                    TN_VALUES(result, tn_build_int_list(b, TN_SHAPE, TN_INTS(0, y.crop, x.crop, 0)),
                              tn_build_int_list(b, TN_SHAPE, out, 4)),
                    result->dtype, &node->outputs[0]->shape);
    if (drafts) {
        tn_value *const *in = node->inputs;
        result = tn_build_op(b, node->op, TN_VALUES(in[0], in[1], in[2], in[3], in[4], result),
                             TN_FLOAT32, &node->outputs[0]->shape);
        tn_copy_attrs(b, &result->producer->attrs, &node->attrs);
    }
    tn_define_as(b, rest.nodes[taken - 1]->outputs[0], result);
    return taken;
}

/* The slices of depth that each output slice reads become its channels. */
size_t tn_rewrite_conv3d(tn_builder *b, const tn_node *node)
{
    const int64_t *in = node->inputs[0]->shape.dims, *filter = node->inputs[1]->shape.dims;
    const int64_t *out = node->outputs[0]->shape.dims,
                  *pad = tn_attr_ints(&node->attrs, "pad").items;
    const int64_t *stride = tn_attr_ints(&node->attrs, "stride").items;
    const int64_t *dilation = tn_attr_ints(&node->attrs, "dilation").items;
    if (!has_plain_operands(node))
        return 0;
    int64_t slice = in[2] * in[3] * in[4], images = out[0] * out[1], picks = out[1] * filter[1];
    tn_shape padded = TN_SHAPE_OF(in[0], in[1] + pad[0] + pad[1], slice);
    tn_shape gathered = TN_SHAPE_OF(in[0], picks, slice);
    if (!is_in_proportion(&padded, node) || !is_in_proportion(&gathered, node))
        return 0;
    void *data;
    tn_value *indices = tn_build_blank_constant(b, TN_INT32, &TN_SHAPE_OF(in[0], picks), &data);
    for (int64_t i = 0; data && i < in[0] * picks; i++)
        ((int32_t *)data)[i] =
            (int32_t)(i % picks / filter[1] * stride[0] + i % filter[1] * dilation[0]);

    tn_value *x = tn_make_reshape(b, node->inputs[0], &TN_SHAPE_OF(in[0], in[1], slice));
    x = tn_build_op(b, tn_tosa_op(TN_TOSA_PAD),
                    TN_VALUES(x,
                              tn_build_int_list(b, TN_SHAPE, TN_INTS(0, 0, pad[0], pad[1], 0, 0)),
                              node->inputs[3]),
                    x->dtype, &padded);
    x = tn_build_op(b, tn_tosa_op(TN_TOSA_GATHER), TN_VALUES(x, indices), x->dtype, &gathered);
    x = tn_make_reshape(b, x, &TN_SHAPE_OF(images, filter[1], in[2], in[3], in[4]));
    x = tn_make_transpose(b, x, TN_INTS(0, 2, 3, 1, 4));
    x = tn_make_reshape(b, x, &TN_SHAPE_OF(images, in[2], in[3], filter[1] * in[4]));
    tn_value *weights = tn_make_transpose(b, node->inputs[1], TN_INTS(0, 2, 3, 1, 4));
    weights = tn_make_reshape(b, weights,
                              &TN_SHAPE_OF(filter[0], filter[2], filter[3], filter[1] * in[4]));
    tn_value *result = append_conv2d(b, node, x, weights, node->inputs[2],
                                     &TN_SHAPE_OF(images, out[2], out[3], out[4]));
    tn_set_ints(b, &result->producer->attrs, "pad", pad + 2, 4);
    tn_set_ints(b, &result->producer->attrs, "stride", stride + 1, 2);
    tn_set_ints(b, &result->producer->attrs, "dilation", dilation + 1, 2);
    tn_define_as(b, node->outputs[0], tn_make_reshape(b, result, &node->outputs[0]->shape));
    return 1;
}
