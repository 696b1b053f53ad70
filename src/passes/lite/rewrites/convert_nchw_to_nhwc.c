/* f(x transposed to NCHW, ...)  =>  f(x, ...) transposed to NCHW
 *
 * A model from PyTorch or ONNX has a transpose on each side of every convolution, and works in NCHW
 * between them. This carries each transpose forward, through elementwise operators, padding,
 * concatenation, slices, splits and float reductions, until it meets the next and they cancel.
 * Axes, sizes and constants are permuted to suit, so each element comes from the same operands.
 * Only tensors that such a transpose gives are taken for NCHW, so it is safe on any model. */
#include "passes/lite/pass.h"

/* What an operand says about the axes. */
typedef enum role {
    TENSOR,
    UNAFFECTED,
    ROW_PER_AXIS,
    ONE_AXIS,
    SET_OF_AXES
} role;

/* False for an operator that cannot be converted. Inputs past the third are tensors. */
static bool roles_of(const tn_node *node, role roles[3])
{
    roles[0] = roles[1] = roles[2] = TENSOR;
    switch (node->op->id) {
    case TN_LITE_CONCATENATION:
    case TN_LITE_DEQUANTIZE:
    case TN_LITE_QUANTIZE: return true;
    case TN_LITE_PAD:
    case TN_LITE_PADV2:
    case TN_LITE_MIRROR_PAD: roles[1] = ROW_PER_AXIS, roles[2] = UNAFFECTED; return true;
    case TN_LITE_SLICE: roles[1] = roles[2] = ROW_PER_AXIS; return true;
    case TN_LITE_SPLIT: roles[0] = ONE_AXIS; return true;
    case TN_LITE_SPLIT_V: roles[1] = UNAFFECTED, roles[2] = ONE_AXIS; return true;
    case TN_LITE_MEAN:
    case TN_LITE_SUM:
    case TN_LITE_REDUCE_MAX:
    case TN_LITE_REDUCE_MIN:
        roles[1] = SET_OF_AXES;
        return node->outputs[0]->dtype == TN_FLOAT32 && tn_axes_of(node) &&
               (node->outputs[0]->shape.rank == 4 || tn_keeps_order(&TN_TO_NCHW, tn_axes_of(node)));
    default: return tn_elementwise_operands(node) > 0;
    }
}

static role role_at(const role roles[3], size_t input)
{
    return input < 3 ? roles[input] : TENSOR;
}

static bool can_convert(tn_rewriter *r, const tn_node *node, const role roles[3])
{
    bool has_transpose = false;
    for (size_t i = 0; i < node->input_count; i++) {
        const tn_value *input = node->inputs[i];
        if (role_at(roles, i) == UNAFFECTED)
            continue;
        bool is_constant = tn_value_is_constant(input);
        if (role_at(roles, i) != TENSOR) {
            if (!is_constant)
                return false;
        } else if (input->quant.count > 1 || input->shape.rank > 4 ||
                   (input->shape.rank < 4 && !is_constant)) {
            return false;
        }
        has_transpose |= role_at(roles, i) == TENSOR && tn_before_transpose(r, input, &TN_TO_NCHW);
    }
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i]->quant.count > 1)
            return false;
    return has_transpose;
}

static int64_t moved_axis(int64_t axis)
{
    return TN_TO_NCHW.dims[axis < 0 ? axis + 4 : axis];
}

static tn_value *in_nhwc(tn_rewriter *r, tn_value *tensor)
{
    if (tn_value_is_constant(tensor))
        return tn_transposed_constant(r, tensor, &TN_TO_NHWC);
    tn_value *result = tn_before_transpose(r, tensor, &TN_TO_NCHW);
    if (!result) {
        result = tn_temporary(r, tensor, tensor);
        tn_permute_shape(r, result, &TN_TO_NHWC);
        tn_emit_transpose(r, tensor, &TN_TO_NHWC, result);
    }
    return result;
}

static tn_value *convert_operand(tn_rewriter *r, const tn_node *node, tn_value *operand, role as)
{
    int64_t items[8];
    uint32_t mask = 0;
    switch (as) {
    case TENSOR: return in_nhwc(r, operand);
    case UNAFFECTED: return operand;
    case ONE_AXIS: items[0] = moved_axis(tn_constant_int(operand, 0)); break;
    case ROW_PER_AXIS:
        for (size_t i = 0, row = tn_value_count(operand) / 4; i < 4 * row; i++)
            items[i] = tn_constant_int(operand, (size_t)TN_TO_NHWC.dims[i / row] * row + i % row);
        break;
    case SET_OF_AXES:
        for (int axis = 0; axis < 4; axis++)
            mask |= (tn_axes_of(node) >> axis & 1) << moved_axis(axis);
        return tn_axes_constant(r, mask);
    }
    return tn_int_constant(r, operand->dtype, &operand->shape, items);
}

bool tn_pass_convert_nchw_to_nhwc(tn_rewriter *r, const tn_node *node)
{
    role roles[3];
    if (tn_is_lite(node, TN_LITE_TRANSPOSE))
        return tn_pass_remove_redundant_transpose(r, node);
    if (!roles_of(node, roles) || !can_convert(r, node, roles))
        return false;
    tn_value **inputs =
        tn_build_array(&r->b, node->input_count + node->output_count, sizeof *inputs);
    if (!inputs)
        return false;
    tn_value **outputs = inputs + node->input_count;
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = convert_operand(r, node, node->inputs[i], role_at(roles, i));
    for (size_t i = 0; i < node->output_count; i++) {
        outputs[i] = node->outputs[i];
        if (outputs[i]->shape.rank == 4) {
            outputs[i] = tn_temporary(r, outputs[i], outputs[i]);
            tn_permute_shape(r, outputs[i], &TN_TO_NHWC);
        }
    }
    tn_node *moved =
        tn_build_node(&r->b, node->op, inputs, node->input_count, outputs, node->output_count);
    tn_copy_attrs(&r->b, &moved->attrs, &node->attrs);
    if (tn_is_lite(node, TN_LITE_CONCATENATION))
        tn_set_int(&r->b, &moved->attrs, "axis", moved_axis(tn_attr_int(&node->attrs, "axis")));
    for (size_t i = 0; i < node->output_count; i++)
        if (outputs[i] != node->outputs[i])
            tn_emit_transpose(r, outputs[i], &TN_TO_NCHW, node->outputs[i]);
    return true;
}
