#include <sys/stat.h>

#include "cli.h"
#include "jobs/report/report.h"
#include "jobs/timing.h"

static bool is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static tn_status write_report(const cli_args *args, tn_runner *runner, tn_error *err)
{
    const char *path = cli_text(args, "output");
    if (!path)
        return tn_fail(err, TN_BAD_ARGUMENT, "report needs -o FILE, such as -o report.html");
    if (is_same_file(path, args->operands[0]))
        return tn_fail(err, TN_BAD_ARGUMENT, "%s: is the model, which the page would replace",
                       path);
    int runs = 0;
    TN_TRY(cli_integer(args, "runs", 1, TN_MAX_TIMED_RUNS, &runs, err));
    TN_TRY(cli_open_runner(args, TN_INVENT_FOR_COMPARING, runner, err));
    tn_report_job job = {runner->context, &runner->options, .runs = (size_t)runs};
    job.has_random_inputs = runner->has_invented_inputs;
    return tn_write_report(&job, path, err);
}

static tn_status report(const cli_args *args, tn_error *err)
{
    tn_runner runner = {0};
    tn_status status = tn_runner_explain(&runner, write_report(args, &runner, err), err);
    tn_runner_close(&runner);
    return status;
}

const cli_command cli_report = {
    .name = "report",
    .summary = "Write a web page of a model's graph, time, memory and ranges",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const cli_option[]){
            {"output", 'o', "FILE", "The page, which needs no other file and no network"},
            CLI_INPUT_OPTIONS,
            {"runs", 0, "N", "How many runs to time (default: as many as fill a second)"},
            {"threads", 0, "N", "The most threads for one run (default 1)"},
            CLI_PORT_OPTIONS,
            {0},
        },
    .shared = CLI_MODEL_GROUPS | TN_FOR_RUNNING | TN_FOR_FIRMWARE,
    .examples = "tenon report model.tflite -o report.html\n"
                "tenon report model.tflite -i photo.jpg --max-ram 65536 -o report.html\n",
    .run = report,
};
