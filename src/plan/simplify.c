#include "base/memory.h"
#include "ir/rewrite.h"
#include "plan/matchers.h"
#include "plan/stages.h"
#include "reference/reference.h"

/* Folding may widen weights, but must not turn a small file into a large plan. */
enum {
    MOST_GROWTH = 4,
    FREE_BYTES = 1 << 20
};

static bool is_foldable(const tn_node *node)
{
    if (tn_tosa_has(node, TN_HAS_EFFECT | TN_HOLDS_GRAPH | TN_USES_VARIABLE))
        return false;
    uint64_t read = 0, written = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        if (!tn_value_is_constant(node->inputs[i]))
            return false;
        read += tn_value_bytes(node->inputs[i]);
    }
    for (size_t i = 0; i < node->output_count; i++)
        written += tn_value_bytes(node->outputs[i]);
    return written <= read * MOST_GROWTH + FREE_BYTES;
}

/* Turns the node's outputs into constants. A node that fails is left to fail when it runs. */
static bool fold(tn_builder *b, const tn_node *node)
{
    void **buffers = tn_build_array(b, node->input_count + node->output_count, sizeof *buffers);
    if (!buffers)
        return false;
    void **outputs = buffers + node->input_count;
    for (size_t i = 0; i < node->input_count; i++)
        buffers[i] = (void *)node->inputs[i]->data;
    if (tn_is_tosa(node, TN_TOSA_RESHAPE) || tn_is_tosa(node, TN_TOSA_IDENTITY)) {
        outputs[0] = buffers[0];
    } else {
        tn_error later;
        for (size_t i = 0; i < node->output_count; i++)
            outputs[i] = tn_build_array(b, tn_value_bytes(node->outputs[i]), 1);
        if (b->status != TN_OK || tn_reference_node(node, (const void *const *)buffers, outputs,
                                                    b->module->wraps, &later) != TN_OK)
            return false;
    }
    for (size_t i = 0; i < node->output_count; i++) {
        node->outputs[i]->data = outputs[i];
        node->outputs[i]->producer = NULL;
    }
    return true;
}

/* Returns whether it expanded a composite, whose body may need another sweep. */
static bool sweep(tn_builder *b, tn_graph *graph)
{
    tn_node **nodes = graph->nodes;
    size_t count = graph->node_count;
    bool expanded = false;
    graph->nodes = NULL;
    graph->node_count = graph->node_capacity = 0;
    b->graph = graph;
    for (size_t n = 0; n < count && b->status == TN_OK; n++) {
        tn_node *node = nodes[n];
        b->origin = node->origin;
        if (tn_is_tosa(node, TN_TOSA_COMPOSITE) && !tn_composite_has_kernel(node)) {
            tn_inline_graph(b, tn_attr_graph(&node->attrs, "body"), node->inputs, node->outputs,
                            tn_tosa_op(TN_TOSA_IDENTITY));
            expanded = true;
        } else if (!is_foldable(node) || !fold(b, node)) {
            tn_build_append(b, node);
        }
    }
    return expanded;
}

void tn_simplify_module(tn_planner *p)
{
    tn_module *module = p->b.module;
    for (size_t g = 0; g < module->graph_count; g++)
        while (p->b.status == TN_OK && sweep(&p->b, module->graphs[g]))
            continue;
    /* A node that nothing reads can still fail a REQUIRE. */
    if (p->b.status == TN_OK && !p->checked)
        tn_build_check(&p->b, tn_remove_dead_nodes(module, tn_tosa_has_effect, p->b.err));
}
