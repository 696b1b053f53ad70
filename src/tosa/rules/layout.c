/* Rules of the operators that rearrange a tensor. */
#include "tosa/combinations.h"
#include "tosa/rules/families.h"

/* clang-format off */
#define MOVES {V10, EITHER, BOOL}, {V10, FP, FLOATS | FP8}, {V11, EITHER, I64}
TYPES(pad, MOVES, {V10, INT, INTS});
TYPES(layout, MOVES, {V10, INT, INTS}, {V11, FP, BLOCKS});
TYPES(concat, MOVES, {V10, INT, I8 | I32}, {V10, INT | TN_EXT_INT16, I16}, {V11, FP, BLOCKS});
TYPES(block_reshape, {V11, EITHER, BOOL | I64}, {V11, INT, INTS}, {V11, FP, FLOATS | MX});
/* clang-format on */

static void expect_axes(tn_judge *j)
{
    TN_ERROR_IF(j, tn_beyond_spec(j, j->in[0]->shape.rank == 0), "rank",
                "the input is a scalar; its rank must be at least 1");
}

static void expect_declared_output(tn_judge *j, int rank)
{
    const tn_shape *declared = tn_declared_shape(j, rank);
    if (declared)
        tn_expect_output_like(j, 0, j->in[0], declared);
}

void tn_rule_concat(tn_judge *j)
{
    size_t count = j->node->input_count;
    int axis;
    tn_level_check(j, TN_LEVEL_TENSOR_LIST_SIZE, (int64_t)count, "the number of inputs");
    if (!TN_ERROR_IF(j, count == 0, "operands", "has no inputs; it takes at least one") ||
        !tn_expect_axis(j, j->in[0], &axis))
        return;
    tn_shape shape = j->in[0]->shape;
    bool fit = true;
    for (size_t i = 1; i < count; i++) {
        tn_shape next = j->in[i]->shape;
        int64_t size = next.dims[axis];
        next.dims[axis] = shape.dims[axis];
        tn_expect_same_type(j, j->in[i], j->in[0], "a later input");
        fit &= TN_ERROR_IF(j, !tn_shape_equal(&next, &shape), "shape",
                           "input %zu has shape %s and input 0 %s; only axis %d may differ", i,
                           tn_shape_text(&j->in[i]->shape).text,
                           tn_shape_text(&j->in[0]->shape).text, axis);
        shape.dims[axis] = tn_saturating_add(shape.dims[axis], size);
    }
    if (fit)
        tn_expect_output_like(j, 0, j->in[0], &shape);
}

void tn_rule_pad(tn_judge *j)
{
    tn_shape shape = j->in[0]->shape;
    size_t count = 2 * (size_t)shape.rank;
    const int64_t *padding;
    expect_axes(j);
    tn_expect_kind(j, j->in[0], TN_KIND_SCALAR | TN_KIND_OTHER, "the input");
    tn_expect_same_type(j, j->in[2], j->in[0], "pad_const");
    tn_expect_shape(j, j->in[2], &TN_SHAPE_OF(1), "pad_const");
    if (!tn_expect_shape_input(j, 1, count, "padding", &padding))
        return;
    if (!padding) {
        expect_declared_output(j, shape.rank);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (!TN_ERROR_IF(j, padding[i] < 0, "pad", "padding is %s; no value may be negative",
                         tn_list_text(padding, count).text))
            return;
        shape.dims[i / 2] = tn_saturating_add(shape.dims[i / 2], padding[i]);
    }
    tn_expect_output_like(j, 0, j->in[0], &shape);
}

/* The shape that input `input` asks for, which must keep the number of elements. */
static bool reshaped(tn_judge *j, size_t input, tn_shape *out_shape)
{
    size_t rank = tn_value_count(j->in[input]);
    const int64_t *dims;
    if (!tn_expect_shape_input(j, input, rank, "the new shape", &dims) ||
        !TN_ERROR_IF(j, rank > TN_MAX_RANK, "rank", "the new shape has %zu values; at most %d fit",
                     rank, TN_MAX_RANK))
        return false;
    if (!dims) {
        const tn_shape *declared = tn_declared_shape(j, (int)rank);
        if (!declared)
            return false;
        dims = declared->dims;
    }
    *out_shape = (tn_shape){(int)rank};
    for (size_t axis = 0; axis < rank; axis++)
        out_shape->dims[axis] = dims[axis];
    return TN_ERROR_IF(j, tn_shape_count(out_shape) != tn_shape_count(&j->in[0]->shape), "shape",
                       "the input of shape %s has %zu elements, which the new shape %s has not",
                       tn_shape_text(&j->in[0]->shape).text, tn_value_count(j->in[0]),
                       tn_shape_text(out_shape).text);
}

void tn_rule_reshape(tn_judge *j)
{
    tn_shape shape;
    if (reshaped(j, 1, &shape))
        tn_expect_output_like(j, 0, j->in[0], &shape);
}

void tn_rule_reshape_block_scaled(tn_judge *j)
{
    size_t tensors = j->node->output_count;
    tn_shape shape, scales;
    if (!TN_ERROR_IF(j, tensors < 1 || tensors > 2 || j->node->input_count != tensors + 1,
                     "operands", "has %zu inputs and %zu outputs; it takes 2 and 1, or 3 and 2",
                     j->node->input_count, tensors))
        return;
    tn_expect_block_size(j, tensors == 2);
    if (tensors == 2)
        tn_expect_scaled_pair(j, 0, "the input");
    if (!reshaped(j, tensors, &shape))
        return;
    tn_expect_output_like(j, 0, j->in[0], &shape);
    if (tensors == 2 && tn_expect_whole_blocks(j, &shape, &scales))
        tn_expect_output_like(j, 1, j->in[1], &scales);
}

void tn_rule_reverse(tn_judge *j)
{
    int axis;
    tn_expect_axis(j, j->in[0], &axis);
    tn_expect_output_like(j, 0, j->in[0], &j->in[0]->shape);
}

static bool expect_inside(tn_judge *j, const int64_t *start, const tn_shape *size)
{
    const tn_shape *whole = &j->in[0]->shape;
    size_t rank = (size_t)whole->rank;
    for (size_t axis = 0; axis < rank; axis++) {
        int64_t length = size->dims[axis], first = start ? start[axis] : 0;
        if (!TN_ERROR_IF(j, length < (j->strict ? 1 : 0), "shape",
                         "size is %s; each value must be positive", tn_shape_text(size).text) ||
            !TN_ERROR_IF(j, first < 0 || first > whole->dims[axis] - length, "shape",
                         "a slice of size %s from %s lies outside the input of shape %s",
                         tn_shape_text(size).text,
                         start ? tn_list_text(start, rank).text : "any start",
                         tn_shape_text(whole).text))
            return false;
    }
    return TN_ERROR_IF(j, j->in[0]->block_size && start && start[rank - 1] % TN_BLOCK_SIZE, "block",
                       "start is %s; it must not split a block of %d",
                       tn_list_text(start, rank).text, TN_BLOCK_SIZE);
}

void tn_rule_slice(tn_judge *j)
{
    tn_shape shape = j->in[0]->shape;
    const int64_t *start, *size;
    expect_axes(j);
    bool listed = tn_expect_shape_input(j, 1, (size_t)shape.rank, "start", &start);
    if (!tn_expect_shape_input(j, 2, (size_t)shape.rank, "size", &size) || !listed)
        return;
    if (!size) {
        const tn_shape *declared = tn_declared_shape(j, shape.rank);
        if (!declared)
            return;
        size = declared->dims;
    }
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = size[axis];
    if (expect_inside(j, start, &shape))
        tn_expect_output_like(j, 0, j->in[0], &shape);
}

void tn_rule_tile(tn_judge *j)
{
    tn_shape shape = j->in[0]->shape;
    const int64_t *multiples;
    expect_axes(j);
    if (!tn_expect_shape_input(j, 1, (size_t)shape.rank, "multiples", &multiples))
        return;
    if (!multiples) {
        expect_declared_output(j, shape.rank);
        return;
    }
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = tn_saturating_mul(shape.dims[axis], multiples[axis]);
    tn_expect_output_like(j, 0, j->in[0], &shape);
}

void tn_rule_transpose(tn_judge *j)
{
    const tn_shape *input = &j->in[0]->shape;
    int rank = input->rank;
    const int64_t *perms;
    expect_axes(j);
    if (!tn_expect_ints(j, "perms", (size_t)rank, &perms))
        return;
    tn_shape shape = {rank};
    bool taken[TN_MAX_RANK] = {false};
    for (int axis = 0; axis < rank; axis++) {
        if (!TN_ERROR_IF(j, perms[axis] < 0 || perms[axis] >= rank || taken[perms[axis]], "axis",
                         "perms is %s; it must hold each axis from 0 to %d once",
                         tn_list_text(perms, (size_t)rank).text, rank - 1))
            return;
        taken[perms[axis]] = true;
        shape.dims[axis] = input->dims[perms[axis]];
    }
    TN_ERROR_IF(j, j->in[0]->block_size && perms[rank - 1] != rank - 1, "block",
                "perms is %s; the axis of the blocks must stay last",
                tn_list_text(perms, (size_t)rank).text);
    tn_expect_output_like(j, 0, j->in[0], &shape);
}
