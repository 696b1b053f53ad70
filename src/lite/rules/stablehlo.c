#include "lite/stablehlo.h"

#include "lite/rules.h"

/* An attribute that names distinct axes below `rank`, as a mask. */
static tn_status axis_set(const tn_node *node, const char *name, int rank, uint32_t *mask,
                          tn_error *err)
{
    tn_ints axes = tn_attr_ints(&node->attrs, name);
    *mask = 0;
    for (size_t i = 0; i < axes.count; i++) {
        int64_t axis = axes.items[i];
        TN_EXPECT(axis >= 0 && axis < rank && !(*mask >> axis & 1),
                  "%s is %s, but must name distinct axes of rank %d", name,
                  tn_list_text(axes.items, axes.count).text, rank);
        *mask |= UINT32_C(1) << axis;
    }
    return TN_OK;
}

static tn_status resolve_indices(const tn_node *node, const char *map, tn_indexed_windows *w,
                                 tn_error *err)
{
    int64_t vector_axis = tn_attr_int(&node->attrs, "index_vector_dim"), length = 1;
    uint32_t started;
    w->batch = node->inputs[1]->shape;
    TN_TRY(tn_want_indices(node->inputs[1], "the indices", err));
    TN_EXPECT(vector_axis >= 0 && vector_axis <= w->batch.rank,
              "index_vector_dim is %" PRId64 ", outside shape %s", vector_axis,
              tn_shape_text(&w->batch).text);
    w->vector_axis = (int)vector_axis;
    if (vector_axis < w->batch.rank) {
        length = w->batch.dims[vector_axis];
        tn_remove_axis(&w->batch, w->vector_axis);
    }
    w->start_axes = tn_attr_ints(&node->attrs, map);
    TN_EXPECT((int64_t)w->start_axes.count == length,
              "%s has %zu entries, but an index vector has %" PRId64, map, w->start_axes.count,
              length);
    return axis_set(node, map, node->inputs[0]->shape.rank, &started, err);
}

tn_status tn_resolve_indexed_windows(const tn_node *node, tn_indexed_windows *w, tn_error *err)
{
    bool gathers = tn_is_lite(node, TN_LITE_STABLEHLO_GATHER);
    const tn_shape *whole = &node->inputs[0]->shape;
    tn_ints sizes = tn_attr_ints(&node->attrs, "slice_sizes");
    uint32_t dropped, within;
    TN_TRY(resolve_indices(node, gathers ? "start_index_map" : "scatter_dims_to_operand_dims", w,
                           err));
    TN_TRY(axis_set(node, gathers ? "collapsed_slice_dims" : "inserted_window_dims", whole->rank,
                    &dropped, err));
    int kept = whole->rank - __builtin_popcount(dropped), rank = w->batch.rank + kept;
    TN_EXPECT(rank <= TN_MAX_RANK, "the windows would have rank %d", rank);
    TN_TRY(axis_set(node, gathers ? "offset_dims" : "update_window_dims", rank, &within, err));
    TN_EXPECT(__builtin_popcount(within) == kept, "a window has %d axes, but %d are given places",
              kept, __builtin_popcount(within));
    if (gathers)
        TN_EXPECT(sizes.count == (size_t)whole->rank, "slice_sizes has %zu entries for rank %d",
                  sizes.count, whole->rank);
    else
        TN_TRY(tn_want_rank(node->inputs[2], rank, "the updates", err));

    w->shape.rank = rank;
    int next_batch = 0, next_window = w->batch.rank;
    for (int axis = 0; axis < rank; axis++)
        w->batch_first[within >> axis & 1 ? next_window++ : next_batch++] = axis;
    for (int i = 0; i < w->batch.rank; i++)
        w->shape.dims[w->batch_first[i]] = w->batch.dims[i];
    w->window.rank = whole->rank;
    for (int axis = 0; axis < whole->rank; axis++) {
        int64_t size = 1;
        if (!(dropped >> axis & 1)) {
            int64_t place = w->batch_first[next_batch++];
            size = gathers ? sizes.items[axis] : node->inputs[2]->shape.dims[place];
            w->shape.dims[place] = size;
        }
        TN_EXPECT(size >= 0 && size <= whole->dims[axis],
                  "a window of %" PRId64 " does not fit axis %d of shape %s", size, axis,
                  tn_shape_text(whole).text);
        w->window.dims[axis] = size;
    }
    return TN_OK;
}

tn_status tn_infer_indexed_windows(const tn_node *node, tn_inferred *out, tn_error *err)
{
    bool gathers = tn_is_lite(node, TN_LITE_STABLEHLO_GATHER);
    if (!gathers && (node->input_count != 3 || node->output_count != 1))
        return tn_fail(err, TN_UNSUPPORTED, "only one tensor at a time can be scattered to");
    tn_indexed_windows w;
    TN_TRY(tn_resolve_indexed_windows(node, &w, err));
    *out = (tn_inferred){node->inputs[0]->dtype, gathers ? w.shape : node->inputs[0]->shape};
    if (gathers)
        return TN_OK;
    TN_TRY(tn_want_same_type(node->inputs[0], node->inputs[2], err));
    return tn_want_shape(node->inputs[2], &w.shape, "the updates", err);
}

/* Entry `index` of a list attribute, or `usual` past its end. */
static int64_t entry(const tn_node *node, const char *name, int index, int64_t usual)
{
    tn_ints list = tn_attr_ints(&node->attrs, name);
    return (size_t)index < list.count ? list.items[index] : usual;
}

static tn_spread_axis stated_axis(const tn_node *node, int axis)
{
    if (tn_is_lite(node, TN_LITE_STABLEHLO_PAD)) {
        int64_t between = entry(node, "interior_padding", axis, 0);
        return (tn_spread_axis){between < INT32_MAX ? between + 1 : 0,
                                entry(node, "edge_padding_low", axis, 0),
                                entry(node, "edge_padding_high", axis, 0),
                                1,
                                1,
                                1};
    }
    if (tn_is_lite(node, TN_LITE_REDUCE_WINDOW))
        return (tn_spread_axis){1,
                                0,
                                0,
                                tn_constant_int(node->inputs[2], (size_t)axis),
                                tn_constant_int(node->inputs[3], (size_t)axis),
                                tn_constant_int(node->inputs[4], (size_t)axis)};
    return (tn_spread_axis){
        entry(node, "base_dilations", axis, 1),  entry(node, "padding", 2 * axis, 0),
        entry(node, "padding", 2 * axis + 1, 0), entry(node, "window_dimensions", axis, 0),
        entry(node, "window_strides", axis, 1),  entry(node, "window_dilations", axis, 1)};
}

static bool is_within(int64_t value, int64_t least)
{
    return value >= least && value <= INT32_MAX;
}

tn_status tn_resolve_spread_axes(const tn_node *node, tn_spread_axis axes[TN_MAX_RANK],
                                 tn_error *err)
{
    const tn_shape *shape = &node->inputs[0]->shape;
    for (size_t i = 2; i < node->input_count; i++) {
        TN_TRY(
            tn_want_shape(node->inputs[i], &TN_SHAPE_OF(shape->rank), "a window's setting", err));
        TN_TRY(tn_want_constant_ints(node->inputs[i], "a window's setting", err));
    }
    for (int axis = 0; axis < shape->rank; axis++) {
        tn_spread_axis a = stated_axis(node, axis);
        int64_t length = shape->dims[axis];
        TN_EXPECT(is_within(length, 0) && is_within(a.spread, 1) && is_within(a.window, 1) &&
                      is_within(a.stride, 1) && is_within(a.dilation, 1) &&
                      is_within(a.before, INT32_MIN) && is_within(a.after, INT32_MIN),
                  "the padding, window, stride or dilation of axis %d is out of range", axis);
        length = (length ? (length - 1) * a.spread + 1 : 0) + a.before + a.after;
        int64_t extent = (a.window - 1) * a.dilation + 1;
        a.output = length < extent ? 0 : (length - extent) / a.stride + 1;
        axes[axis] = a;
    }
    return TN_OK;
}

tn_status tn_infer_spread(const tn_node *node, tn_inferred *out, tn_error *err)
{
    if (tn_is_lite(node, TN_LITE_STABLEHLO_REDUCE_WINDOW) &&
        (node->input_count != 2 || node->output_count != 1))
        return tn_fail(err, TN_UNSUPPORTED, "only one tensor at a time can be reduced");
    tn_spread_axis axes[TN_MAX_RANK];
    TN_TRY(tn_want_same_type(node->inputs[0], node->inputs[1], err));
    TN_TRY(tn_want_single(node->inputs[1], "input 1", err));
    TN_TRY(tn_resolve_spread_axes(node, axes, err));
    *out = (tn_inferred){node->inputs[0]->dtype, node->inputs[0]->shape};
    for (int axis = 0; axis < out->shape.rank; axis++)
        out->shape.dims[axis] = axes[axis].output;
    return TN_OK;
}
