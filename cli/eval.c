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
    tn_error misfit;
    tn_status status = tn_labels_for(&runner->arena, &labels, s->job.class_count, classes, &misfit);
    if (status == TN_OK || (!path && status != TN_NO_MEMORY))
        return TN_OK;
    *err = misfit;
    return path ? tn_error_within(err, "%s", path) : status;
}

static tn_status read_data_set(const cli_args *args, session *s, const tn_graph *graph,
                               tn_error *err)
{
    tn_classes classes;
    TN_TRY(find_classes(args, s, &classes, err));
    s->set.has_offset = cli_flag(args, "class-offset");
    TN_TRY(cli_integer(args, "class-offset", -1000000, 1000000, &s->set.offset, err));
    const char *data = args->operands[1];
    return tn_is_folder(data)
               ? tn_data_set_from_folder(data, graph, classes, &s->set, err)
               : tn_data_set_from_npz(data, cli_text(args, "arrays"), graph, classes, &s->set, err);
}

static tn_status find_input_options(const cli_args *args, session *s, const tn_graph *graph,
                                    tn_error *err)
{
    bool *is_picture = TN_NEW(&s->runner.arena, bool, graph->input_count);
    if (!is_picture)
        return tn_fail_memory(err);
    for (size_t i = 0; i < s->set.array_count; i++)
        is_picture[i] = s->set.arrays[i].dtype == TN_UINT8 && tn_takes_a_picture(graph->inputs[i]);
    tn_input_options *options;
    TN_TRY(cli_input_options(args, &s->runner, graph, is_picture, &options, err));
    s->job.input_options = options;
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
    s->job.leaves_out_skipped = cli_flag(args, "allow-skipped");
    TN_TRY(read_data_set(args, s, graph, err));
    return find_input_options(args, s, graph, err);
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
    TN_TRY(cli_flag(args, "json") ? cli_print_json(cli_evaluation_json(&s->job, result), err)
                                  : cli_print_evaluation(&s->job, &s->result, err));
    fflush(stdout); /* a doubt about the figures comes after them */
    return tn_check_evaluation(&s->job, result, err);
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
            CLI_LABELS_OPTION,
            CLI_READING_OPTIONS,
            {"arrays", 0, "X,Y", "The arrays of the .npz that hold the samples and their classes"},
            {"scores", 0, "K", "The output that holds the scores, if several could"},
            {"class-offset", 0, "N",
             "Add N to the data's class numbers: 1 if class 0 is a background"},
            {"allow-skipped", 0, NULL, "Leave out samples that cannot be scored, and do not fail"},
            CLI_JSON_OPTION,
            CLI_ENGINE_OPTION,
            CLI_PRECISION_OPTION,
            {"threads", 0, "N", "How many samples to run at once (default: one for each CPU)"},
            CLI_LOOP_LIMIT_OPTION,
            CLI_MODEL_OPTIONS,
            {0},
        },
    .examples = "tenon eval model.tflite pictures/ --labels labels.txt\n"
                "tenon eval float.tflite pictures/ --normalize -1..1\n"
                "tenon eval model.tflite mnist.npz --arrays x_test,y_test --json\n",
    .run = eval,
};
