#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "kernels/portable/products.h"
#include "plan/match/epilogue.h"
#include "plan/match/general.h"
#include "plan/rewrite/rewrites.h"

/* Positions along an axis stay well within int32. */
enum {
    LONGEST_REACH = 1 << 28
};

/* These kernels are for firmware. A host takes them only for int16, and leaves the rest to the
 * reference's loops. */
static bool read_types(const tn_planner *p, const tn_node *node, tn_factor_types *types)
{
    const tn_value *a = node->inputs[0], *b = node->inputs[1], *sum = node->outputs[0];
    *types =
        (tn_factor_types){tn_element_of(a->dtype), tn_element_of(b->dtype), tn_int_type_of(sum)};
    if (p->target->has_reference && a->dtype != TN_INT16)
        return false;
    if (sum->dtype == TN_FLOAT32)
        return a->dtype == TN_FLOAT32 && b->dtype == TN_FLOAT32;
    return tn_has_int_element(a) && tn_has_int_element(b) && tn_has_int_element(sum);
}

static bool read_axis(const tn_node *node, int index, int64_t kernel, tn_axis *axis)
{
    bool transposed = tn_is_tosa(node, TN_TOSA_TRANSPOSE_CONV2D);
    int64_t dilation = transposed ? 1 : tn_attr_ints(&node->attrs, "dilation").items[index];
    int64_t stride = tn_attr_ints(&node->attrs, "stride").items[index];
    int64_t pad = tn_attr_ints(&node->attrs, transposed ? "out_pad" : "pad").items[2 * index];
    int64_t in = node->inputs[0]->shape.dims[1 + index];
    int64_t out = node->outputs[0]->shape.dims[1 + index];
    *axis = (tn_axis){.in = (int32_t)in,
                      .out = (int32_t)out,
                      .kernel = (int32_t)kernel,
                      .stride = (int32_t)stride,
                      .dilation = (int32_t)dilation,
                      .pad = (int32_t)pad};
    return stride <= LONGEST_REACH / out && dilation <= LONGEST_REACH / tn_max(kernel, 1) &&
           llabs(pad) <= LONGEST_REACH;
}

static bool read_conv(const tn_node *node, tn_general_conv_layer *conv)
{
    const tn_shape *in = &node->inputs[0]->shape, *out = &node->outputs[0]->shape;
    const tn_value *weights = node->inputs[1], *bias = node->inputs[2];
    const tn_axis single = {.in = 1, .out = 1, .kernel = 1, .stride = 1, .dilation = 1};
    *conv = (tn_general_conv_layer){.z = single,
                                    .transposed = tn_is_tosa(node, TN_TOSA_TRANSPOSE_CONV2D),
                                    .in_channels = (int32_t)in->dims[in->rank - 1],
                                    .out_channels = (int32_t)out->dims[out->rank - 1],
                                    .bias_stride = tn_value_count(bias) > 1};
    bool depthwise = tn_is_tosa(node, TN_TOSA_DEPTHWISE_CONV2D);
    tn_axis *axes[] = {&conv->z, &conv->y, &conv->x};
    for (int i = 0, count = in->rank - 2; i < count; i++)
        if (!read_axis(node, i, weights->shape.dims[i + !depthwise], axes[3 - count + i]))
            return false;
    conv->groups =
        depthwise ? conv->in_channels : (int32_t)tn_max(tn_attr_int(&node->attrs, "groups"), 1);
    conv->channel_stride = depthwise ? 1 : (int32_t)tn_value_count(weights) / conv->out_channels;
    conv->tap_stride = depthwise ? conv->out_channels : conv->in_channels / conv->groups;
    return bias->dtype == node->outputs[0]->dtype;
}

bool tn_match_any_conv(tn_planner *p, const tn_node *node)
{
    const tn_shape *out = &node->outputs[0]->shape;
    tn_factor_types types;
    tn_general_conv_layer conv;
    if (!read_types(p, node, &types) || !read_conv(node, &conv))
        return false;
    conv.types = types;
    size_t filter_size = tn_value_count(node->inputs[1]) / (size_t)conv.out_channels;
    tn_kernel_id kernel =
        conv.types.a == TN_F32 ? TN_KERNEL_GENERAL_CONV_F32 : TN_KERNEL_GENERAL_CONV_INT;
    tn_add_node_kernel(p, node, kernel, &conv, sizeof conv, tn_shape_span(out, 0, out->rank - 1))
        ->multiply_adds = tn_value_count(node->outputs[0]) * (uint64_t)filter_size;
    return true;
}

bool tn_match_draft(tn_planner *p, const tn_node *node)
{
    tn_mend_layer mend = {.min = -INFINITY, .max = INFINITY};
    if (!tn_is_tosa(node, TN_TOSA_TRANSPOSE_CONV2D) || node->input_count <= TN_DRAFT_INPUT ||
        !read_conv(node, &mend.conv))
        return false;
    tn_value *const *in = node->inputs;
    tn_value *output = tn_absorb_float_clamps(p, node->outputs[0], &mend.min, &mend.max);
    tn_add_kernel(p, TN_KERNEL_MEND_F32, &mend, sizeof mend, (int64_t)tn_value_count(output),
                  TN_VALUES(in[TN_DRAFT_INPUT], in[0], in[1], in[2]), output);
    return true;
}

/* Along the axis that is `back` places from the end; 0 where the factor is broadcast. */
static int32_t stride_from_end(const tn_shape *shape, int back)
{
    int axis = shape->rank - back;
    if (axis < 0 || shape->dims[axis] == 1)
        return 0;
    return (int32_t)tn_shape_span(shape, axis + 1, shape->rank);
}

bool tn_match_any_matmul(tn_planner *p, const tn_node *node)
{
    const tn_shape *a = &node->inputs[0]->shape, *b = &node->inputs[1]->shape;
    const tn_shape *out = &node->outputs[0]->shape;
    bool turned = tn_is_tosa(node, TN_TOSA_MATMUL_T);
    tn_general_matmul_layer product = {.depth = (int32_t)a->dims[a->rank - 1],
                                       .columns = (int32_t)out->dims[out->rank - 1],
                                       .depth_stride = stride_from_end(b, turned ? 1 : 2),
                                       .column_stride = stride_from_end(b, turned ? 2 : 1),
                                       .rank = out->rank - 1};
    if (!tn_node_fits_kernels(node) || !read_types(p, node, &product.types) ||
        product.rank > TN_KERNEL_RANK)
        return false;
    for (int axis = 0; axis < product.rank; axis++) {
        int back = out->rank - axis;
        product.sizes[axis] = (int32_t)out->dims[axis];
        product.a_strides[axis] = stride_from_end(a, back);
        product.b_strides[axis] = back > 2 ? stride_from_end(b, back) : 0;
    }
    tn_kernel_id kernel =
        product.types.a == TN_F32 ? TN_KERNEL_GENERAL_MATMUL_F32 : TN_KERNEL_GENERAL_MATMUL_INT;
    tn_add_node_kernel(p, node, kernel, &product, sizeof product,
                       tn_shape_span(out, 0, product.rank))
        ->multiply_adds = tn_value_count(node->outputs[0]) * (uint64_t)product.depth;
    return true;
}
