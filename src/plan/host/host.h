/* Planning for this machine, where time matters most. */
#ifndef TN_PLAN_HOST_HOST_H
#define TN_PLAN_HOST_HOST_H

#include "plan/planner.h"

extern const tn_target tn_host_target;

/* Gives each kernel's step a rough cost. */
void tn_estimate_work(tn_planner *p);

/* Spares the steps that turn uint8 into int8 or back, where their neighbours can do that. */
void tn_hand_over_flips(tn_planner *p);

/* Joins the steps that can run row by row. */
void tn_fuse_rows(tn_planner *p, tn_isa isa);

/* Says how each job is shared and sliced, and sizes each thread's scratch. */
void tn_provide_for_threads(const tn_planner *p, tn_plan *plan);

/* Gives a tensor the blocked layout where its writer and all its readers can take that. */
void tn_choose_layouts(tn_planner *p);

#endif
