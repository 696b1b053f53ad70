/* Rules for operators that move elements to places given by another tensor. */
#include "lite/rules.h"

/* Appends from->dims[begin..end). */
static tn_status append_axes(tn_shape *shape, const tn_shape *from, int begin, int end,
                             tn_error *err)
{
    for (int axis = begin; axis < end; axis++)
        TN_TRY(tn_insert_axis(shape, shape->rank, from->dims[axis], err));
    return TN_OK;
}

static tn_status want_prefix(const tn_value *indices, const tn_value *data, int count,
                             tn_error *err)
{
    for (int axis = 0; axis < count; axis++)
        TN_EXPECT(axis < data->shape.rank && indices->shape.dims[axis] == data->shape.dims[axis],
                  "indices of shape %s and data of shape %s must agree in their first %d sizes",
                  tn_shape_text(&indices->shape).text, tn_shape_text(&data->shape).text, count);
    return TN_OK;
}

tn_status tn_infer_gather(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *data = node->inputs[0], *indices = node->inputs[1];
    int axis;
    TN_TRY(tn_want_indices(indices, "the indices", err));
    TN_TRY(tn_resolve_axis(tn_attr_int(&node->attrs, "axis"), data->shape.rank, &axis, err));
    int64_t batch = tn_attr_int(&node->attrs, "batch_dims");
    batch += batch < 0 ? indices->shape.rank : 0;
    TN_EXPECT(batch >= 0 && batch <= axis && batch <= indices->shape.rank,
              "batch_dims of %" PRId64 " does not suit axis %d and indices of rank %d", batch, axis,
              indices->shape.rank);
    TN_TRY(want_prefix(indices, data, (int)batch, err));
    *out = (tn_inferred){data->dtype};
    TN_TRY(append_axes(&out->shape, &data->shape, 0, axis, err));
    TN_TRY(append_axes(&out->shape, &indices->shape, (int)batch, indices->shape.rank, err));
    return append_axes(&out->shape, &data->shape, axis + 1, data->shape.rank, err);
}

/* The shape of the slices of `whole` that coordinates, along their last axis, name. */
static tn_status named_slices(const tn_value *coordinates, const tn_shape *whole, tn_shape *slices,
                              tn_error *err)
{
    *slices = coordinates->shape;
    TN_TRY(tn_want_indices(coordinates, "the indices", err));
    TN_EXPECT(slices->rank > 0 && slices->dims[slices->rank - 1] <= whole->rank,
              "indices of shape %s do not suit shape %s", tn_shape_text(slices).text,
              tn_shape_text(whole).text);
    int depth = (int)slices->dims[--slices->rank];
    return append_axes(slices, whole, depth, whole->rank, err);
}

tn_status tn_infer_gather_nd(const tn_node *node, tn_inferred *out, tn_error *err)
{
    out->dtype = node->inputs[0]->dtype;
    return named_slices(node->inputs[1], &node->inputs[0]->shape, &out->shape, err);
}

tn_status tn_infer_embedding_lookup(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *indices = node->inputs[0], *table = node->inputs[1];
    TN_TRY(tn_want_indices(indices, "the indices", err));
    TN_TRY(tn_want_rank(indices, 1, "the indices", err));
    TN_EXPECT(table->shape.rank > 0, "the table must not be a scalar");
    if (!tn_dtype_is_float(out->dtype))
        out->dtype = table->dtype;
    out->shape = table->shape;
    out->shape.dims[0] = indices->shape.dims[0];
    return TN_OK;
}

tn_status tn_infer_scatter_nd(const tn_node *node, tn_inferred *out, tn_error *err)
{
    tn_shape slices;
    out->dtype = node->inputs[1]->dtype;
    TN_TRY(tn_constant_dims(node->inputs[2], "the shape", &out->shape, err));
    TN_TRY(named_slices(node->inputs[0], &out->shape, &slices, err));
    return tn_want_shape(node->inputs[1], &slices, "the updates", err);
}

tn_status tn_infer_sparse_to_dense(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *indices = node->inputs[0], *values = node->inputs[2];
    const tn_shape *given = &indices->shape;
    out->dtype = values->dtype;
    TN_TRY(tn_want_indices(indices, "the indices", err));
    TN_TRY(tn_want_same_type(values, node->inputs[3], err));
    TN_TRY(tn_want_single(node->inputs[3], "the default value", err));
    TN_TRY(tn_constant_dims(node->inputs[1], "the shape", &out->shape, err));
    TN_EXPECT(given->rank <= 2 && (given->rank == 2 ? given->dims[1] : 1) == out->shape.rank,
              "indices of shape %s do not suit shape %s", tn_shape_text(given).text,
              tn_shape_text(&out->shape).text);
    if (values->shape.rank == 0)
        return TN_OK;
    return tn_want_shape(values, &TN_SHAPE_OF(given->rank ? given->dims[0] : 1), "the values", err);
}

tn_status tn_infer_segment_sum(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *data = node->inputs[0], *ids = node->inputs[1];
    TN_TRY(tn_want_indices(ids, "the segment ids", err));
    TN_TRY(tn_want_rank(ids, 1, "the segment ids", err));
    TN_TRY(want_prefix(ids, data, 1, err));
    /* Ids start at 0 and skip nothing, so there are at most as many segments as rows. */
    *out = (tn_inferred){data->dtype, data->shape, !tn_value_is_constant(ids)};
    if (out->is_bound)
        return TN_OK;
    int64_t count = 0;
    for (size_t i = 0; i < tn_value_count(ids); i++) {
        int64_t id = tn_constant_int(ids, i);
        TN_EXPECT(id == count || (id == count - 1 && i > 0),
                  "segment ids must start at 0 and rise by 0 or 1, but id %zu is %" PRId64, i, id);
        count = id + 1;
    }
    out->shape.dims[0] = count;
    return TN_OK;
}

tn_status tn_infer_unsorted_segment(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *data = node->inputs[0], *ids = node->inputs[1];
    TN_TRY(tn_want_indices(ids, "the segment ids", err));
    TN_TRY(want_prefix(ids, data, ids->shape.rank, err));
    *out = (tn_inferred){data->dtype, TN_SHAPE_OF(0)};
    TN_TRY(tn_constant_size(node->inputs[2], "the number of segments", &out->shape.dims[0], err));
    return append_axes(&out->shape, &data->shape, ids->shape.rank, data->shape.rank, err);
}

tn_status tn_infer_reverse_sequence(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_shape *shape = &node->inputs[0]->shape;
    int64_t sequence = tn_attr_int(&node->attrs, "seq_dim");
    int64_t batch = tn_attr_int(&node->attrs, "batch_dim");
    TN_EXPECT(sequence >= 0 && batch >= 0 && sequence < shape->rank && batch < shape->rank &&
                  sequence != batch,
              "seq_dim %" PRId64 " and batch_dim %" PRId64 " must be two axes of shape %s",
              sequence, batch, tn_shape_text(shape).text);
    TN_TRY(tn_want_indices(node->inputs[1], "the lengths", err));
    TN_TRY(tn_want_shape(node->inputs[1], &TN_SHAPE_OF(shape->dims[batch]), "the lengths", err));
    return tn_infer_same(node, out, err);
}
