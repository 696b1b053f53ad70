/* The StableHLO operators that TFLite has kernels for, which models from JAX carry. They work on
 * stored numbers, whatever the scales. */
#include "lite/stablehlo.h"

#include <inttypes.h>

#include "lower/lite/idioms.h"

enum {
    LONGEST_WINDOW = 4096 /* along one axis; each place in it is a step of its own */
};

/* TN_TOSA_IDENTITY for an operator that combines nothing. */
static tn_tosa_id combination_of(const tn_node *node, tn_dtype dtype)
{
    bool is_bool = dtype == TN_BOOL;
    switch (node->op->id) {
    case TN_LITE_ADD:
    case TN_LITE_STABLEHLO_ADD: return is_bool ? TN_TOSA_LOGICAL_OR : TN_TOSA_ADD;
    case TN_LITE_MUL:
    case TN_LITE_STABLEHLO_MULTIPLY: return is_bool ? TN_TOSA_LOGICAL_AND : TN_TOSA_MUL;
    case TN_LITE_MAXIMUM:
    case TN_LITE_STABLEHLO_MAXIMUM: return is_bool ? TN_TOSA_LOGICAL_OR : TN_TOSA_MAXIMUM;
    case TN_LITE_MINIMUM:
    case TN_LITE_STABLEHLO_MINIMUM: return is_bool ? TN_TOSA_LOGICAL_AND : TN_TOSA_MINIMUM;
    case TN_LITE_LOGICAL_AND:
    case TN_LITE_STABLEHLO_AND: return is_bool ? TN_TOSA_LOGICAL_AND : TN_TOSA_BITWISE_AND;
    case TN_LITE_LOGICAL_OR:
    case TN_LITE_STABLEHLO_OR: return is_bool ? TN_TOSA_LOGICAL_OR : TN_TOSA_BITWISE_OR;
    default: return TN_TOSA_IDENTITY;
    }
}

tn_value *tn_lower_combine(tn_lowering *l, const tn_node *node)
{
    tn_value *a = tn_make_stored(l, node, 0), *b = tn_make_stored(l, node, 1);
    return tn_make_wrapped(l, node, tn_make_binary(&l->b, combination_of(node, a->dtype), a, b));
}

tn_value *tn_lower_shift_left(tn_lowering *l, const tn_node *node)
{
    tn_value *x = tn_make_stored(l, node, 0), *amount = tn_make_stored(l, node, 1);
    if (!tn_dtype_is_integer(x->dtype))
        return tn_refuse_types(l);
    tn_value *held = tn_make_clamp(&l->b, amount, 0, tn_dtype_bits(x->dtype) - 1);
    tn_value *is_valid = tn_make_binary(&l->b, TN_TOSA_EQUAL, amount, held);
    x = tn_make_binary(&l->b, TN_TOSA_LOGICAL_LEFT_SHIFT, x, held);
    return tn_make_wrapped(l, node,
                           tn_make_select(&l->b, is_valid, x, tn_make_int(&l->b, x->dtype, 0)));
}

/* What the subgraph named by an attribute does: one combination of its two inputs, or
 * TN_TOSA_IDENTITY if it gives the second. */
static tn_tosa_id body_of(tn_lowering *l, const tn_node *node, const char *attribute)
{
    int64_t index = tn_attr_int(&node->attrs, attribute);
    const tn_graph *body = (uint64_t)index < l->lite->graph_count ? l->lite->graphs[index] : NULL;
    if (body && body->input_count == 2 && body->output_count == 1) {
        const tn_node *only = body->node_count == 1 ? body->nodes[0] : NULL;
        if (body->outputs[0] == body->inputs[1])
            return TN_TOSA_IDENTITY;
        tn_tosa_id id = only ? combination_of(only, node->inputs[0]->dtype) : TN_TOSA_IDENTITY;
        if (id != TN_TOSA_IDENTITY && only->input_count == 2 &&
            only->inputs[0] != only->inputs[1] && only->inputs[0] && only->inputs[1] &&
            !only->inputs[0]->data && !only->inputs[1]->data &&
            !tn_attr_int(&only->attrs, "fused_activation_function"))
            return id;
    }
    TN_REFUSE(l, "subgraph %" PRId64 " must be one sum, product, maximum, minimum, AND or OR",
              index);
    return TN_TOSA_IDENTITY;
}

/* The indices as int32 [windows, length of a vector]. */
static tn_value *index_vectors(tn_lowering *l, const tn_node *node, const tn_indexed_windows *w)
{
    tn_value *indices = tn_make_indices(l, node->inputs[1]);
    if (w->vector_axis < node->inputs[1]->shape.rank)
        indices =
            tn_make_transpose(&l->b, tn_make_around(l, indices, w->vector_axis), TN_INTS(0, 2, 1));
    return tn_make_reshape(&l->b, indices,
                           &TN_SHAPE_OF(tn_shape_count(&w->batch), (int64_t)w->start_axes.count));
}

/* -1 if the windows all start at 0 on this axis. */
static int start_of(const tn_indexed_windows *w, int axis)
{
    for (size_t i = 0; i < w->start_axes.count; i++)
        if (w->start_axes.items[i] == axis)
            return (int)i;
    return -1;
}

/* Sees *operand as rows, each of the last axes that windows cover whole, and lists each window's
 * rows. A gather moves a window to fit; a scatter drops what lies outside, as row -1. */
static tn_value *window_rows(tn_lowering *l, const tn_node *node, const tn_indexed_windows *w,
                             tn_value **operand)
{
    const tn_shape *whole = &node->inputs[0]->shape;
    int outer = whole->rank;
    while (outer > 0 && w->window.dims[outer - 1] == whole->dims[outer - 1] &&
           start_of(w, outer - 1) < 0)
        outer--;
    int64_t count = tn_shape_count(&w->batch);
    tn_value *vectors = index_vectors(l, node, w), *dropped = tn_make_int(&l->b, TN_INT32, -1);
    tn_value *rows = tn_make_broadcast(&l->b, tn_make_iota(&l->b, 1), &TN_SHAPE_OF(count));
    for (int axis = 0; axis < outer; axis++) {
        double length = (double)whole->dims[axis], size = (double)w->window.dims[axis];
        tn_value *places = tn_make_iota(&l->b, w->window.dims[axis]);
        if (start_of(w, axis) >= 0) {
            tn_value *start = tn_make_slice_axis(&l->b, vectors, 1, start_of(w, axis), 1);
            start = tn_is_lite(node, TN_LITE_STABLEHLO_GATHER)
                        ? tn_make_clamp(&l->b, start, 0, length - size)
                        : tn_make_clamp(&l->b, start, -size, length);
            places = tn_make_add(&l->b, places,
                                 tn_make_reshape(&l->b, start, &TN_SHAPE_OF(count, 1, 1)));
        }
        rows = tn_make_reshape(&l->b, rows,
                               &TN_SHAPE_OF(count, tn_shape_span(&w->window, 0, axis), 1));
        rows = tn_make_add(&l->b, tn_make_with(&l->b, TN_TOSA_MUL, rows, length), places);
        if (tn_is_lite(node, TN_LITE_STABLEHLO_SCATTER)) {
            tn_value *fits = tn_make_binary(&l->b, TN_TOSA_EQUAL, places,
                                            tn_make_clamp(&l->b, places, 0, length - 1));
            rows = tn_make_select(&l->b, fits, rows, dropped);
        }
    }
    *operand = tn_make_reshape(
        &l->b, *operand,
        &TN_SHAPE_OF(tn_shape_span(whole, 0, outer), tn_shape_span(whole, outer, whole->rank)));
    return tn_make_reshape(&l->b, rows, &TN_SHAPE_OF((int64_t)tn_value_count(rows)));
}

tn_value *tn_lower_gather_windows(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    tn_indexed_windows w;
    if (!tn_lowering_check(l, tn_resolve_indexed_windows(node, &w, l->b.err)))
        return x;
    tn_value *rows = window_rows(l, node, &w, &x);
    tn_shape batch_first = w.shape;
    int64_t order[TN_MAX_RANK];
    for (int i = 0; i < w.shape.rank; i++) {
        batch_first.dims[i] = w.shape.dims[w.batch_first[i]];
        order[w.batch_first[i]] = i;
    }
    x = tn_make_reshape(&l->b, tn_make_take(l, x, 0, rows), &batch_first);
    return tn_make_transpose(&l->b, x, order, (size_t)w.shape.rank);
}

tn_value *tn_lower_scatter_windows(tn_lowering *l, const tn_node *node)
{
    tn_indexed_windows w;
    if (!tn_lowering_check(l, tn_resolve_indexed_windows(node, &w, l->b.err)) ||
        tn_value_count(node->inputs[0]) == 0 || tn_value_count(node->inputs[2]) == 0)
        return node->inputs[0];
    tn_tosa_id id = body_of(l, node, "update_computation_subgraph_index");
    if (id == TN_TOSA_BITWISE_AND || id == TN_TOSA_BITWISE_OR)
        return tn_refuse_types(l);
    tn_value *x = tn_make_numbers(l, node, 0), *rows = window_rows(l, node, &w, &x);
    tn_value *updates =
        tn_make_transpose(&l->b, tn_make_numbers(l, node, 2), w.batch_first, (size_t)w.shape.rank);
    updates = tn_make_reshape(&l->b, updates, &TN_SHAPE_OF(rows->shape.dims[0], x->shape.dims[1]));
    tn_combiner combiner = id == TN_TOSA_IDENTITY                              ? TN_COMBINE_REPLACE
                           : id == TN_TOSA_ADD                                 ? TN_COMBINE_ADD
                           : id == TN_TOSA_MUL                                 ? TN_COMBINE_MULTIPLY
                           : id == TN_TOSA_MAXIMUM || id == TN_TOSA_LOGICAL_OR ? TN_COMBINE_MAX
                                                                               : TN_COMBINE_MIN;
    return tn_make_wrapped(l, node,
                           tn_make_scatter_reduce(l, combiner, x, x->shape.dims[0], rows, updates));
}

static tn_value *spread(tn_lowering *l, tn_value *x, int axis, const tn_spread_axis *a,
                        tn_value *filler)
{
    int64_t amounts[2 * TN_MAX_RANK] = {0};
    amounts[2 * axis] = tn_max(a->before, 0);
    amounts[2 * axis + 1] = tn_max(a->after, 0);
    x = tn_make_pad(&l->b, tn_make_dilate(l, x, axis, a->spread, filler), amounts, filler);
    int64_t length = x->shape.dims[axis] + tn_min(a->before, 0) + tn_min(a->after, 0);
    return tn_make_slice_axis(&l->b, x, axis, tn_max(-a->before, 0), tn_max(length, 0));
}

tn_value *tn_lower_spread(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    tn_spread_axis axes[TN_MAX_RANK];
    if (tn_lowering_check(l, tn_resolve_spread_axes(node, axes, l->b.err)))
        for (int axis = 0; axis < node->inputs[0]->shape.rank; axis++)
            x = spread(l, x, axis, &axes[axis], node->inputs[1]);
    return x;
}

static tn_value *slide(tn_lowering *l, tn_value *x, int axis, const tn_spread_axis *a,
                       tn_tosa_id id)
{
    if (a->window > LONGEST_WINDOW)
        return tn_build_fail(&l->b, TN_LIMIT, "a window of %" PRId64 " is past the limit of %d",
                             a->window, LONGEST_WINDOW);
    tn_value *starts =
        tn_make_with(&l->b, TN_TOSA_MUL, tn_make_iota(&l->b, a->output), (double)a->stride);
    tn_value *result = tn_make_take(l, x, axis, starts);
    for (int64_t i = 1; i < a->window; i++) {
        tn_value *places = tn_make_with(&l->b, TN_TOSA_ADD, starts, (double)(i * a->dilation));
        result = tn_make_binary(&l->b, id, result, tn_make_take(l, x, axis, places));
    }
    return result;
}

static tn_tosa_id window_combination(tn_lowering *l, const tn_node *node)
{
    static const tn_tosa_id by_code[] = {TN_TOSA_IDENTITY,  TN_TOSA_ADD,     TN_TOSA_MUL,
                                         TN_TOSA_MINIMUM,   TN_TOSA_MAXIMUM, TN_TOSA_LOGICAL_AND,
                                         TN_TOSA_LOGICAL_OR};
    if (!tn_is_lite(node, TN_LITE_REDUCE_WINDOW))
        return body_of(l, node, "body_subgraph_index");
    uint64_t code = (uint64_t)tn_attr_int(&node->attrs, "reduce_function");
    return by_code[code < TN_COUNT_OF(by_code) ? code : 0];
}

/* The combinations commute, so the axes can be taken one at a time. */
tn_value *tn_lower_reduce_window(tn_lowering *l, const tn_node *node)
{
    tn_spread_axis axes[TN_MAX_RANK];
    const tn_value *like = node->outputs[0];
    if (!tn_lowering_check(l, tn_resolve_spread_axes(node, axes, l->b.err)) ||
        tn_value_count(like) == 0)
        return tn_make_filled(&l->b, like->dtype, &like->shape, 0);
    tn_tosa_id id = window_combination(l, node);
    if (id == TN_TOSA_IDENTITY)
        return TN_REFUSE(l, "the window must be summed, multiplied, compared or combined by logic");
    tn_value *x = tn_make_stored(l, node, 0);
    tn_value *start = tn_make_reshape(&l->b, tn_make_stored(l, node, 1), &(tn_shape){0});
    for (int axis = 0; axis < like->shape.rank; axis++)
        x = spread(l, x, axis, &axes[axis], start);
    for (int axis = 0; axis < like->shape.rank; axis++)
        x = slide(l, x, axis, &axes[axis], id);
    return tn_make_wrapped(l, node, tn_make_binary(&l->b, id, x, start));
}
