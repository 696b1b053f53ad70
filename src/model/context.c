#include "base/memory.h"
#include "model/intermediates.h"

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
        tn_context_close(context);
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

void tn_context_close(tn_context *context)
{
    if (!context)
        return;
    if (context->executor)
        tn_executor_free(context->executor);
    if (context->interpreter)
        tn_interpreter_free(context->interpreter);
    tn_program_release(context->program);
    tn_free(context->inputs);
    tn_free(context->outputs);
    tn_free(context->row_counts);
    tn_arena_free(&context->kept_memory);
    tn_free(context);
}

tn_status tn_fail_state_lost(tn_error *err)
{
    return tn_fail(err, TN_UNPREDICTABLE,
                   "another thread was running this model when the process forked, so its state is "
                   "lost here; reset it to start the stream again");
}
