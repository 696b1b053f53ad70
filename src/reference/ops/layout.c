/* The operators that rearrange a tensor. Each describes a walk over its input and its output. */
#include "reference/ops/planes.h"
#include "reference/walk.h"

typedef struct move {
    const tn_ref_call *call;
    tn_ref_plane from, to;
    size_t from_steps[TN_MAX_RANK], to_steps[TN_MAX_RANK];
    int64_t block; /* elements of the tensor along its last axis for one of this plane */
    tn_walk walk;  /* operand 0 is the input, and 1 the output */
} move;

static void begin(move *m, const tn_ref_call *call, size_t input, int plane)
{
    *m = (move){call, tn_plane_of(tn_input(call, input), plane),
                tn_plane_of(tn_output(call, 0), plane), .block = plane ? TN_BLOCK_SIZE : 1};
    tn_dense_steps(&m->from.shape, m->from_steps);
    tn_dense_steps(&m->to.shape, m->to_steps);
}

static void add_axis(move *m, int64_t size, size_t from_step, size_t to_step)
{
    tn_walk_axis(&m->walk, (size_t)size, (size_t[TN_WALK_OPERANDS]){from_step, to_step});
}

/* Walks `shape` on both sides, each with its own steps. */
static void add_axes(move *m, const tn_shape *shape)
{
    for (int axis = 0; axis < shape->rank; axis++)
        add_axis(m, shape->dims[axis], m->from_steps[axis], m->to_steps[axis]);
}

static void finish(move *m)
{
    tn_walk *walk = &m->walk;
    size_t size = m->to.size;
    while (tn_walk_next(walk, SIZE_MAX))
        tn_copy_elements(m->to.data + walk->at[1] * size, walk->step[1],
                         m->from.data + walk->at[0] * size, walk->step[0], walk->count, size);
}

static tn_status move_planes(const tn_ref_call *call, void (*describe)(move *))
{
    for (int plane = 0; plane < tn_plane_count(call); plane++) {
        move m;
        begin(&m, call, 0, plane);
        describe(&m);
        finish(&m);
    }
    return TN_OK;
}

static void describe_copy(move *m)
{
    add_axis(m, tn_shape_count(&m->from.shape), 1, 1);
}

static void describe_reverse(move *m)
{
    int64_t axis = tn_attr_int(&m->call->node->attrs, "axis");
    m->walk.at[0] = (size_t)(m->from.shape.dims[axis] - 1) * m->from_steps[axis];
    m->from_steps[axis] = -m->from_steps[axis];
    add_axes(m, &m->to.shape);
}

static void describe_slice(move *m)
{
    const int64_t *start = m->call->inputs[1];
    for (int axis = 0, last = m->to.shape.rank - 1; axis <= last; axis++)
        m->walk.at[0] +=
            (size_t)(start[axis] / (axis == last ? m->block : 1)) * m->from_steps[axis];
    add_axes(m, &m->to.shape);
}

static void describe_tile(move *m)
{
    const int64_t *multiples = m->call->inputs[1];
    for (int axis = 0; axis < m->to.shape.rank; axis++) {
        int64_t size = m->from.shape.dims[axis];
        add_axis(m, multiples[axis], 0, (size_t)size * m->to_steps[axis]);
        add_axis(m, size, m->from_steps[axis], m->to_steps[axis]);
    }
}

static void describe_transpose(move *m)
{
    const int64_t *perms = tn_attr_ints(&m->call->node->attrs, "perms").items;
    for (int axis = 0; axis < m->to.shape.rank; axis++)
        add_axis(m, m->to.shape.dims[axis], m->from_steps[perms[axis]], m->to_steps[axis]);
}

static void describe_pad(move *m)
{
    const int64_t *padding = m->call->inputs[1];
    tn_copy_elements(m->to.data, 1, m->call->inputs[2], 0, (size_t)tn_shape_count(&m->to.shape),
                     m->to.size);
    for (int axis = 0; axis < m->to.shape.rank; axis++)
        m->walk.at[1] += (size_t)padding[2 * axis] * m->to_steps[axis];
    add_axes(m, &m->from.shape);
}

tn_status tn_ref_copy(const tn_ref_call *call)
{
    return move_planes(call, describe_copy);
}

tn_status tn_ref_reverse(const tn_ref_call *call)
{
    return move_planes(call, describe_reverse);
}

tn_status tn_ref_slice(const tn_ref_call *call)
{
    return move_planes(call, describe_slice);
}

tn_status tn_ref_tile(const tn_ref_call *call)
{
    return move_planes(call, describe_tile);
}

tn_status tn_ref_transpose(const tn_ref_call *call)
{
    return move_planes(call, describe_transpose);
}

tn_status tn_ref_pad(const tn_ref_call *call)
{
    return move_planes(call, describe_pad);
}

tn_status tn_ref_concat(const tn_ref_call *call)
{
    int64_t axis = tn_attr_int(&call->node->attrs, "axis");
    for (int plane = 0; plane < tn_plane_count(call); plane++) {
        size_t filled = 0;
        for (size_t input = 0; input < call->node->input_count; input++) {
            move m;
            begin(&m, call, input, plane);
            m.walk.at[1] = filled * m.to_steps[axis];
            add_axes(&m, &m.from.shape);
            finish(&m);
            filled += (size_t)m.from.shape.dims[axis];
        }
    }
    return TN_OK;
}

tn_status tn_ref_reshape_block_scaled(const tn_ref_call *call)
{
    for (size_t i = 0; i < call->node->output_count; i++) {
        tn_tensor_view output = tn_output(call, i);
        tn_copy_elements(output.result, 1, call->inputs[i], 1, output.count,
                         tn_dtype_size(output.dtype));
    }
    return tn_plane_count(call) == 2 ? tn_ref_copy(call) : TN_OK;
}
