/* The parts of the JSON that the page's scripts read. Each is NULL when memory runs out. */
#ifndef TN_JOBS_REPORT_FACTS_H
#define TN_JOBS_REPORT_FACTS_H

#include "jobs/inspect/trace.h"
#include "tools/json.h"

/* Its type, its range, how often it is at the limits of its type, and a histogram. */
json_t *tn_tensor_facts(const tn_traced *traced);

/* The inputs and then the source's operators, with their tensors and the layers that they read. */
json_t *tn_layer_facts(const tn_trace *trace);

/* The steps of the entry block, and the arena's buffers over them. `seconds` may be NULL. */
json_t *tn_plan_facts(const tn_plan *plan, const double *seconds, const tn_graph *source);

#endif
