/* The phases of planning that both targets share, other than covering. Failures are kept in the
 * planner's builder. */
#ifndef TN_PLAN_STAGES_H
#define TN_PLAN_STAGES_H

#include "plan/planner.h"

/* Expands the composites that have no kernel, folds constants, applies the rewrites of
 * plan/rewrite/, and drops unused nodes. */
void tn_simplify_module(tn_planner *p);

/* These copy out of the model's file what a run would read. The first comes before covering. The
 * last is for a step whose job has packed nothing, and says whether its layer has changed. */
void tn_copy_plain_constants(tn_planner *p, tn_mapping *source, tn_isa isa);
void tn_copy_constant_operands(tn_planner *p, tn_mapping *source, const tn_step *step);
bool tn_copy_filter(tn_planner *p, tn_mapping *source, tn_step *step);

void tn_remove_constant_channels(tn_planner *p);

typedef struct tn_slot_rules {
    size_t alignment;
    bool joins_pieces;    /* a piece of a concatenation is computed straight into the whole */
    bool holds_interface; /* the entry graph's inputs and outputs lie in the arena */
    /* Sets the offsets of a block's slots, of which there are at most `slot_count`. */
    tn_status (*place)(tn_planner *p, const tn_plan *plan, tn_block *block, size_t slot_count);
} tn_slot_rules;

/* Gives every operand its slot, removes the views, and sizes the frames and the state. */
void tn_assign_slots(tn_planner *p, tn_plan *plan, const tn_slot_rules *rules);

#endif
