/* Covering a graph with steps. A matcher looks at one node; if it knows a kernel for that node and
 * perhaps its neighbours, it claims them and adds steps. The reference takes what is left. */
#ifndef TN_PLAN_PLANNER_H
#define TN_PLAN_PLANNER_H

#include "ir/builder.h"
#include "plan/steps.h"
#include "tosa/ops.h"

typedef struct tn_planner tn_planner;

/* All that differs between the plans of host/ and of firmware/. */
typedef struct tn_target {
    /* Whether steps may call the reference interpreter. If not, even a slow kernel is taken. */
    bool has_reference;
    /* Whether to do without a faster form that needs one more kernel, table or buffer. */
    bool saves_space;
    void (*before_jobs)(tn_planner *p);
    tn_status (*after_jobs)(tn_planner *p, tn_plan *plan);
} tn_target;

struct tn_planner {
    tn_builder b;     /* over the plan's module: its memory, its new values, its sticky failure */
    bool checked;     /* a kernel may be used only where no REQUIRE can fail unnoticed */
    bool bf16;        /* for tn_tuning */
    bool has_vectors; /* the jobs will be tuned ones */
    const tn_target *target;
    const tn_plan_options *options;
    tn_block *block;
    size_t position; /* where new steps go: that of the last node claimed by the current match */
    double visits;   /* tn_tosa_work of the node on offer */
    struct tn_value_facts *facts;
    tn_block **blocks; /* by graph id */
    tn_step stand_in;
};

/* Gives the entry graph and all that it reaches their blocks of steps, views among them. */
void tn_cover_module(tn_planner *p);

/* The last node that reads `value`, if it is unclaimed; otherwise NULL. */
tn_node *tn_last_user(const tn_planner *p, const tn_value *value);
/* The same, for a value that has one use. */
tn_node *tn_sole_user(const tn_planner *p, const tn_value *value);
/* By nodes, and as an output of a graph. */
size_t tn_use_count(const tn_planner *p, const tn_value *value);
/* For a match that reads past a shared node, which stays for its other users. */
void tn_add_uses(tn_planner *p, const tn_value *value, int count);
/* The producer, if it is unclaimed; otherwise NULL. */
tn_node *tn_open_producer(const tn_planner *p, const tn_value *value);
/* The same, for a value that has one use. */
tn_node *tn_sole_producer(const tn_planner *p, const tn_value *value);
/* How many of the graph's nodes have run once the value is there. */
size_t tn_nodes_up_to(const tn_planner *p, const tn_value *value);
/* Takes a neighbour into the current match. The matcher's own node is claimed for it. */
void tn_claim(tn_planner *p, const tn_node *node);

/* Each returns the new step, or after a failure a stand-in. Several steps may write one output. */
tn_step *tn_add_step(tn_planner *p, tn_step_kind kind, tn_value *const *inputs, size_t input_count,
                     tn_value *const *outputs, size_t output_count);
/* Copies the layer's struct into the plan. */
void tn_set_kernel(tn_planner *p, tn_step *step, tn_kernel_id kernel, const void *layer,
                   size_t layer_size, int64_t parts);
/* Both of those, for one output. */
tn_step *tn_add_kernel(tn_planner *p, tn_kernel_id kernel, const void *layer, size_t layer_size,
                       int64_t parts, tn_value *const *inputs, size_t input_count,
                       tn_value *output);
/* A kernel step whose operands are the node's own. */
tn_step *tn_add_node_kernel(tn_planner *p, const tn_node *node, tn_kernel_id kernel,
                            const void *layer, size_t layer_size, int64_t parts);

/* Kernels count in int32, and leave empty and block-scaled tensors to the reference. */
bool tn_node_fits_kernels(const tn_node *node);

#endif
