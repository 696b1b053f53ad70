/* Rules for the random operators. */
#include "lite/rules.h"

tn_status tn_infer_random(const tn_node *node, tn_inferred *out, tn_error *err)
{
    TN_TRY(tn_want_rank(node->inputs[0], 1, "the shape", err));
    return tn_constant_dims(node->inputs[0], "the shape", &out->shape, err);
}

tn_status tn_infer_multinomial(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *logits = node->inputs[0];
    int64_t samples;
    TN_TRY(tn_want_rank(logits, 2, "the logits", err));
    TN_EXPECT(logits->shape.dims[1] > 0, "there are no classes to draw from");
    TN_TRY(tn_want_indices(node->outputs[0], "the output", err));
    TN_TRY(tn_constant_size(node->inputs[1], "the number of samples", &samples, err));
    out->shape = TN_SHAPE_OF(logits->shape.dims[0], samples);
    return TN_OK;
}
