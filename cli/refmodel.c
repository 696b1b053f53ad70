#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"
#include "refmodel_batch.h"

enum {
    EXIT_BAD_COMMAND_LINE = 1, /* as with Arm's model, and after --help too */
    EXIT_NO_OUTCOME = 3,       /* where Arm's model aborts */
    MOST_DIGITS = 99
};

/* The version of the specification that Tenon follows, as Arm's model spells it. */
#define MODEL_VERSION "1.1.0d"

/* Arm's model takes an empty value as none. */
static const char *text_of(const cli_args *args, const char *name)
{
    const char *text = cli_text(args, name);
    return text && *text ? text : NULL;
}

/* Sets *differs if the option is given and its truth is not `usual`. */
static tn_status read_switch(const cli_args *args, const char *name, bool usual, bool *differs,
                             tn_error *err)
{
    int value = usual;
    TN_TRY(cli_integer(args, name, 0, INT_MAX, &value, err));
    *differs = (value != 0) != usual;
    return TN_OK;
}

static tn_status read_float_format(const cli_args *args, tn_refmodel_options *options,
                                   tn_error *err)
{
    const char *text = cli_text(args, "fp_format");
    char *end;
    long width = strtol(text ? text : "0.5", &end, 10), decimals = 6;
    if (*end == '.')
        decimals = strtol(end + 1, &end, 10);
    if (*end || width < -MOST_DIGITS || width > MOST_DIGITS || decimals < 0 ||
        decimals > MOST_DIGITS)
        return tn_fail(err, TN_BAD_ARGUMENT, "--fp_format is '%s', wanted WIDTH.DECIMALS", text);
    options->float_width = (int)width;
    options->float_decimals = (int)decimals;
    return TN_OK;
}

static tn_status read_log_topics(const cli_args *args, unsigned *topics, tn_error *err)
{
    static const struct {
        const char *name;
        unsigned topics;
    } masks[] = {{"CONFIG", TN_LOG_CONFIG}, {"GT", TN_LOG_GT}, {"OP", TN_LOG_OP}, {"ALL", ~0U}};
    tn_words lists = cli_words(args, "debugmask");
    for (size_t i = 0; i < lists.count; i++) {
        const char *text = lists.items[i];
        for (size_t length, m; *text; text += length + (text[length] == ',')) {
            length = strcspn(text, ",");
            for (m = 0; m < TN_COUNT_OF(masks); m++)
                if (strlen(masks[m].name) == length && strncmp(masks[m].name, text, length) == 0)
                    break;
            if (m == TN_COUNT_OF(masks))
                return tn_fail(err, TN_BAD_ARGUMENT,
                               "--debugmask has '%.*s', wanted CONFIG, GT, OP or ALL", (int)length,
                               text);
            *topics |= masks[m].topics;
        }
    }
    return TN_OK;
}

/* Arm's model takes the level, unlike the topics, in either case. */
static tn_status apply_log_level(const cli_args *args, unsigned *topics, tn_error *err)
{
    static const char *const levels[] = {"NONE", "INFO", "IFACE", "LOW", "MED", "HIGH"};
    const char *text = text_of(args, "loglevel");
    for (size_t i = 0; i < TN_COUNT_OF(levels); i++) {
        if (!text || strcasecmp(text, levels[i]) == 0) {
            *topics = i ? *topics : 0;
            return TN_OK;
        }
    }
    return tn_fail(err, TN_BAD_ARGUMENT,
                   "--loglevel is '%s', wanted NONE, INFO, IFACE, LOW, MED or HIGH", text);
}

static tn_status check_batch_flags(const cli_args *args, tn_error *err)
{
    static const char *const for_one_test[] = {
        "test_desc", "flatbuffer_dir", "tosa_file",     "ifm_name",      "ifm_file",
        "ofm_name",  "ofm_file",       "variable_name", "variable_file", "input_tensor_file"};
    if (!cli_flag(args, "batch"))
        return cli_flag(args, "junit") ? tn_fail(err, TN_BAD_ARGUMENT, "--junit needs --batch")
                                       : TN_OK;
    for (size_t i = 0; i < TN_COUNT_OF(for_one_test); i++)
        if (cli_flag(args, for_one_test[i]))
            return tn_fail(err, TN_BAD_ARGUMENT, "--%s is for one test, and cannot go with --batch",
                           for_one_test[i]);
    return TN_OK;
}

static tn_status read_options(const cli_args *args, tn_refmodel_options *options, tn_error *err)
{
    const char *inputs = text_of(args, "ifm_file");
    *options = (tn_refmodel_options){
        .test_desc = text_of(args, "test_desc"),
        .flatbuffer_dir = text_of(args, "flatbuffer_dir"),
        .output_dir = text_of(args, "output_dir"),
        .tosa_file = text_of(args, "tosa_file"),
        .inputs = {text_of(args, "ifm_name"), inputs ? inputs : text_of(args, "input_tensor_file")},
        .outputs = {text_of(args, "ofm_name"), text_of(args, "ofm_file")},
        .variables = {text_of(args, "variable_name"), text_of(args, "variable_file")},
        .custom_op_library = text_of(args, "custom_op_lib_path"),
        .has_level = cli_flag(args, "tosa_level"),
    };
    int level = TN_LEVEL_NONE;
    TN_TRY(cli_choice(args, "tosa_level", "NONE|EIGHTK", &level, err));
    options->level = (tn_tosa_level)level;
    TN_TRY(cli_shared_options(args, &options->shared, err));
    TN_TRY(read_switch(args, "eval", true, &options->skip_evaluation, err));
    TN_TRY(read_switch(args, "output_tensors", true, &options->skip_outputs, err));
    TN_TRY(read_switch(args, "validate_only", false, &options->validate_only, err));
    TN_TRY(read_switch(args, "dump_intermediates", false, &options->dump_intermediates, err));
    TN_TRY(read_switch(args, "precise_mode", false, &options->precise, err));
    TN_TRY(read_switch(args, "initialize_variable_tensor_from_numpy", false,
                       &options->read_variables, err));
    TN_TRY(read_float_format(args, options, err));
    TN_TRY(read_log_topics(args, &options->log_topics, err));
    TN_TRY(apply_log_level(args, &options->log_topics, err));
    return check_batch_flags(args, err);
}

static tn_status run_tests(const cli_args *args, tn_refmodel_options *options, tn_error *err)
{
    const char *log_path = text_of(args, "logfile"), *batch = cli_text(args, "batch");
    if (!(options->log = log_path ? fopen(log_path, "w") : stderr))
        return tn_fail(err, TN_IO_ERROR, "%s: %s", log_path, strerror(errno));
    if (options->dump_intermediates && !log_path)
        setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    tn_status status = batch ? cli_run_batch(batch, cli_text(args, "junit"), options, err)
                             : tn_refmodel_run(options, NULL, err);
    if (log_path && fclose(options->log) != 0 && status == TN_OK)
        return tn_fail(err, TN_IO_ERROR, "%s: %s", log_path, strerror(errno));
    return status;
}

static int run_parsed(const cli_args *args, tn_refmodel_options *options)
{
    if (cli_flag(args, "version")) {
        printf("Model version " MODEL_VERSION " (tenon %s)\n", tn_version());
        if (args->given_count == 1)
            return TN_OK;
    }
    tn_error err = {0};
    tn_status status = run_tests(args, options, &err);
    if (status != TN_OK && err.message[0])
        fprintf(stderr, "tenon: %s\n", err.message);
    /* Scripts look for these lines of Arm's. */
    if ((status == TN_UNPREDICTABLE || status == TN_INVALID_MODEL) && !cli_flag(args, "batch"))
        fprintf(stderr, "Graph result: %s.\n",
                status == TN_UNPREDICTABLE ? "UNPREDICTABLE" : "ERROR");
    return status <= TN_INVALID_MODEL ? (int)status : EXIT_NO_OUTCOME;
}

static int run(int argc, char **argv)
{
    /* Arm's parser lets this switch have a value. Tenon always stops at a failed REQUIRE. */
    static char bare_switch[] = "--terminate_early";
    for (int i = 1; i < argc; i++)
        if (strncmp(argv[i], "--terminate_early=", sizeof bare_switch) == 0)
            argv[i] = bare_switch;

    tn_error err = {0};
    cli_args args;
    tn_refmodel_options options;
    int exit_status = EXIT_BAD_COMMAND_LINE;
    tn_status status = cli_parse(&cli_refmodel, argc, argv, &args, &err);
    if (status == TN_OK && args.wants_help)
        cli_print_help(&cli_refmodel);
    else if (status == TN_OK && read_options(&args, &options, &err) == TN_OK)
        exit_status = run_parsed(&args, &options);
    else
        fprintf(stderr, "tenon: %s\n", err.message);
    cli_args_free(&args);
    return exit_status;
}

static const cli_option flags[] = {
    {"test_desc", 0, "FILE", "The test's description (default desc.json)"},
    {"flatbuffer_dir", 0, "DIR",
     "Has the graph, inputs and variables (default: the test's folder)"},
    {"output_dir", 0, "DIR", "Receives the outputs (default: the test's folder)"},
    {"tosa_file", 0, "FILE", "The graph. This and the next six replace desc.json's entries"},
    {"ifm_name", 0, "NAME,...", "The inputs"},
    {"ifm_file", 0, "FILE,...", "Their .npy files"},
    {"ofm_name", 0, "NAME,...", "The outputs"},
    {"ofm_file", 0, "FILE,...", "Their .npy files"},
    {"variable_name", 0, "NAME,...", "The variables"},
    {"variable_file", 0, "FILE,...", "Their .npy files, which are written after the run"},
    {"input_tensor_file", 'i', "FILE,...", "The same as --ifm_file"},
    {"initialize_variable_tensor_from_numpy", 0, "0|1", "Read the variables' files first"},
    {"tosa_level", 0, "NONE|EIGHTK", "The limits to check (default EIGHTK; NONE before TOSA 1.0)"},
    {"precise_mode", 'p', "0|1", "Compute floats in float64, and write bounds if the test has any"},
    {"validate_only", 0, "0|1", "Only check the graph"},
    {"eval", 0, "0|1", "With 0, only check the graph and read the inputs"},
    {"output_tensors", 0, "0|1", "With 0, write no files"},
    {"dump_intermediates", 0, "0|1", "Log every tensor, and save each under intermediates/"},
    {"fp_format", 0, "W.D", "The width and decimals of floats in the log (default 0.5)"},
    {"debugmask", 'd', "TOPIC,...", "What to log: CONFIG, GT (files), OP or ALL"},
    {"loglevel", 'l', "LEVEL", "NONE (the default), or to log: INFO, IFACE, LOW, MED or HIGH"},
    {"logfile", 'o', "FILE", "Where to log (default: standard error)"},
    {"terminate_early", 0, NULL, "No effect: a run always stops at a failed REQUIRE"},
    {"operator_fbs", 0, "FILE", "No effect: JSON graphs need no schema"},
    {"custom_op_lib_path", 0, "FILE", "Not loaded: only Tenon's own CUSTOM operators run"},
    {"version", 'v', NULL, "Print the version"},
    {"engine", 0, "fast|reference",
     "Tuned kernels (the default), or the specification's plain loops"},
    {"batch", 0, "DIR", "Run every test under DIR, and compare with what each expects"},
    {"junit", 0, "FILE", "The batch's report (default: junit.xml in --output_dir, or in DIR)"},
    {"threads", 0, "N", "The most threads (default 1; for a batch, all cores)"},
    {0},
};

const cli_command cli_refmodel = {
    .name = "refmodel",
    .summary = "Run TOSA tests as Arm's tosa_reference_model does",
    .operands = "--test_desc FILE",
    .max_operands = INT_MAX, /* Arm's ignores them */
    .options = flags,
    .shared = TN_FOR_READING | TN_FOR_RUNNING,
    .examples = "tenon refmodel --test_desc case/desc.json\n"
                "tenon refmodel --tosa_file add.tosa --ifm_name a,b --ifm_file a.npy,b.npy \\\n"
                "  --ofm_name sum --ofm_file sum.npy\n"
                "tenon refmodel --batch tests --output_dir results\n"
                "# Exit status: 0 valid, 1 unpredictable or bad flags, 2 error, 3 could not run\n",
    .run_raw = run,
    .program_name = "tosa_reference_model",
};
