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
    if (!tn_lite_has(node, TN_LITE_ANY_LAYOUT | TN_LITE_IS_ARITHMETIC))
        return false;
    switch (tn_lite_axes_of(node)) {
    case TN_AXES_PADDED: roles[1] = ROW_PER_AXIS, roles[2] = UNAFFECTED; return true;
    case TN_AXES_SLICED: roles[1] = roles[2] = ROW_PER_AXIS; return true;
    case TN_AXES_SPLIT: roles[0] = ONE_AXIS; return true;
    case TN_AXES_SPLIT_BY_SIZES: roles[1] = UNAFFECTED, roles[2] = ONE_AXIS; return true;
    case TN_AXES_REDUCED:
        roles[1] = SET_OF_AXES;
        return node->outputs[0]->dtype == TN_FLOAT32 && tn_reduction_mask(node) &&
               (node->outputs[0]->shape.rank == 4 ||
                tn_keeps_order(&TN_TO_NCHW, tn_reduction_mask(node)));
    default: return true;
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
    return result ? result : tn_lite_transpose(&r->b, tensor, &TN_TO_NHWC);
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
            mask |= (tn_reduction_mask(node) >> axis & 1) << moved_axis(axis);
        return tn_axes_constant(r, mask);
    }
    return tn_lite_ints(&r->b, operand->dtype, &operand->shape, items);
}

bool tn_pass_convert_nchw_to_nhwc(tn_rewriter *r, const tn_node *node)
{
    role roles[3];
    if (tn_is_lite(node, TN_LITE_TRANSPOSE))
        return tn_pass_remove_redundant_transpose(r, node);
    if (!roles_of(node, roles) || !can_convert(r, node, roles))
        return false;
    tn_value **inputs = tn_build_array(&r->b, node->input_count, sizeof *inputs);
    if (!inputs)
        return false;
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = convert_operand(r, node, node->inputs[i], role_at(roles, i));
    tn_node *moved = tn_lite_start_like(&r->b, node, inputs);
    if (tn_lite_axes_of(node) == TN_AXES_JOINED)
        tn_set_int(&r->b, &moved->attrs, "axis", moved_axis(tn_attr_int(&node->attrs, "axis")));
    tn_lite_finish(&r->b, moved);
    for (size_t i = 0; i < node->output_count && r->b.status == TN_OK; i++) {
        if (node->outputs[i]->shape.rank == 4)
            tn_define_transposed(r, node->outputs[i], moved->outputs[i], &TN_TO_NCHW);
        else
            tn_redirect_output(r, moved->outputs[i], node->outputs[i]);
    }
    return true;
}
