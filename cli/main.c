#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "cli.h"

static const cli_command *const commands[] = {
#define CLI_COMMAND(name) &cli_##name,
#include "commands.def"
#undef CLI_COMMAND
    NULL,
};

static void print_overview(FILE *stream)
{
    fputs("Tenon checks, converts and runs TFLite, Circle and TOSA models.\n\n"
          "Usage: tenon COMMAND [ARGUMENTS]\n\nCommands:\n",
          stream);
    for (size_t i = 0; commands[i]; i++)
        fprintf(stream, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExamples:\n"
          "  tenon info model.tflite\n"
          "  tenon run model.tflite -i photo.jpg --labels labels.txt\n"
          "  tenon convert model.tflite -o model.tosa\n\n"
          "`tenon COMMAND --help` describes a command, and `tenon --version` prints the version.\n"
          "Exit status: 0 success, 1 unpredictable result, 2 invalid model, 3 anything else.\n",
          stream);
}

static int finish(tn_status status, tn_error *err)
{
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == TN_OK)
        status = tn_fail(err, TN_IO_ERROR, "cannot write to standard output: %s", strerror(errno));
    if (status != TN_OK && err->message[0])
        fprintf(stderr, "tenon: %s\n", err->message);
    switch (status) {
    case TN_OK: return 0;
    case TN_UNPREDICTABLE: return 1;
    case TN_INVALID_MODEL: return 2;
    default: return 3;
    }
}

/* The limit takes in the command's own buffers, such as the inputs and outputs. */
static tn_status run_within_memory(const cli_args *args, tn_error *err)
{
    tn_options options = {0};
    TN_TRY(cli_shared_option(args, tn_option_named("max_memory"), &options, err));
    tn_budget budget;
    tn_budget_open(&budget, options.max_memory, 0);
    return tn_budget_close(&budget, args->command->run(args, err), err);
}

static int run_command(const cli_command *command, int argc, char **argv)
{
    if (command->run_raw)
        return command->run_raw(argc, argv);
    tn_error err = {0};
    cli_args args;
    tn_status status = cli_parse(command, argc, argv, &args, &err);
    args.all_commands = commands;
    if (status == TN_OK && args.wants_help)
        cli_print_help(command);
    else if (status == TN_OK)
        status = run_within_memory(&args, &err);
    cli_args_free(&args);
    return finish(status, &err);
}

static const cli_command *find_command(const char *name)
{
    for (size_t i = 0; commands[i]; i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

static const cli_command *find_imitation(const char *program_path)
{
    const char *slash = strrchr(program_path, '/');
    for (size_t i = 0; commands[i]; i++)
        if (commands[i]->program_name &&
            strcmp(commands[i]->program_name, slash ? slash + 1 : program_path) == 0)
            return commands[i];
    return NULL;
}

int main(int argc, char **argv)
{
    cli_prepare_process();
    const cli_command *command = argc > 0 ? find_imitation(argv[0]) : NULL;
    if (command)
        return run_command(command, argc, argv);
    if (argc < 2) {
        print_overview(stderr);
        return 3;
    }
    if ((command = find_command(argv[1])))
        return run_command(command, argc - 1, argv + 1);

    tn_error err = {0};
    bool help = !strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
    if (help && argc > 2 && (command = find_command(argv[2])))
        return run_command(command, 2, (char *[]){argv[2], "--help", NULL});
    if (help)
        print_overview(stdout);
    else if (strcmp(argv[1], "--version") == 0)
        printf("tenon %s\n", tn_version());
    else
        tn_fail(&err, TN_BAD_ARGUMENT, "'%s' is not a command; `tenon --help` lists them", argv[1]);
    return finish(err.status, &err);
}
