#include <string.h>

#include "cli.h"
#include "jobs/equivalence.h"
#include "jobs/optimise.h"
#include "tools/model_files.h"

static tn_status choose_passes(const cli_args *args, const tn_format *format,
                               tn_pass_options *passes, tn_error *err)
{
    *passes = (tn_pass_options){.standard = cli_flag(args, "optimise"),
                                .for_tflite = strcmp(format->name, "tflite") == 0};
    const char *list;
    for (int i = 0; (list = cli_text_at(args, "passes", i)); i++)
        TN_TRY(tn_name_passes(list, passes, err));
    if (cli_flag(args, "verify") && !passes->standard && !cli_flag(args, "passes"))
        return tn_fail(err, TN_BAD_ARGUMENT, "--verify checks passes; give -O or --passes too");
    return TN_OK;
}

/* Replaces *model, if any pass is asked for. */
static tn_status optimise(const cli_args *args, const tn_pass_options *passes,
                          const tn_write_options *how, tn_model **model, tn_error *err)
{
    if (!passes->standard && !cli_flag(args, "passes"))
        return TN_OK;
    tn_model *original = *model;
    tn_status status = tn_model_optimise(original, passes, model, how->notes, err);
    if (status == TN_OK && cli_flag(args, "verify"))
        status = tn_check_passes(original, *model, passes, how->compile, how->notes, err);
    tn_model_free(original);
    return status;
}

static tn_status convert(const cli_args *args, tn_error *err)
{
    const char *path = cli_text(args, "output");
    if (!path)
        return tn_fail(err, TN_BAD_ARGUMENT, "convert needs -o FILE; see `tenon convert --help`");
    const tn_format *format;
    TN_TRY(tn_choose_output_format(cli_text(args, "to"), path, &format, err));
    tn_pass_options passes;
    TN_TRY(choose_passes(args, format, &passes, err));
    tn_options options;
    tn_model *model;
    TN_TRY(cli_load_model(args, args->operands[0], &options, &model, err));
    passes.rounding = options.rounding;

    tn_buffer notes = {0};
    tn_write_options how = {.compile = &options, .exact = cli_flag(args, "exact"), .notes = &notes};
    tn_status status = optimise(args, &passes, &how, &model, err);
    if (status == TN_OK)
        status = tn_write_model_file(model, format, &how, path, err);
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
            {"optimise", 'O', NULL, "Run the passes that leave results unchanged"},
            {"passes", 0, "NAME,...", "Run these passes, under circle2circle's names"},
            {"verify", 0, NULL, "Run the model before and after the passes, and compare"},
            CLI_LOOP_LIMIT_OPTION,
            CLI_GRAPH_OPTIONS,
            {0},
        },
    .examples = "tenon convert model.tflite -o model.tosa\n"
                "tenon convert model.tflite -o model.tosa --signature encode --shape 1,128\n"
                "tenon convert model.tflite -o model.circle -O --verify\n"
                "tenon convert model.circle -o package --to nnpackage\n",
    .run = convert,
};
