#include "cli.h"
#include "tools/model_files.h"

static tn_status convert(const cli_args *args, tn_error *err)
{
    const char *path = cli_text(args, "output");
    if (!path)
        return tn_fail(err, TN_BAD_ARGUMENT, "convert needs -o FILE; see `tenon convert --help`");
    const tn_format *format;
    TN_TRY(tn_choose_output_format(cli_text(args, "to"), path, &format, err));
    tn_options options;
    tn_model *model;
    TN_TRY(cli_load_model(args, args->operands[0], &options, &model, err));

    tn_buffer notes = {0};
    tn_write_options how = {.compile = &options, .exact = cli_flag(args, "exact"), .notes = &notes};
    tn_status status = tn_write_model_file(model, format, &how, path, err);
    if (status == TN_OK)
        status = cli_print_buffer(stderr, &notes, err);
    tn_buffer_free(&notes);
    tn_model_free(model);
    return status;
}

const cli_command cli_convert = {
    .name = "convert",
    .summary = "Write a model in another format",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const cli_option[]){
            {"output", 'o', "FILE", "Where to write. Its extension chooses the format"},
            {"to", 0, "FORMAT", "The format, whatever the extension"},
            {"exact", 0, NULL, "Refuse what the format can only say approximately"},
            CLI_MODEL_OPTIONS,
            {0},
        },
    .examples = "tenon convert model.tflite -o model.tosa\n"
                "tenon convert model.tflite -o model.circle\n",
    .run = convert,
};
