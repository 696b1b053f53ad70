#include "lite/infer.h"

#include "base/memory.h"
#include "lite/details.h"
#include "lite/rules.h"

static tn_infer_rule *const rules[] = {
#define TN_LITE_OP(name, code, options, required, most, outputs, traits, axes, versions, rule,     \
                   ...)                                                                            \
    tn_infer_##rule,
#include "lite/ops.def"
#undef TN_LITE_OP
};

tn_status tn_lite_apply_rule(const tn_node *node, tn_inferred *out, tn_error *err)
{
    TN_TRY(tn_lite_check_operands(node, err));
    for (size_t i = 0; i < node->output_count; i++)
        out[i] = (tn_inferred){node->outputs[i]->dtype, node->outputs[i]->shape};
    TN_TRY(rules[node->op->id](node, out, err));
    for (size_t i = 0; i < node->output_count; i++) {
        tn_dtype declared = node->outputs[i]->dtype;
        TN_EXPECT(out[i].dtype != TN_DTYPE_NONE, "output %zu must be given a type", i);
        TN_EXPECT(declared == TN_DTYPE_NONE || out[i].dtype == declared,
                  "output %zu is %s in the file, but the operator gives %s", i,
                  tn_lite_type_label(node->outputs[i]), tn_dtype_label(out[i].dtype));
    }
    return TN_OK;
}

/* The caller frees the result, which is NULL on failure. */
static tn_status derive(const tn_node *node, tn_inferred **out, tn_error *err)
{
    *out = tn_alloc(node->output_count + 1, sizeof **out);
    if (!*out)
        return tn_fail_memory(err);
    if (tn_lite_apply_rule(node, *out, err) == TN_OK)
        return TN_OK;
    tn_free(*out);
    *out = NULL;
    return tn_error_at(err, &node->origin);
}

tn_status tn_lite_infer_node(tn_builder *b, const tn_node *node)
{
    tn_inferred *out;
    TN_TRY(b->status);
    TN_TRY(derive(node, &out, b->err));
    tn_origin outer = b->origin;
    b->origin = node->origin;
    for (size_t i = 0; i < node->output_count; i++) {
        tn_build_retype(b, node->outputs[i], out[i].dtype, &out[i].shape);
        node->outputs[i]->is_bound = out[i].is_bound;
    }
    b->origin = outer;
    tn_free(out);
    return b->status;
}

/* Converters write placeholders for what they do not know: no shape at all, or sizes of 1. */
static bool has_static_shape(const tn_value *value)
{
    for (int axis = 0; axis < value->shape.rank; axis++)
        if (tn_lite_is_dynamic(value, axis))
            return false;
    return value->shape.rank > 0 || value->data || tn_lite_tensor_of(value)->has_rank;
}

static bool all_static(tn_value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] && !has_static_shape(values[i]))
            return false;
    return true;
}

tn_status tn_lite_check_node(const tn_node *node, tn_error *err)
{
    if (!all_static(node->inputs, node->input_count))
        return tn_lite_check_operands(node, err) == TN_OK ? TN_OK : tn_error_at(err, &node->origin);
    tn_inferred *out;
    tn_status status = derive(node, &out, err);
    if (status != TN_OK)
        return status == TN_UNSUPPORTED ? TN_OK : status;
    for (size_t i = 0; i < node->output_count && status == TN_OK; i++) {
        const tn_value *output = node->outputs[i];
        if (has_static_shape(output) && !out[i].is_bound &&
            !tn_shape_equal(&output->shape, &out[i].shape))
            status =
                tn_fail_at(err, node, TN_INVALID_MODEL,
                           "output %zu has shape %s in the file, but the operator gives %s", i,
                           tn_shape_text(&output->shape).text, tn_shape_text(&out[i].shape).text);
    }
    tn_free(out);
    return status;
}
