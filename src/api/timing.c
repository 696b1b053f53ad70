#include "api/timing.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/floats.h"

enum {
    DEFAULT_MAX_RUNS = 100000,
    DEFAULT_MIN_RUNS = 5
};

#define DEFAULT_SECONDS 1.0
#define WARM_UP_SECONDS 0.05

static tn_status run(tn_context *context, double *step_seconds, tn_error *err)
{
    return tn_context_execute(context, context->inputs, context->outputs, step_seconds, err);
}

static int compare_seconds(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

tn_status tn_time_runs(tn_context *context, size_t runs, double warm_seconds, tn_arena *arena,
                       tn_timings *timings, tn_error *err)
{
    size_t most = runs ? runs : DEFAULT_MAX_RUNS, least = runs ? runs : DEFAULT_MIN_RUNS, count = 0;
    double *seconds = TN_NEW(arena, double, most);
    if (!seconds)
        return tn_fail_memory(err);
    for (double end = tn_seconds_now() + WARM_UP_SECONDS - warm_seconds; tn_seconds_now() < end;)
        TN_TRY(run(context, NULL, err));
    double start = tn_seconds_now(), end = start + DEFAULT_SECONDS;
    while (count < least || (count < most && start < end)) {
        TN_TRY(run(context, NULL, err));
        double finish = tn_seconds_now();
        seconds[count++] = finish - start;
        start = finish;
    }
    qsort(seconds, count, sizeof *seconds, compare_seconds);
    *timings = (tn_timings){seconds, count};
    return TN_OK;
}

tn_status tn_time_steps(tn_context *context, tn_arena *arena, tn_timings *timings, tn_error *err)
{
    size_t step_count = tn_plan_summarise(context->program->plan).step_count;
    if (!(timings->steps = TN_NEW(arena, double, step_count)))
        return tn_fail_memory(err);
    for (size_t i = 0; i < timings->run_count; i++)
        TN_TRY(run(context, timings->steps, err));
    for (size_t i = 0; i < step_count; i++)
        timings->steps[i] /= (double)timings->run_count;
    return TN_OK;
}

double tn_median_seconds(const tn_timings *timings)
{
    size_t count = timings->run_count;
    return (timings->runs[(count - 1) / 2] + timings->runs[count / 2]) / 2;
}

void tn_invent_contents(const tn_value *tensor, void *data)
{
    uint32_t state = 1;
    for (size_t i = 0, count = tn_value_count(tensor); i < count; i++) {
        state = state * 1664525U + 1013904223U;
        if (tn_is_quantised(tensor))
            tn_store_int(tensor->dtype, data, i, state >> 16);
        else if (tn_dtype_is_float(tensor->dtype))
            tn_store_float(tensor->dtype, data, i, ldexp(state, -32));
    }
}
