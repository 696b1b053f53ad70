#include "model/intermediates.h"

#include "ir/rewrite.h"

typedef struct chooser {
    int64_t *ids;
    size_t count;
    bool *seen;
    bool is_lite;
} chooser;

/* A TOSA value without a name is not the file's: an upgrade or a reader has made it. */
static void choose(chooser *c, const tn_value *value)
{
    if (c->seen[value->id] || value->dtype == TN_OPAQUE || (!c->is_lite && !*value->name))
        return;
    c->seen[value->id] = true;
    c->ids[c->count++] = value->id;
}

/* A node without outputs is there for its effect. */
static void pass_over_unused(const tn_module *module, const tn_graph *graph, bool *seen)
{
    for (size_t id = 0; id < module->value_count; id++)
        seen[id] = module->values[id]->producer != NULL;
    for (size_t i = 0; i < graph->output_count; i++)
        seen[graph->outputs[i]->id] = false;
    for (size_t n = graph->node_count; n-- > 0;) {
        const tn_node *node = graph->nodes[n];
        bool is_used = node->output_count == 0;
        for (size_t i = 0; i < node->output_count; i++)
            is_used |= !seen[node->outputs[i]->id];
        for (size_t i = 0; is_used && i < node->input_count; i++)
            if (node->inputs[i])
                seen[node->inputs[i]->id] = false;
    }
}

tn_status tn_choose_kept_tensors(const tn_module *module, const tn_graph *entry, bool is_lite,
                                 bool only_used, tn_arena *arena, tn_ints *out_ids, tn_error *err)
{
    chooser c = {TN_NEW(arena, int64_t, module->value_count), 0,
                 TN_NEW(arena, bool, module->value_count), is_lite};
    if (!c.ids || !c.seen)
        return tn_fail_memory(err);
    if (only_used)
        pass_over_unused(module, entry, c.seen);
    for (size_t i = 0; i < entry->input_count; i++)
        choose(&c, entry->inputs[i]);
    for (size_t n = 0; n < entry->node_count; n++)
        for (size_t i = 0; i < entry->nodes[n]->output_count; i++)
            choose(&c, entry->nodes[n]->outputs[i]);
    for (size_t i = 0; i < entry->output_count; i++)
        choose(&c, entry->outputs[i]);
    /* TOSA's state is seen through VARIABLE_READ. */
    for (size_t n = 0; is_lite && n < entry->node_count; n++)
        for (size_t i = 0; i < entry->nodes[n]->input_count; i++)
            if (entry->nodes[n]->inputs[i] && entry->nodes[n]->inputs[i]->is_variable)
                choose(&c, entry->nodes[n]->inputs[i]);
    *out_ids = (tn_ints){c.ids, c.count};
    return TN_OK;
}

/* The lowered graph's outputs end with one for each id, and a row count after each bound one.
 * Constants leave that list, so that no run copies them. */
tn_status tn_record_kept_tensors(tn_program *program, tn_ints ids, tn_error *err)
{
    const tn_module *source = program->source;
    tn_arena *arena = &program->source->arena;
    tn_kept_tensors *kept = TN_NEW(arena, tn_kept_tensors, 1);
    if (!kept || !(kept->items = TN_NEW(arena, tn_kept_tensor, ids.count)) ||
        !(kept->by_id = TN_NEW(arena, const tn_kept_tensor *, source->value_count)))
        return tn_fail_memory(err);
    tn_graph *lowered = program->tosa->graphs[0];
    size_t from = lowered->output_count;
    for (size_t i = 0; i < ids.count; i++)
        from -= source->values[ids.items[i]]->is_bound ? 2 : 1;
    lowered->output_count = kept->visible_outputs = from;
    for (kept->count = 0; kept->count < ids.count; kept->count++) {
        tn_kept_tensor *item = &kept->items[kept->count];
        *item =
            (tn_kept_tensor){source->values[ids.items[kept->count]], NULL, lowered->output_count};
        kept->by_id[item->tensor->id] = item;
        tn_value *value = lowered->outputs[from++];
        if (tn_value_is_constant(value) && !item->tensor->is_bound)
            item->constant = value->data;
        else
            lowered->outputs[lowered->output_count++] = value;
        if (item->tensor->is_bound)
            lowered->outputs[lowered->output_count++] = lowered->outputs[from++];
    }
    program->kept = kept;
    return TN_OK;
}

tn_status tn_keep_tosa_tensors(tn_program *program, tn_error *err)
{
    tn_module *module = program->tosa;
    tn_graph *graph = module->graphs[0];
    TN_TRY(tn_module_clone(module, &program->source, err));
    program->interface = program->source->graphs[0];
    tn_ints ids;
    TN_TRY(tn_choose_kept_tensors(module, graph, false, program->options.keep_only_used,
                                  &module->arena, &ids, err));
    tn_value **outputs = TN_NEW(&module->arena, tn_value *, graph->output_count + ids.count);
    if (!outputs)
        return tn_fail_memory(err);
    for (size_t i = 0; i < graph->output_count; i++)
        outputs[i] = graph->outputs[i];
    graph->outputs = outputs;
    for (size_t i = 0; i < ids.count; i++)
        outputs[graph->output_count++] = module->values[ids.items[i]];
    return tn_record_kept_tensors(program, ids, err);
}

tn_status tn_allocate_kept_tensors(tn_context *context, tn_error *err)
{
    const tn_graph *lowered = context->program->tosa->graphs[0];
    void **all = TN_NEW(&context->kept_memory, void *, lowered->output_count);
    if (!all)
        return tn_fail_memory(err);
    for (size_t i = context->program->kept->visible_outputs; i < lowered->output_count; i++)
        if (!(all[i] =
                  tn_arena_alloc(&context->kept_memory, tn_value_bytes(lowered->outputs[i]), 1)))
            return tn_fail_memory(err);
    context->all_outputs = all;
    return TN_OK;
}

void *const *tn_with_kept_tensors(tn_context *context, void *const *outputs)
{
    for (size_t i = 0; i < context->program->kept->visible_outputs; i++)
        context->all_outputs[i] = outputs[i];
    return context->all_outputs;
}

const void *tn_context_tensor(const tn_context *context, size_t index, tn_value *out_tensor)
{
    const tn_program *program = context->program;
    if (!program->kept || index >= program->source->value_count)
        return NULL;
    *out_tensor = *program->source->values[index];
    const tn_kept_tensor *item = program->kept->by_id[index];
    if (!item) {
        /* Lowering leaves data on what it folds in a subgraph, for its last use alone. */
        bool is_stored = tn_value_is_constant(out_tensor) && !out_tensor->producer;
        return is_stored && out_tensor->dtype != TN_OPAQUE ? out_tensor->data : NULL;
    }
    if (out_tensor->is_bound)
        out_tensor->shape.dims[0] = *(const int32_t *)context->all_outputs[item->output + 1];
    return item->constant ? item->constant : context->all_outputs[item->output];
}
