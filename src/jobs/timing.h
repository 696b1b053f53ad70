/* Times a context whose inputs and outputs are bound. Results live in the arena. */
#ifndef TN_JOBS_TIMING_H
#define TN_JOBS_TIMING_H

#include "model/model.h"

enum {
    TN_MAX_TIMED_RUNS = 10000000
};

typedef struct tn_timings {
    double *runs; /* seconds, sorted */
    size_t run_count;
    double *steps; /* the mean seconds of each step of the plan, if asked for */
} tn_timings;

/* Warms up first, unless the context has run for long enough: `warm_seconds`. `runs` of 0 fills a
 * second. `by_step` makes as many runs again, so that reading the clock between steps does not
 * touch the totals. */
tn_status tn_time(tn_context *context, size_t runs, double warm_seconds, bool by_step,
                  tn_arena *arena, tn_timings *timings, tn_error *err);
double tn_median_seconds(const tn_timings *timings);

/* Fills zeroed room for input `index`, which `tensor` describes, the same on every call. Integers
 * that are not quantised may be indices, so they stay 0, or are 1 if a divisor comes from them. */
tn_status tn_invent_input(const tn_program *program, size_t index, const tn_value *tensor,
                          void *data, tn_error *err);

#endif
