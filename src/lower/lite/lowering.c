#include "lower/lite/lowering.h"

#include <inttypes.h>

#include "lite/details.h"

static void print_types(tn_buffer *text, tn_value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tn_buffer_printf(text, "%s%s", i ? ", " : "",
                         values[i] ? tn_lite_type_label(values[i]) : "none");
}

tn_value *tn_refuse_types(tn_lowering *l)
{
    tn_buffer text = {0};
    print_types(&text, l->source->inputs, l->source->input_count);
    tn_buffer_printf(&text, ") -> ");
    print_types(&text, l->source->outputs, l->source->output_count);
    tn_value *stand_in = TN_REFUSE(l, "is not supported for (%s", tn_buffer_text(&text));
    tn_buffer_free(&text);
    return stand_in;
}

tn_value *tn_lower_none(tn_lowering *l, const tn_node *node)
{
    (void)node;
    return TN_REFUSE(l, "the operator is not supported");
}

bool tn_lowering_check(tn_lowering *l, tn_status status)
{
    if (status != TN_OK && tn_lowering_ok(l))
        tn_error_at(l->b.err, &l->b.origin);
    return tn_build_check(&l->b, status);
}

void tn_set_result(tn_lowering *l, size_t output, tn_value *value)
{
    l->results[output] = value;
}

void tn_set_shaped_result(tn_lowering *l, size_t output, tn_value *value)
{
    l->source->outputs[output]->shape = value->shape;
    l->results[output] = value;
}

const char *tn_checked_name(tn_lowering *l, const char *name)
{
    if (!name && tn_lowering_ok(l))
        l->b.status = tn_fail_memory(l->b.err);
    return name ? name : "";
}

void tn_lowering_put(tn_lowering *l, tn_name_map *map, const char *name, void *item)
{
    if (tn_lowering_ok(l) && !tn_name_map_put(map, &l->scratch, name, item))
        l->b.status = tn_fail_memory(l->b.err);
}

void tn_write_variable(tn_lowering *l, tn_value *variable, tn_value *contents)
{
    tn_builder *b = &l->b;
    if (l->is_running && b->graph->id == 0)
        contents = tn_make_select(b, l->is_running, contents, tn_make_variable_read(b, variable));
    tn_make_variable_write(b, variable, contents);
}

tn_value **tn_lower_subgraph(tn_lowering *l, int64_t index, tn_value *const *inputs,
                             size_t input_count, size_t output_count)
{
    const tn_module *module = l->bound.module;
    if ((uint64_t)index >= module->graph_count) {
        TN_REJECT(l, "names subgraph %" PRId64 ", but there are %zu", index, module->graph_count);
        return NULL;
    }
    const tn_graph *graph = module->graphs[index];
    if (l->graph_is_open[index])
        TN_REJECT(l, "subgraph %" PRId64 " calls itself", index);
    if (l->depth >= TN_MAX_NESTING / 4)
        tn_build_fail(&l->b, TN_LIMIT, "subgraphs nest past the limit of %d deep",
                      TN_MAX_NESTING / 4);
    if (graph->input_count != input_count || graph->output_count != output_count)
        TN_REJECT(l, "subgraph %" PRId64 " has %zu inputs and %zu outputs, not %zu and %zu", index,
                  graph->input_count, graph->output_count, input_count, output_count);
    return tn_lowering_ok(l) ? l->lower_graph(l, graph, inputs) : NULL;
}
