/* The matchers, which kernels.def and cover.c list. Each is offered every unclaimed
 * node whose operands fit the kernels, and returns whether it has taken it. */
#ifndef TN_PLAN_MATCHERS_H
#define TN_PLAN_MATCHERS_H

#include "plan/planner.h"

typedef bool tn_matcher(tn_planner *p, const tn_node *node);

#define TN_KERNEL(id, name, layer, work, matcher, tuner) tn_matcher tn_match_##matcher;
#include "kernels/kernels.def"
#undef TN_KERNEL
tn_matcher tn_match_composite, tn_match_lookup, tn_match_map, tn_match_move;
/* Offered last, and whatever the operands. */
tn_matcher tn_match_general;

/* Adds a step that copies integers into a wider type. */
void tn_add_widening(tn_planner *p, tn_value *from, tn_value *to);

/* Adds a step that broadcasts `from` to a shape of its own rank, and returns the result. */
tn_value *tn_add_broadcast(tn_planner *p, tn_value *from, const tn_shape *shape);

/* Whether tn_match_composite will take this composite, which then need not be expanded. */
bool tn_composite_has_kernel(const tn_planner *p, const tn_node *node);

/* Whether tn_match_lookup will want this node, with others before it or after it. */
bool tn_is_function_of_a_byte(const tn_planner *p, const tn_node *node);

#endif
