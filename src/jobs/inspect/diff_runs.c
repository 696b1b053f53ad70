#include "jobs/inspect/diff_runs.h"

#include "tools/nnpackage.h"
#include "tools/npy.h"

enum {
    DEFAULT_RUNS_WITH_STATE = 10
};

static bool sides_differ(const tn_diff_request *request)
{
    const tn_options *a = &request->sides[0].options, *b = &request->sides[1].options;
    return a->engine != b->engine || a->rounding != b->rounding;
}

/* A scale need suit only one of two models, so scales wait until both are there. */
static tn_status load_without_scales(tn_model_request request, tn_runner *runner, tn_error *err)
{
    request.scales = (tn_words){0};
    return tn_runner_load(&request, runner, err);
}

static tn_status run_side(const tn_diff_request *request, tn_diff_job *job, int which,
                          tn_error *err)
{
    tn_diff_side *s = &job->sides[which];
    tn_runner *runner = &s->runner;
    const char *rounding = request->roundings[which];
    job->titles[which] = tn_arena_printf(&job->arena, "%s, %s engine%s%s", runner->model->path,
                                         runner->program->plan ? "fast" : "reference",
                                         rounding ? ", rounding " : "", rounding ? rounding : "");
    if (!job->titles[which])
        return tn_fail_memory(err);
    TN_TRY(tn_runner_bind(runner, err));
    TN_TRY(tn_runner_run(runner, err));
    TN_TRY(tn_trace_run(runner->context, &runner->options, &s->trace, err));
    if (which == 0 && !(job->partners = TN_NEW(&job->arena, tn_partner, s->trace.count)))
        return tn_fail_memory(err);
    return TN_OK;
}

static tn_status pair_with_folder(const tn_diff_request *request, tn_diff_job *job, tn_error *err)
{
    const char *folder = request->sides[1].path;
    tn_runner *runner = &job->sides[0].runner;
    if (sides_differ(request))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "%s: is a folder of tensors, so --engine and --rounding take one value",
                       folder);
    TN_TRY(tn_apply_scales(request->sides[0].scales, runner->model, NULL, err));
    TN_TRY(tn_device_dump_open(folder, runner->model, runner->graph, &job->dump, err));
    TN_TRY(tn_runner_name_inputs(runner, request->inputs.files, err));
    for (size_t i = 0; i < runner->input_count; i++)
        if (!runner->inputs[i].path)
            runner->inputs[i].path = job->dump.by_id[runner->graph->inputs[i]->id].path;
    TN_TRY(tn_runner_compile(runner, err));
    TN_TRY(tn_runner_read_inputs(runner, &request->inputs.reading, TN_INVENT_NOTHING, err));
    TN_TRY(run_side(request, job, 0, err));
    job->titles[1] = folder;
    return tn_device_dump_read(&job->dump, &job->sides[0].trace, job->partners, err);
}

static bool has_quantised_input(const tn_runner *runner)
{
    for (size_t i = 0; i < runner->input_count; i++)
        if (tn_is_quantised(runner->graph->inputs[i]))
            return true;
    return false;
}

static tn_status compile_follower(const tn_runner *leader, tn_runner *follower, tn_error *err)
{
    for (size_t i = 0; i < follower->input_count; i++) {
        const tn_value *given =
            leader->graph->inputs[tn_paired_input(leader->graph, follower->graph, i)];
        if (tn_model_leaves_open(follower->model, follower->graph->inputs[i], &given->shape))
            TN_TRY(tn_options_bind(&follower->options, &follower->arena, i, &given->shape, err));
    }
    return tn_runner_compile(follower, err);
}

/* So that the error of quantising the input counts. Leaves `array` empty for any other file. */
static void take_float_file(tn_bytes file, const tn_value *tensor, const tn_input_options *options,
                            tn_array *array)
{
    tn_error ignored;
    tn_buffer notes = {0};
    if (!tn_is_npy(file) || tn_npy_parse(file, array, &ignored) != TN_OK ||
        !tn_dtype_is_float(array->dtype) ||
        !(tn_dtype_is_float(tensor->dtype) || tn_is_quantised(tensor)) ||
        tn_fit_values(array, tensor, options, &notes, &ignored) != TN_OK)
        tn_array_free(array);
    tn_buffer_free(&notes);
}

/* The leader reads the files, and the follower is given the same real numbers. */
static tn_status share_inputs(const tn_input_request *inputs, tn_runner *leader,
                              tn_runner *follower, tn_error *err)
{
    TN_TRY(tn_runner_name_inputs(leader, inputs->files, err));
    TN_TRY(tn_runner_compile(leader, err));
    TN_TRY(compile_follower(leader, follower, err));
    const tn_graph *from = leader->graph, *to = follower->graph;
    tn_input_options *options;
    TN_TRY(tn_options_for_files(leader, &inputs->reading, &options, err));
    for (size_t i = 0; i < to->input_count; i++) {
        size_t k = tn_paired_input(from, to, i);
        take_float_file(leader->inputs[k].file.bytes, to->inputs[i], &options[k],
                        &follower->inputs[i].array);
    }
    tn_invention invention = inputs->files.count ? TN_INVENT_NOTHING : TN_INVENT_FOR_COMPARING;
    TN_TRY(tn_runner_read_inputs(leader, &inputs->reading, invention, err));
    for (size_t i = 0; i < to->input_count; i++) {
        size_t k = tn_paired_input(from, to, i);
        tn_contents given = {from->inputs[k], leader->inputs[k].array.data};
        tn_array *array = &follower->inputs[i].array;
        if (!array->data && tn_convert_input(given, to->inputs[i], array, err) != TN_OK)
            return tn_error_in_model(err, follower->model);
    }
    return TN_OK;
}

static tn_status pair_with_model(const tn_diff_request *request, tn_diff_job *job, tn_error *err)
{
    tn_runner *a = &job->sides[0].runner, *b = &job->sides[1].runner;
    TN_TRY(load_without_scales(request->sides[1], b, err));
    TN_TRY(tn_apply_scales(request->sides[0].scales, a->model, b->model, err));
    if (request->has_one_path && !sides_differ(request)) {
        if (request->has_engine)
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "both sides are the same; give a second model, a folder, two engines or "
                           "two roundings");
        b->options.engine = TN_ENGINE_REFERENCE;
    }
    if (a->input_count != b->input_count)
        return tn_fail(err, TN_BAD_ARGUMENT, "the models take %zu and %zu inputs, wanted as many",
                       a->input_count, b->input_count);
    bool b_leads = has_quantised_input(b) && !has_quantised_input(a);
    TN_TRY(share_inputs(&request->inputs, b_leads ? b : a, b_leads ? a : b, err));
    TN_TRY(run_side(request, job, 0, err));
    TN_TRY(run_side(request, job, 1, err));
    job->has_random_inputs = !request->inputs.files.count && a->input_count;
    return tn_pair_traces(&job->sides[0].trace, &job->sides[1].trace, job->partners, err);
}

/* A fault in what a model stores shows only in a later run. */
static tn_status compare_runs(tn_diff_job *job, int runs, tn_diff_rules rules, tn_diff *diff,
                              tn_error *err)
{
    for (int run = 1;; run++) {
        tn_arena_free(&job->rows);
        TN_TRY(tn_diff_layers(&job->sides[0].trace, job->partners, rules, &job->rows, diff, err));
        diff->run = run;
        if (diff->parted || !diff->paired_layers || run == runs)
            return TN_OK;
        for (tn_diff_side *s = job->sides; s < job->sides + 2; s++)
            if (tn_runner_run(&s->runner, err) != TN_OK ||
                tn_trace_next_run(s->runner.context, &s->trace, err) != TN_OK)
                return tn_error_within(err, "run %d (--runs sets how many)", run + 1);
    }
}

static tn_status compare(const tn_diff_request *request, tn_diff_job *job, tn_error *err)
{
    TN_TRY(load_without_scales(request->sides[0], &job->sides[0].runner, err));
    const char *other = request->sides[1].path;
    bool is_dump = tn_is_folder(other) && !tn_is_nnpackage_folder(other);
    TN_TRY(is_dump ? pair_with_folder(request, job, err) : pair_with_model(request, job, err));

    if (is_dump && request->runs > 1)
        return tn_fail(err, TN_BAD_ARGUMENT, "a folder holds one run, so --runs must be 1");
    bool has_state = !is_dump && (tn_program_has_state(job->sides[0].runner.program) ||
                                  tn_program_has_state(job->sides[1].runner.program));
    int runs = request->runs ? request->runs : has_state ? DEFAULT_RUNS_WITH_STATE : 1;
    TN_TRY(compare_runs(job, runs, request->rules, &job->diff, err));
    if (job->diff.paired_layers)
        return TN_OK;
    return tn_fail(err, TN_BAD_ARGUMENT, "%s: %s", other,
                   is_dump ? "has no file for a layer of the model; name each after its "
                             "tensor, or tensor-<index>, with .npy or .bin"
                           : "has no layer that can be paired with one of the first model");
}

tn_status tn_diff_runs(const tn_diff_request *request, tn_diff_job *job, tn_error *err)
{
    tn_status status = compare(request, job, err);
    for (int which = 0; which < 2; which++)
        status = tn_runner_explain(&job->sides[which].runner, status, err);
    return status;
}

void tn_diff_job_free(tn_diff_job *job)
{
    for (int which = 0; which < 2; which++) {
        tn_trace_free(&job->sides[which].trace);
        tn_runner_close(&job->sides[which].runner);
    }
    tn_device_dump_close(&job->dump);
    tn_arena_free(&job->arena);
    tn_arena_free(&job->rows);
}
