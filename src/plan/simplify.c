#include "base/memory.h"
#include "builders/fold.h"
#include "ir/part.h"
#include "ir/rewrite.h"
#include "plan/matchers.h"
#include "plan/rewrite/rewrites.h"
#include "plan/stages.h"

/* A node that makes only empty tensors has nothing to do. */
static bool fold_empty(const tn_node *node)
{
    static const int64_t nothing;
    bool empty = node->output_count > 0 && !tn_tosa_has(node, TN_HAS_EFFECT | TN_HOLDS_GRAPH);
    for (size_t i = 0; i < node->output_count; i++)
        empty &= tn_value_count(node->outputs[i]) == 0;
    for (size_t i = 0; empty && i < node->output_count; i++) {
        node->outputs[i]->data = &nothing;
        node->outputs[i]->producer = NULL;
    }
    return empty;
}

/* Returns whether it replaced a node with others, which may need another sweep. */
static bool sweep(tn_planner *p)
{
    tn_builder *b = &p->b;
    tn_node_list old = tn_take_nodes(b);
    bool expanded = false;
    for (size_t n = 0; n < old.count && b->status == TN_OK; n++) {
        tn_node *node = old.nodes[n];
        b->origin = node->origin;
        if (tn_is_tosa(node, TN_TOSA_COMPOSITE) && !tn_composite_has_kernel(p, node)) {
            tn_inline_graph(b, tn_attr_graph(&node->attrs, "body"), node->inputs, node->outputs,
                            tn_tosa_op(TN_TOSA_IDENTITY));
            expanded = true;
        } else if ((!p->checked && fold_empty(node)) || tn_fold_node(b, node)) {
            continue;
        } else if (tn_rewrite_adaptive_pool(b, node) ||
                   (!p->target->has_reference && tn_rewrite_narrow_floats(b, node))) {
            expanded = true;
        } else {
            tn_build_append(b, node);
        }
    }
    return expanded;
}

static void rewrite_convolutions(tn_builder *b, const uint32_t *uses, bool saves_space)
{
    tn_node_list rest = tn_take_nodes(b);
    for (size_t taken; rest.count && b->status == TN_OK; rest.nodes += taken, rest.count -= taken) {
        tn_node *node = rest.nodes[0];
        b->origin = node->origin;
        taken = tn_is_tosa(node, TN_TOSA_TRANSPOSE_CONV2D)
                    ? tn_rewrite_transposed_conv(b, rest, uses, saves_space)
                : tn_is_tosa(node, TN_TOSA_CONV3D) ? tn_rewrite_conv3d(b, node)
                                                   : 0;
        if (!taken) {
            tn_build_append(b, node);
            taken = 1;
        }
    }
}

/* In a checked plan, a node that nothing reads can still fail a REQUIRE. */
static bool may_fail(const tn_node *node)
{
    return !tn_is_tosa(node, TN_TOSA_TRANSPOSE);
}

static void sweep_module(tn_planner *p)
{
    tn_builder *b = &p->b;
    for (size_t g = 0; g < b->module->graph_count; g++)
        for (b->graph = b->module->graphs[g]; b->status == TN_OK && sweep(p);)
            continue;
    if (b->status == TN_OK)
        tn_build_check(
            b, tn_remove_dead_nodes(b->module, p->checked ? may_fail : tn_tosa_has_effect, b->err));
}

void tn_simplify_module(tn_planner *p)
{
    tn_builder *b = &p->b;
    sweep_module(p);
    size_t value_count = b->module->value_count;
    uint32_t *uses = tn_count_uses(b->module);
    if (!uses)
        tn_build_check(b, b->status ? b->status : tn_fail_memory(b->err));
    b->folding = TN_FOLD_NOTHING; /* these rewrites look at the nodes that they make */
    for (size_t g = 0; g < b->module->graph_count && b->status == TN_OK; g++) {
        b->graph = b->module->graphs[g];
        /* Those rewrites compute elements that are then cropped, which must not be judged. */
        if (!p->checked)
            rewrite_convolutions(b, uses, p->target->saves_space);
        tn_sink_transposes(b);
    }
    b->folding = TN_FOLD_WITHIN_LIMITS;
    tn_free(uses);
    if (b->module->value_count > value_count)
        sweep_module(p);
}
