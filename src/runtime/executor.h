/* Runs a plan. An executor holds the mutable state, and serves one caller at a time. */
#ifndef TN_RUNTIME_EXECUTOR_H
#define TN_RUNTIME_EXECUTOR_H

#include "base/stop.h"
#include "plan/plan.h"

typedef struct tn_executor tn_executor;

/* The plan must outlive the executor. `threads` is the most that one run may use; 0 means as
 * many as there are CPUs for, up to 8. A plan of small steps starts no thread. */
tn_status tn_executor_create(const tn_plan *plan, int threads, tn_executor **out_executor,
                             tn_error *err);
void tn_executor_free(tn_executor *e);

/* While *cancelled is set, a run ends soon with TN_CANCELLED. */
void tn_executor_watch(tn_executor *e, const atomic_bool *cancelled);

/* Runs the entry graph on dense buffers of tn_value_bytes each, aligned for their types. Outputs
 * must not overlap anything. The thread must round to nearest. Allocates nothing.
 * `step_seconds` may be NULL; otherwise the time of
 * each step is added to its entry. */
tn_status tn_executor_run(tn_executor *executor, const void *const *inputs, void *const *outputs,
                          double *step_seconds, tn_error *err);

/* Gives the variables their initial contents again. */
void tn_executor_reset(tn_executor *e);
/* The contents of a variable of the planned module; NULL for other values. */
void *tn_executor_variable(tn_executor *e, const tn_value *variable);

#endif
