/* Times a context whose inputs and outputs are bound. Results live in the arena. */
#ifndef TN_API_TIMING_H
#define TN_API_TIMING_H

#include "api/api.h"

enum {
    TN_MAX_TIMED_RUNS = 10000000
};

typedef struct tn_timings {
    double *runs; /* seconds, sorted */
    size_t run_count;
    double *steps; /* the mean seconds of each step of the plan, after tn_time_steps */
} tn_timings;

/* Warms up first, unless the context has run for long enough: `warm_seconds`. `runs` of 0 fills a
 * second. */
tn_status tn_time_runs(tn_context *context, size_t runs, double warm_seconds, tn_arena *arena,
                       tn_timings *timings, tn_error *err);
/* For the fast engine. Makes timings->run_count runs of its own, so that reading the clock between
 * steps does not touch the totals. */
tn_status tn_time_steps(tn_context *context, tn_arena *arena, tn_timings *timings, tn_error *err);
double tn_median_seconds(const tn_timings *timings);

/* Fills zeroed room for the tensor, the same on every call. Integers that are not quantised may be
 * indices, so they stay 0. */
void tn_invent_contents(const tn_value *tensor, void *data);

#endif
