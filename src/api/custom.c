/* Custom operators that the caller provides. */
#include <string.h>

#include "api/api.h"
#include "tosa/callback.h"

tn_status tn_options_add_custom_operator(tn_options *options, const char *name,
                                         tn_custom_function *prepare, tn_custom_function *run,
                                         void *user_data)
{
    TN_NEED(options);
    TN_NEED(name);
    TN_NEED(run);
    tn_error err;
    tn_custom_operator *entry = TN_NEW(&options->arena, tn_custom_operator, 1);
    const char *copy = tn_arena_string(&options->arena, name, strlen(name));
    if (!entry || !copy)
        return tn_publish(tn_fail_memory(&err), &err);
    *entry = (tn_custom_operator){copy, prepare, run, user_data, options->custom_operators};
    options->custom_operators = entry;
    return TN_OK;
}

const void *tn_custom_options(const tn_custom_call *call, size_t *out_size)
{
    tn_bytes bytes = call ? tn_attr_bytes(&call->node->attrs, "options") : (tn_bytes){0};
    if (out_size)
        *out_size = bytes.size;
    return bytes.data;
}

const tn_tensor *tn_custom_input(const tn_custom_call *call, size_t index)
{
    return call && index < call->node->input_count ? tn_tensor_of(call->node->inputs[index]) : NULL;
}

const tn_tensor *tn_custom_output(const tn_custom_call *call, size_t index)
{
    return call && index < call->node->output_count ? tn_tensor_of(call->node->outputs[index])
                                                    : NULL;
}

const void *tn_custom_input_data(const tn_custom_call *call, size_t index)
{
    if (!tn_custom_input(call, index))
        return NULL;
    return call->builder ? call->node->inputs[index]->data : call->inputs[index];
}

void *tn_custom_output_data(const tn_custom_call *call, size_t index)
{
    return tn_custom_output(call, index) && !call->builder ? call->outputs[index] : NULL;
}

tn_status tn_custom_set_output_shape(tn_custom_call *call, size_t index, const int64_t *shape,
                                     size_t rank)
{
    TN_NEED(call);
    if (rank > 0)
        TN_NEED(shape);
    if (!call->builder)
        return tn_publish_misuse(__func__, "shapes are fixed once the model is compiled");
    if (index >= call->node->output_count)
        return tn_publish_misuse(__func__, "output %zu of %zu", index, call->node->output_count);
    if (rank > TN_MAX_RANK)
        return tn_publish_misuse(__func__, "rank %zu, wanted at most %d", rank, TN_MAX_RANK);
    tn_shape wanted = {(int)rank};
    for (size_t axis = 0; axis < rank; axis++)
        wanted.dims[axis] = shape[axis];
    tn_value *output = call->node->outputs[index];
    tn_build_retype(call->builder, output, output->dtype, &wanted);
    return tn_publish(call->builder->status, call->builder->err);
}
