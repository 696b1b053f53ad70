#include "api/intermediates.h"
#include "base/memory.h"

/* The counts are outputs of the lowered graph, after the model's own. */
static void bind_row_counts(tn_context *context)
{
    const tn_graph *graph = context->program->interface;
    size_t next = graph->output_count;
    for (size_t i = 0; i < graph->output_count; i++)
        if (graph->outputs[i]->is_bound)
            context->outputs[next++] = &context->row_counts[i];
}

static tn_status start_engine(tn_context *context, tn_error *err)
{
    const tn_program *program = context->program;
    const tn_options *options = &program->options;
    tn_interpreter_options reference = {.iteration_limit = options->loop_limit,
                                        .cancelled = &context->cancelled};
    if (!program->plan)
        return tn_interpreter_create(program->tosa, &reference, &context->interpreter, err);
    TN_TRY(tn_executor_create(program->plan, options->threads, &context->executor, err));
    tn_executor_watch(context->executor, &context->cancelled);
    return TN_OK;
}

tn_status tn_context_open(const tn_program *program, tn_context **out_context, tn_error *err)
{
    *out_context = NULL;
    tn_context *context = tn_alloc(1, sizeof *context);
    if (!context)
        return tn_fail_memory(err);
    context->program = tn_program_retain(program);
    context->inputs = tn_alloc(program->interface->input_count, sizeof *context->inputs);
    context->outputs = tn_alloc(program->interface->output_count, 2 * sizeof *context->outputs);
    context->row_counts = tn_alloc(program->interface->output_count, sizeof *context->row_counts);

    tn_budget budget;
    tn_budget_open(&budget, program->options.max_memory, program->heap_bytes);
    bool allocated = context->inputs && context->outputs && context->row_counts;
    tn_status status = allocated ? start_engine(context, err) : tn_fail_memory(err);
    if (status == TN_OK && program->kept)
        status = tn_allocate_kept_tensors(context, err);
    if (tn_budget_close(&budget, status, err) != TN_OK) {
        tn_context_free(context);
        return tn_error_in_model(err, program->model);
    }
    bind_row_counts(context);
    *out_context = context;
    return TN_OK;
}

tn_status tn_context_execute(tn_context *context, const void *const *inputs, void *const *outputs,
                             double *step_seconds, tn_error *err)
{
    if (context->all_outputs)
        outputs = tn_with_kept_tensors(context, outputs);
    tn_callers_mode mode;
    tn_round_to_nearest(&mode);
    tn_status status = context->executor
                           ? tn_executor_run(context->executor, inputs, outputs, step_seconds, err)
                           : tn_interpreter_run(context->interpreter, inputs, outputs, err);
    tn_restore_mode(&mode);
    if (status == TN_CANCELLED)
        atomic_store(&context->cancelled, false);
    return status == TN_OK ? TN_OK : tn_error_in_model(err, context->program->model);
}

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
    if (!context)
        return;
    if (context->executor)
        tn_executor_free(context->executor);
    if (context->interpreter)
        tn_interpreter_free(context->interpreter);
    tn_program_free(context->program);
    tn_free(context->inputs);
    tn_free(context->outputs);
    tn_free(context->row_counts);
    tn_arena_free(&context->kept_memory);
    tn_free(context);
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

tn_status tn_fail_state_lost(tn_error *err)
{
    return tn_fail(err, TN_UNPREDICTABLE,
                   "another thread was running this model when the process forked, so its state is "
                   "lost here; reset it to start the stream again");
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
    tn_status status = tn_context_execute(context, context->inputs, context->outputs, NULL, &err);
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
