#include "jobs/convert.h"

#include "cli.h"

static tn_status convert(const cli_args *args, tn_error *err)
{
    tn_convert_job job = {.path = cli_text(args, "output"),
                          .format_name = cli_text(args, "to"),
                          .pass_lists = cli_words(args, "passes"),
                          .optimise = cli_flag(args, "optimise"),
                          .verify = cli_flag(args, "verify"),
                          .exact = cli_flag(args, "exact")};
    if (!job.path || !*job.path)
        return tn_fail(err, TN_BAD_ARGUMENT, "convert needs -o FILE; see `tenon convert --help`");
    TN_TRY(tn_prepare_conversion(&job, err));
    if (job.verify && !job.optimise && !job.pass_lists.count)
        return tn_fail(err, TN_BAD_ARGUMENT, "--verify checks passes; give -O or --passes too");
    tn_options options;
    tn_model *model;
    TN_TRY(cli_load_model(args, &options, &model, err));
    tn_status status = tn_convert(model, &options, &job, err);
    if (status == TN_OK)
        status = cli_print_buffer(stderr, &job.notes, err);
    tn_convert_job_free(&job);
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
            CLI_SHAPE_OPTION,
            {0},
        },
    .shared = CLI_MODEL_GROUPS | TN_FOR_RUNNING,
    .examples = "tenon convert model.tflite -o model.tosa\n"
                "tenon convert model.tflite -o model.tosa --signature encode --shape 1,128\n"
                "tenon convert model.tflite -o model.circle -O --verify\n"
                "tenon convert model.circle -o package --to nnpackage\n",
    .run = convert,
};
