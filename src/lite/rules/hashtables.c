/* Rules for hash tables. */
#include "lite/rules.h"

tn_status tn_infer_hashtable_find(const tn_node *node, tn_inferred *out, tn_error *err)
{
    TN_EXPECT(tn_value_count(node->inputs[2]) > 0, "the default value is empty");
    *out = (tn_inferred){node->inputs[2]->dtype, node->inputs[1]->shape};
    return TN_OK;
}

tn_status tn_infer_hashtable_size(const tn_node *node, tn_inferred *out, tn_error *err)
{
    (void)node, (void)err;
    *out = (tn_inferred){TN_INT64, TN_SHAPE_OF(1)};
    return TN_OK;
}

tn_status tn_infer_hashtable_lookup(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *wanted = node->inputs[0], *keys = node->inputs[1], *values = node->inputs[2];
    TN_TRY(tn_want_indices(keys, "the keys", err));
    TN_TRY(tn_want_same_type(wanted, keys, err));
    TN_TRY(tn_want_rank(wanted, 1, "the keys to look up", err));
    TN_TRY(tn_want_rank(keys, 1, "the keys", err));
    TN_EXPECT(values->shape.rank > 0 && values->shape.dims[0] == keys->shape.dims[0] &&
                  tn_value_count(values) > 0,
              "the keys have shape %s, and the values %s", tn_shape_text(&keys->shape).text,
              tn_shape_text(&values->shape).text);
    out[0] = (tn_inferred){values->dtype, values->shape};
    out[0].shape.dims[0] = wanted->shape.dims[0];
    out[1] = (tn_inferred){TN_UINT8, wanted->shape};
    return TN_OK;
}
