#include "api/api.h"

tn_status tn_context_create(const tn_program *program, tn_context **out_context)
{
    TN_NEED(out_context);
    *out_context = NULL;
    TN_NEED(program);
    tn_error err;
    return tn_publish(tn_context_open(program, out_context, &err), &err);
}

void tn_context_free(tn_context *context)
{
    tn_context_close(context);
}

static tn_status check_buffer(const char *function, const tn_graph *graph, bool is_output,
                              size_t index, const void *data, size_t size)
{
    const char *role = is_output ? "output" : "input";
    size_t count = is_output ? graph->output_count : graph->input_count;
    if (index >= count)
        return tn_publish_misuse(function, "there is no %s %zu; the model has %zu", role, index,
                                 count);
    const tn_value *value = (is_output ? graph->outputs : graph->inputs)[index];
    size_t wanted = tn_value_bytes(value);
    size_t alignment = value->dtype == TN_COMPLEX64 ? sizeof(float) : tn_dtype_size(value->dtype);
    if (is_output ? size < wanted : size != wanted)
        return tn_publish_misuse(function, "the buffer has %zu bytes; %s %zu (%s %s) takes %zu",
                                 size, role, index, tn_dtype_label(value->dtype),
                                 tn_shape_text(&value->shape).text, wanted);
    if (!data && wanted > 0)
        return tn_publish_misuse(function, "data is NULL");
    if (alignment > 1 && (uintptr_t)data % alignment != 0)
        return tn_publish_misuse(function, "%s %zu is %s, and must be aligned to %zu bytes", role,
                                 index, tn_dtype_label(value->dtype), alignment);
    return TN_OK;
}

tn_status tn_context_bind_input(tn_context *context, size_t index, const void *data, size_t size)
{
    TN_NEED(context);
    TN_TRY(check_buffer(__func__, context->program->interface, false, index, data, size));
    /* An empty tensor may come as NULL, which here means unbound; any other address will do. */
    context->inputs[index] = data ? data : context;
    context->bindings_checked = false;
    return TN_OK;
}

tn_status tn_context_bind_output(tn_context *context, size_t index, void *data, size_t size)
{
    TN_NEED(context);
    TN_TRY(check_buffer(__func__, context->program->interface, true, index, data, size));
    context->outputs[index] = data ? data : context;
    context->bindings_checked = false;
    return TN_OK;
}

static bool overlap(const void *a, const tn_value *a_value, const void *b, const tn_value *b_value)
{
    size_t a_size = tn_value_bytes(a_value), b_size = tn_value_bytes(b_value);
    return a_size && b_size && (uintptr_t)a < (uintptr_t)b + b_size &&
           (uintptr_t)b < (uintptr_t)a + a_size;
}

static tn_status check_bindings(const char *function, const tn_context *context)
{
    const tn_graph *graph = context->program->interface;
    for (size_t i = 0; i < graph->input_count; i++)
        if (!context->inputs[i])
            return tn_publish_misuse(function, "input %zu (\"%s\") is not bound", i,
                                     graph->inputs[i]->name);
    for (size_t o = 0; o < graph->output_count; o++) {
        const void *data = context->outputs[o];
        const tn_value *value = graph->outputs[o];
        if (!data)
            return tn_publish_misuse(function, "output %zu (\"%s\") is not bound", o, value->name);
        for (size_t i = 0; i < graph->input_count; i++)
            if (overlap(data, value, context->inputs[i], graph->inputs[i]))
                return tn_publish_misuse(function, "output %zu overlaps input %zu", o, i);
        for (size_t i = 0; i < o; i++)
            if (overlap(data, value, context->outputs[i], graph->outputs[i]))
                return tn_publish_misuse(function, "output %zu overlaps output %zu", o, i);
    }
    return TN_OK;
}

tn_status tn_context_run(tn_context *context)
{
    TN_NEED(context);
    if (!context->bindings_checked)
        TN_TRY(check_bindings(__func__, context));
    context->bindings_checked = true;
    tn_error err;
    if (context->is_running && tn_program_has_state(context->program))
        return tn_publish(tn_fail_state_lost(&err), &err);
    context->is_running = true;
    tn_status status = tn_context_run_bound(context, NULL, &err);
    context->is_running = false;
    return tn_publish(status, &err);
}

void tn_context_cancel(tn_context *context)
{
    if (context)
        atomic_store(&context->cancelled, true);
}

size_t tn_context_output_rows(const tn_context *context, size_t index)
{
    if (!context || index >= context->program->interface->output_count)
        return 0;
    const tn_value *output = context->program->interface->outputs[index];
    if (output->is_bound)
        return (size_t)context->row_counts[index];
    return output->shape.rank ? (size_t)output->shape.dims[0] : 1;
}

tn_status tn_context_reset(tn_context *context)
{
    TN_NEED(context);
    atomic_store(&context->cancelled, false);
    context->is_running = false;
    if (context->executor)
        tn_executor_reset(context->executor);
    else
        tn_interpreter_reset(context->interpreter);
    return TN_OK;
}
