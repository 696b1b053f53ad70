#include "cli.h"
#include "jobs/run/outputs.h"
#include "tools/listing.h"

static tn_status write_outputs(const cli_args *args, const tn_runner *runner, tn_error *err)
{
    tn_output_request request = {cli_text(args, "output"), cli_text(args, "dump"),
                                 cli_flag(args, "real")};
    tn_buffer notes = {0};
    tn_status status = tn_write_outputs(runner, &request, &notes, err);
    if (status == TN_OK)
        status = cli_print_buffer(stderr, &notes, err);
    tn_buffer_free(&notes);
    return status;
}

static tn_status run_and_report(const cli_args *args, tn_runner *runner, tn_error *err)
{
    const tn_graph *graph = runner->graph;
    int top = 5;
    TN_TRY(cli_integer(args, "top", 1, 1000, &top, err));
    const char *const **names = TN_NEW(&runner->arena, const char *const *, graph->output_count);
    if (!names)
        return tn_fail_memory(err);
    TN_TRY(tn_name_classes(runner, cli_text(args, "labels"), names, err));
    TN_TRY(tn_runner_run(runner, err));
    TN_TRY(write_outputs(args, runner, err));

    tn_buffer text = {0};
    for (size_t i = 0; i < graph->output_count; i++) {
        tn_value output = tn_runner_output(runner, i);
        tn_buffer_printf(&text, "output %zu", i);
        tn_append_name(&text, " \"", output.name, "\": ");
        tn_describe_type(&text, &output);
        tn_buffer_printf(&text, "\n");
        tn_summarise_contents(&text, &output, runner->outputs[i], names[i], (size_t)top);
    }
    return cli_print_buffer(stdout, &text, err);
}

static tn_status run(const cli_args *args, tn_error *err)
{
    tn_runner runner;
    tn_status status = cli_open_runner(args, TN_INVENT_NOTHING, &runner, err);
    if (status == TN_OK)
        status = run_and_report(args, &runner, err);
    tn_runner_close(&runner);
    return status;
}

const cli_command cli_run = {
    .name = "run",
    .summary = "Run a model once, and summarise its outputs",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const cli_option[]){
            CLI_INPUT_OPTIONS,
            {"output", 'o', "DIR", "Write DIR/output-<k>.npy, in place of an earlier run's"},
            {"real", 0, NULL,
             "With -o: write quantised outputs as the float32 that they stand for"},
            {"dump", 0, "DIR", "Write every tensor as DIR/tensor-<index>.npy, and DIR/index.json"},
            CLI_LABELS_OPTION,
            {"top", 0, "N", "How many classes to show (default 5)"},
            CLI_PORT_OPTIONS,
            {0},
        },
    .shared = CLI_RUN_GROUPS,
    .examples = "tenon run model.tflite -i input.npy -o results\n"
                "tenon run int8.tflite -i cat.jpg --labels labels.txt\n"
                "tenon run float.tflite -i cat.jpg --normalize imagenet\n"
                "tenon run model.tosa -i a=a.npy -i b=b.npy --engine reference\n",
    .run = run,
};
