#include "tosa/open_sizes.h"

#include "tosa/ops.h"

/* The shape operand's values, if they are known; `count` is then at most TN_MAX_RANK. */
static bool known_sizes(const tn_value *operand, tn_shape *sizes)
{
    if (operand->dtype != TN_SHAPE || !tn_value_is_constant(operand) ||
        tn_value_count(operand) > TN_MAX_RANK)
        return false;
    sizes->rank = (int)tn_value_count(operand);
    for (int i = 0; i < sizes->rank; i++)
        sizes->dims[i] = tn_constant_int(operand, (size_t)i);
    return true;
}

/* What a size of -1 stands for: the rest of the elements, or the rest of the axis. */
static int64_t open_size(const tn_node *node, tn_shape sizes, int axis)
{
    const tn_shape *input = &node->inputs[0]->shape;
    tn_shape start;
    if (tn_is_tosa(node, TN_TOSA_RESHAPE)) {
        sizes.dims[axis] = 1;
        int64_t others = tn_shape_count(&sizes);
        return others > 0 ? tn_shape_count(input) / others : -1;
    }
    if (axis < input->rank && known_sizes(node->inputs[1], &start) && axis < start.rank &&
        start.dims[axis] >= 0)
        return input->dims[axis] - start.dims[axis];
    return -1;
}

void tn_tosa_close_sizes(tn_builder *b, tn_node *node)
{
    if (node->input_count != (tn_is_tosa(node, TN_TOSA_RESHAPE) ? 2 : 3) ||
        !(tn_is_tosa(node, TN_TOSA_RESHAPE) || tn_is_tosa(node, TN_TOSA_SLICE)))
        return;
    tn_value **operand = &node->inputs[node->input_count - 1];
    tn_shape sizes;
    if (!known_sizes(*operand, &sizes))
        return;
    tn_shape closed = sizes;
    for (int axis = 0; axis < sizes.rank; axis++)
        if (sizes.dims[axis] == -1)
            closed.dims[axis] = open_size(node, sizes, axis);
    if (!tn_shape_equal(&closed, &sizes))
        *operand = tn_build_int_list(b, TN_SHAPE, closed.dims, (size_t)closed.rank);
}
