#include "base/memory.h"
#include "ir/rewrite.h"
#include "plan/matchers.h"
#include "plan/rewrite/rewrites.h"
#include "plan/stages.h"
#include "reference/reference.h"
#include "tosa/work.h"

/* Folding may widen weights, but must not turn a small file into a large plan. */
enum {
    MOST_GROWTH = 4,
    FREE_BYTES = 1 << 20
};

static bool is_view(const tn_node *node)
{
    return tn_is_tosa(node, TN_TOSA_RESHAPE) || tn_is_tosa(node, TN_TOSA_IDENTITY);
}

static bool is_foldable(const tn_node *node)
{
    if (tn_is_tosa(node, TN_TOSA_DIM))
        return true;
    if (tn_tosa_has(node, TN_HAS_EFFECT | TN_HOLDS_GRAPH | TN_USES_VARIABLE) &&
        !tn_is_tosa(node, TN_TOSA_ASSERT_EQUAL_SHAPE))
        return false;
    uint64_t read = 0, written = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        if (!tn_value_is_constant(node->inputs[i]) && tn_value_count(node->inputs[i]) > 0)
            return false;
        read += tn_value_bytes(node->inputs[i]);
    }
    for (size_t i = 0; i < node->output_count; i++)
        written += tn_value_bytes(node->outputs[i]);
    return written <= read * MOST_GROWTH + FREE_BYTES &&
           (is_view(node) || tn_budget_spend(tn_tosa_work(node)));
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
    if (is_view(node)) {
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
        } else if ((!p->checked && fold_empty(node)) || (is_foldable(node) && fold(b, node))) {
            continue;
        } else if (tn_rewrite_adaptive_pool(b, node) ||
                   (p->firmware && tn_rewrite_narrow_floats(b, node))) {
            expanded = true;
        } else {
            tn_build_append(b, node);
        }
    }
    return expanded;
}

static void rewrite_convolutions(tn_builder *b, const uint32_t *uses, bool for_firmware)
{
    tn_node_list rest = tn_take_nodes(b);
    for (size_t taken; rest.count && b->status == TN_OK; rest.nodes += taken, rest.count -= taken) {
        tn_node *node = rest.nodes[0];
        b->origin = node->origin;
        taken = tn_is_tosa(node, TN_TOSA_TRANSPOSE_CONV2D)
                    ? tn_rewrite_transposed_conv(b, rest, uses, for_firmware)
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
    for (size_t g = 0; g < b->module->graph_count && b->status == TN_OK; g++) {
        b->graph = b->module->graphs[g];
        /* Those rewrites compute elements that are then cropped, which must not be judged. */
        if (!p->checked)
            rewrite_convolutions(b, uses, p->firmware != NULL);
        tn_sink_transposes(b);
    }
    tn_free(uses);
    if (b->module->value_count > value_count)
        sweep_module(p);
}
