#include <string.h>

#include "cli.h"
#include "firmware.h"
#include "jobs/emit.h"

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

static tn_status run_on_host(const cli_args *args, const tn_program *program, cli_runner *runner,
                             tn_emit_options *options, tn_error *err)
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
    return tn_prepare_selftest(program, runner->context, options, err);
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
    tn_buffer paths[TN_FILE_COUNT] = {0};
    tn_status status =
        tn_emit_folder(program, options, cli_text(args, "output"), &emitted, paths, err);
    json_t *written = json_array();
    for (int file = 0; file < TN_FILE_COUNT; file++) {
        if (paths[file].size)
            written = tn_json_push(written, tn_json_text(paths[file].data));
        tn_buffer_free(&paths[file]);
    }
    if (status == TN_OK)
        status = written ? report(args, &emitted, written, err) : tn_fail_memory(err);
    json_decref(written);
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
    tn_status status =
        cli_flag(args, "selftest") ? run_on_host(args, program, &runner, &options, err) : TN_OK;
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
            CLI_LOOP_LIMIT_OPTION,
            CLI_MODEL_OPTIONS,
            CLI_JSON_OPTION,
            {0},
        },
    .examples = "tenon emit-c kws.tflite -o firmware/kws --name kws --selftest\n"
                "tenon emit-c model.tflite -o out --main && cc -O2 out/*.c -lm\n",
    .run = emit_c,
};
