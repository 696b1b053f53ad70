/* Graphs within graphs must form no cycle, and stay shallow enough for the engines to recurse. */
#include "base/memory.h"
#include "base/numbers.h"
#include "tosa/checker.h"

typedef struct visit {
    bool open, done;
    int height;         /* levels of graphs below this one */
    int control_height; /* those of COND_IF and WHILE_LOOP alone, which a level limits */
} visit;

static bool measure(tn_judge *j, visit *visits, const tn_graph *graph, int depth);

static bool descend(tn_judge *j, visit *visits, const tn_graph *graph, const tn_node *node,
                    const tn_graph *inner, int depth)
{
    j->graph = graph;
    tn_judge_node(j, node);
    visit *outer = &visits[graph->id], *below = &visits[inner->id];
    if (!TN_ERROR_IF(j, below->open, "structure", "graph \"%s\" runs itself", inner->name) ||
        !TN_REQUIRE(j, depth + below->height < TN_MAX_NESTING, "MAX_NESTING",
                    "graphs nest more than %d deep", TN_MAX_NESTING) ||
        !measure(j, visits, inner, depth + 1))
        return false;
    outer->height = (int)tn_max(outer->height, below->height + 1);
    outer->control_height = (int)tn_max(
        outer->control_height, below->control_height + !tn_is_tosa(node, TN_TOSA_COMPOSITE));
    return true;
}

static bool measure(tn_judge *j, visit *visits, const tn_graph *graph, int depth)
{
    if (visits[graph->id].done)
        return true;
    visits[graph->id].open = true;
    for (size_t n = 0; n < graph->node_count; n++) {
        const tn_node *node = graph->nodes[n];
        for (size_t a = 0; a < node->attrs.count; a++) {
            const tn_attr *attr = &node->attrs.items[a];
            if (attr->kind == TN_ATTR_GRAPH && attr->graph &&
                !descend(j, visits, graph, node, attr->graph, depth))
                return false;
        }
    }
    visits[graph->id].open = false;
    visits[graph->id].done = true;
    return true;
}

tn_status tn_check_nesting(tn_judge *j, const tn_module *module)
{
    visit *visits = tn_alloc(module->graph_count, sizeof *visits);
    if (!visits)
        return tn_fail_memory(j->err);
    size_t measured = 0;
    while (measured < module->graph_count && measure(j, visits, module->graphs[measured], 0))
        measured++;
    if (measured > 0) {
        j->graph = module->graphs[0];
        tn_judge_node(j, NULL);
        tn_level_check(j, TN_LEVEL_NESTING, visits[0].control_height, "the depth of control flow");
    }
    tn_free(visits);
    return TN_OK;
}
