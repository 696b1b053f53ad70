#include <string.h>
#include <unistd.h>

#include "base/machine.h"
#include "eval_print.h"
#include "tools/folder.h"
#include "tools/metadata.h"

typedef struct session {
    cli_runner runner;
    tn_data_set set;
    tn_eval_job job;
    tn_evaluation result;
} session;

static tn_status choose_output(const cli_args *args, const tn_graph *graph, tn_eval_job *job,
                               tn_error *err)
{
    int chosen = -1;
    TN_TRY(cli_integer(args, "scores", 0, (int)graph->output_count - 1, &chosen, err));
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

static tn_status find_classes(const cli_args *args, session *s, tn_classes *classes, tn_error *err)
{
    const char *path = cli_text(args, "labels");
    cli_runner *runner = &s->runner;
    tn_labels labels = {0};
    if (path)
        TN_TRY(tn_labels_read(&runner->arena, path, &labels, err));
    else if (runner->graph->id == 0)
        labels = tn_metadata_labels(runner->model, s->job.output, &runner->arena);
    *classes = (tn_classes){s->job.class_count, tn_labels_for(&labels, s->job.class_count)};
    return path && !classes->labels ? cli_fail_label_count(path, &labels, classes->count, err)
                                    : TN_OK;
}

static tn_status find_normalisations(const cli_args *args, session *s, tn_error *err)
{
    cli_runner *runner = &s->runner;
    tn_normalisation given, *each = TN_NEW(&runner->arena, tn_normalisation, runner->input_count);
    if (!each)
        return tn_fail_memory(err);
    TN_TRY(cli_normalisation(args, &given, err));
    for (size_t i = 0; i < runner->input_count; i++)
        each[i] = cli_runner_normalisation(runner, i, given);
    s->job.pixels = each;
    return TN_OK;
}

static tn_status prepare(const cli_args *args, session *s, tn_error *err)
{
    cli_runner *runner = &s->runner;
    TN_TRY(cli_runner_load(args, args->operands[0], runner, err));
    s->job.threads = runner->options.threads ? runner->options.threads : tn_cpu_count();
    runner->options.threads = 1;
    TN_TRY(tn_program_compile(runner->model, &runner->options, &runner->program, err));
    s->job.program = runner->program;
    s->job.set = &s->set;
    const tn_graph *graph = runner->program->interface;
    if (choose_output(args, graph, &s->job, err) != TN_OK)
        return tn_error_in_model(err, runner->model);
    tn_classes classes;
    TN_TRY(find_classes(args, s, &classes, err));
    TN_TRY(find_normalisations(args, s, err));
    const char *data = args->operands[1];
    return tn_is_folder(data)
               ? tn_data_set_from_folder(data, graph, classes, &s->set, err)
               : tn_data_set_from_npz(data, cli_text(args, "arrays"), graph, classes, &s->set, err);
}

static tn_status evaluate(const cli_args *args, session *s, tn_error *err)
{
    TN_TRY(prepare(args, s, err));
    /* Before a long run, while a wrong assumption is cheap. */
    TN_TRY(cli_print_buffer(stderr, &s->set.notes, err));
    s->job.progress = isatty(STDERR_FILENO) ? cli_draw_progress : NULL;
    tn_status status = tn_evaluate(&s->job, &s->result, err);
    if (s->job.progress)
        cli_clear_progress();
    TN_TRY(status);

    const tn_evaluation *result = &s->result;
    for (const char *line = result->notes, *end; (end = strchr(line, '\n')); line = end + 1)
        cli_print(stderr, "the first sample: %.*s\n", (int)(end - line), line);
    for (size_t i = 0; i < result->skipped_count; i++)
        cli_print(stderr, "skipped %s\n", result->skipped[i].message);
    return cli_flag(args, "json") ? cli_print_json(cli_evaluation_json(&s->job, result), err)
                                  : cli_print_evaluation(&s->job, &s->result, err);
}

static tn_status eval(const cli_args *args, tn_error *err)
{
    session s = {0};
    tn_status status = evaluate(args, &s, err);
    tn_evaluation_free(&s.result);
    tn_data_set_free(&s.set);
    cli_runner_close(&s.runner);
    return status;
}

const cli_command cli_eval = {
    .name = "eval",
    .summary = "Measure a classifier's accuracy on a folder of pictures or an .npz",
    .operands = "MODEL DATA",
    .min_operands = 2,
    .max_operands = 2,
    .options =
        (const cli_option[]){
            {"labels", 0, "FILE", "Class names, one a line (default: the model's own, if any)"},
            CLI_NORMALISATION_OPTIONS,
            {"arrays", 0, "X,Y", "The arrays of the .npz that hold the samples and their classes"},
            {"scores", 0, "K", "The output that holds the scores, if several could"},
            CLI_JSON_OPTION,
            CLI_ENGINE_OPTION,
            CLI_PRECISION_OPTION,
            {"threads", 0, "N", "How many samples to run at once (default: one for each CPU)"},
            CLI_LOOP_LIMIT_OPTION,
            CLI_MODEL_OPTIONS,
            {0},
        },
    .examples = "tenon eval model.tflite pictures/ --labels labels.txt\n"
                "tenon eval float.tflite pictures/ --mean 127.5 --std 127.5\n"
                "tenon eval model.tflite mnist.npz --arrays x_test,y_test --json\n",
    .run = eval,
};
