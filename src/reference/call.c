#include "reference/call.h"

static tn_tensor_view view(const tn_ref_call *call, const tn_value *value, const void *data)
{
    tn_tensor_view tensor = {
        value->dtype, &value->shape, tn_value_count(value), {data}, .declared = value->dtype};
    if (call->precise && tn_dtype_is_float(value->dtype))
        tensor.dtype = TN_FLOAT64;
    if (value->block_size && data)
        tensor.scales = (const char *)data + tensor.count * tn_dtype_size(tensor.dtype);
    return tensor;
}

tn_tensor_view tn_input(const tn_ref_call *call, size_t index)
{
    return view(call, call->node->inputs[index], call->inputs[index]);
}

tn_tensor_view tn_output(const tn_ref_call *call, size_t index)
{
    return view(call, call->node->outputs[index], call->outputs[index]);
}

int64_t tn_input_int(const tn_ref_call *call, size_t index)
{
    tn_dtype dtype = call->node->inputs[index]->dtype;
    return tn_dtype_is_float(dtype) ? 0 : tn_load_int(dtype, call->inputs[index], 0);
}

tn_status tn_unpredictable(const tn_ref_call *call, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tn_vfail(call->err, TN_UNPREDICTABLE, format, args);
    va_end(args);
    return tn_error_at(call->err, &call->node->origin);
}
