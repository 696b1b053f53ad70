/* The man page, written from the tables that the parser and the help use. */
#include <string.h>

#include "cli.h"

static void print_escaped(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (at == text || at[-1] == '\n')
            fputs("\\&", stdout); /* or a dot would start a request */
        switch (*at) {
        case '\\': fputs("\\e", stdout); break;
        case '-': fputs("\\-", stdout); break;
        case '\'': fputs("\\(aq", stdout); break;
        case '`': fputs("\\(ga", stdout); break;
        default: putchar(*at);
        }
    }
}

static void print_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_escaped(text);
    fputs(after, stdout);
}

static void print_option(const cli_option *option)
{
    puts(".TP");
    if (option->letter)
        printf("\\fB\\-%c\\fR, ", option->letter);
    print_between("\\fB\\-\\-", option->name, "\\fR");
    if (option->value)
        print_between(" \\fI", option->value, "\\fR");
    print_between("\n", option->help, "\n");
}

static void print_command(const cli_command *command)
{
    print_between(".SS tenon ", command->name, "");
    print_between(*command->operands ? " " : "", command->operands, "\n");
    print_between("", command->summary, ".\n");
    if (command->program_name)
        print_between("A link to tenon named \\fB", command->program_name,
                      "\\fR runs this command.\n");
    const cli_option *option;
    for (size_t place = 0; (option = cli_option_at(command, place)); place++)
        print_option(option);
    print_between(".PP\nExamples:\n.RS 4\n.nf\n", command->examples, ".fi\n.RE\n");
}

static tn_status manual(const cli_args *args, tn_error *err)
{
    (void)err;
    printf(".TH TENON 1 \"\" \"tenon %s\" \"User Commands\"\n", tn_version());
    fputs(".SH NAME\n"
          "tenon \\- check, convert and run TFLite, Circle and TOSA models\n"
          ".SH SYNOPSIS\n"
          ".B tenon\n.I COMMAND\n.RI [ ARGUMENTS ]\n.br\n"
          ".B tenon\n.RI [ COMMAND ]\n.B \\-\\-help\n.br\n"
          ".B tenon \\-\\-version\n"
          ".SH DESCRIPTION\n"
          "Tenon lowers a neural network to TOSA and checks it against the specification.\n"
          "It then runs the model, or compiles it to plain C.\n"
          "A model's format is found from its contents.\n"
          "Results go to standard output, and messages to standard error.\n"
          ".SH COMMANDS\n",
          stdout);
    for (const cli_command *const *command = args->all_commands; *command; command++)
        print_command(*command);
    fputs(
        ".SH ENVIRONMENT\n"
        ".TP\n.B TENON_ISA\n"
        "The most advanced instruction set to use, such as portable, avx2 or neon.\n"
        ".SH EXIT STATUS\n"
        "These hold unless a command's examples give its own.\n"
        ".TP\n.B 0\nSuccess.\n"
        ".TP\n.B 1\nTOSA leaves the result unpredictable.\n"
        ".TP\n.B 2\nThe model is invalid.\n"
        ".TP\n.B 3\nAnything else: usage, an unreadable file, an unsupported operator, a limit.\n",
        stdout);
    return TN_OK;
}

const cli_command cli_manual = {
    .name = "manual",
    .summary = "Print the man page",
    .operands = "",
    .examples = "tenon manual | man -l -\n",
    .run = manual,
};
