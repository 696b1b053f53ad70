/* The stages of planning, other than covering. plan.c runs them in order. Failures are kept in
 * the planner's builder. */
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

/* For firmware only: moves the zero points of int8 convolutions into their biases. */
void tn_fold_zero_points(tn_planner *p);

/* Roughly what a kernel's step costs, in multiply-adds of a large layer. */
uint64_t tn_estimate_work(const tn_step *step);

/* For the host only, once the steps have their jobs: spares the steps that turn uint8 into int8 or
 * back, where their neighbours can do that. */
void tn_hand_over_flips(tn_planner *p);

/* Likewise: joins those that can run row by row. */
void tn_fuse_rows(tn_planner *p, tn_isa isa);

/* For the host only: says how each job is shared and sliced, and sizes each thread's scratch. */
void tn_provide_for_threads(const tn_planner *p, tn_plan *plan);

/* Gives a tensor the blocked layout where its writer and all its readers can take that. */
void tn_choose_layouts(tn_planner *p);

/* Gives every operand its slot, removes the views, and sizes the frames and the state. */
void tn_assign_slots(tn_planner *p, tn_plan *plan);

#endif
