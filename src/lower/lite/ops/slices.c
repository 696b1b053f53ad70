/* Reading and replacing a box of elements. */
#include "lite/slicing.h"
#include "lower/lite/idioms.h"
#include "lower/lite/row_counts.h"

/* An axis of which `count` elements are kept, `step` apart, from `phase` on. */
typedef struct thinning {
    int axis;
    int64_t count, step, phase;
} thinning;

/* Splits one or two axes, in order, so that a SLICE can thin them. More would pass TOSA's rank. */
static tn_value *every_nth(tn_lowering *l, tn_value *x, const thinning *axes, int count)
{
    tn_shape shape = x->shape, split = {2 * count + 1};
    int64_t amounts[2 * TN_MAX_RANK] = {0}, corner[5] = {0};
    int next = 0;
    for (int i = 0; i < count; next = axes[i++].axis + 1) {
        const int axis = axes[i].axis;
        amounts[2 * axis + 1] = axes[i].count * axes[i].step - shape.dims[axis];
        shape.dims[axis] = axes[i].count;
        split.dims[2 * i] = tn_shape_span(&shape, next, axis + 1);
        split.dims[2 * i + 1] = axes[i].step;
        corner[2 * i + 1] = axes[i].phase;
    }
    split.dims[2 * count] = tn_shape_span(&shape, next, shape.rank);
    x = tn_make_pad(&l->b, x, amounts, tn_make_filled(&l->b, x->dtype, &(tn_shape){0}, 0));
    x = tn_make_reshape(&l->b, x, &split);
    for (int i = 0; i < count; i++)
        split.dims[2 * i + 1] = 1;
    return tn_make_reshape(&l->b, tn_make_slice(&l->b, x, corner, &split), &shape);
}

static tn_value *from_run_time_start(tn_lowering *l, const tn_node *node, tn_value *x, int axis,
                                     const tn_slice_axis *taken)
{
    tn_value *start = tn_make_indices(l, node->inputs[1]);
    start = tn_make_slice_axis(&l->b, start, 0, taken->run_time_start, 1);
    if (tn_is_lite(node, TN_LITE_STRIDED_SLICE)) {
        tn_value *from_end = tn_make_with(&l->b, TN_TOSA_ADD, start, (double)x->shape.dims[axis]);
        start = tn_make_select(&l->b, tn_make_is_negative(l, start), from_end, start);
    }
    tn_value *steps =
        tn_make_with(&l->b, TN_TOSA_MUL, tn_make_iota(&l->b, taken->count), (double)taken->step);
    return tn_make_take(l, x, axis, tn_make_add(&l->b, start, steps));
}

static tn_value *rows_from_data(tn_lowering *l, const tn_node *node, const tn_slice_axis *rows)
{
    tn_value *given = tn_make_slice_axis(&l->b, tn_make_indices(l, node->inputs[2]), 0, 0, 1);
    tn_value *is_negative = tn_make_is_negative(l, given);
    double start = (double)rows->start, most = (double)rows->count;
    if (tn_is_lite(node, TN_LITE_SLICE)) {
        given =
            tn_make_select(&l->b, is_negative, tn_make_int(&l->b, TN_INT32, rows->count), given);
        return tn_make_clamp(&l->b, given, 0, most);
    }
    given = tn_make_select(&l->b, is_negative,
                           tn_make_with(&l->b, TN_TOSA_ADD, given, start + most), given);
    return tn_make_with(&l->b, TN_TOSA_SUB, tn_make_clamp(&l->b, given, start, start + most),
                        start);
}

tn_value *tn_lower_slice(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    tn_slicing slicing;
    if (!tn_lowering_check(l, tn_resolve_slicing(node, &slicing, l->b.err)))
        return x;

    if (slicing.is_bound)
        tn_set_row_count(l, 0, rows_from_data(l, node, &slicing.axes[0]));

    /* One SLICE takes the box that holds everything wanted, in whole steps if there is room. */
    tn_shape box = x->shape;
    int64_t corner[TN_MAX_RANK] = {0};
    thinning thinned[TN_MAX_RANK];
    int count = 0;
    for (int axis = 0; axis < box.rank; axis++) {
        const tn_slice_axis *taken = &slicing.axes[axis];
        if (taken->run_time_start != TN_START_KNOWN)
            continue;
        const int64_t gap = taken->count == 1 ? 1 : tn_max(taken->step, -taken->step);
        const int64_t first = tn_min(taken->start, taken->start + (taken->count - 1) * taken->step);
        const int64_t size = tn_min(taken->count * gap, box.dims[axis]);
        corner[axis] = tn_min(first, box.dims[axis] - size);
        box.dims[axis] = size;
        if (gap > 1)
            thinned[count++] = (thinning){axis, taken->count, gap, first - corner[axis]};
    }
    x = tn_make_slice(&l->b, x, corner, &box);
    for (int i = 0; i < count && tn_lowering_ok(l); i += 2)
        x = every_nth(l, x, &thinned[i], (int)tn_min(count - i, 2));
    for (int axis = 0; axis < box.rank && tn_lowering_ok(l); axis++) {
        const tn_slice_axis *taken = &slicing.axes[axis];
        if (taken->run_time_start != TN_START_KNOWN)
            x = from_run_time_start(l, node, x, axis, taken);
        if (taken->step < 0)
            x = tn_make_reverse(&l->b, x, axis);
    }
    return x;
}

/* A SCATTER of rows, each of which holds the last axes that are replaced whole. */
tn_value *tn_lower_dynamic_update_slice(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0], *update = node->inputs[1];
    const tn_shape *whole = &x->shape, *part = &update->shape;
    int outer = whole->rank;
    while (outer > 0 && part->dims[outer - 1] == whole->dims[outer - 1])
        outer--;
    if (outer == 0 || tn_value_count(update) == 0)
        return outer ? x : update;

    tn_value *starts = tn_make_indices(l, node->inputs[2]), *rows = tn_make_iota(&l->b, 1);
    for (int axis = 0; axis < outer; axis++) {
        int64_t slack = whole->dims[axis] - part->dims[axis];
        tn_value *places = tn_make_iota(&l->b, part->dims[axis]);
        if (slack > 0) {
            tn_value *start = tn_make_slice_axis(&l->b, starts, 0, axis, 1);
            places = tn_make_add(&l->b, places, tn_make_clamp(&l->b, start, 0, (double)slack));
        }
        rows = tn_make_reshape(&l->b, rows, &TN_SHAPE_OF(tn_shape_span(part, 0, axis), 1));
        rows = tn_make_add(&l->b, tn_make_with(&l->b, TN_TOSA_MUL, rows, (double)whole->dims[axis]),
                           places);
    }
    int64_t count = tn_shape_span(part, 0, outer), width = tn_shape_span(part, outer, part->rank);
    x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(1, tn_shape_span(whole, 0, outer), width));
    rows = tn_make_reshape(&l->b, rows, &TN_SHAPE_OF(1, count));
    update = tn_make_reshape(&l->b, update, &TN_SHAPE_OF(1, count, width));
    return tn_finish_op(
        &l->b, tn_start_op(&l->b, TN_TOSA_SCATTER, TN_VALUES(x, rows, update), TN_DTYPE_NONE));
}
