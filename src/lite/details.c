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
