/* [TRANSPOSE] MATMUL [TRANSPOSE]  =>  one step, which takes its operands as they lie
 *
 * That covers attention, whose heads are split off and joined again by transposes. */
#include "kernels/portable/matmul.h"

#include "kernels/portable/narrow_sums.h"
#include "plan/match/epilogue.h"
#include "plan/match/map_program.h"
#include "plan/matchers.h"

/* Reads the strides of a tensor of `shape`, if its leading axes lie as one, the batch of `operand`.
 */
static bool read_matrix(const tn_shape *shape, const int64_t *strides, const tn_shape *operand,
                        tn_matrix *matrix)
{
    int rank = shape->rank;
    if (rank < 3 || shape->dims[rank - 1] != operand->dims[2] ||
        shape->dims[rank - 2] != operand->dims[1])
        return false;
    int64_t batch_stride = strides[rank - 3], batch = 1;
    for (int axis = rank - 2; axis-- > 0; batch *= shape->dims[axis]) {
        if (batch == 1)
            batch_stride = strides[axis];
        else if (shape->dims[axis] > 1 && strides[axis] != batch * batch_stride)
            return false;
    }
    *matrix =
        (tn_matrix){(int32_t)batch_stride, (int32_t)strides[rank - 2], (int32_t)strides[rank - 1]};
    return true;
}

static tn_matrix dense_matrix(const tn_shape *shape)
{
    return (tn_matrix){shape->dims[0] > 1 ? (int32_t)(shape->dims[1] * shape->dims[2]) : 0,
                       (int32_t)shape->dims[2], 1};
}

static tn_value *absorb_input(tn_planner *p, tn_value *value, bool any_columns, tn_matrix *matrix)
{
    const tn_node *reshape = tn_sole_producer(p, value), *transpose = reshape;
    *matrix = dense_matrix(&value->shape);
    if (tn_is_tosa(reshape, TN_TOSA_RESHAPE))
        transpose = tn_sole_producer(p, reshape->inputs[0]);
    if (!tn_is_tosa(transpose, TN_TOSA_TRANSPOSE))
        return value;
    const tn_shape *stored = &transpose->inputs[0]->shape;
    int64_t strides[TN_MAX_RANK];
    for (int axis = 0; axis < stored->rank; axis++) {
        int from = (int)tn_attr_ints(&transpose->attrs, "perms").items[axis];
        strides[axis] = stored->dims[from] > 1 ? tn_shape_span(stored, from + 1, stored->rank) : 0;
    }
    tn_matrix strided;
    if (!read_matrix(&transpose->outputs[0]->shape, strides, &value->shape, &strided) ||
        (!any_columns && strided.column_stride != 1))
        return value;
    *matrix = strided;
    tn_claim(p, reshape);
    tn_claim(p, transpose);
    return transpose->inputs[0];
}

static tn_value *absorb_output(tn_planner *p, tn_value *value, tn_matrix *matrix)
{
    const tn_node *transpose = tn_user_past_reshape(p, value);
    *matrix = dense_matrix(&value->shape);
    if (!tn_is_tosa(transpose, TN_TOSA_TRANSPOSE))
        return value;
    const tn_shape *stored = &transpose->outputs[0]->shape;
    int64_t strides[TN_MAX_RANK];
    for (int axis = 0; axis < stored->rank; axis++)
        strides[tn_attr_ints(&transpose->attrs, "perms").items[axis]] =
            tn_shape_span(stored, axis + 1, stored->rank);
    tn_matrix strided;
    if (!read_matrix(&transpose->inputs[0]->shape, strides, &value->shape, &strided) ||
        strided.column_stride != 1)
        return value;
    *matrix = strided;
    return tn_claim_user(p, value, transpose);
}

/* Claims a RESCALE to int8, and its clamps, as a step of its own. Firmware has that as a program.
 */
static void add_narrowing(tn_planner *p, tn_value *sums, int64_t depth)
{
    const tn_node *node = tn_user_past_reshape(p, sums);
    const int64_t bound = depth * UINT8_MAX * UINT8_MAX;
    if (p->target->saves_space || !tn_is_tosa(node, TN_TOSA_RESCALE) ||
        node->outputs[0]->dtype != TN_INT8 || !tn_constant_from(node, 1) ||
        !tn_attr_int(&node->attrs, "scale32") || tn_value_count(node->inputs[1]) != 1 ||
        tn_attr_int(&node->attrs, "input_unsigned") ||
        tn_attr_int(&node->attrs, "output_unsigned") || tn_constant_int(node->inputs[3], 0))
        return;
    tn_narrow_sums_layer by = {(int32_t)tn_constant_int(node->inputs[1], 0),
                               (int32_t)tn_constant_int(node->inputs[2], 0),
                               tn_attr_int(&node->attrs, "rounding_mode") == TN_DOUBLE_ROUND,
                               (int32_t)tn_constant_int(node->inputs[4], 0),
                               INT8_MIN,
                               INT8_MAX};
    if (bound >= 1 << 30 || !tn_rescale_is_safe(bound, by.multiplier, by.shift))
        return;
    tn_value *output = tn_absorb_int_clamps(p, tn_claim_user(p, sums, node), &by.min, &by.max);
    tn_add_kernel(p, TN_KERNEL_NARROW_SUMS, &by, sizeof by, (int64_t)tn_value_count(sums), &sums, 1,
                  output);
}

bool tn_match_matmul(tn_planner *p, const tn_node *node)
{
    if (!tn_is_tosa(node, TN_TOSA_MATMUL) || !tn_constant_from(node, 2) || tn_map_takes(p, node))
        return false;
    tn_value *a = node->inputs[0], *b = node->inputs[1], *output = node->outputs[0];
    bool floats = a->dtype == TN_FLOAT32;
    if (a->shape.rank != 3 || b->shape.rank != 3 || a->dtype != b->dtype ||
        (!floats && a->dtype != TN_INT8) || output->dtype != (floats ? TN_FLOAT32 : TN_INT32))
        return false;
    const int64_t *dims = output->shape.dims, depth = a->shape.dims[2];
    if (p->checked && !floats && depth * 255 * 255 > INT32_MAX)
        return false;
    tn_matmul_layer matmul = {(int32_t)dims[0], (int32_t)dims[1], (int32_t)depth, (int32_t)dims[2]};
    if (!floats) {
        matmul.a_zero_point = (int32_t)tn_constant_int(node->inputs[2], 0);
        matmul.b_zero_point = (int32_t)tn_constant_int(node->inputs[3], 0);
    }
    a = absorb_input(p, a, false, &matmul.a);
    b = absorb_input(p, b, true, &matmul.b);
    output = absorb_output(p, output, &matmul.out);
    tn_add_kernel(p, floats ? TN_KERNEL_MATMUL_F32 : TN_KERNEL_MATMUL_S8, &matmul, sizeof matmul,
                  dims[0] * dims[1], TN_VALUES(a, b), output)
        ->multiply_adds = tn_value_count(output) * (uint64_t)depth;
    if (!floats)
        add_narrowing(p, output, depth);
    return true;
}
