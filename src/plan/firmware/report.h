/* Where the RAM of a plan for firmware goes. */
#ifndef TN_PLAN_FIRMWARE_REPORT_H
#define TN_PLAN_FIRMWARE_REPORT_H

#include "plan/plan.h"

typedef struct tn_memory_step {
    tn_origin first, last; /* the layers that it covers */
    const char *manner;    /* "whole", "in place", "by bands" or "move" */
    size_t live_bytes;
} tn_memory_step;

typedef struct tn_memory_report {
    size_t arena_bytes, state_bytes;
    size_t ram_bytes;             /* those two and TN_STACK_ALLOWANCE */
    size_t least_ram_bytes;       /* the smallest limit that the planner can meet */
    size_t lower_bound_bytes;     /* the most alive at once: no arena for these steps is smaller */
    size_t step_count, peak_step; /* without steps, peak_step is not one */
    double slowdown;              /* an estimate of the time added to save RAM, as a fraction */
} tn_memory_report;

tn_memory_report tn_report_memory(const tn_plan *plan);
tn_memory_step tn_report_memory_step(const tn_plan *plan, size_t index);

/* Fails with TN_LIMIT, stating the least that would do, if the plan takes more than `max_ram`. */
tn_status tn_check_ram_limit(const tn_plan *plan, size_t max_ram, tn_error *err);

#endif
