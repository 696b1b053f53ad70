#include "base/floats.h"
#include "cli.h"
#include "jobs/inspect/dump.h"
#include "tools/folder.h"
#include "tools/listing.h"
#include "tools/metadata.h"
#include "tools/results.h"

/* Gives each output that is a vector its class names, from --labels or else the model's own. */
static tn_status find_labels(const cli_args *args, cli_runner *runner, const char *const **names,
                             tn_error *err)
{
    const char *path = cli_text(args, "labels");
    tn_labels labels = {0};
    if (path)
        TN_TRY(tn_labels_read(&runner->arena, path, &labels, err));
    size_t used = 0, most_classes = 0;
    for (size_t i = 0; i < runner->graph->output_count; i++) {
        size_t count = tn_class_count(runner->graph->outputs[i]);
        if (!count)
            continue;
        if (!path && runner->graph->id == 0)
            labels = tn_metadata_labels(runner->model, i, &runner->arena);
        tn_classes classes;
        tn_error misfit;
        tn_status status = tn_labels_for(&runner->arena, &labels, count, &classes, &misfit);
        if (status == TN_NO_MEMORY)
            return tn_fail_memory(err);
        if (status != TN_OK && path && count > most_classes)
            *err = misfit;
        names[i] = classes.labels;
        used += status == TN_OK;
        most_classes = count > most_classes ? count : most_classes;
    }
    if (!path || used)
        return TN_OK;
    if (!most_classes)
        tn_fail(err, TN_BAD_ARGUMENT, "no output of the model is a list of class scores");
    return tn_error_within(err, "%s", path);
}

/* With as many rows as the run gave. */
static tn_value output_of_run(const cli_runner *runner, size_t index)
{
    tn_value output = *runner->graph->outputs[index];
    if (output.is_bound)
        output.shape.dims[0] = (int64_t)tn_context_output_rows(runner->context, index);
    return output;
}

static tn_status add_real(tn_file_set *results, const char *path, const tn_value *output,
                          const void *data, tn_error *err)
{
    tn_array real;
    TN_TRY(tn_array_create(TN_FLOAT32, &output->shape, &real, err));
    for (size_t i = 0, count = tn_array_count(&real); i < count; i++)
        tn_store_float(TN_FLOAT32, real.data, i, tn_load_real(output, data, i));
    tn_status status = tn_npy_write(results, path, TN_FLOAT32, &real.shape, real.data, err);
    tn_array_free(&real);
    return status;
}

static tn_status add_outputs(const cli_args *args, const cli_runner *runner, tn_file_set *results,
                             tn_buffer *notes, tn_error *err)
{
    const char *folder = cli_text(args, "output");
    TN_TRY(tn_make_folder(folder, err));
    for (size_t i = 0; i < runner->graph->output_count; i++) {
        tn_value output = output_of_run(runner, i);
        const char *name = tn_arena_printf(&results->arena, "output-%zu.npy", i);
        const char *path = tn_path_in(&results->arena, folder, name);
        const void *data = runner->outputs[i];
        if (!path)
            return tn_fail_memory(err);
        TN_TRY(cli_flag(args, "real") && tn_is_quantised(&output)
                   ? add_real(results, path, &output, data, err)
                   : tn_npy_write(results, path, output.dtype, &output.shape, data, err));
    }
    return tn_remove_earlier_results(results, folder, (tn_result_names){"output-", ".npy"}, notes,
                                     err);
}

/* The outputs and the dump are of one run, so they are replaced together. */
static tn_status write_results(const cli_args *args, const cli_runner *runner, tn_error *err)
{
    const char *dump = cli_text(args, "dump");
    tn_trace trace = {0};
    tn_file_set results = {0};
    tn_buffer notes = {0};
    tn_status status = dump ? tn_trace_run(runner->context, &runner->options, &trace, err) : TN_OK;
    if (status == TN_OK && cli_flag(args, "output"))
        status = add_outputs(args, runner, &results, &notes, err);
    if (status == TN_OK && dump)
        status = tn_add_dump(&trace, dump, &results, &notes, err);
    status = tn_file_set_finish(&results, status, err);
    if (trace.unused_failure.status != TN_OK)
        tn_buffer_printf(&notes, "the dump leaves out what no output needs: %s\n",
                         trace.unused_failure.message);
    tn_trace_free(&trace);
    if (status == TN_OK)
        return cli_print_buffer(stderr, &notes, err);
    tn_buffer_free(&notes);
    return status;
}

static tn_status run_and_report(const cli_args *args, cli_runner *runner, tn_error *err)
{
    const tn_graph *graph = runner->graph;
    int top = 5;
    TN_TRY(cli_integer(args, "top", 1, 1000, &top, err));
    const char *const **names = TN_NEW(&runner->arena, const char *const *, graph->output_count);
    if (!names)
        return tn_fail_memory(err);
    TN_TRY(find_labels(args, runner, names, err));
    TN_TRY(cli_runner_run(runner, NULL, err));
    TN_TRY(write_results(args, runner, err));

    tn_buffer text = {0};
    for (size_t i = 0; i < graph->output_count; i++) {
        tn_value output = output_of_run(runner, i);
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
    cli_runner runner;
    tn_status status = cli_runner_open(args, false, &runner, err);
    if (status == TN_OK)
        status = run_and_report(args, &runner, err);
    cli_runner_close(&runner);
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
            CLI_ENGINE_OPTIONS,
            CLI_MODEL_OPTIONS,
            {0},
        },
    .examples = "tenon run model.tflite -i input.npy -o results\n"
                "tenon run int8.tflite -i cat.jpg --labels labels.txt\n"
                "tenon run float.tflite -i cat.jpg --normalize imagenet\n"
                "tenon run model.tosa -i a=a.npy -i b=b.npy --engine reference\n",
    .run = run,
};
