#include "ir/rewrite.h"

#include <stdlib.h>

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

/* The values that a body defines, sorted by id, each with its twin at the place of inlining.
 * Its size follows the body, so inlining every composite of a large model stays linear. */
typedef struct renaming {
    struct renamed {
        uint32_t id;
        tn_value *twin;
    } * entries;
    size_t count;
} renaming;

static int by_id(const void *a, const void *b)
{
    uint32_t left = ((const struct renamed *)a)->id, right = ((const struct renamed *)b)->id;
    return (left > right) - (left < right);
}

static struct renamed *entry_of(const renaming *map, const tn_value *value)
{
    if (!value)
        return NULL;
    return bsearch(&(struct renamed){value->id}, map->entries, map->count, sizeof *map->entries,
                   by_id);
}

static tn_value *renamed(const renaming *map, tn_value *value)
{
    const struct renamed *entry = entry_of(map, value);
    return entry ? entry->twin : value;
}

static renaming start_renaming(tn_builder *b, const tn_graph *body, tn_value *const *inputs)
{
    size_t total = body->input_count;
    for (size_t n = 0; n < body->node_count; n++)
        total += body->nodes[n]->output_count;
    renaming map = {tn_build_array(b, total, sizeof *map.entries)};
    if (!map.entries)
        return map;
    for (size_t i = 0; i < body->input_count; i++)
        map.entries[map.count++] = (struct renamed){body->inputs[i]->id, inputs[i]};
    for (size_t n = 0; n < body->node_count; n++)
        for (size_t i = 0; i < body->nodes[n]->output_count; i++)
            map.entries[map.count++] = (struct renamed){body->nodes[n]->outputs[i]->id};
    qsort(map.entries, map.count, sizeof *map.entries, by_id);
    return map;
}

static void inline_node(tn_builder *b, const renaming *map, const tn_node *node)
{
    tn_value **inputs = tn_build_array(b, node->input_count + node->output_count, sizeof *inputs);
    if (!inputs)
        return;
    tn_value **outputs = inputs + node->input_count;
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = renamed(map, node->inputs[i]);
    for (size_t i = 0; i < node->output_count; i++) {
        struct renamed *entry = entry_of(map, node->outputs[i]);
        if (!entry->twin)
            entry->twin = tn_build_value_like(b, node->outputs[i]);
        outputs[i] = entry->twin;
    }
    tn_node *copy =
        tn_build_node(b, node->op, inputs, node->input_count, outputs, node->output_count);
    tn_copy_attrs(b, &copy->attrs, &node->attrs);
}

void tn_inline_graph(tn_builder *b, const tn_graph *body, tn_value *const *inputs,
                     tn_value *const *outputs, const tn_op *identity)
{
    renaming map = start_renaming(b, body, inputs);
    if (b->status != TN_OK)
        return;
    for (size_t i = 0; i < body->output_count; i++) {
        struct renamed *entry = entry_of(&map, body->outputs[i]);
        if (entry && !entry->twin)
            entry->twin = outputs[i];
    }
    for (size_t n = 0; n < body->node_count; n++)
        inline_node(b, &map, body->nodes[n]);
    for (size_t i = 0; i < body->output_count; i++) {
        tn_value *result = renamed(&map, body->outputs[i]);
        if (result != outputs[i])
            tn_build_node(b, identity, &result, 1, &outputs[i], 1);
    }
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
