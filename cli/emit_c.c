#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "cli.h"
#include "emit/emit.h"
#include "firmware.h"

static tn_status compile(const cli_args *args, const tn_firmware *firmware,
                         tn_program **out_program, tn_error *err)
{
    tn_options options;
    tn_model *model;
    TN_TRY(cli_load_model(args, args->operands[0], &options, &model, err));
    options.firmware = firmware;
    tn_status status = tn_program_compile(model, &options, out_program, err);
    tn_model_free(model);
    return status;
}

static bool has_floats(const tn_module *module)
{
    for (size_t i = 0; i < module->value_count; i++)
        if (tn_dtype_is_float(module->values[i]->dtype) && !module->values[i]->data)
            return true;
    return false;
}

/* Integers are expected as the host's own plan gives them. That plan sums floats in another order,
 * which could flip a later rounding, so with floats the firmware's plan runs here instead. */
static tn_status run_on_host(const cli_args *args, const tn_program *program, cli_runner *runner,
                             tn_error *err)
{
    const tn_graph *interface = program->interface;
    TN_TRY(cli_runner_open(args, true, runner, err));
    for (size_t i = 0; i < interface->input_count; i++) {
        const tn_shape *given = &runner->graph->inputs[i]->shape;
        if (!tn_shape_equal(given, &interface->inputs[i]->shape))
            return tn_fail(err, TN_BAD_ARGUMENT, "input %zu is %s, wanted %s; see --shape", i,
                           tn_shape_text(given).text,
                           tn_shape_text(&interface->inputs[i]->shape).text);
    }
    if (!has_floats(program->tosa))
        return cli_runner_run(runner, NULL, err);
    tn_context *context;
    TN_TRY(tn_context_open(program, &context, err));
    tn_status status =
        tn_context_execute(context, runner->context->inputs, runner->context->outputs, NULL, err);
    tn_context_free(context);
    return status;
}

/* An earlier model's self-test or program would be compiled with this one by a wildcard. */
static tn_status remove_stale(const char *path, tn_emitted_file kind, tn_error *err)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return TN_OK;
    tn_file file;
    TN_TRY(tn_file_open(path, &file, err));
    bool is_stale = tn_emit_wrote_caller(kind, file.bytes);
    tn_file_close(&file);
    if (is_stale && remove(path) != 0)
        return tn_fail(err, TN_IO_ERROR, "%s: cannot remove: %s", path, strerror(errno));
    return TN_OK;
}

/* Adds each file's path to `paths`. */
static tn_status write_files(const char *folder, const char *name, const tn_emitted *emitted,
                             json_t *paths, tn_error *err)
{
    tn_status status = tn_make_folder(folder, err);
    for (int file = 0; file < TN_FILE_COUNT && status == TN_OK; file++) {
        tn_bytes text = tn_buffer_bytes(&emitted->files[file]);
        tn_buffer path = {0};
        tn_buffer_printf(&path, "%s%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                         name, tn_emitted_suffix((tn_emitted_file)file));
        status = tn_buffer_status(&path, err);
        if (status == TN_OK)
            status = text.size ? tn_file_write(path.data, &text, 1, err)
                               : remove_stale(path.data, (tn_emitted_file)file, err);
        if (status == TN_OK && text.size &&
            json_array_append_new(paths, tn_json_text(path.data)) != 0)
            status = tn_fail_memory(err);
        tn_buffer_free(&path);
    }
    return status;
}

static tn_status report(const cli_args *args, const tn_emitted *emitted, json_t *paths,
                        tn_error *err)
{
    if (cli_flag(args, "json"))
        return cli_print_json(json_pack("{sIsIsIsO}", "arena_bytes",
                                        (json_int_t)emitted->arena_bytes, "state_bytes",
                                        (json_int_t)emitted->state_bytes, "weight_bytes",
                                        (json_int_t)emitted->weight_bytes, "files", paths),
                              err);
    printf("Arena    %zu bytes of RAM, %s the inputs and outputs\n", emitted->arena_bytes,
           cli_flag(args, "caller-buffers") ? "without" : "with");
    if (emitted->state_bytes)
        printf("State    %zu bytes of RAM\n", emitted->state_bytes);
    printf("Weights  %zu bytes of flash\n", emitted->weight_bytes);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        cli_print(stdout, "%-9s%s", i ? "" : "Wrote", json_string_value(json_array_get(paths, i)));
        printf("\n");
    }
    return TN_OK;
}

static tn_status emit(const cli_args *args, const tn_program *program,
                      const tn_emit_options *options, tn_error *err)
{
    tn_emitted emitted;
    json_t *paths = json_array();
    tn_status status = tn_emit_plan(program->plan, options, &emitted, err);
    if (status != TN_OK)
        tn_error_in_model(err, program->model);
    if (status == TN_OK)
        status = write_files(cli_text(args, "output"), options->name, &emitted, paths, err);
    if (status == TN_OK)
        status = report(args, &emitted, paths, err);
    json_decref(paths);
    tn_emitted_free(&emitted);
    return status;
}

static tn_status emit_c(const cli_args *args, tn_error *err)
{
    const char *folder = cli_text(args, "output"), *slash = strrchr(args->operands[0], '/');
    if (!folder || !*folder)
        return tn_fail(err, TN_BAD_ARGUMENT, "emit-c needs -o DIR; see `tenon emit-c --help`");
    if (cli_flag(args, "input") && !cli_flag(args, "selftest"))
        return tn_fail(err, TN_BAD_ARGUMENT, "--input is for the self-test; give --selftest too");
    tn_emit_options options = {.name = cli_flag(args, "name") ? cli_text(args, "name") : "model",
                               .source = slash ? slash + 1 : args->operands[0],
                               .main = cli_flag(args, "main")};
    TN_TRY(tn_emit_check_name(options.name, err));
    tn_firmware firmware;
    TN_TRY(cli_read_firmware(args, &firmware, err));
    tn_program *program;
    TN_TRY(compile(args, &firmware, &program, err));
    options.interface = program->interface;

    cli_runner runner = {0};
    tn_status status = TN_OK;
    if (cli_flag(args, "selftest") &&
        (status = run_on_host(args, program, &runner, err)) == TN_OK) {
        options.test_inputs = runner.context->inputs;
        options.test_outputs = (const void *const *)runner.context->outputs;
    }
    if (status == TN_OK)
        status = emit(args, program, &options, err);
    cli_runner_close(&runner);
    tn_program_free(program);
    return status;
}

const cli_command cli_emit_c = {
    .name = "emit-c",
    .summary = "Compile a model to plain C for a microcontroller",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const cli_option[]){
            {"output", 'o', "DIR", "Where to write the sources"},
            {"name", 0, "NAME", "What files, functions and macros start with (default model)"},
            CLI_FIRMWARE_OPTIONS,
            {"main", 0, NULL, "Add a host program that takes raw input files, then output files"},
            {"selftest", 0, NULL, "Add NAME_selftest(), with one input and its expected output"},
            CLI_INPUT_OPTIONS,
            CLI_MODEL_OPTIONS,
            CLI_JSON_OPTION,
            {0},
        },
    .examples = "tenon emit-c kws.tflite -o firmware/kws --name kws --selftest\n"
                "tenon emit-c model.tflite -o out --main && cc -O2 out/*.c -lm\n",
    .run = emit_c,
};
