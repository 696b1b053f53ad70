#include "lite/slicing.h"

#include "base/numbers.h"
#include "lite/details.h"
#include "lite/rules.h"

/* A size from data, as after non-max suppression, may decide the rows. The file must fix the rest.
 */
static tn_status resolve_sizes(const tn_node *node, tn_slicing *s, tn_error *err)
{
    const tn_value *sizes = node->inputs[2], *output = node->outputs[0];
    int rank = node->inputs[0]->shape.rank;
    s->is_bound = !tn_value_is_constant(sizes) && tn_value_is_constant(node->inputs[1]) && rank > 0;
    for (int axis = 1; axis < rank; axis++)
        s->is_bound &= output->shape.rank == rank && !tn_lite_is_dynamic(output, axis);
    if (!s->is_bound)
        return tn_constant_dims(sizes, "the size", &s->shape, err);
    s->shape = output->shape;
    s->shape.rank = rank;
    s->shape.dims[0] = -1;
    return tn_want_indices(sizes, "the size", err);
}

static tn_status resolve_slice(const tn_node *node, tn_slicing *s, tn_error *err)
{
    const tn_shape *shape = &node->inputs[0]->shape;
    const tn_value *begin = node->inputs[1];
    TN_TRY(tn_want_indices(begin, "the start", err));
    TN_TRY(tn_want_shape(begin, &TN_SHAPE_OF(shape->rank), "the start", err));
    TN_TRY(tn_want_shape(node->inputs[2], &begin->shape, "the size", err));
    TN_TRY(resolve_sizes(node, s, err));
    bool known = tn_value_is_constant(begin);
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t start = known ? tn_constant_int(begin, (size_t)axis) : 0;
        int64_t length = shape->dims[axis], *count = &s->shape.dims[axis];
        TN_EXPECT(start >= 0 && start <= length && *count >= -1 && *count <= length - start,
                  "%" PRId64 " elements from %" PRId64 " are outside axis %d of shape %s", *count,
                  start, axis, tn_shape_text(shape).text);
        /* With a start from data, -1 means the whole axis, and the run checks that start to be 0.
         */
        *count = *count == -1 ? length - start : *count;
        s->axes[axis] = (tn_slice_axis){start, *count, 1, known ? TN_START_KNOWN : axis};
    }
    return TN_OK;
}

static bool masked(const tn_node *node, const char *mask, int entry)
{
    return (uint64_t)tn_attr_int(&node->attrs, mask) >> entry & 1;
}

/* Python's rule for one end of a slice. */
static int64_t clamp_end(int64_t index, int64_t length, int64_t step)
{
    index += index < 0 ? length : 0;
    return step > 0 ? tn_clamp(index, 0, length) : tn_clamp(index, -1, length - 1);
}

static int64_t entry_of(const tn_value *list, int entry)
{
    return tn_clamp(tn_constant_int(list, (size_t)entry), INT32_MIN, INT32_MAX);
}

static tn_status resolve_index(const tn_value *begin, int entry, int64_t length,
                               tn_slice_axis *axis, tn_error *err)
{
    bool known = tn_value_is_constant(begin);
    int64_t index = known ? entry_of(begin, entry) : 0;
    TN_EXPECT(index >= -length && index < length,
              "index %" PRId64 " is outside an axis of %" PRId64, index, length);
    *axis = (tn_slice_axis){clamp_end(index, length, 1), 1, 1, known ? TN_START_KNOWN : entry};
    return TN_OK;
}

static tn_status resolve_range(const tn_node *node, int entry, int64_t length, bool is_bound,
                               tn_slice_axis *axis, tn_error *err)
{
    const tn_value *begin = node->inputs[1], *end = node->inputs[2];
    int64_t step = entry_of(node->inputs[3], entry);
    bool open_begin = masked(node, "begin_mask", entry),
         open_end = is_bound || masked(node, "end_mask", entry);
    bool end_is_offset = tn_attr_int(&node->attrs, "offset") && !open_end;
    bool floats = !open_begin && !tn_value_is_constant(begin);
    TN_EXPECT(step != 0, "a stride is 0");
    if (floats && !(end_is_offset && step > 0))
        return tn_want_constant_ints(begin, "the start of a range", err);
    if (!open_end)
        TN_TRY(tn_want_constant_ints(end, "the end of a range", err));

    int64_t start = step > 0 ? 0 : length - 1, stop = step > 0 ? length : -1;
    if (!open_begin && !floats)
        start = clamp_end(entry_of(begin, entry), length, step);
    if (!open_end)
        stop = clamp_end(entry_of(end, entry) + (end_is_offset ? start : 0), length, step);
    int64_t distance = tn_max(step > 0 ? stop - start : start - stop, 0);
    *axis = (tn_slice_axis){start, tn_divide_up(distance, step > 0 ? step : -step), step,
                            floats ? entry : TN_START_KNOWN};
    return TN_OK;
}

static bool ends_by_data(const tn_node *node)
{
    return !tn_value_is_constant(node->inputs[2]) && !masked(node, "end_mask", 0) &&
           !tn_attr_int(&node->attrs, "offset");
}

static tn_status take_whole(const tn_shape *shape, int *axis, int until, tn_slicing *s,
                            tn_error *err)
{
    for (; *axis < until; ++*axis) {
        s->axes[*axis] = (tn_slice_axis){0, shape->dims[*axis], 1, TN_START_KNOWN};
        TN_TRY(tn_insert_axis(&s->shape, s->shape.rank, shape->dims[*axis], err));
    }
    return TN_OK;
}

static tn_status resolve_strided(const tn_node *node, tn_slicing *s, tn_error *err)
{
    const tn_shape *shape = &node->inputs[0]->shape;
    tn_shape steps;
    TN_TRY(tn_constant_dims(node->inputs[3], "the strides", &steps, err));
    for (int i = 1; i <= 2; i++) {
        const char *what = i == 1 ? "the start" : "the end";
        TN_TRY(tn_want_indices(node->inputs[i], what, err));
        TN_TRY(tn_want_shape(node->inputs[i], &TN_SHAPE_OF(steps.rank), what, err));
    }
    int to_come = 0, axis = 0; /* entries that take an axis of the input */
    for (int i = 0; i < steps.rank; i++)
        to_come += !masked(node, "ellipsis_mask", i) && !masked(node, "new_axis_mask", i);
    TN_EXPECT(to_come <= shape->rank, "%d axes are sliced, but the shape is %s", to_come,
              tn_shape_text(shape).text);
    for (int i = 0; i < steps.rank; i++) {
        if (masked(node, "ellipsis_mask", i)) {
            TN_TRY(take_whole(shape, &axis, shape->rank - to_come, s, err));
            continue;
        }
        if (masked(node, "new_axis_mask", i)) {
            TN_TRY(tn_insert_axis(&s->shape, s->shape.rank, 1, err));
            continue;
        }
        if (!masked(node, "shrink_axis_mask", i)) {
            s->is_bound |= i == 0 && steps.dims[0] == 1 && ends_by_data(node);
            TN_TRY(resolve_range(node, i, shape->dims[axis], i == 0 && s->is_bound, &s->axes[axis],
                                 err));
            TN_TRY(tn_insert_axis(&s->shape, s->shape.rank, s->axes[axis].count, err));
        } else if (masked(node, "begin_mask", i) && shape->dims[axis] > 0) {
            s->axes[axis] = (tn_slice_axis){0, 1, 1, TN_START_KNOWN};
        } else {
            TN_TRY(resolve_index(node->inputs[1], i, shape->dims[axis], &s->axes[axis], err));
        }
        axis++;
        to_come--;
    }
    return take_whole(shape, &axis, shape->rank, s, err);
}

tn_status tn_resolve_slicing(const tn_node *node, tn_slicing *slicing, tn_error *err)
{
    slicing->shape.rank = 0;
    slicing->is_bound = false;
    return tn_is_lite(node, TN_LITE_SLICE) ? resolve_slice(node, slicing, err)
                                           : resolve_strided(node, slicing, err);
}

tn_status tn_infer_slice(const tn_node *node, tn_inferred *out, tn_error *err)
{
    tn_slicing slicing;
    TN_TRY(tn_resolve_slicing(node, &slicing, err));
    *out = (tn_inferred){node->inputs[0]->dtype, slicing.shape, slicing.is_bound};
    return TN_OK;
}

tn_status tn_infer_dynamic_update_slice(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0], *update = node->inputs[1], *start = node->inputs[2];
    TN_TRY(tn_want_same_type(input, update, err));
    TN_TRY(tn_want_rank(update, input->shape.rank, "the update", err));
    TN_TRY(tn_want_indices(start, "the start", err));
    TN_TRY(tn_want_shape(start, &TN_SHAPE_OF(input->shape.rank), "the start", err));
    for (int axis = 0; axis < input->shape.rank; axis++)
        TN_EXPECT(update->shape.dims[axis] <= input->shape.dims[axis],
                  "an update of shape %s does not fit in %s", tn_shape_text(&update->shape).text,
                  tn_shape_text(&input->shape).text);
    return tn_infer_same(node, out, err);
}
