/* Rules for operators that read or change a shape, or make a tensor from one. */
#include <math.h>

#include "base/numbers.h"
#include "lite/rules.h"

tn_status tn_infer_squeeze(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_shape *shape = &node->inputs[0]->shape;
    tn_ints axes = tn_attr_ints(&node->attrs, "squeeze_dims");
    bool named[TN_MAX_RANK] = {false};
    for (size_t i = 0; i < axes.count; i++) {
        int axis;
        TN_TRY(tn_resolve_axis(axes.items[i], shape->rank, &axis, err));
        TN_EXPECT(shape->dims[axis] == 1, "axis %d of shape %s cannot be squeezed", axis,
                  tn_shape_text(shape).text);
        named[axis] = true;
    }
    *out = (tn_inferred){node->inputs[0]->dtype};
    for (int axis = 0; axis < shape->rank; axis++)
        if (axes.count ? !named[axis] : shape->dims[axis] != 1)
            out->shape.dims[out->shape.rank++] = shape->dims[axis];
    return TN_OK;
}

tn_status tn_infer_expand_dims(const tn_node *node, tn_inferred *out, tn_error *err)
{
    int axis;
    *out = (tn_inferred){node->inputs[0]->dtype, node->inputs[0]->shape};
    TN_TRY(tn_constant_axis(node->inputs[1], out->shape.rank + 1, &axis, err));
    return tn_insert_axis(&out->shape, axis, 1, err);
}

tn_status tn_infer_shape(const tn_node *node, tn_inferred *out, tn_error *err)
{
    out->shape = TN_SHAPE_OF(node->inputs[0]->shape.rank);
    return tn_want_indices(node->outputs[0], "the output", err);
}

tn_status tn_infer_rank(const tn_node *node, tn_inferred *out, tn_error *err)
{
    (void)node, (void)err;
    *out = (tn_inferred){TN_INT32};
    return TN_OK;
}

tn_status tn_infer_broadcast_args(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *a = node->inputs[0], *b = node->inputs[1];
    TN_TRY(tn_want_indices(a, "a shape", err));
    TN_TRY(tn_want_same_type(a, b, err));
    TN_TRY(tn_want_rank(a, 1, "a shape", err));
    TN_TRY(tn_want_rank(b, 1, "a shape", err));
    *out = (tn_inferred){a->dtype, TN_SHAPE_OF(tn_max(a->shape.dims[0], b->shape.dims[0]))};
    return TN_OK;
}

tn_status tn_infer_broadcast_to(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0];
    tn_shape common;
    out->dtype = input->dtype;
    TN_TRY(tn_constant_dims(node->inputs[1], "the shape", &out->shape, err));
    TN_EXPECT(tn_shape_broadcast(&input->shape, &out->shape, &common) &&
                  tn_shape_equal(&common, &out->shape),
              "shape %s does not broadcast to %s", tn_shape_text(&input->shape).text,
              tn_shape_text(&out->shape).text);
    return TN_OK;
}

tn_status tn_infer_fill(const tn_node *node, tn_inferred *out, tn_error *err)
{
    TN_TRY(tn_want_single(node->inputs[1], "the value", err));
    out->dtype = node->inputs[1]->dtype;
    return tn_constant_dims(node->inputs[0], "the shape", &out->shape, err);
}

/* Negative when the step does not lead to the limit. */
static double range_length(tn_value *const *in)
{
    if (in[0]->dtype == TN_FLOAT32) {
        float start = *(const float *)in[0]->data, limit = *(const float *)in[1]->data;
        float step = *(const float *)in[2]->data, steps = (limit - start) / step;
        return step != 0 && steps >= 0 ? ceilf(steps) : -1;
    }
    int64_t start = tn_constant_int(in[0], 0), limit = tn_constant_int(in[1], 0);
    int64_t step = tn_constant_int(in[2], 0);
    if (step == 0 || (step > 0 ? limit < start : limit > start))
        return -1;
    uint64_t distance = (uint64_t)tn_max(start, limit) - (uint64_t)tn_min(start, limit);
    uint64_t stride = step > 0 ? (uint64_t)step : -(uint64_t)step;
    uint64_t steps = distance / stride + (distance % stride != 0);
    return (double)steps;
}

tn_status tn_infer_range(const tn_node *node, tn_inferred *out, tn_error *err)
{
    tn_value *const *in = node->inputs;
    if (in[0]->dtype != TN_FLOAT32)
        TN_TRY(tn_want_indices(in[0], "a range that is not float32", err));
    for (int i = 0; i < 3; i++) {
        TN_TRY(tn_want_same_type(in[0], in[i], err));
        TN_TRY(tn_want_single(in[i], "each of the start, limit and step", err));
        if (!tn_value_is_constant(in[i]))
            return tn_fail(err, TN_UNSUPPORTED,
                           "the range must follow from constants and shapes, not from the "
                           "model's data");
    }
    double length = range_length(in);
    TN_EXPECT(length >= 0, "the step does not lead from the start to the limit");
    if (length > INT32_MAX)
        return tn_fail(err, TN_LIMIT, "the range has %g elements", length);
    *out = (tn_inferred){in[0]->dtype, TN_SHAPE_OF((int64_t)length)};
    return TN_OK;
}

tn_status tn_infer_one_hot(const tn_node *node, tn_inferred *out, tn_error *err)
{
    tn_value *const *in = node->inputs;
    int axis;
    int64_t depth;
    TN_TRY(tn_want_indices(in[0], "the indices", err));
    TN_TRY(tn_want_same_type(in[2], in[3], err));
    TN_TRY(tn_want_single(in[2], "the value for on", err));
    TN_TRY(tn_want_single(in[3], "the value for off", err));
    TN_TRY(tn_resolve_axis(tn_attr_int(&node->attrs, "axis"), in[0]->shape.rank + 1, &axis, err));
    TN_TRY(tn_constant_size(in[1], "the depth", &depth, err));
    *out = (tn_inferred){in[2]->dtype, in[0]->shape};
    return tn_insert_axis(&out->shape, axis, depth, err);
}

tn_status tn_infer_matrix_diag(const tn_node *node, tn_inferred *out, tn_error *err)
{
    *out = (tn_inferred){node->inputs[0]->dtype, node->inputs[0]->shape};
    int rank = out->shape.rank;
    TN_EXPECT(rank > 0, "the input must not be a scalar");
    return tn_insert_axis(&out->shape, rank, out->shape.dims[rank - 1], err);
}

tn_status tn_infer_matrix_set_diag(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0];
    tn_shape diagonal = input->shape;
    TN_EXPECT(diagonal.rank >= 2, "the input must be matrices, but has shape %s",
              tn_shape_text(&diagonal).text);
    int64_t *last = &diagonal.dims[--diagonal.rank - 1];
    *last = tn_min(last[0], last[1]);
    *out = (tn_inferred){input->dtype, input->shape};
    TN_TRY(tn_want_same_type(input, node->inputs[1], err));
    return tn_want_shape(node->inputs[1], &diagonal, "the diagonal", err);
}
