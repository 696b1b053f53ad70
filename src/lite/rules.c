#include "lite/rules.h"

#include "lite/details.h"

tn_status tn_want_rank(const tn_value *value, int rank, const char *what, tn_error *err)
{
    TN_EXPECT(value->shape.rank == rank, "%s must have rank %d, but the shape is %s", what, rank,
              tn_shape_text(&value->shape).text);
    return TN_OK;
}

tn_status tn_want_shape(const tn_value *value, const tn_shape *shape, const char *what,
                        tn_error *err)
{
    TN_EXPECT(tn_shape_equal(&value->shape, shape), "%s must have shape %s, not %s", what,
              tn_shape_text(shape).text, tn_shape_text(&value->shape).text);
    return TN_OK;
}

tn_status tn_want_same_type(const tn_value *a, const tn_value *b, tn_error *err)
{
    TN_EXPECT(a->dtype == b->dtype, "the operands must have one type, but are %s and %s",
              tn_lite_type_label(a), tn_lite_type_label(b));
    return TN_OK;
}

tn_status tn_want_constant_ints(const tn_value *value, const char *what, tn_error *err)
{
    /* Lowering moves uint8 down by 128, so it would read other numbers than were checked here. */
    TN_EXPECT(tn_dtype_is_integer(value->dtype) && value->dtype != TN_UINT8,
              "%s must be integers of a type such as int32, not %s", what,
              tn_lite_type_label(value));
    if (!tn_value_is_constant(value))
        return tn_fail(err, TN_UNSUPPORTED,
                       "%s must follow from constants and shapes, not from the model's data", what);
    return TN_OK;
}

tn_status tn_constant_dims(const tn_value *value, const char *what, tn_shape *dims, tn_error *err)
{
    TN_TRY(tn_want_constant_ints(value, what, err));
    size_t count = tn_value_count(value);
    if (count > TN_MAX_RANK)
        return tn_fail(err, TN_LIMIT, "%s has %zu entries, past the limit of %d", what, count,
                       TN_MAX_RANK);
    dims->rank = (int)count;
    for (size_t i = 0; i < count; i++)
        dims->dims[i] = tn_constant_int(value, i);
    return TN_OK;
}

tn_status tn_resolve_axis(int64_t axis, int rank, int *resolved, tn_error *err)
{
    *resolved = 0;
    TN_EXPECT(axis >= -rank && axis < rank, "axis %" PRId64 " is outside rank %d", axis, rank);
    *resolved = (int)(axis < 0 ? axis + rank : axis);
    return TN_OK;
}

tn_status tn_constant_axis(const tn_value *value, int rank, int *axis, tn_error *err)
{
    *axis = 0;
    TN_TRY(tn_want_single(value, "the axis", err));
    TN_TRY(tn_want_constant_ints(value, "the axis", err));
    return tn_resolve_axis(tn_constant_int(value, 0), rank, axis, err);
}

tn_status tn_constant_size(const tn_value *value, const char *what, int64_t *size, tn_error *err)
{
    *size = 0;
    TN_TRY(tn_want_single(value, what, err));
    TN_TRY(tn_want_constant_ints(value, what, err));
    *size = tn_constant_int(value, 0);
    TN_EXPECT(*size >= 0, "%s cannot be %" PRId64, what, *size);
    return TN_OK;
}

tn_status tn_want_single(const tn_value *value, const char *what, tn_error *err)
{
    TN_EXPECT(tn_value_count(value) == 1, "%s must be one number, but has shape %s", what,
              tn_shape_text(&value->shape).text);
    return TN_OK;
}

tn_status tn_want_indices(const tn_value *value, const char *what, tn_error *err)
{
    TN_EXPECT(value->dtype == TN_INT16 || value->dtype == TN_INT32 || value->dtype == TN_INT64,
              "%s must be int16, int32 or int64, not %s", what, tn_lite_type_label(value));
    return TN_OK;
}

tn_status tn_insert_axis(tn_shape *shape, int axis, int64_t size, tn_error *err)
{
    if (shape->rank == TN_MAX_RANK)
        return tn_fail(err, TN_LIMIT, "the result's rank is past the limit of %d", TN_MAX_RANK);
    for (int i = shape->rank++; i > axis; i--)
        shape->dims[i] = shape->dims[i - 1];
    shape->dims[axis] = size;
    return TN_OK;
}

void tn_remove_axis(tn_shape *shape, int axis)
{
    for (shape->rank--; axis < shape->rank; axis++)
        shape->dims[axis] = shape->dims[axis + 1];
}

tn_status tn_reduced_axes(const tn_node *node, uint32_t *mask, tn_error *err)
{
    const tn_value *axes = node->inputs[1];
    int rank = node->inputs[0]->shape.rank;
    *mask = 0;
    TN_TRY(tn_want_constant_ints(axes, "the axes", err));
    /* TFLite reduces a scalar to itself, whatever the axes. */
    for (size_t i = 0; rank > 0 && i < tn_value_count(axes); i++) {
        int axis;
        TN_TRY(tn_resolve_axis(tn_constant_int(axes, i), rank, &axis, err));
        *mask |= UINT32_C(1) << axis;
    }
    return TN_OK;
}

tn_status tn_infer_none(const tn_node *node, tn_inferred *out, tn_error *err)
{
    (void)node, (void)out, (void)err;
    return TN_OK;
}

tn_status tn_infer_same(const tn_node *node, tn_inferred *out, tn_error *err)
{
    (void)err;
    *out = (tn_inferred){node->inputs[0]->dtype, node->inputs[0]->shape};
    return TN_OK;
}

tn_status tn_infer_broadcast(const tn_node *node, tn_inferred *out, tn_error *err)
{
    *out = (tn_inferred){node->inputs[0]->dtype, node->inputs[0]->shape};
    for (size_t i = 1; i < node->input_count; i++) {
        const tn_value *input = node->inputs[i];
        TN_TRY(tn_want_same_type(node->inputs[0], input, err));
        TN_EXPECT(tn_shape_broadcast(&out->shape, &input->shape, &out->shape),
                  "shapes %s and %s do not broadcast", tn_shape_text(&out->shape).text,
                  tn_shape_text(&input->shape).text);
    }
    return TN_OK;
}
