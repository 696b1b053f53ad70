/* Rules for operators that look along an axis: searches, scans, normalisations and transforms. */
#include "lite/rules.h"

tn_status tn_infer_rows(const tn_node *node, tn_inferred *out, tn_error *err)
{
    TN_EXPECT(node->inputs[0]->shape.rank > 0, "the input must not be a scalar");
    return tn_infer_same(node, out, err);
}

tn_status tn_infer_cumsum(const tn_node *node, tn_inferred *out, tn_error *err)
{
    int axis;
    TN_TRY(tn_constant_axis(node->inputs[1], node->inputs[0]->shape.rank, &axis, err));
    return tn_infer_same(node, out, err);
}

tn_status tn_infer_arg_extreme(const tn_node *node, tn_inferred *out, tn_error *err)
{
    int axis;
    out->shape = node->inputs[0]->shape;
    TN_TRY(tn_want_indices(node->outputs[0], "the output", err));
    TN_TRY(tn_constant_axis(node->inputs[1], out->shape.rank, &axis, err));
    TN_EXPECT(out->shape.dims[axis] > 0, "axis %d of shape %s is empty", axis,
              tn_shape_text(&out->shape).text);
    tn_remove_axis(&out->shape, axis);
    return TN_OK;
}

tn_status tn_infer_top_k(const tn_node *node, tn_inferred *out, tn_error *err)
{
    int64_t k;
    TN_TRY(tn_infer_rows(node, out, err));
    TN_TRY(tn_want_indices(node->outputs[1], "the indices", err));
    TN_TRY(tn_constant_size(node->inputs[1], "k", &k, err));
    int64_t *length = &out->shape.dims[out->shape.rank - 1];
    TN_EXPECT(k <= *length, "k is %" PRId64 ", but a row has %" PRId64 " elements", k, *length);
    *length = k;
    out[1].shape = out->shape;
    return TN_OK;
}

tn_status tn_infer_unique(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0];
    out[0] = (tn_inferred){input->dtype, input->shape, true};
    out[1].shape = input->shape;
    TN_TRY(tn_want_indices(node->outputs[1], "the indices", err));
    return tn_want_rank(input, 1, "the input", err);
}

tn_status tn_infer_where(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_shape *shape = &node->inputs[0]->shape;
    TN_EXPECT(shape->rank > 0, "the input must not be a scalar");
    *out = (tn_inferred){TN_INT64, TN_SHAPE_OF(tn_shape_count(shape), shape->rank), true};
    return TN_OK;
}

tn_status tn_infer_non_max_suppression(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *boxes = node->inputs[0], *scores = node->inputs[1];
    int64_t most;
    TN_TRY(tn_want_rank(scores, 1, "the scores", err));
    TN_TRY(tn_want_shape(boxes, &TN_SHAPE_OF(scores->shape.dims[0], 4), "the boxes", err));
    TN_TRY(tn_want_same_type(boxes, scores, err));
    for (size_t i = 3; i < node->input_count; i++) {
        TN_TRY(tn_want_same_type(boxes, node->inputs[i], err));
        TN_TRY(tn_want_single(node->inputs[i], "a threshold", err));
    }
    TN_TRY(tn_constant_size(node->inputs[2], "the most boxes to keep", &most, err));
    out[0] = (tn_inferred){TN_INT32, TN_SHAPE_OF(most)};
    out[1] = (tn_inferred){TN_FLOAT32, TN_SHAPE_OF(most)};
    out[node->output_count - 1] = (tn_inferred){TN_INT32};
    return TN_OK;
}

tn_status tn_infer_rfft2d(const tn_node *node, tn_inferred *out, tn_error *err)
{
    tn_shape lengths;
    *out = (tn_inferred){TN_COMPLEX64, node->inputs[0]->shape};
    TN_EXPECT(out->shape.rank >= 2, "the input must have rank 2 or more, but the shape is %s",
              tn_shape_text(&out->shape).text);
    TN_TRY(tn_want_shape(node->inputs[1], &TN_SHAPE_OF(2), "the lengths", err));
    TN_TRY(tn_constant_dims(node->inputs[1], "the lengths", &lengths, err));
    for (int i = 0; i < 2; i++)
        TN_EXPECT(lengths.dims[i] > 0 && (lengths.dims[i] & (lengths.dims[i] - 1)) == 0,
                  "the lengths must be powers of two, not %s", tn_shape_text(&lengths).text);
    out->shape.dims[out->shape.rank - 2] = lengths.dims[0];
    out->shape.dims[out->shape.rank - 1] = lengths.dims[1] / 2 + 1;
    return TN_OK;
}
