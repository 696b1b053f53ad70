#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "eval_print.h"
#include "jobs/eval/setup.h"

static tn_status read_request(const cli_args *args, tn_eval_request *request, tn_error *err)
{
    *request = (tn_eval_request){.data = args->operands[1],
                                 .labels = cli_text(args, "labels"),
                                 .arrays = cli_text(args, "arrays"),
                                 .scores = -1,
                                 .has_class_offset = cli_flag(args, "class-offset"),
                                 .leaves_out_skipped = cli_flag(args, "allow-skipped")};
    TN_TRY(cli_model_request(args, args->operands[0], &request->model, err));
    TN_TRY(cli_integer(args, "scores", 0, INT_MAX, &request->scores, err));
    TN_TRY(cli_integer(args, "class-offset", -1000000, 1000000, &request->class_offset, err));
    return cli_reading_options(args, &request->reading, err);
}

static tn_status evaluate(const cli_args *args, tn_eval_setup *s, tn_evaluation *result,
                          tn_error *err)
{
    tn_eval_request request;
    TN_TRY(read_request(args, &request, err));
    TN_TRY(tn_set_up_eval(&request, s, err));
    /* Before a long run, while a wrong assumption is cheap. */
    TN_TRY(cli_print_buffer(stderr, &s->set.notes, err));
    s->job.progress = isatty(STDERR_FILENO) ? cli_draw_progress : NULL;
    tn_status status = tn_evaluate(&s->job, result, err);
    if (s->job.progress)
        cli_clear_progress();
    TN_TRY(status);

    for (const char *line = result->notes, *end; (end = strchr(line, '\n')); line = end + 1)
        cli_print(stderr, "the first sample: %.*s\n", (int)(end - line), line);
    for (size_t i = 0; i < result->skipped_count; i++)
        cli_print(stderr, "skipped %s\n", result->skipped[i].message);
    TN_TRY(cli_flag(args, "json") ? cli_print_json(cli_evaluation_json(&s->job, result), err)
                                  : cli_print_evaluation(&s->job, result, err));
    fflush(stdout); /* a doubt about the figures comes after them */
    return tn_check_evaluation(&s->job, result, err);
}

static tn_status eval(const cli_args *args, tn_error *err)
{
    tn_eval_setup setup = {0};
    tn_evaluation result = {0};
    tn_status status = evaluate(args, &setup, &result, err);
    tn_evaluation_free(&result);
    tn_eval_setup_free(&setup);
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
            {"threads", 0, "N", "How many samples to run at once (default: one for each CPU)"},
            CLI_PORT_OPTIONS,
            {0},
        },
    .shared = CLI_RUN_GROUPS,
    .examples = "tenon eval model.tflite pictures/ --labels labels.txt\n"
                "tenon eval float.tflite pictures/ --normalize -1..1\n"
                "tenon eval model.tflite mnist.npz --arrays x_test,y_test --json\n",
    .run = eval,
};
