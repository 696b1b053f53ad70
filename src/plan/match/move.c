/* SLICE, TRANSPOSE, REVERSE, TILE, CONCAT and PAD  =>  strided copies, or a view; and GATHER */
#include "kernels/portable/move.h"

#include "plan/match/epilogue.h"
#include "plan/matchers.h"

/* A box of elements, with each axis's strides in bytes. TILE makes two axes of one. */
typedef struct box {
    int rank;
    int64_t size, from_start, to_start;
    struct box_axis {
        int64_t count, from, to;
    } axes[2 * TN_MAX_RANK];
} box;

static int64_t stride_of(const tn_value *value, int axis)
{
    return tn_shape_span(&value->shape, axis + 1, value->shape.rank) *
           (int64_t)tn_dtype_size(value->dtype);
}

/* From the start of one tensor to the start of another, with the sizes of `shape`. */
static box box_between(const tn_value *from, const tn_value *to, const tn_shape *shape)
{
    box b = {shape->rank, (int64_t)tn_dtype_size(to->dtype)};
    for (int axis = 0; axis < shape->rank; axis++)
        b.axes[axis] = (struct box_axis){shape->dims[axis], from ? stride_of(from, axis) : 0,
                                         stride_of(to, axis)};
    return b;
}

/* Merges axes that continue each other, and moves the last into the element if it is dense. */
static void simplify_box(box *b)
{
    int rank = 0;
    for (int i = 0; i < b->rank; i++) {
        struct box_axis axis = b->axes[i], *outer = &b->axes[rank ? rank - 1 : 0];
        if (axis.count == 1)
            continue;
        if (rank && outer->from == axis.from * axis.count && outer->to == axis.to * axis.count)
            *outer = (struct box_axis){outer->count * axis.count, axis.from, axis.to};
        else
            b->axes[rank++] = axis;
    }
    if (rank && b->axes[rank - 1].from == b->size && b->axes[rank - 1].to == b->size)
        b->size *= b->axes[--rank].count;
    b->rank = rank;
}

/* The kernel blocks its last two axes, so the one that is dense in the input goes next to last. */
static void order_for_cache(box *b)
{
    for (int i = 0; i + 2 < b->rank; i++) {
        if (b->axes[i].from == b->size) {
            struct box_axis dense = b->axes[i];
            b->axes[i] = b->axes[i + 1];
            b->axes[i + 1] = dense;
        }
    }
    /* A very short line is mostly overhead. */
    if (b->rank >= 2 && b->axes[b->rank - 1].count < 8 && b->axes[b->rank - 2].count >= 16) {
        struct box_axis line = b->axes[b->rank - 1];
        b->axes[b->rank - 1] = b->axes[b->rank - 2];
        b->axes[b->rank - 2] = line;
    }
}

static void add_copy(tn_planner *p, box b, tn_value *from, tn_value *to)
{
    for (int i = 0; i < b.rank; i++)
        if (b.axes[i].count == 0)
            return;
    simplify_box(&b);
    if (b.rank == 0 && b.size == (int64_t)tn_value_bytes(to)) {
        tn_add_step(p, TN_STEP_VIEW, &from, 1, &to, 1)->view_offset = (size_t)b.from_start;
        return;
    }
    order_for_cache(&b);
    tn_copy_layer copy = {(int32_t)b.size, b.rank < 2 ? 2 : b.rank, (int32_t)b.from_start,
                          (int32_t)b.to_start, .counts = {1, 1}};
    for (int i = 0, at = copy.rank - b.rank; i < b.rank; i++, at++) {
        copy.counts[at] = (int32_t)b.axes[i].count;
        copy.from_strides[at] = (int32_t)b.axes[i].from;
        copy.to_strides[at] = (int32_t)b.axes[i].to;
    }
    tn_add_kernel(p, TN_KERNEL_COPY, &copy, sizeof copy, copy.counts[0], &from, 1, to);
}

tn_value *tn_add_broadcast(tn_planner *p, tn_value *from, const tn_shape *shape)
{
    tn_value *to = tn_build_value(&p->b, from->dtype, shape);
    if (p->b.status != TN_OK)
        return to;
    box b = box_between(from, to, shape);
    for (int axis = 0; axis < shape->rank; axis++)
        b.axes[axis].from *= from->shape.dims[axis] > 1;
    add_copy(p, b, from, to);
    return to;
}

static void add_concat(tn_planner *p, const tn_node *node)
{
    tn_value *output = node->outputs[0];
    int axis = (int)tn_attr_int(&node->attrs, "axis");
    int64_t start = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        box b = box_between(node->inputs[i], output, &node->inputs[i]->shape);
        b.to_start = start;
        add_copy(p, b, node->inputs[i], output);
        start += b.axes[axis].count * b.axes[axis].to;
    }
}

/* Fills the borders of one axis after another, each within what the earlier ones left. */
static void add_pad(tn_planner *p, const tn_node *node)
{
    tn_value *input = node->inputs[0], *output = node->outputs[0];
    box rest = box_between(NULL, output, &output->shape);
    for (int axis = 0; axis < rest.rank; axis++) {
        int64_t before = tn_constant_int(node->inputs[1], 2 * (size_t)axis),
                inside = input->shape.dims[axis];
        for (int side = 0; side < 2; side++) {
            box border = rest;
            border.axes[axis].count =
                tn_constant_int(node->inputs[1], 2 * (size_t)axis + (size_t)side);
            border.to_start += side ? (before + inside) * rest.axes[axis].to : 0;
            if (border.axes[axis].count)
                add_copy(p, border, node->inputs[2], output);
        }
        rest.axes[axis].count = inside;
        rest.to_start += before * rest.axes[axis].to;
    }
    box b = box_between(input, output, &input->shape);
    b.to_start = rest.to_start;
    add_copy(p, b, input, output);
}

/* Where an axis of the result lies in the tensor that is read. */
typedef struct source_axis {
    int axis;
    int64_t start, direction;
} source_axis;

static bool rearranges(const tn_node *node)
{
    return (tn_is_tosa(node, TN_TOSA_SLICE) || tn_is_tosa(node, TN_TOSA_TRANSPOSE) ||
            tn_is_tosa(node, TN_TOSA_REVERSE)) &&
           tn_constant_from(node, 1);
}

static void look_through(const tn_node *node, source_axis *source)
{
    if (tn_is_tosa(node, TN_TOSA_TRANSPOSE)) {
        source->axis = (int)tn_attr_ints(&node->attrs, "perms").items[source->axis];
    } else if (tn_is_tosa(node, TN_TOSA_SLICE)) {
        source->start += tn_constant_int(node->inputs[1], (size_t)source->axis);
    } else if (source->axis == tn_attr_int(&node->attrs, "axis")) {
        source->start = node->inputs[0]->shape.dims[source->axis] - 1 - source->start;
        source->direction = -source->direction;
    }
}

/* A chain of slices, transposes and reversals is one copy. */
static bool add_rearrangement(tn_planner *p, const tn_node *node)
{
    tn_value *output = node->outputs[0], *input = NULL;
    box b = box_between(NULL, output, &output->shape);
    source_axis sources[TN_KERNEL_RANK];
    for (int i = 0; i < b.rank; i++)
        sources[i] = (source_axis){i, 0, 1};
    for (; rearranges(node); node = tn_sole_producer(p, input)) {
        for (int i = 0; i < b.rank; i++)
            look_through(node, &sources[i]);
        tn_claim(p, node);
        input = node->inputs[0];
    }
    if (!input)
        return false;
    for (int i = 0; i < b.rank; i++) {
        b.axes[i].from = sources[i].direction * stride_of(input, sources[i].axis);
        b.from_start += sources[i].start * stride_of(input, sources[i].axis);
    }
    add_copy(p, b, input, output);
    return true;
}

static bool add_tile(tn_planner *p, const tn_node *node)
{
    tn_value *input = node->inputs[0], *output = node->outputs[0];
    box b = {2 * input->shape.rank, (int64_t)tn_dtype_size(input->dtype)};
    for (int axis = 0; axis < input->shape.rank; axis++) {
        int64_t size = input->shape.dims[axis], stride = stride_of(output, axis);
        b.axes[2 * axis] = (struct box_axis){output->shape.dims[axis] / size, 0, size * stride};
        b.axes[2 * axis + 1] = (struct box_axis){size, stride_of(input, axis), stride};
    }
    simplify_box(&b);
    if (b.rank <= TN_KERNEL_RANK)
        add_copy(p, b, input, output);
    return b.rank <= TN_KERNEL_RANK;
}

static bool add_gather(tn_planner *p, const tn_node *node)
{
    const tn_value *values = node->inputs[0], *indices = node->inputs[1];
    if (indices->dtype != TN_INT32)
        return false;
    tn_gather_layer gather = {(int32_t)values->shape.dims[1], (int32_t)indices->shape.dims[1],
                              (int32_t)stride_of(values, 1)};
    tn_add_kernel(p, TN_KERNEL_GATHER, &gather, sizeof gather, (int64_t)tn_value_count(indices),
                  node->inputs, 2, node->outputs[0]);
    return true;
}

bool tn_match_move(tn_planner *p, const tn_node *node)
{
    if (node->outputs[0]->shape.rank > TN_KERNEL_RANK)
        return false;
    switch (node->op->id) {
    case TN_TOSA_CONCAT: add_concat(p, node); return true;
    case TN_TOSA_PAD:
        if (tn_value_is_constant(node->inputs[1]))
            add_pad(p, node);
        return tn_value_is_constant(node->inputs[1]);
    case TN_TOSA_TILE: return tn_constant_from(node, 1) && add_tile(p, node);
    case TN_TOSA_GATHER: return add_gather(p, node);
    default: return add_rearrangement(p, node);
    }
}
