#include "builders/tosa/make.h"

static tn_value *shape_operand(tn_builder *b, const tn_shape *shape)
{
    return tn_make_shape(b, shape->dims, (size_t)shape->rank);
}

tn_value *tn_make_view(tn_builder *b, tn_value *x, const tn_shape *shape)
{
    if (b->folding != TN_FOLD_NOTHING && tn_value_is_constant(x) && !x->block_size &&
        tn_shape_count(shape) == tn_shape_count(&x->shape))
        return tn_build_constant(b, x->dtype, shape, x->data);
    if (b->merges_reshapes && tn_is_tosa(x->producer, TN_TOSA_RESHAPE) && !*x->name)
        x = x->producer->inputs[0];
    return tn_make_op(b, TN_TOSA_RESHAPE, TN_VALUES(x, shape_operand(b, shape)));
}

tn_value *tn_make_reshape(tn_builder *b, tn_value *x, const tn_shape *shape)
{
    bool is_needless = b->folding != TN_FOLD_NOTHING && tn_shape_equal(&x->shape, shape);
    return is_needless ? x : tn_make_view(b, x, shape);
}

tn_value *tn_make_rank(tn_builder *b, tn_value *x, int rank)
{
    int added = rank - x->shape.rank;
    if (added <= 0)
        return x;
    tn_shape shape = {rank};
    for (int axis = 0; axis < rank; axis++)
        shape.dims[axis] = axis < added ? 1 : x->shape.dims[axis - added];
    return tn_make_view(b, x, &shape);
}

tn_value *tn_make_transpose(tn_builder *b, tn_value *x, const int64_t *perms, size_t count)
{
    /* Moving only axes of size 1 leaves the elements in their order. */
    bool keeps_order = b->folding != TN_FOLD_NOTHING && count == (size_t)x->shape.rank;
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
        return tn_make_reshape(b, x, &shape);
    tn_node *node = tn_start_op(b, TN_TOSA_TRANSPOSE, &x, 1, TN_DTYPE_NONE);
    tn_set_ints(b, &node->attrs, "perms", perms, count);
    return tn_finish_op(b, node);
}

tn_value *tn_make_slice(tn_builder *b, tn_value *x, const int64_t *start, const tn_shape *size)
{
    if (tn_shape_equal(&x->shape, size))
        return x;
    if (tn_shape_count(size) == 0)
        return tn_make_filled(b, x->dtype, size, 0);
    tn_value *begin = tn_make_shape(b, start, (size_t)size->rank);
    return tn_make_op(b, TN_TOSA_SLICE, TN_VALUES(x, begin, shape_operand(b, size)));
}

tn_value *tn_make_slice_axis(tn_builder *b, tn_value *x, int axis, int64_t start, int64_t size)
{
    int64_t starts[TN_MAX_RANK] = {0};
    tn_shape sizes = x->shape;
    starts[axis] = start;
    sizes.dims[axis] = size;
    return tn_make_slice(b, x, starts, &sizes);
}

tn_value *tn_make_concat(tn_builder *b, tn_value *const *parts, size_t count, int axis)
{
    return count == 1 ? parts[0] : tn_make_along(b, TN_TOSA_CONCAT, parts, count, axis);
}

tn_value *tn_make_pad(tn_builder *b, tn_value *x, const int64_t *amounts, tn_value *filler)
{
    size_t count = 2 * (size_t)x->shape.rank;
    bool pads = false;
    for (size_t i = 0; i < count; i++)
        pads |= amounts[i] != 0;
    if (!pads)
        return x;
    filler = tn_make_reshape(b, filler, &TN_SHAPE_OF(1));
    return tn_make_op(b, TN_TOSA_PAD, TN_VALUES(x, tn_make_shape(b, amounts, count), filler));
}

tn_value *tn_make_reverse(tn_builder *b, tn_value *x, int axis)
{
    return x->shape.dims[axis] <= 1 ? x : tn_make_along(b, TN_TOSA_REVERSE, &x, 1, axis);
}

tn_value *tn_make_tile(tn_builder *b, tn_value *x, const int64_t *multiples)
{
    bool repeats = false;
    for (int axis = 0; axis < x->shape.rank; axis++)
        repeats |= multiples[axis] != 1;
    if (!repeats)
        return x;
    return tn_make_op(b, TN_TOSA_TILE,
                      TN_VALUES(x, tn_make_shape(b, multiples, (size_t)x->shape.rank)));
}

tn_value *tn_make_broadcast(tn_builder *b, tn_value *x, const tn_shape *shape)
{
    int64_t multiples[TN_MAX_RANK];
    x = tn_make_rank(b, x, shape->rank);
    for (int axis = 0; axis < x->shape.rank; axis++)
        multiples[axis] = x->shape.dims[axis] == 1 && axis < shape->rank ? shape->dims[axis] : 1;
    return tn_make_tile(b, x, multiples);
}

tn_value *tn_make_gather(tn_builder *b, tn_value *values, tn_value *indices)
{
    return tn_make_op(b, TN_TOSA_GATHER, TN_VALUES(values, indices));
}

tn_value *tn_make_scatter(tn_builder *b, tn_value *values, tn_value *indices, tn_value *rows)
{
    return tn_make_op(b, TN_TOSA_SCATTER, TN_VALUES(values, indices, rows));
}
