/* Operators that move elements to places given by another tensor. An index out of range fails the
 * run, in TOSA's GATHER or in tenon.scatter_reduce. */
#include "lower/lite/layers/layers.h"
#include "lower/lite/row_counts.h"

static tn_value *as_list(tn_lowering *l, tn_value *x)
{
    return tn_make_reshape(&l->b, x, &TN_SHAPE_OF((int64_t)tn_value_count(x)));
}

/* As a matrix whose rows are numbered by the first `axes` axes. */
static tn_value *as_rows(tn_lowering *l, tn_value *x, int axes)
{
    const tn_shape *shape = &x->shape;
    return tn_make_reshape(
        &l->b, x,
        &TN_SHAPE_OF(tn_shape_span(shape, 0, axes), tn_shape_span(shape, axes, shape->rank)));
}

tn_value *tn_lower_gather(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    const tn_shape *shape = &x->shape, *given = &node->inputs[1]->shape;
    int axis = (int)tn_attr_int(&node->attrs, "axis");
    int batch = (int)tn_attr_int(&node->attrs, "batch_dims");
    axis += axis < 0 ? shape->rank : 0;
    batch += batch < 0 ? given->rank : 0;
    tn_value *indices = tn_clear_spare_rows(l, 1, tn_make_indices(l, node->inputs[1]));
    int64_t batches = tn_shape_span(given, 0, batch),
            each = tn_shape_span(given, batch, given->rank);
    if (batches == 1)
        return tn_make_take(l, x, axis, as_list(l, indices));
    indices = tn_make_reshape(&l->b, indices, &TN_SHAPE_OF(batches, 1, each));
    indices = tn_make_tile(&l->b, indices, (int64_t[]){1, tn_shape_span(shape, batch, axis), 1});
    indices = as_rows(l, indices, 2);
    return tn_make_gather(&l->b, tn_make_around(l, x, axis), indices);
}

/* Row numbers from int32 coordinates [count, depth] into the first axes of `shape`. A coordinate
 * outside its own axis gives a row past the last. */
static tn_value *row_numbers(tn_lowering *l, tn_value *coordinates, int depth,
                             const tn_shape *shape)
{
    int64_t strides[TN_MAX_RANK], rows = tn_shape_span(shape, 0, depth);
    if (rows > INT32_MAX)
        return tn_build_fail(&l->b, TN_LIMIT, "shape %s has too many rows for int32 indices",
                             tn_shape_text(shape).text);
    if (depth == 0)
        return tn_make_broadcast(&l->b, tn_make_iota(&l->b, 1),
                                 &TN_SHAPE_OF(coordinates->shape.dims[0]));
    for (int axis = 0; axis < depth; axis++)
        strides[axis] = tn_shape_span(shape, axis + 1, depth);
    tn_value *sizes = tn_build_int_list(&l->b, TN_INT32, shape->dims, (size_t)depth);
    tn_value *outside = tn_make_binary(&l->b, TN_TOSA_GREATER_EQUAL, coordinates, sizes);
    outside =
        tn_make_binary(&l->b, TN_TOSA_LOGICAL_OR, outside, tn_make_is_negative(l, coordinates));
    outside = tn_make_reduce(&l->b, TN_TOSA_REDUCE_ANY, outside, 1 << 1);
    tn_value *numbers =
        tn_make_mul(&l->b, coordinates, tn_build_int_list(&l->b, TN_INT32, strides, (size_t)depth));
    numbers = tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, numbers, 1 << 1);
    return as_list(l, tn_make_select(&l->b, outside, tn_make_int(&l->b, TN_INT32, rows), numbers));
}

tn_value *tn_lower_gather_nd(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0], *indices = node->inputs[1];
    int last = indices->shape.rank - 1, depth = (int)indices->shape.dims[last];
    indices = as_rows(l, tn_clear_spare_rows(l, 1, tn_make_indices(l, indices)), last);
    tn_value *numbers = row_numbers(l, indices, depth, &x->shape);
    return tn_make_take(l, as_rows(l, x, depth), 0, numbers);
}

/* The scales or zero points of the rows that are looked up, as float32. */
static tn_value *for_rows(tn_lowering *l, const tn_quant *quant, tn_dtype dtype, const void *list,
                          tn_value *indices)
{
    tn_value *all = tn_build_constant(&l->b, dtype, &TN_SHAPE_OF((int64_t)quant->count, 1), list);
    return tn_make_take(l, tn_make_cast(&l->b, all, TN_FLOAT32), 0, indices);
}

tn_value *tn_lower_embedding_lookup(tn_lowering *l, const tn_node *node)
{
    tn_dtype dtype = node->outputs[0]->dtype;
    tn_value *indices = tn_make_indices(l, node->inputs[0]);
    tn_value *table =
        tn_dtype_is_float(dtype) ? tn_float_layer_weights(l, node, 1) : node->inputs[1];
    tn_value *rows = tn_make_take(l, as_rows(l, table, 1), 0, indices);
    const tn_quant *quant = &table->quant;
    if (table->dtype == dtype || tn_dtype_is_float(table->dtype))
        return tn_make_cast(&l->b, rows, dtype);
    if (!tn_is_scaled_int(table))
        return tn_refuse_types(l);
    if (quant->count > 1 && (quant->axis != 0 || (int64_t)quant->count != table->shape.dims[0]))
        return TN_REFUSE(l, "the table must have one scale, or one for each row");
    rows = tn_make_cast(&l->b, rows, TN_FLOAT32);
    if (tn_has_one_zero_point(table))
        rows = tn_make_with(&l->b, TN_TOSA_SUB, rows, tn_zero_point_of(l, table));
    else
        rows = tn_make_sub(&l->b, rows, for_rows(l, quant, TN_INT64, quant->zero_points, indices));
    if (quant->count == 1)
        rows = tn_make_with(&l->b, TN_TOSA_MUL, rows, tn_scale_of(l, table));
    else
        rows = tn_make_mul(&l->b, rows, for_rows(l, quant, TN_FLOAT32, quant->scales, indices));
    return tn_make_cast(&l->b, rows, dtype);
}

tn_value *tn_lower_scatter_nd(tn_lowering *l, const tn_node *node)
{
    const tn_shape *shape = &node->outputs[0]->shape;
    tn_value *indices = node->inputs[0];
    int last = indices->shape.rank - 1, depth = (int)indices->shape.dims[last];
    if (node->inputs[1]->dtype == TN_COMPLEX64)
        return tn_refuse_types(l);
    indices = row_numbers(l, as_rows(l, tn_make_indices(l, indices), last), depth, shape);
    tn_value *updates = tn_make_numbers(l, node, 1);
    if (node->inputs[1]->dtype == TN_INT8) /* the sums wrap to bytes in the end */
        updates = tn_make_cast(&l->b, updates, TN_INT8);
    updates = as_rows(l, updates, last);
    tn_value *sums =
        tn_make_scatter_reduce(l, TN_COMBINE_ADD, tn_make_int(&l->b, updates->dtype, 0),
                               tn_shape_span(shape, 0, depth), indices, updates);
    return tn_make_wrapped(l, node, sums);
}

tn_value *tn_lower_sparse_to_dense(tn_lowering *l, const tn_node *node)
{
    const tn_shape *shape = &node->outputs[0]->shape, *given = &node->inputs[0]->shape;
    int64_t count = given->rank ? given->dims[0] : 1;
    if (node->inputs[2]->dtype == TN_COMPLEX64)
        return tn_refuse_types(l);
    tn_value *indices = tn_make_indices(l, node->inputs[0]);
    indices = tn_make_reshape(&l->b, indices, &TN_SHAPE_OF(count, shape->rank));
    indices = row_numbers(l, indices, shape->rank, shape);
    tn_value *values = tn_make_broadcast(&l->b, tn_make_numbers(l, node, 2), &TN_SHAPE_OF(count));
    values = as_rows(l, values, 1);
    tn_value *rest = as_list(l, tn_make_numbers(l, node, 3));
    return tn_make_wrapped(l, node,
                           tn_make_scatter_reduce(l, TN_COMBINE_REPLACE, rest,
                                                  tn_shape_count(shape), indices, values));
}

/* SEGMENT_SUM and the unsorted segment operators. */
tn_value *tn_lower_segments(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0], *ids = tn_make_indices(l, node->inputs[1]);
    int64_t rows = node->outputs[0]->shape.dims[0];
    tn_combiner combiner = TN_COMBINE_ADD;
    tn_tosa_id reducer = TN_TOSA_REDUCE_SUM;
    if (tn_is_lite(node, TN_LITE_UNSORTED_SEGMENT_PROD))
        combiner = TN_COMBINE_MULTIPLY, reducer = TN_TOSA_REDUCE_PRODUCT;
    if (tn_is_lite(node, TN_LITE_UNSORTED_SEGMENT_MAX))
        combiner = TN_COMBINE_MAX, reducer = TN_TOSA_REDUCE_MAX;
    if (tn_is_lite(node, TN_LITE_UNSORTED_SEGMENT_MIN))
        combiner = TN_COMBINE_MIN, reducer = TN_TOSA_REDUCE_MIN;
    if (tn_is_scaled_int(x) || !(tn_dtype_is_float(x->dtype) || tn_dtype_is_integer(x->dtype)))
        return tn_refuse_types(l);
    if (tn_is_lite(node, TN_LITE_SEGMENT_SUM) && l->source->outputs[0]->is_bound) {
        tn_value *last = tn_make_clamp(&l->b, tn_make_slice_axis(&l->b, ids, 0, rows - 1, 1), -1,
                                       (double)rows - 1);
        tn_set_row_count(l, 0, tn_make_with(&l->b, TN_TOSA_ADD, last, 1));
    }
    tn_value *start = tn_make_neutral(l, reducer, x);
    return tn_make_scatter_reduce(l, combiner, start, rows, ids,
                                  as_rows(l, x, node->inputs[1]->shape.rank));
}

tn_value *tn_lower_reverse_sequence(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    size_t rank = (size_t)x->shape.rank, placed = 2;
    int64_t order[TN_MAX_RANK] = {tn_attr_int(&node->attrs, "batch_dim"),
                                  tn_attr_int(&node->attrs, "seq_dim")};
    int64_t back[TN_MAX_RANK];
    for (int64_t axis = 0; axis < (int64_t)rank; axis++)
        if (axis != order[0] && axis != order[1])
            order[placed++] = axis;
    for (size_t i = 0; i < rank; i++)
        back[order[i]] = (int64_t)i;

    tn_value *steps = tn_make_iota(&l->b, x->shape.dims[order[1]]);
    tn_value *lengths = as_rows(l, tn_make_indices(l, node->inputs[1]), 1);
    tn_value *mirrored = tn_make_sub(&l->b, lengths, tn_make_with(&l->b, TN_TOSA_ADD, steps, 1));
    tn_value *sources = tn_make_select(&l->b, tn_make_is_negative(l, mirrored), steps, mirrored);
    x = tn_make_transpose(&l->b, x, order, rank);
    tn_value *reversed = tn_make_gather(&l->b, tn_make_around(l, x, 1), sources);
    return tn_make_transpose(&l->b, tn_make_reshape(&l->b, reversed, &x->shape), back, rank);
}
