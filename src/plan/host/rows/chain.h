/* A run of steps that will become one, which works through a block of rows at a time. */
#ifndef TN_PLAN_HOST_ROWS_CHAIN_H
#define TN_PLAN_HOST_ROWS_CHAIN_H

#include "plan/planner.h"

enum {
    TN_MOST_LINKS = 24
};

/* A stage, or a view of all that an earlier link gives. */
typedef struct tn_link {
    const tn_step *step;
    size_t maker; /* the link that computes its output: itself, unless it is a view */
    bool escapes; /* of a maker: something outside the chain reads its output */
} tn_link;

typedef struct tn_chain {
    tn_link links[TN_MOST_LINKS];
    size_t count;
    int32_t rows;
} tn_chain;

static inline const tn_value *tn_output_of(const tn_step *step)
{
    return step->operands[step->input_count].value;
}

/* The link that gives this value, or NULL. */
const tn_link *tn_link_giving(const tn_chain *chain, const tn_value *value);

/* The step that does the work of all the stages. A failure is kept in the planner's builder. */
tn_step tn_chain_step(tn_planner *p, const tn_chain *chain, tn_isa isa);

#endif
