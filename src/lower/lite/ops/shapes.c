/* Operators that read a shape, or make a tensor from one. */
#include "lite/rules.h"
#include "lower/lite/idioms.h"
#include "lower/lite/row_counts.h"

tn_value *tn_lower_shape(tn_lowering *l, const tn_node *node)
{
    const tn_shape *shape = &node->inputs[0]->shape;
    tn_dtype dtype = node->outputs[0]->dtype;
    tn_value *rows = tn_row_count_of(l, l->source->inputs[0]);
    if (!rows)
        return tn_build_int_list(&l->b, dtype, shape->dims, (size_t)shape->rank);
    tn_value *parts[] = {tn_make_cast(&l->b, rows, dtype),
                         tn_build_int_list(&l->b, dtype, shape->dims + 1, (size_t)shape->rank - 1)};
    return tn_make_concat(&l->b, parts, shape->rank > 1 ? 2 : 1, 0);
}

tn_value *tn_lower_rank(tn_lowering *l, const tn_node *node)
{
    return tn_make_int(&l->b, TN_INT32, node->inputs[0]->shape.rank);
}

tn_value *tn_lower_broadcast_args(tn_lowering *l, const tn_node *node)
{
    tn_value *one = tn_make_int(&l->b, node->outputs[0]->dtype, 1), *sizes[2];
    for (int i = 0; i < 2; i++) {
        int64_t missing = node->outputs[0]->shape.dims[0] - node->inputs[i]->shape.dims[0];
        sizes[i] = tn_make_pad(&l->b, node->inputs[i], (int64_t[]){missing, 0}, one);
    }
    bool known = tn_lowering_ok(l) && sizes[0]->data && sizes[1]->data;
    for (size_t i = 0; known && i < tn_value_count(sizes[0]); i++) {
        int64_t a = tn_constant_int(sizes[0], i), b = tn_constant_int(sizes[1], i);
        if (a != b && a != 1 && b != 1)
            return TN_REJECT(l, "sizes %" PRId64 " and %" PRId64 " do not broadcast", a, b);
    }
    return tn_make_select(&l->b, tn_make_binary(&l->b, TN_TOSA_EQUAL, sizes[0], one), sizes[1],
                          sizes[0]);
}

tn_value *tn_lower_broadcast_to(tn_lowering *l, const tn_node *node)
{
    return tn_make_broadcast(&l->b, node->inputs[0], &node->outputs[0]->shape);
}

static tn_value *as_scalar(tn_lowering *l, tn_value *x)
{
    return tn_make_reshape(&l->b, x, &(tn_shape){0});
}

tn_value *tn_lower_fill(tn_lowering *l, const tn_node *node)
{
    return tn_make_broadcast(&l->b, as_scalar(l, node->inputs[1]), &node->outputs[0]->shape);
}

tn_value *tn_lower_zeros_like(tn_lowering *l, const tn_node *node)
{
    const tn_value *like = node->outputs[0];
    tn_value *zero = tn_make_filled(&l->b, like->dtype, &(tn_shape){0}, tn_zero_point_of(l, like));
    return tn_make_broadcast(&l->b, zero, &like->shape);
}

/* TFLite adds the step again and again, so the errors of a float range add up. */
tn_value *tn_lower_range(tn_lowering *l, const tn_node *node)
{
    const tn_value *start = node->inputs[0], *step = node->inputs[2];
    void *data;
    tn_value *range = tn_build_blank_constant(&l->b, start->dtype, &node->outputs[0]->shape, &data);
    float *reals = data;
    for (size_t i = 0, count = data ? tn_value_count(range) : 0; i < count; i++) {
        if (start->dtype == TN_FLOAT32)
            reals[i] = i ? reals[i - 1] + *(const float *)step->data : *(const float *)start->data;
        else
            tn_store_int(start->dtype, data, i,
                         i ? tn_constant_int(range, i - 1) + tn_constant_int(step, 0)
                           : tn_constant_int(start, 0));
    }
    return range;
}

tn_value *tn_lower_one_hot(tn_lowering *l, const tn_node *node)
{
    const tn_shape *shape = &node->outputs[0]->shape;
    int64_t named = tn_attr_int(&node->attrs, "axis");
    int axis = (int)(named < 0 ? named + shape->rank : named);
    tn_shape around =
        TN_SHAPE_OF(tn_shape_span(shape, 0, axis), 1, tn_shape_span(shape, axis + 1, shape->rank));
    tn_value *indices = tn_make_reshape(&l->b, tn_make_indices(l, node->inputs[0]), &around);
    tn_value *places = tn_make_around(l, tn_make_iota(&l->b, shape->dims[axis]), 0);
    tn_value *on = as_scalar(l, node->inputs[2]), *off = as_scalar(l, node->inputs[3]);
    return tn_make_select(&l->b, tn_make_binary(&l->b, TN_TOSA_EQUAL, indices, places), on, off);
}

/* Puts `diagonal` into the output's matrices, and `rest` around it. */
static tn_value *with_diagonal(tn_lowering *l, const tn_node *node, tn_value *diagonal,
                               tn_value *rest)
{
    tn_shape shape = node->outputs[0]->shape;
    int64_t *rows = &shape.dims[shape.rank - 2], *columns = rows + 1;
    tn_value *row_numbers =
        tn_make_reshape(&l->b, tn_make_iota(&l->b, *rows), &TN_SHAPE_OF(*rows, 1));
    tn_value *is_on =
        tn_make_binary(&l->b, TN_TOSA_EQUAL, row_numbers, tn_make_iota(&l->b, *columns));
    *(*rows <= *columns ? columns : rows) = 1;
    return tn_make_select(&l->b, is_on, tn_make_reshape(&l->b, diagonal, &shape), rest);
}

tn_value *tn_lower_matrix_diag(tn_lowering *l, const tn_node *node)
{
    return with_diagonal(l, node, node->inputs[0], tn_make_stored_zero(l, node));
}

tn_value *tn_lower_matrix_set_diag(tn_lowering *l, const tn_node *node)
{
    return with_diagonal(l, node, node->inputs[1], node->inputs[0]);
}
