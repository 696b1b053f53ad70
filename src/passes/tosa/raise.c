#include "passes/tosa/raise.h"

#include "base/memory.h"
#include "ir/part.h"
#include "ir/rewrite.h"

enum {
    MOST_NODES = 128 /* of one pattern */
};

/* Turns node `at` into the composite. Its other nodes lose their operator unless still needed. */
static void wrap(tn_builder *b, const tn_graph *graph, size_t at, tn_pattern *pattern,
                 uint32_t *uses)
{
    tn_node *last = graph->nodes[at], *members[MOST_NODES];
    tn_graph part = {.name = pattern->name,
                     .inputs = pattern->inputs,
                     .input_count = pattern->input_count,
                     .outputs = last->outputs,
                     .output_count = 1,
                     .nodes = members,
                     .node_capacity = MOST_NODES};
    if (!tn_find_part(b, graph->nodes, at + 1, &part))
        return;
    for (size_t n = 0; n < part.node_count; n++)
        if (members[n]->output_count != 1)
            return;
    tn_set_string(b, &pattern->parameters, "name", pattern->name);
    tn_set_graph(b, &pattern->parameters, "body", tn_extract_part(b, &part));
    if (b->status != TN_OK)
        return;
    for (size_t i = 0; i < pattern->input_count; i++)
        uses[pattern->inputs[i]->id]++;
    for (size_t n = part.node_count; n-- > 0;) {
        tn_node *node = members[n];
        if (node != last && uses[node->outputs[0]->id])
            continue;
        for (size_t k = 0; k < node->input_count; k++)
            uses[node->inputs[k]->id]--;
        node->op = NULL;
    }
    last->op = tn_tosa_op(TN_TOSA_COMPOSITE);
    last->attrs = pattern->parameters;
    last->input_count = pattern->input_count; /* a RESCALE's list has room */
    for (size_t i = 0; i < pattern->input_count; i++)
        last->inputs[i] = pattern->inputs[i];
}

static void raise_graph(tn_builder *b, tn_graph *graph, bool checked, uint32_t *uses)
{
    for (size_t n = 0; n < graph->node_count && b->status == TN_OK; n++) {
        tn_node *node = graph->nodes[n];
        tn_pattern found = {0};
        if (tn_is_tosa(node, TN_TOSA_RESCALE) && node->outputs[0]->dtype == TN_INT8 &&
            (tn_find_quantized_add(b, node, &found) || tn_find_quantized_mean(b, node, &found) ||
             (!checked && tn_find_quantized_softmax(b, node, &found))))
            wrap(b, graph, n, &found, uses);
    }
    size_t kept = 0;
    for (size_t n = 0; n < graph->node_count; n++)
        if (graph->nodes[n]->op)
            graph->nodes[kept++] = graph->nodes[n];
        else
            graph->nodes[n]->outputs[0]->producer = NULL;
    graph->node_count = kept;
}

tn_status tn_raise_composites(tn_module *module, bool checked, tn_error *err)
{
    uint32_t *uses = tn_count_uses(module);
    if (!uses)
        return tn_fail_memory(err);
    tn_builder b;
    tn_builder_init(&b, module, err);
    for (size_t g = 0, count = module->graph_count; g < count; g++)
        raise_graph(&b, module->graphs[g], checked, uses);
    tn_free(uses);
    return b.status;
}
