/* Operators that find positions. */

#include "lite/rules.h"
#include "lower/lite/idioms.h"
#include "lower/lite/row_counts.h"

static bool is_number(const tn_value *x)
{
    return tn_dtype_is_float(x->dtype) || tn_dtype_is_integer(x->dtype);
}

tn_value *tn_lower_arg_extreme(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    int axis;
    if (!tn_lowering_check(l, tn_constant_axis(node->inputs[1], x->shape.rank, &axis, l->b.err)))
        return x;
    x = x->dtype == TN_BOOL ? tn_make_cast(&l->b, x, TN_INT8) : x;
    if (!is_number(x))
        return tn_refuse_types(l);
    if (tn_is_lite(node, TN_LITE_ARG_MIN))
        x = tn_make_unary(&l->b, tn_dtype_is_float(x->dtype) ? TN_TOSA_NEGATE : TN_TOSA_BITWISE_NOT,
                          x);
    tn_node *search = tn_start_op(&l->b, TN_TOSA_ARGMAX, &x, 1, TN_INT32);
    tn_set_int(&l->b, &search->attrs, "axis", axis);
    tn_set_int(&l->b, &search->attrs, "nan_mode", TN_NAN_IGNORE);
    return tn_make_cast(&l->b, tn_finish_op(&l->b, search), node->outputs[0]->dtype);
}

tn_value *tn_lower_top_k(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    int last = x->shape.rank - 1;
    int64_t rows = tn_shape_span(&x->shape, 0, last), length = x->shape.dims[last];
    if (!is_number(x))
        return tn_refuse_types(l);
    tn_value *indices = tn_make_top_k(l, tn_make_reshape(&l->b, x, &TN_SHAPE_OF(rows, length)),
                                      node->outputs[0]->shape.dims[last]);
    tn_set_result(l, 1, tn_make_cast(&l->b, indices, node->outputs[1]->dtype));
    return tn_make_gather(&l->b, tn_make_around(l, x, last), indices);
}

/* For each element of a list of flags, how many are set up to it, less one. */
static tn_value *number_flags(tn_lowering *l, tn_value *flags)
{
    tn_value *counts = tn_make_running_sum(l, tn_make_cast(&l->b, flags, TN_INT32), 0);
    return tn_make_with(&l->b, TN_TOSA_SUB, counts, 1);
}

/* The flagged elements of a list, moved to its front, as output 0 with its count of rows. */
static tn_value *keep_flagged(tn_lowering *l, tn_value *list, tn_value *flags, tn_value *numbers)
{
    int64_t length = list->shape.dims[0];
    tn_value *last = tn_make_slice_axis(&l->b, numbers, 0, length - 1, 1);
    tn_set_row_count(l, 0, tn_make_with(&l->b, TN_TOSA_ADD, last, 1));
    tn_value *places = tn_make_select(&l->b, flags, numbers, tn_make_int(&l->b, TN_INT32, -1));
    tn_value *column = tn_make_reshape(&l->b, list, &TN_SHAPE_OF(length, 1));
    return tn_make_scatter_reduce(l, TN_COMBINE_REPLACE, tn_make_int(&l->b, list->dtype, 0), length,
                                  places, column);
}

tn_value *tn_lower_where(tn_lowering *l, const tn_node *node)
{
    const tn_shape *shape = &node->inputs[0]->shape;
    int64_t count = tn_shape_count(shape), strides[TN_MAX_RANK];
    if (node->inputs[0]->dtype == TN_COMPLEX64 || count > INT32_MAX)
        return tn_refuse_types(l);
    tn_value *flags = tn_make_is_nonzero(l, tn_make_stored(l, node, 0));
    flags = tn_make_reshape(&l->b, flags, &TN_SHAPE_OF(count));
    tn_value *numbers = number_flags(l, flags);
    tn_value *flat = keep_flagged(l, tn_make_iota(&l->b, count), flags, numbers);

    for (int axis = 0; axis < shape->rank; axis++)
        strides[axis] = tn_shape_span(shape, axis + 1, shape->rank);
    tn_value *sizes = tn_build_int_list(&l->b, TN_INT32, shape->dims, (size_t)shape->rank);
    tn_value *steps =
        tn_make_binary(&l->b, TN_TOSA_INTDIV, flat,
                       tn_build_int_list(&l->b, TN_INT32, strides, (size_t)shape->rank));
    tn_value *whole =
        tn_make_mul(&l->b, tn_make_binary(&l->b, TN_TOSA_INTDIV, steps, sizes), sizes);
    return tn_make_cast(&l->b, tn_make_sub(&l->b, steps, whole), TN_INT64);
}

/* For each element, the position of the first that equals it. A stable sort puts that one at the
 * head of their run. */
static tn_value *first_equal(tn_lowering *l, tn_value *x, int64_t length)
{
    tn_shape list = TN_SHAPE_OF(length), column = TN_SHAPE_OF(length, 1);
    tn_value *order =
        tn_make_reshape(&l->b, tn_make_top_k(l, tn_make_rank(&l->b, x, 2), length), &list);
    tn_value *sorted = tn_make_take(l, x, 0, order);
    tn_value *before =
        tn_make_pad(&l->b, sorted, (int64_t[]){1, 0}, tn_make_int(&l->b, x->dtype, 0));
    tn_value *is_head = tn_make_binary(&l->b, TN_TOSA_EQUAL, sorted,
                                       tn_make_slice_axis(&l->b, before, 0, 0, length));
    is_head = tn_make_cast(&l->b, tn_make_unary(&l->b, TN_TOSA_LOGICAL_NOT, is_head), TN_INT32);
    tn_value *runs = tn_make_running_sum(l, is_head, 0),
             *end = tn_make_int(&l->b, TN_INT32, length);
    tn_value *heads = tn_make_scatter_reduce(l, TN_COMBINE_MIN, end, length + 1, runs,
                                             tn_make_reshape(&l->b, order, &column));
    heads = tn_make_take(l, heads, 0, runs);
    return tn_make_reshape(
        &l->b, tn_make_scatter_reduce(l, TN_COMBINE_REPLACE, end, length, order, heads), &list);
}

tn_value *tn_lower_unique(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    int64_t length = x->shape.dims[0];
    if (!is_number(x))
        return tn_refuse_types(l);
    if (length == 0) {
        tn_set_result(l, 1, tn_make_filled(&l->b, node->outputs[1]->dtype, &x->shape, 0));
        return x;
    }
    tn_value *first = first_equal(l, tn_make_stored(l, node, 0), length);
    tn_value *is_first = tn_make_binary(&l->b, TN_TOSA_EQUAL, first, tn_make_iota(&l->b, length));
    tn_value *numbers = number_flags(l, is_first);
    tn_set_result(l, 1,
                  tn_make_cast(&l->b, tn_make_take(l, numbers, 0, first), node->outputs[1]->dtype));
    return keep_flagged(l, x, is_first, numbers);
}

tn_value *tn_lower_non_max_suppression(tn_lowering *l, const tn_node *node)
{
    tn_value *const *in = node->inputs, *settings[3];
    if (in[0]->dtype != TN_FLOAT32)
        return tn_refuse_types(l);
    for (size_t i = 0; i < 3; i++)
        settings[i] =
            tn_make_reshape(&l->b, 3 + i < node->input_count ? in[3 + i] : tn_make_float(&l->b, 0),
                            &TN_SHAPE_OF(1));
    tn_value *joined = tn_make_concat(&l->b, settings, 3, 0);
    tn_node *search = tn_start_op(&l->b, TN_TOSA_NON_MAX_SUPPRESSION,
                                  TN_VALUES(in[0], in[1], joined), TN_DTYPE_NONE);
    tn_set_int(&l->b, &search->attrs, "max_count", node->outputs[0]->shape.dims[0]);
    tn_value *indices = tn_finish_op(&l->b, search);
    if (tn_lowering_ok(l)) {
        tn_set_result(l, 1, search->outputs[1]);
        tn_set_result(l, node->output_count - 1, search->outputs[2]);
    }
    return indices;
}
