#include <limits.h>
#include <string.h>

#include "diff_print.h"
#include "jobs/inspect/diff_runs.h"

/* `--engine a,b` and `--engine a --engine b` both give side 0 a, and side 1 b. */
static tn_status split_option(cli_args *args, const char *name, int which, tn_arena *arena,
                              tn_error *err)
{
    tn_words words = cli_words(args, name);
    if (!words.count)
        return TN_OK;
    const char *text = words.items[which ? words.count - 1 : 0], *comma = strchr(text, ',');
    if (comma && !(text = which ? comma + 1 : tn_arena_string(arena, text, (size_t)(comma - text))))
        return tn_fail_memory(err);
    args->values[(size_t)(words.items - args->values) + words.count - 1] = text;
    return TN_OK;
}

static tn_status read_side(const cli_args *args, int which, tn_arena *arena,
                           tn_diff_request *request, tn_error *err)
{
    cli_args own = *args;
    own.values = tn_arena_copy(arena, args->values, (size_t)args->given_count, sizeof *own.values);
    if (!own.values)
        return tn_fail_memory(err);
    TN_TRY(split_option(&own, "engine", which, arena, err));
    TN_TRY(split_option(&own, "rounding", which, arena, err));
    request->roundings[which] = cli_text(&own, "rounding");
    const char *path = args->operands[which ? args->operand_count - 1 : 0];
    return cli_model_request(&own, path, &request->sides[which], err);
}

static tn_status read_rules(const cli_args *args, tn_diff_rules *rules, tn_error *err)
{
    *rules = (tn_diff_rules){{0, TN_DEFAULT_FLOAT_TOLERANCE},
                             cli_flag(args, "min-snr"),
                             TN_DEFAULT_MIN_SNR_DB,
                             !cli_flag(args, "tolerance")};
    TN_TRY(cli_integer(args, "steps", 0, INT_MAX - 1, &rules->tolerance.steps, err));
    TN_TRY(cli_real(args, "tolerance", 0, 1, &rules->tolerance.fraction, err));
    return cli_real(args, "min-snr", -1000, 1000, &rules->min_snr_db, err);
}

static tn_status compare(const cli_args *args, tn_diff_job *job, tn_error *err)
{
    tn_diff_request request = {.has_one_path = args->operand_count == 1,
                               .has_engine = cli_flag(args, "engine")};
    TN_TRY(read_rules(args, &request.rules, err));
    for (int which = 0; which < 2; which++)
        TN_TRY(read_side(args, which, &job->arena, &request, err));
    TN_TRY(cli_input_request(args, &request.inputs, err));
    TN_TRY(cli_integer(args, "runs", 1, INT_MAX, &request.runs, err));

    tn_status status = tn_diff_runs(&request, job, err);
    for (int which = 0; which < 2; which++)
        TN_TRY(cli_print_buffer(stderr, &job->sides[which].runner.notes, err));
    if (job->has_random_inputs)
        fputs("the inputs are random; -i gives real ones\n", stderr);
    TN_TRY(status);
    TN_TRY(cli_print_buffer(stderr, &job->dump.notes, err));
    TN_TRY(cli_flag(args, "json") ? cli_print_json(cli_diff_json(&job->diff, job->titles), err)
                                  : cli_print_diff(&job->diff, job->titles, err));
    /* The status of diff(1), with no message. */
    *err = (tn_error){job->diff.parted ? TN_UNPREDICTABLE : TN_OK};
    return err->status;
}

static tn_status run_diff(const cli_args *args, tn_error *err)
{
    tn_diff_job job = {0};
    tn_status status = compare(args, &job, err);
    tn_diff_job_free(&job);
    return status;
}

const cli_command cli_diff = {
    .name = "diff",
    .summary = "Find the first layer at which two runs part",
    .operands = "MODEL [MODEL|FOLDER]",
    .min_operands = 1,
    .max_operands = 2,
    .options =
        (const cli_option[]){
            CLI_INPUT_OPTIONS,
            {"steps", 0, "N", "By how much integers may differ (default 0)"},
            {"tolerance", 0, "FRACTION",
             "The same for floats, of a tensor's largest (default 1e-4)"},
            {"min-snr", 0, "DB",
             "Judge layers by signal-to-noise ratio instead, as is done\n"
             "at 20 dB between a quantised and a float model"},
            {"runs", 0, "N", "How many runs to compare (default 1, or 10 for a model with state)"},
            CLI_JSON_OPTION,
            CLI_PORT_OPTIONS,
            {0},
        },
    .shared = CLI_RUN_GROUPS,
    .examples = "tenon diff float.tflite int8.tflite -i photo.npy\n"
                "tenon diff model.tflite device-dump/ --rounding micro\n"
                "tenon diff model.tflite --rounding tensorflow,litert\n"
                "tenon diff model.tosa --engine fast,reference --json\n",
    .run = run_diff,
};
