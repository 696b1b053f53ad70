/* Rules for operators that treat each position by itself. */
#include "lite/details.h"
#include "lite/rules.h"

tn_status tn_infer_cast(const tn_node *node, tn_inferred *out, tn_error *err)
{
    (void)err;
    out->shape = node->inputs[0]->shape;
    return TN_OK;
}

tn_status tn_infer_bitcast(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0];
    int64_t from = (int64_t)tn_dtype_size(input->dtype), to = (int64_t)tn_dtype_size(out->dtype);
    TN_EXPECT(from > 0 && to > 0, "%s cannot be read as %s", tn_lite_type_label(input),
              tn_lite_type_label(node->outputs[0]));
    tn_shape *shape = &out->shape;
    *shape = input->shape;
    if (from > to)
        return tn_insert_axis(shape, shape->rank, from / to, err);
    if (from < to) {
        TN_EXPECT(shape->rank > 0 && shape->dims[shape->rank - 1] == to / from,
                  "the last size must be %" PRId64 " to make %s, but the shape is %s", to / from,
                  tn_dtype_label(out->dtype), tn_shape_text(shape).text);
        shape->rank--;
    }
    return TN_OK;
}

tn_status tn_infer_bucketize(const tn_node *node, tn_inferred *out, tn_error *err)
{
    (void)err;
    *out = (tn_inferred){TN_INT32, node->inputs[0]->shape};
    return TN_OK;
}

tn_status tn_infer_mul(const tn_node *node, tn_inferred *out, tn_error *err)
{
    tn_dtype declared = out->dtype;
    TN_TRY(tn_infer_broadcast(node, out, err));
    if (out->dtype == TN_INT16 && (declared == TN_INT8 || declared == TN_UINT8))
        out->dtype = declared;
    return TN_OK;
}

tn_status tn_infer_prelu(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0], *alpha = node->inputs[1];
    if (input->dtype != TN_INT16 || alpha->dtype != TN_INT8)
        TN_TRY(tn_want_same_type(input, alpha, err));
    out->dtype = input->dtype;
    TN_EXPECT(tn_shape_broadcast(&input->shape, &alpha->shape, &out->shape),
              "shapes %s and %s do not broadcast", tn_shape_text(&input->shape).text,
              tn_shape_text(&alpha->shape).text);
    return TN_OK;
}

tn_status tn_infer_comparison(const tn_node *node, tn_inferred *out, tn_error *err)
{
    TN_TRY(tn_infer_broadcast(node, out, err));
    out->dtype = TN_BOOL;
    return TN_OK;
}

tn_status tn_infer_select(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *condition = node->inputs[0];
    TN_EXPECT(condition->dtype == TN_BOOL, "the condition must be bool, not %s",
              tn_lite_type_label(condition));
    TN_TRY(tn_want_same_type(node->inputs[1], node->inputs[2], err));
    *out = (tn_inferred){node->inputs[1]->dtype, node->inputs[1]->shape};
    const tn_shape *rest[] = {&node->inputs[2]->shape, &condition->shape};
    /* SELECT's condition may choose whole rows. */
    bool by_row = tn_is_lite(node, TN_LITE_SELECT) && condition->shape.rank == 1;
    for (int i = 0; i < (by_row ? 1 : 2); i++)
        TN_EXPECT(tn_shape_broadcast(&out->shape, rest[i], &out->shape),
                  "shapes %s and %s do not broadcast", tn_shape_text(&out->shape).text,
                  tn_shape_text(rest[i]).text);
    if (by_row)
        TN_TRY(tn_want_shape(condition, &TN_SHAPE_OF(out->shape.rank ? out->shape.dims[0] : 1),
                             "the condition", err));
    return TN_OK;
}

tn_status tn_infer_complex_part(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0];
    if (input->dtype != TN_COMPLEX64)
        return tn_fail(err, TN_UNSUPPORTED, "the input must be complex64, not %s",
                       tn_lite_type_label(input));
    *out = (tn_inferred){TN_FLOAT32, input->shape};
    return TN_OK;
}
