#include "jobs/timing.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/floats.h"
#include "tosa/ops.h"

enum {
    DEFAULT_MAX_RUNS = 100000,
    DEFAULT_MIN_RUNS = 5
};

#define DEFAULT_SECONDS 1.0
#define WARM_UP_SECONDS 0.05

static int compare_seconds(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static tn_status time_runs(tn_context *context, size_t runs, double warm_seconds, tn_arena *arena,
                           tn_timings *timings, tn_error *err)
{
    size_t most = runs ? runs : DEFAULT_MAX_RUNS, least = runs ? runs : DEFAULT_MIN_RUNS, count = 0;
    double *seconds = TN_NEW(arena, double, most);
    if (!seconds)
        return tn_fail_memory(err);
    for (double end = tn_seconds_now() + WARM_UP_SECONDS - warm_seconds; tn_seconds_now() < end;)
        TN_TRY(tn_context_run_bound(context, NULL, err));
    double start = tn_seconds_now(), end = start + DEFAULT_SECONDS;
    while (count < least || (count < most && start < end)) {
        TN_TRY(tn_context_run_bound(context, NULL, err));
        double finish = tn_seconds_now();
        seconds[count++] = finish - start;
        start = finish;
    }
    qsort(seconds, count, sizeof *seconds, compare_seconds);
    *timings = (tn_timings){seconds, count};
    return TN_OK;
}

static tn_status time_steps(tn_context *context, tn_arena *arena, tn_timings *timings,
                            tn_error *err)
{
    size_t step_count = tn_plan_summarise(context->program->plan).step_count;
    if (!(timings->steps = TN_NEW(arena, double, step_count)))
        return tn_fail_memory(err);
    for (size_t i = 0; i < timings->run_count; i++)
        TN_TRY(tn_context_run_bound(context, timings->steps, err));
    for (size_t i = 0; i < step_count; i++)
        timings->steps[i] /= (double)timings->run_count;
    return TN_OK;
}

tn_status tn_time(tn_context *context, size_t runs, double warm_seconds, bool by_step,
                  tn_arena *arena, tn_timings *timings, tn_error *err)
{
    if (runs > TN_MAX_TIMED_RUNS)
        return tn_fail(err, TN_BAD_ARGUMENT, "runs is %td, wanted 0 to %d", (ptrdiff_t)runs,
                       TN_MAX_TIMED_RUNS);
    if (by_step && !context->program->plan)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "only the fast engine (--engine fast) has steps to time");
    TN_TRY(time_runs(context, runs, warm_seconds, arena, timings, err));
    return by_step ? time_steps(context, arena, timings, err) : TN_OK;
}

double tn_median_seconds(const tn_timings *timings)
{
    size_t count = timings->run_count;
    return (timings->runs[(count - 1) / 2] + timings->runs[count / 2]) / 2;
}

static bool is_division(const tn_node *node)
{
    return tn_is_tosa(node, TN_TOSA_INTDIV) || tn_is_tosa(node, TN_TOSA_MOD_SHAPE) ||
           tn_is_tosa(node, TN_TOSA_DIV_CEIL_SHAPE) || tn_is_tosa(node, TN_TOSA_DIV_FLOOR_SHAPE);
}

static tn_status feeds_divisor(const tn_module *module, size_t index, bool *out_feeds,
                               tn_error *err)
{
    const tn_graph *graph = module->graphs[0];
    bool *is_fed = tn_alloc(module->value_count, sizeof *is_fed);
    if (!is_fed)
        return tn_fail_memory(err);
    is_fed[graph->inputs[index]->id] = true;
    for (size_t n = 0; n < graph->node_count; n++) {
        const tn_node *node = graph->nodes[n];
        bool reads = false;
        for (size_t i = 0; i < node->input_count; i++)
            reads |= node->inputs[i] && is_fed[node->inputs[i]->id];
        for (size_t i = 0; i < node->output_count; i++)
            is_fed[node->outputs[i]->id] = reads;
        *out_feeds |= is_division(node) && is_fed[node->inputs[1]->id];
    }
    tn_free(is_fed);
    return TN_OK;
}

tn_status tn_invent_input(const tn_program *program, size_t index, const tn_value *tensor,
                          void *data, tn_error *err)
{
    bool divides = false;
    if (tn_dtype_is_integer(tensor->dtype) && !tn_is_quantised(program->interface->inputs[index]))
        TN_TRY(feeds_divisor(program->tosa, index, &divides, err));
    uint32_t state = 1;
    for (size_t i = 0, count = tn_value_count(tensor); i < count; i++) {
        state = state * 1664525U + 1013904223U;
        if (divides)
            tn_store_int(tensor->dtype, data, i, 1);
        else if (tn_is_quantised(tensor))
            tn_store_int(tensor->dtype, data, i, state >> 16);
        else if (tn_dtype_is_float(tensor->dtype))
            tn_store_float(tensor->dtype, data, i, ldexp(state, -32));
    }
    return TN_OK;
}
