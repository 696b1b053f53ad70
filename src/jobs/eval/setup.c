#include "jobs/eval/setup.h"

#include "base/machine.h"
#include "tools/folder.h"
#include "tools/metadata.h"

static tn_status choose_output(int chosen, const tn_graph *graph, tn_eval_job *job, tn_error *err)
{
    if (chosen >= (int)graph->output_count)
        return tn_fail(err, TN_BAD_ARGUMENT, "--scores is '%d', wanted a whole number from 0 to %d",
                       chosen, (int)graph->output_count - 1);
    size_t candidates = 0;
    for (size_t i = 0; i < graph->output_count; i++) {
        if ((chosen >= 0 && i != (size_t)chosen) || !tn_scored_classes(graph->outputs[i]))
            continue;
        candidates++;
        job->output = i;
        job->class_count = tn_scored_classes(graph->outputs[i]);
    }
    if (candidates > 1)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "%zu outputs could be the class scores; --scores says which", candidates);
    if (!candidates && chosen >= 0)
        return tn_fail(err, TN_BAD_ARGUMENT, "output %d is not a list of class scores", chosen);
    if (!candidates)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "no output is a list of class scores for one sample; for a model with a "
                       "batch, --shape can make that 1");
    return TN_OK;
}

static tn_status find_classes(const tn_eval_request *request, tn_eval_setup *s, tn_classes *classes,
                              tn_error *err)
{
    const char *path = request->labels;
    tn_runner *runner = &s->runner;
    tn_labels labels = {0};
    if (path)
        TN_TRY(tn_labels_read(&runner->arena, path, &labels, err));
    else if (runner->graph->id == 0)
        labels = tn_metadata_labels(runner->model, s->job.output, &runner->arena);
    tn_error misfit;
    tn_status status = tn_labels_for(&runner->arena, &labels, s->job.class_count, classes, &misfit);
    if (status == TN_OK || (!path && status != TN_NO_MEMORY))
        return TN_OK;
    *err = misfit;
    return path ? tn_error_within(err, "%s", path) : status;
}

static tn_status read_data_set(const tn_eval_request *request, tn_eval_setup *s,
                               const tn_graph *graph, tn_error *err)
{
    tn_classes classes;
    TN_TRY(find_classes(request, s, &classes, err));
    s->set.has_offset = request->has_class_offset;
    s->set.offset = request->class_offset;
    const char *data = request->data;
    return tn_is_folder(data)
               ? tn_data_set_from_folder(data, graph, classes, &s->set, err)
               : tn_data_set_from_npz(data, request->arrays, graph, classes, &s->set, err);
}

static tn_status find_input_options(const tn_eval_request *request, tn_eval_setup *s,
                                    const tn_graph *graph, tn_error *err)
{
    bool *is_picture = TN_NEW(&s->runner.arena, bool, graph->input_count);
    if (!is_picture)
        return tn_fail_memory(err);
    for (size_t i = 0; i < s->set.array_count; i++)
        is_picture[i] = s->set.arrays[i].dtype == TN_UINT8 && tn_takes_a_picture(graph->inputs[i]);
    tn_input_options *options;
    TN_TRY(tn_options_for_inputs(&s->runner, graph, &request->reading, is_picture, &options, err));
    s->job.input_options = options;
    return TN_OK;
}

tn_status tn_set_up_eval(const tn_eval_request *request, tn_eval_setup *s, tn_error *err)
{
    tn_runner *runner = &s->runner;
    TN_TRY(tn_runner_load(&request->model, runner, err));
    s->job.threads = runner->options.threads ? runner->options.threads : tn_cpu_count();
    runner->options.threads = 1;
    TN_TRY(tn_program_compile(runner->model, &runner->options, &runner->program, err));
    s->job.program = runner->program;
    s->job.set = &s->set;
    const tn_graph *graph = runner->program->interface;
    if (choose_output(request->scores, graph, &s->job, err) != TN_OK)
        return tn_error_in_model(err, runner->model);
    s->job.leaves_out_skipped = request->leaves_out_skipped;
    TN_TRY(read_data_set(request, s, graph, err));
    return find_input_options(request, s, graph, err);
}

void tn_eval_setup_free(tn_eval_setup *s)
{
    tn_data_set_free(&s->set);
    tn_runner_close(&s->runner);
}
