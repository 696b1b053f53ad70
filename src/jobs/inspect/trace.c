#include "jobs/inspect/trace.h"

#include "lite/details.h"
#include "model/intermediates.h"
#include "tosa/ops.h"

static tn_status allocate_outputs(tn_trace *trace, tn_error *err)
{
    tn_context *context = trace->context;
    for (size_t i = 0; i < trace->graph->output_count; i++) {
        size_t bytes = tn_value_bytes(trace->graph->outputs[i]);
        if (!(context->outputs[i] = tn_arena_alloc(&trace->arena, bytes, 1)))
            return tn_fail_memory(err);
    }
    return TN_OK;
}

/* An upgrade spells some old TOSA operators as a new one and a RESHAPE, which may have moved. */
static const tn_node *node_of(const tn_value *value)
{
    const tn_node *node = value->producer;
    bool ends_another =
        tn_is_tosa(node, TN_TOSA_RESHAPE) && !*node->inputs[0]->name && node->inputs[0]->producer;
    return ends_another ? node->inputs[0]->producer : node;
}

static tn_status list_tensors(tn_trace *trace, tn_error *err)
{
    const tn_kept_tensors *kept = trace->context->program->kept;
    const tn_graph *graph = trace->graph;
    trace->tensors = TN_NEW(&trace->arena, tn_traced, kept->count);
    trace->by_id = TN_NEW(&trace->arena, tn_traced *, trace->module->value_count);
    if (!trace->tensors || !trace->by_id)
        return tn_fail_memory(err);
    bool is_lite = trace->model->dialect == TN_DIALECT_LITE;
    size_t first = is_lite ? tn_lite_graph_of(graph)->first_value : 0;
    for (; trace->count < kept->count; trace->count++) {
        const tn_kept_tensor *item = &kept->items[trace->count];
        uint32_t id = item->tensor->id;
        tn_traced *traced = trace->by_id[id] = &trace->tensors[trace->count];
        *traced = (tn_traced){.index = id - first, .input = -1, .output = -1};
        traced->node = node_of(item->tensor);
        traced->is_constant = item->constant != NULL;
        traced->tensor = *item->tensor;
    }
    for (size_t i = 0; i < graph->input_count; i++)
        if (trace->by_id[graph->inputs[i]->id])
            trace->by_id[graph->inputs[i]->id]->input = (int)i;
    for (size_t i = graph->output_count; i-- > 0;)
        if (trace->by_id[graph->outputs[i]->id])
            trace->by_id[graph->outputs[i]->id]->output = (int)i;
    return TN_OK;
}

tn_status tn_trace_next_run(const tn_context *ordinary, tn_trace *trace, tn_error *err)
{
    tn_context *context = trace->context;
    TN_TRY(tn_context_execute(context, ordinary->inputs, context->outputs, NULL, err));
    for (tn_traced *traced = trace->tensors; traced < trace->tensors + trace->count; traced++) {
        traced->data = tn_context_tensor(context, traced->tensor.id, &traced->tensor);
        if (traced->output < 0)
            continue;
        traced->data = ordinary->outputs[traced->output];
        if (traced->tensor.is_bound)
            traced->tensor.shape.dims[0] =
                (int64_t)tn_context_output_rows(ordinary, (size_t)traced->output);
    }
    return TN_OK;
}

static tn_status start(const tn_context *ordinary, const tn_options *keeping, tn_trace *trace,
                       tn_error *err)
{
    *trace = (tn_trace){.model = ordinary->program->model};
    tn_program *program;
    TN_TRY(tn_program_compile(trace->model, keeping, &program, err));
    trace->module = program->source;
    trace->graph = program->interface;
    tn_status status = tn_context_open(program, &trace->context, err);
    tn_program_free(program);
    TN_TRY(status);
    TN_TRY(allocate_outputs(trace, err));
    TN_TRY(list_tensors(trace, err));
    return tn_trace_next_run(ordinary, trace, err);
}

tn_status tn_trace_run(const tn_context *ordinary, const tn_options *options, tn_trace *trace,
                       tn_error *err)
{
    tn_options keeping = *options;
    keeping.keep_intermediates = true;
    tn_status status = start(ordinary, &keeping, trace, err);
    if (status == TN_OK || status == TN_NO_MEMORY)
        return status;
    /* The ordinary run passed, so the fault may be in a node that it had no need of. */
    tn_error failure = *err;
    tn_trace_free(trace);
    keeping.keep_only_used = true;
    TN_TRY(start(ordinary, &keeping, trace, err));
    trace->unused_failure = failure;
    return TN_OK;
}

void tn_trace_free(tn_trace *trace)
{
    tn_context_free(trace->context);
    tn_arena_free(&trace->arena);
    *trace = (tn_trace){0};
}

const char *tn_traced_role(const tn_traced *traced)
{
    const tn_node *node = traced->node;
    if (!node)
        return traced->input >= 0 ? "input" : traced->is_constant ? "constant" : "state";
    return node->origin.op_name ? node->origin.op_name : node->op->name;
}
