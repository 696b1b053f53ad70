#include "ir/rewrite.h"

#include "base/memory.h"

/* Gives `count` values of another module as their twins in b->module. */
static tn_value **twins_of(tn_builder *b, tn_value *const *values, size_t count)
{
    tn_value **twins = tn_build_array(b, count, sizeof *twins);
    for (size_t i = 0; twins && i < count; i++)
        twins[i] = values[i] ? b->module->values[values[i]->id] : NULL;
    return twins;
}

static void clone_graph(tn_builder *b, const tn_graph *graph)
{
    tn_build_inputs(b, twins_of(b, graph->inputs, graph->input_count), graph->input_count);
    tn_build_outputs(b, twins_of(b, graph->outputs, graph->output_count), graph->output_count);
    for (size_t n = 0; n < graph->node_count && b->status == TN_OK; n++) {
        const tn_node *node = graph->nodes[n];
        b->origin = node->origin;
        tn_value **inputs = twins_of(b, node->inputs, node->input_count);
        tn_value **outputs = twins_of(b, node->outputs, node->output_count);
        tn_node *copy =
            tn_build_node(b, node->op, inputs, node->input_count, outputs, node->output_count);
        for (size_t i = 0; i < node->attrs.count; i++) {
            tn_attr attr = node->attrs.items[i];
            if (attr.kind == TN_ATTR_GRAPH && attr.graph)
                attr.graph = b->module->graphs[attr.graph->id];
            tn_set_attr(b, &copy->attrs, attr);
        }
    }
}

tn_status tn_module_clone(const tn_module *module, tn_module **out_copy, tn_error *err)
{
    tn_builder b;
    tn_builder_init(&b, tn_module_create(), err);
    for (size_t i = 0; i < module->value_count; i++)
        tn_build_value_like(&b, module->values[i]);
    for (size_t i = 0; i < module->graph_count; i++)
        tn_build_graph(&b, module->graphs[i]->name)->source_details =
            module->graphs[i]->source_details;
    for (size_t i = 0; i < module->graph_count && b.status == TN_OK; i++) {
        b.graph = b.module->graphs[i];
        clone_graph(&b, module->graphs[i]);
    }
    if (b.status == TN_OK) {
        b.module->wraps = module->wraps;
        b.module->past = module->past;
        b.module->source_details = module->source_details;
    } else {
        tn_module_free(b.module);
    }
    *out_copy = b.status == TN_OK ? b.module : NULL;
    return b.status;
}

uint32_t *tn_count_uses(const tn_module *module)
{
    uint32_t *uses = tn_alloc(module->value_count, sizeof *uses);
    for (size_t g = 0; uses && g < module->graph_count; g++) {
        const tn_graph *graph = module->graphs[g];
        for (size_t i = 0; i < graph->output_count; i++)
            uses[graph->outputs[i]->id]++;
        for (size_t n = 0; n < graph->node_count; n++)
            for (size_t i = 0; i < graph->nodes[n]->input_count; i++)
                if (graph->nodes[n]->inputs[i])
                    uses[graph->nodes[n]->inputs[i]->id]++;
    }
    return uses;
}

static bool is_dead(const tn_node *node, const uint32_t *uses)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (uses[node->outputs[i]->id])
            return false;
    return node->output_count > 0;
}

tn_status tn_remove_dead_nodes(tn_module *module, bool (*has_effect)(const tn_node *),
                               tn_error *err)
{
    uint32_t *uses = tn_count_uses(module);
    if (!uses)
        return tn_fail_memory(err);
    for (size_t g = 0; g < module->graph_count; g++) {
        tn_graph *graph = module->graphs[g];
        for (size_t n = graph->node_count; n-- > 0;) {
            tn_node *node = graph->nodes[n];
            if (!is_dead(node, uses) || (has_effect && has_effect(node)))
                continue;
            for (size_t i = 0; i < node->input_count; i++)
                if (node->inputs[i])
                    uses[node->inputs[i]->id]--;
            graph->nodes[n] = NULL;
        }
        size_t kept = 0;
        for (size_t n = 0; n < graph->node_count; n++)
            if (graph->nodes[n])
                graph->nodes[kept++] = graph->nodes[n];
        graph->node_count = kept;
    }
    tn_free(uses);
    return TN_OK;
}

tn_node_list tn_take_nodes(tn_builder *b)
{
    tn_graph *graph = b->graph;
    tn_node_list taken = {graph->nodes, graph->node_count};
    graph->nodes = NULL;
    graph->node_count = graph->node_capacity = 0;
    return taken;
}

void tn_rewrite_nodes(tn_builder *b, void (*step)(tn_builder *b, tn_node *node, void *context),
                      void *context)
{
    for (size_t g = 0; b->status == TN_OK && g < b->module->graph_count; g++) {
        b->graph = b->module->graphs[g];
        tn_node_list old = tn_take_nodes(b);
        for (size_t n = 0; n < old.count && b->status == TN_OK; n++) {
            b->origin = old.nodes[n]->origin;
            b->first_new = b->module->value_count;
            step(b, old.nodes[n], context);
        }
    }
    b->origin = (tn_origin){0};
}

void tn_replace_inputs(tn_builder *b, tn_node *node, size_t first, tn_value *const *inputs,
                       size_t count)
{
    tn_value **all = tn_build_array(b, first + count, sizeof *all);
    if (!all)
        return;
    for (size_t i = 0; i < first + count; i++)
        all[i] = i < first ? node->inputs[i] : inputs[i - first];
    node->inputs = all;
    node->input_count = first + count;
}

tn_value *tn_redirect_node(tn_builder *b, tn_node *node, tn_dtype dtype, const tn_shape *shape)
{
    tn_value *output = tn_build_value(b, dtype, shape);
    tn_build_append(b, node);
    if (b->status == TN_OK) {
        output->producer = node;
        node->outputs[0] = output;
    }
    return output;
}
