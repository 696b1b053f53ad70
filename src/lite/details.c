#include "lite/details.h"

const tn_lite_model *tn_lite_model_of(const tn_module *module)
{
    static const tn_lite_model empty = {.description = ""};
    return module->source_details ? module->source_details : &empty;
}

const tn_lite_graph *tn_lite_graph_of(const tn_graph *graph)
{
    static const tn_lite_graph empty;
    return graph->source_details ? graph->source_details : &empty;
}

const tn_lite_tensor *tn_lite_tensor_of(const tn_value *value)
{
    static const tn_lite_tensor empty;
    return value->source_details ? value->source_details : &empty;
}

bool tn_lite_is_dynamic(const tn_value *value, int axis)
{
    tn_ints signature = tn_lite_tensor_of(value)->shape_signature;
    return (size_t)axis < signature.count && signature.items[axis] < 0;
}

const char *tn_lite_type_label(const tn_value *value)
{
    const tn_lite_tensor *tensor = tn_lite_tensor_of(value);
    if (value->dtype != TN_OPAQUE || !tensor->type)
        return tn_dtype_label(value->dtype);
    return tensor->compression ? "compressed" : tensor->type->name;
}

const char *const tn_unknown_options_names[2] = {"unknown_options", "unknown_options_2"};

tn_ints tn_lite_unknown_options(const tn_node *node, int which)
{
    return tn_attr_ints(&node->attrs, tn_unknown_options_names[which]);
}

#define NEWER_FIELD                                                                                \
    "a field (number %d) from a newer schema than Tenon's, which may change the results; "         \
    "export the model without it, or use a newer Tenon"

tn_status tn_lite_check_tensor_fields(const tn_value *value, tn_error *err)
{
    const tn_lite_tensor *details = tn_lite_tensor_of(value);
    if (!details->unknown.table_at)
        return TN_OK;
    return tn_fail(err, TN_UNSUPPORTED, "the quantisation of tensor \"%.120s\" has " NEWER_FIELD,
                   value->name, details->unknown.slot);
}

tn_status tn_lite_check_fields(const tn_node *node, tn_error *err)
{
    for (int which = 0; which < 2; which++) {
        tn_ints unknown = tn_lite_unknown_options(node, which);
        if (unknown.count && unknown.items[TN_UNKNOWN_FIELD] >= 0)
            return tn_fail(err, TN_UNSUPPORTED, "its options have " NEWER_FIELD,
                           (int)unknown.items[TN_UNKNOWN_FIELD]);
    }
    if (tn_attr_bytes(&node->attrs, "quant_spec").size)
        return tn_fail(err, TN_UNSUPPORTED,
                       "its option quant_spec asks for arithmetic that Tenon does not have; "
                       "export the model without it");
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i])
            TN_TRY(tn_lite_check_tensor_fields(node->inputs[i], err));
    for (size_t i = 0; i < node->output_count; i++)
        TN_TRY(tn_lite_check_tensor_fields(node->outputs[i], err));
    return TN_OK;
}
