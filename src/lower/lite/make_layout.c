#include "lower/lite/make.h"

static tn_value *shape_operand(tn_lowering *l, const tn_shape *shape)
{
    return tn_make_shape(l, shape->dims, (size_t)shape->rank);
}

static tn_value *make(tn_lowering *l, tn_tosa_id id, tn_value *const *inputs, size_t count)
{
    return tn_finish_op(l, tn_start_op(l, id, inputs, count, TN_DTYPE_NONE));
}

tn_value *tn_make_view(tn_lowering *l, tn_value *x, const tn_shape *shape)
{
    if (tn_value_is_constant(x) && tn_shape_count(shape) == tn_shape_count(&x->shape))
        return tn_build_constant(&l->b, x->dtype, shape, x->data);
    if (tn_is_tosa(x->producer, TN_TOSA_RESHAPE) && !*x->name)
        x = x->producer->inputs[0];
    return make(l, TN_TOSA_RESHAPE, TN_VALUES(x, shape_operand(l, shape)));
}

tn_value *tn_make_reshape(tn_lowering *l, tn_value *x, const tn_shape *shape)
{
    return tn_shape_equal(&x->shape, shape) ? x : tn_make_view(l, x, shape);
}

tn_value *tn_make_rank(tn_lowering *l, tn_value *x, int rank)
{
    int added = rank - x->shape.rank;
    if (added <= 0)
        return x;
    tn_shape shape = {rank};
    for (int axis = 0; axis < rank; axis++)
        shape.dims[axis] = axis < added ? 1 : x->shape.dims[axis - added];
    return tn_make_view(l, x, &shape);
}

tn_value *tn_make_transpose(tn_lowering *l, tn_value *x, const int64_t *perms, size_t count)
{
    /* Moving only axes of size 1 leaves the elements in their order. */
    bool keeps_order = count == (size_t)x->shape.rank;
    tn_shape shape = {x->shape.rank};
    int64_t last = -1;
    for (size_t i = 0; keeps_order && i < count; i++) {
        keeps_order = (uint64_t)perms[i] < count;
        shape.dims[i] = keeps_order ? x->shape.dims[perms[i]] : 1;
        if (shape.dims[i] != 1) {
            keeps_order = perms[i] > last;
            last = perms[i];
        }
    }
    if (keeps_order)
        return tn_make_reshape(l, x, &shape);
    tn_node *node = tn_start_op(l, TN_TOSA_TRANSPOSE, &x, 1, TN_DTYPE_NONE);
    tn_set_ints(&l->b, &node->attrs, "perms", perms, count);
    return tn_finish_op(l, node);
}

tn_value *tn_make_slice(tn_lowering *l, tn_value *x, const int64_t *start, const tn_shape *size)
{
    if (tn_shape_equal(&x->shape, size))
        return x;
    if (tn_shape_count(size) == 0)
        return tn_make_filled(l, x->dtype, size, 0);
    tn_value *begin = tn_make_shape(l, start, (size_t)size->rank);
    return make(l, TN_TOSA_SLICE, TN_VALUES(x, begin, shape_operand(l, size)));
}

tn_value *tn_make_slice_axis(tn_lowering *l, tn_value *x, int axis, int64_t start, int64_t size)
{
    int64_t starts[TN_MAX_RANK] = {0};
    tn_shape sizes = x->shape;
    starts[axis] = start;
    sizes.dims[axis] = size;
    return tn_make_slice(l, x, starts, &sizes);
}

tn_value *tn_make_concat(tn_lowering *l, tn_value *const *parts, size_t count, int axis)
{
    if (count == 1)
        return parts[0];
    tn_node *node = tn_start_op(l, TN_TOSA_CONCAT, parts, count, TN_DTYPE_NONE);
    tn_set_int(&l->b, &node->attrs, "axis", axis);
    return tn_finish_op(l, node);
}

tn_value *tn_make_pad(tn_lowering *l, tn_value *x, const int64_t *amounts, tn_value *filler)
{
    size_t count = 2 * (size_t)x->shape.rank;
    bool pads = false;
    for (size_t i = 0; i < count; i++)
        pads |= amounts[i] != 0;
    if (!pads)
        return x;
    filler = tn_make_reshape(l, filler, &TN_SHAPE_OF(1));
    return make(l, TN_TOSA_PAD, TN_VALUES(x, tn_make_shape(l, amounts, count), filler));
}

tn_value *tn_make_reverse(tn_lowering *l, tn_value *x, int axis)
{
    if (x->shape.dims[axis] <= 1)
        return x;
    tn_node *node = tn_start_op(l, TN_TOSA_REVERSE, &x, 1, TN_DTYPE_NONE);
    tn_set_int(&l->b, &node->attrs, "axis", axis);
    return tn_finish_op(l, node);
}

tn_value *tn_make_tile(tn_lowering *l, tn_value *x, const int64_t *multiples)
{
    bool repeats = false;
    for (int axis = 0; axis < x->shape.rank; axis++)
        repeats |= multiples[axis] != 1;
    if (!repeats)
        return x;
    return make(l, TN_TOSA_TILE, TN_VALUES(x, tn_make_shape(l, multiples, (size_t)x->shape.rank)));
}

tn_value *tn_make_broadcast(tn_lowering *l, tn_value *x, const tn_shape *shape)
{
    int64_t multiples[TN_MAX_RANK];
    x = tn_make_rank(l, x, shape->rank);
    for (int axis = 0; axis < x->shape.rank; axis++)
        multiples[axis] = x->shape.dims[axis] == 1 && axis < shape->rank ? shape->dims[axis] : 1;
    return tn_make_tile(l, x, multiples);
}

tn_value *tn_make_gather(tn_lowering *l, tn_value *values, tn_value *indices)
{
    return make(l, TN_TOSA_GATHER, TN_VALUES(values, indices));
}

tn_value *tn_make_scatter(tn_lowering *l, tn_value *values, tn_value *indices, tn_value *rows)
{
    return make(l, TN_TOSA_SCATTER, TN_VALUES(values, indices, rows));
}
