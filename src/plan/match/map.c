/* Elementwise nodes that feed one result and nothing else  =>  one pass over memory */
#include "base/numbers.h"
#include "plan/match/map_program.h"
#include "plan/matchers.h"

enum {
    TILE = 512,
    SMALL_TILE = 16
};

typedef struct group {
    const tn_node *nodes[TN_MAP_MOST_NODES]; /* each after all of its users */
    size_t count;
} group;

static size_t uses_within(const group *g, const tn_value *value)
{
    size_t uses = 0;
    for (size_t n = 0; n < g->count; n++) {
        if (g->nodes[n] == value->producer)
            return 0; /* it has joined already */
        for (size_t i = 0; i < g->nodes[n]->input_count; i++)
            uses += g->nodes[n]->inputs[i] == value;
    }
    return uses;
}

/* Vectors look up bytes by permutes, and a map only one by one. */
static bool is_quicker_apart(const tn_planner *p, const tn_node *node)
{
    return p->has_vectors && tn_is_tosa(node, TN_TOSA_TABLE) && node->outputs[0]->dtype == TN_INT8;
}

/* A producer with fewer elements stays apart: in the group it would be computed many times over. */
static void grow(const tn_planner *p, group *g)
{
    size_t elements = tn_value_count(g->nodes[0]->outputs[0]);
    for (size_t n = 0; n < g->count; n++) {
        const tn_node *node = g->nodes[n];
        size_t parameters = (size_t)tn_tosa_info_of((tn_tosa_id)node->op->id)->parameter_count;
        for (size_t i = 0; i + parameters < node->input_count && g->count < TN_MAP_MOST_NODES;
             i++) {
            const tn_value *value = node->inputs[i];
            const tn_node *producer = tn_open_producer(p, value);
            if (producer && tn_value_count(value) == elements && tn_map_takes(p, producer) &&
                !is_quicker_apart(p, producer) && uses_within(g, value) == tn_use_count(p, value))
                g->nodes[g->count++] = producer;
        }
    }
}

static int32_t tile_for(const tn_planner *p, const tn_value *output)
{
    return (int32_t)tn_min(p->target->saves_space ? SMALL_TILE : TILE,
                           (int64_t)tn_round_up(tn_value_count(output), 8));
}

void tn_add_widening(tn_planner *p, tn_value *from, tn_value *to)
{
    tn_map_program program = {p, tile_for(p, to)};
    tn_term narrow = tn_map_read_value(&program, from, &to->shape);
    tn_map_finish(&program, tn_map_convert(&program, narrow, tn_lane_of(to->dtype)), to);
}

static bool compile(tn_planner *p, const group *g)
{
    tn_value *output = g->nodes[0]->outputs[0];
    tn_map_program program = {p, tile_for(p, output)};
    tn_term result = {0};
    for (size_t n = g->count; n-- > 0;) {
        result = tn_map_node(&program, g->nodes[n]);
        tn_map_define(&program, g->nodes[n]->outputs[0], result);
    }
    return tn_map_finish(&program, result, output);
}

bool tn_match_map(tn_planner *p, const tn_node *node)
{
    if (tn_is_tosa(node, TN_TOSA_RESHAPE) || tn_is_tosa(node, TN_TOSA_IDENTITY) ||
        !tn_map_takes(p, node))
        return false;
    group g = {{node}, 1};
    grow(p, &g);
    /* Any first part of a group is a group too. */
    while (g.count > 0 && !compile(p, &g))
        g.count /= 2;
    for (size_t n = 0; n < g.count; n++)
        tn_claim(p, g.nodes[n]);
    return g.count > 0;
}
