/* Offers each node to the matchers, and gives a plain step to any that none takes. */
#include <math.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "ir/rewrite.h"
#include "plan/matchers.h"
#include "plan/value_facts.h"
#include "tosa/work.h"

/* Layers go first, in the graph's order, and take the operators that follow them as epilogues.
 * Chains are then grown from their last node backwards. What may become part of a table waits for
 * that second round. No two matchers of layers take the same operator, so their order is free. */
static tn_matcher *const layer_matchers[] = {
#define tn_match_none NULL
#define TN_KERNEL(id, name, layer, work, matcher, tuner) tn_match_##matcher,
#include "kernels/kernels.def"
#undef TN_KERNEL
    tn_match_composite};
static tn_matcher *const chain_matchers[] = {tn_match_lookup, tn_match_composite, tn_match_pair,
                                             tn_match_map, tn_match_move};

static tn_block *cover_graph(tn_planner *p, const tn_graph *graph);

static void add_control_flow(tn_planner *p, const tn_node *node)
{
    bool loops = tn_is_tosa(node, TN_TOSA_WHILE_LOOP);
    tn_block *first =
        cover_graph(p, tn_attr_graph(&node->attrs, loops ? "cond_graph" : "then_graph"));
    tn_block *second =
        cover_graph(p, tn_attr_graph(&node->attrs, loops ? "body_graph" : "else_graph"));
    size_t count = node->output_count, total = loops ? 2 * count + 1 : count;
    tn_value **outputs = tn_build_array(&p->b, total, sizeof *outputs);
    if (!outputs)
        return;
    for (size_t i = 0; i < count; i++) {
        outputs[i] = node->outputs[i];
        if (loops)
            outputs[count + i] = tn_build_value_like(&p->b, node->outputs[i]);
    }
    if (loops)
        outputs[total - 1] = tn_build_value(&p->b, TN_BOOL, &(tn_shape){0});
    tn_step *step = tn_add_step(p, loops ? TN_STEP_WHILE : TN_STEP_IF, node->inputs,
                                node->input_count, outputs, total);
    step->blocks[0] = first;
    step->blocks[1] = second;
}

/* A kernel cannot be cancelled within a part, which is a row at least, but the reference can. So
 * it gets the nodes, far beyond any real model's, of which one row would take many seconds. */
static bool is_for_the_reference(const tn_planner *p, const tn_node *node)
{
    if (!p->target->has_reference || !node->input_count || !node->output_count)
        return false;
    const tn_shape *shape = &node->outputs[0]->shape;
    double work = tn_tosa_work(node), results = (double)tn_value_count(node->outputs[0]);
    switch (node->op->id) {
    case TN_TOSA_CONV2D:
    case TN_TOSA_DEPTHWISE_CONV2D:
        return work / results * (double)(shape->dims[2] * tn_min(shape->dims[3], 16)) > 0x1p35;
    case TN_TOSA_AVG_POOL2D:
    case TN_TOSA_MAX_POOL2D: return work / (double)tn_shape_span(shape, 0, 2) > 0x1p32;
    case TN_TOSA_TOP_K: return work / results * pow((double)shape->dims[1], 2) > 0x1p36;
    case TN_TOSA_NON_MAX_SUPPRESSION: return work > 0x1p32;
    default: return false;
    }
}

/* For a node that no matcher took. */
static void add_plain_step(tn_planner *p, const tn_node *node)
{
    switch (node->op->id) {
    case TN_TOSA_RESHAPE:
    case TN_TOSA_IDENTITY:
    case TN_TOSA_VARIABLE_READ:
        tn_add_step(p, node->inputs[0]->is_variable ? TN_STEP_COPY : TN_STEP_VIEW, node->inputs, 1,
                    node->outputs, 1);
        break;
    case TN_TOSA_VARIABLE_WRITE:
        tn_add_step(p, TN_STEP_COPY, &node->inputs[1], 1, &node->inputs[0], 1);
        break;
    case TN_TOSA_COND_IF:
    case TN_TOSA_WHILE_LOOP: add_control_flow(p, node); break;
    default:
        if (is_for_the_reference(p, node) || !tn_match_general(p, node))
            tn_add_step(p, TN_STEP_REFERENCE, node->inputs, node->input_count, node->outputs,
                        node->output_count)
                ->node = node;
    }
}

static void move_to(tn_planner *p, size_t position)
{
    p->position = position;
    p->b.origin = p->block->graph->nodes[position]->origin;
    p->visits = tn_tosa_work(p->block->graph->nodes[position]);
}

static void offer(tn_planner *p, size_t position, tn_matcher *const *matchers, size_t count)
{
    const tn_node *node = p->block->graph->nodes[position];
    if (p->b.status != TN_OK || !tn_is_unclaimed(p, node) || is_for_the_reference(p, node))
        return;
    move_to(p, position);
    for (size_t i = 0; i < count; i++) {
        if (matchers[i] && matchers[i](p, node)) {
            tn_node_facts(p, node)->claimed = true;
            return;
        }
    }
}

/* A counting sort, which keeps the steps of one match in their order. */
static void order_steps(tn_planner *p, tn_block *block)
{
    size_t positions = block->graph->node_count;
    size_t *starts = tn_build_array(&p->b, positions + 1, sizeof *starts);
    tn_step *ordered = tn_build_array(&p->b, block->step_count, sizeof *ordered);
    if (!ordered)
        return;
    for (size_t i = 0; i < block->step_count; i++)
        starts[block->steps[i].position + 1]++;
    for (size_t n = 0; n < positions; n++)
        starts[n + 1] += starts[n];
    for (size_t i = 0; i < block->step_count; i++)
        ordered[starts[block->steps[i].position]++] = block->steps[i];
    block->steps = ordered;
    block->step_capacity = block->step_count;
}

static void note_nodes(tn_planner *p, const tn_graph *graph)
{
    for (size_t n = 0; n < graph->node_count; n++) {
        tn_node *node = graph->nodes[n];
        if (tn_node_facts(p, node))
            tn_node_facts(p, node)->position = n;
        for (size_t i = 0; i < node->input_count; i++)
            p->facts[node->inputs[i]->id].last_user = node;
    }
}

static tn_block *cover_graph(tn_planner *p, const tn_graph *graph)
{
    if (p->blocks[graph->id])
        return p->blocks[graph->id];
    tn_block *block = tn_build_array(&p->b, 1, sizeof *block);
    if (!block)
        return NULL;
    tn_block *outer = p->block;
    size_t outer_position = p->position;
    block->graph = graph;
    p->block = p->blocks[graph->id] = block;

    note_nodes(p, graph);
    for (size_t n = 0; n < graph->node_count; n++)
        if (tn_is_unclaimed(p, graph->nodes[n]) && !tn_is_function_of_a_byte(p, graph->nodes[n]))
            offer(p, n, layer_matchers, TN_COUNT_OF(layer_matchers));
    for (size_t n = graph->node_count; n-- > 0;)
        offer(p, n, chain_matchers, TN_COUNT_OF(chain_matchers));
    for (size_t n = 0; n < graph->node_count && p->b.status == TN_OK; n++) {
        const struct tn_value_facts *facts = tn_node_facts(p, graph->nodes[n]);
        move_to(p, n);
        if (!facts || !facts->claimed)
            add_plain_step(p, graph->nodes[n]);
    }
    order_steps(p, block);

    p->block = outer;
    if (outer)
        move_to(p, outer_position);
    return block;
}

void tn_cover_module(tn_planner *p)
{
    const tn_module *module = p->b.module;
    p->blocks = tn_build_array(&p->b, module->graph_count, sizeof *p->blocks);
    if (!p->blocks)
        return;
    uint32_t *uses = tn_count_uses(module);
    p->facts = tn_alloc(module->value_count, sizeof *p->facts);
    if (uses && p->facts) {
        for (size_t i = 0; i < module->value_count; i++)
            p->facts[i].uses = uses[i];
        cover_graph(p, module->graphs[0]);
    } else {
        tn_build_check(&p->b, tn_fail_memory(p->b.err));
    }
    tn_free(uses);
    tn_free(p->facts);
    p->facts = NULL;
}
