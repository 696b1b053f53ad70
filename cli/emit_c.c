#include <string.h>

#include "cli.h"
#include "jobs/emit.h"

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

static tn_status plan(const cli_args *args, tn_emit_job *job, tn_error *err)
{
    tn_options options;
    tn_model *model;
    TN_TRY(cli_load_model(args, &options, &model, err));
    tn_status status = tn_prepare_emission(model, &options, job, err);
    tn_model_free(model);
    return status;
}

static tn_status emit(const cli_args *args, tn_emit_job *job, tn_runner *host, tn_error *err)
{
    TN_TRY(plan(args, job, err));
    if (cli_flag(args, "selftest"))
        TN_TRY(cli_open_runner(args, TN_INVENT_FOR_TIMING, host, err));
    TN_TRY(tn_write_emission(job, host->context, err));
    json_t *written = json_array();
    for (int file = 0; file < TN_FILE_COUNT; file++)
        if (job->paths[file].size)
            written = tn_json_push(written, tn_json_text(job->paths[file].data));
    tn_status status = written ? report(args, &job->emitted, written, err) : tn_fail_memory(err);
    json_decref(written);
    return status;
}

static tn_status emit_c(const cli_args *args, tn_error *err)
{
    const char *folder = cli_text(args, "output"), *slash = strrchr(args->operands[0], '/');
    if (!folder || !*folder)
        return tn_fail(err, TN_BAD_ARGUMENT, "emit-c needs -o DIR; see `tenon emit-c --help`");
    if (cli_flag(args, "input") && !cli_flag(args, "selftest"))
        return tn_fail(err, TN_BAD_ARGUMENT, "--input is for the self-test; give --selftest too");
    tn_emit_job job = {folder,
                       {.name = cli_flag(args, "name") ? cli_text(args, "name") : "model",
                        .source = slash ? slash + 1 : args->operands[0],
                        .main = cli_flag(args, "main")}};
    tn_runner host = {0};
    tn_status status = emit(args, &job, &host, err);
    tn_runner_close(&host);
    tn_emit_job_free(&job);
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
            {"main", 0, NULL, "Add a host program that takes raw input files, then output files"},
            {"selftest", 0, NULL, "Add NAME_selftest(), with one input and its expected output"},
            CLI_INPUT_OPTIONS,
            CLI_PORT_OPTIONS,
            CLI_JSON_OPTION,
            {0},
        },
    .shared = CLI_MODEL_GROUPS | TN_FOR_RUNNING | TN_FOR_FIRMWARE,
    .examples = "tenon emit-c kws.tflite -o firmware/kws --name kws --selftest\n"
                "tenon emit-c model.tflite -o out --main && cc -O2 out/*.c -lm\n",
    .run = emit_c,
};
