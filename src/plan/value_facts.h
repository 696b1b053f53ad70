/* What the planner knows of each value while it covers a graph. */
#ifndef TN_PLAN_VALUE_FACTS_H
#define TN_PLAN_VALUE_FACTS_H

#include "plan/planner.h"

struct tn_value_facts {
    uint32_t uses;
    tn_node *last_user;
    /* These two describe the node whose first output this is. */
    size_t position;
    bool claimed;
};

static inline struct tn_value_facts *tn_node_facts(const tn_planner *p, const tn_node *node)
{
    return node && node->output_count ? &p->facts[node->outputs[0]->id] : NULL;
}

static inline bool tn_is_unclaimed(const tn_planner *p, const tn_node *node)
{
    return tn_node_facts(p, node) && !tn_node_facts(p, node)->claimed && tn_node_fits_kernels(node);
}

#endif
