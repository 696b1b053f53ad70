#include "jobs/report/report.h"

#include <stdlib.h>
#include <string.h>

#include "jobs/emit.h"
#include "jobs/report/facts.h"
#include "jobs/report/page.h"
#include "jobs/timing.h"
#include "jobs/verdict.h"
#include "tools/summary.h"

enum {
    MOST_STEP_RUNS = 101
};

/* Takes `part`, which is NULL if memory ran out. */
static tn_status add(json_t *facts, const char *key, json_t *part, tn_error *err)
{
    return json_object_set_new(facts, key, part) == 0 ? TN_OK : tn_fail_memory(err);
}

static tn_status add_model(json_t *facts, const tn_report_job *job, const tn_trace *trace,
                           tn_arena *arena, tn_error *err)
{
    const tn_model *model = trace->model;
    tn_model_summary summary;
    TN_TRY(tn_summarise_module(trace->module, arena, &summary, err));
    /* A page gets passed around, so it does not say where the file lay. */
    const char *slash = strrchr(model->path, '/');
    /* clang-format off */
    return add(facts, "model", json_pack("{so ss so sI sI sI sb ss}",
        "name", tn_json_text(slash && slash[1] ? slash + 1 : model->path),
        "format", model->format->title,
        "version", tn_json_text(model->version),
        "file_bytes", (json_int_t)model->bytes.size,
        "weight_bytes", (json_int_t)summary.weight_bytes,
        "multiply_adds", (json_int_t)summary.multiply_adds,
        "has_random_inputs", job->has_random_inputs,
        "tenon", tn_version()), err);
    /* clang-format on */
}

static int by_seconds(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Medians, so that on a busy machine the steps still add up to about a median run. */
static tn_status time_steps(tn_context *context, tn_arena *arena, tn_timings *timings,
                            tn_error *err)
{
    size_t steps = tn_plan_summarise(context->program->plan).step_count;
    size_t runs = timings->run_count < MOST_STEP_RUNS ? timings->run_count : MOST_STEP_RUNS;
    double *all = tn_arena_alloc(arena, steps, runs * sizeof *all), one[MOST_STEP_RUNS];
    if (!all || !(timings->steps = TN_NEW(arena, double, steps)))
        return tn_fail_memory(err);
    for (size_t run = 0; run < runs; run++)
        TN_TRY(tn_context_run_bound(context, all + run * steps, err));
    for (size_t step = 0; step < steps; step++) {
        for (size_t run = 0; run < runs; run++)
            one[run] = all[run * steps + step];
        qsort(one, runs, sizeof *one, by_seconds);
        timings->steps[step] = one[runs / 2];
    }
    return TN_OK;
}

static tn_status add_host(json_t *facts, const tn_report_job *job, const tn_graph *source,
                          tn_arena *arena, tn_error *err)
{
    const tn_program *program = job->context->program;
    tn_timings timings;
    TN_TRY(tn_time(job->context, job->runs, 0, false, arena, &timings, err));
    TN_TRY(time_steps(job->context, arena, &timings, err));
    TN_TRY(add(facts, "timing",
               json_pack("{sf sI ss si}", "median_seconds", tn_median_seconds(&timings), "runs",
                         (json_int_t)timings.run_count, "isa", tn_plan_summarise(program->plan).isa,
                         "threads", program->options.threads),
               err));
    return add(facts, "host", tn_plan_facts(program->plan, timings.steps, source), err);
}

/* A model that has no plan for firmware still gets its page, which gives the reason. */
static tn_status add_firmware(json_t *facts, const tn_report_job *job, const tn_graph *source,
                              tn_error *err)
{
    tn_program *program;
    tn_status status =
        tn_compile_for_firmware(job->context->program->model, job->options, &program, err);
    if (status == TN_NO_MEMORY)
        return status;
    const char *path = job->context->program->model->path, *reason = err->message;
    if (status != TN_OK && *path && strncmp(reason, path, strlen(path)) == 0)
        reason += strlen(path) + strspn(reason + strlen(path), ": ");
    json_t *part = status == TN_OK ? tn_plan_facts(program->plan, NULL, source)
                                   : json_pack("{so}", "obstacle", tn_json_text(reason));
    tn_program_free(program);
    return add(facts, "firmware", part, err);
}

static json_t *verdict_json(const tn_verdict *verdict)
{
    json_t *findings = json_array();
    for (size_t i = 0; i < verdict->finding_count; i++) {
        const tn_finding *finding = &verdict->findings[i];
        json_t *node = finding->origin.op_name ? json_integer(finding->origin.index) : json_null();
        findings = tn_json_push(findings,
                                json_pack("{sb so so}", "is_note", finding->status == TN_OK, "node",
                                          node, "message", tn_json_text(finding->message)));
    }
    return json_pack("{so so}", "needs",
                     verdict->has_needs ? tn_json_needs(&verdict->needs) : json_null(), "findings",
                     findings);
}

static tn_status add_tosa(json_t *facts, const tn_report_job *job, tn_error *err)
{
    tn_verdict verdict = {0};
    tn_status status = tn_model_judge(job->context->program->model, job->options,
                                      &(tn_check_options){0}, &verdict, err);
    if (status == TN_OK)
        status = add(facts, "tosa", verdict_json(&verdict), err);
    tn_verdict_free(&verdict);
    return status;
}

static tn_status gather(json_t *facts, const tn_report_job *job, tn_trace *trace, tn_arena *arena,
                        tn_error *err)
{
    tn_context *context = job->context;
    TN_TRY(tn_context_run_bound(context, NULL, err));
    TN_TRY(tn_trace_run(context, job->options, trace, err));
    /* Before the timed runs, which write over the outputs that the trace borrows. */
    TN_TRY(add(facts, "layers", tn_layer_facts(trace), err));
    TN_TRY(add_model(facts, job, trace, arena, err));
    TN_TRY(add_host(facts, job, trace->graph, arena, err));
    TN_TRY(add_firmware(facts, job, trace->graph, err));
    return add_tosa(facts, job, err);
}

tn_status tn_write_report(const tn_report_job *job, const char *path, tn_error *err)
{
    json_t *facts = json_object();
    tn_trace trace = {0};
    tn_arena arena = {0};
    tn_status status = gather(facts, job, &trace, &arena, err);
    tn_arena_free(&arena);
    tn_trace_free(&trace);
    if (status == TN_OK)
        return tn_write_page(facts, path, err);
    json_decref(facts);
    return status;
}
