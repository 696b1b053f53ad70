/* The one option parser. getopt_long would accept abbreviations, which every later option could
 * then break. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "cli.h"

enum {
    HELP_COLUMN = 28
};

/* Finds "--name", "--name=value", "-n" or "-nvalue", and points *attached at any such value. */
static const cli_option *find_option(const cli_command *command, const char *word,
                                     const char **attached)
{
    for (const cli_option *option = command->options; option && option->name; option++) {
        size_t length = strlen(option->name);
        if (word[1] == '-' && strncmp(word + 2, option->name, length) == 0 &&
            (word[2 + length] == '\0' || word[2 + length] == '=')) {
            *attached = word[2 + length] ? word + 3 + length : NULL;
            return option;
        }
        if (word[1] == option->letter && (word[2] == '\0' || option->value)) {
            *attached = word[2] ? word + 2 : NULL;
            return option;
        }
    }
    return NULL;
}

/* Moves *at past a separate value. */
static tn_status parse_option(cli_args *args, int argc, char **argv, int *at, tn_error *err)
{
    const char *word = argv[*at], *value = NULL, *name = args->command->name;
    const cli_option *option = find_option(args->command, word, &value);
    if (!option)
        return tn_fail(err, TN_BAD_ARGUMENT, "%s has no option %s; see `tenon %s --help`", name,
                       word, name);
    if (!option->value && value)
        return tn_fail(err, TN_BAD_ARGUMENT, "--%s takes no value", option->name);
    if (option->value && !value && *at + 1 == argc)
        return tn_fail(err, TN_BAD_ARGUMENT, "%s needs a value: %s", word, option->value);
    if (!value)
        value = option->value ? argv[++*at] : "";
    args->given[args->given_count++] = (struct cli_given){option, value};
    return TN_OK;
}

tn_status cli_parse(const cli_command *command, int argc, char **argv, cli_args *args,
                    tn_error *err)
{
    *args = (cli_args){.command = command,
                       .operands = tn_alloc((size_t)argc, sizeof *args->operands),
                       .given = tn_alloc((size_t)argc, sizeof *args->given)};
    if (!args->operands || !args->given)
        return tn_fail_memory(err);
    bool options_ended = false;
    for (int at = 1; at < argc && !args->wants_help; at++) {
        const char *word = argv[at];
        if (options_ended || word[0] != '-' || word[1] == '\0')
            args->operands[args->operand_count++] = word;
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            args->wants_help = true;
        else
            TN_TRY(parse_option(args, argc, argv, &at, err));
    }
    if (args->wants_help)
        return TN_OK;
    if (args->operand_count < command->min_operands)
        return tn_fail(err, TN_BAD_ARGUMENT, "%s needs %s; see `tenon %s --help`", command->name,
                       command->operands, command->name);
    if (args->operand_count > command->max_operands)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "%s takes %s, and '%s' is extra; see `tenon %s --help`", command->name,
                       command->max_operands ? command->operands : "no operand",
                       args->operands[command->max_operands], command->name);
    return TN_OK;
}

void cli_args_free(cli_args *args)
{
    tn_free(args->operands);
    tn_free(args->given);
}

static void print_lines(const char *text, int first_indent, int indent)
{
    for (int spaces = first_indent; *text; spaces = indent) {
        int length = (int)strcspn(text, "\n");
        printf("%*s%.*s\n", spaces, "", length, text);
        text += length + (text[length] == '\n');
    }
}

void cli_print_help(const cli_command *command)
{
    printf("%s.\n\nUsage: tenon %s %s%s[OPTIONS]\n\nOptions:\n", command->summary, command->name,
           command->operands, *command->operands ? " " : "");
    for (const cli_option *option = command->options; option && option->name; option++) {
        int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        width += printf("--%s %s", option->name, option->value ? option->value : "");
        if (width >= HELP_COLUMN) {
            putchar('\n');
            width = 0;
        }
        print_lines(option->help, HELP_COLUMN - width, HELP_COLUMN);
    }
    printf("%-*sPrint this help\n\nExamples:\n", HELP_COLUMN, "  -h, --help");
    print_lines(command->examples, 2, 2);
}

const char *cli_text_at(const cli_args *args, const char *name, int index)
{
    for (int i = 0; i < args->given_count; i++)
        if (strcmp(args->given[i].option->name, name) == 0 && index-- == 0)
            return args->given[i].value;
    return NULL;
}

const char *cli_text(const cli_args *args, const char *name)
{
    for (int i = args->given_count - 1; i >= 0; i--)
        if (strcmp(args->given[i].option->name, name) == 0)
            return args->given[i].value;
    return NULL;
}

bool cli_flag(const cli_args *args, const char *name)
{
    return cli_text(args, name) != NULL;
}

tn_status cli_integer(const cli_args *args, const char *name, int min, int max, int *value,
                      tn_error *err)
{
    const char *text = cli_text(args, name);
    if (!text)
        return TN_OK;
    char *end;
    errno = 0;
    long number = strtol(text, &end, 10);
    if (end == text || *end || errno || number < min || number > max)
        return tn_fail(err, TN_BAD_ARGUMENT, "--%s is '%s', wanted a whole number from %d to %d",
                       name, text, min, max);
    *value = (int)number;
    return TN_OK;
}

tn_status cli_real(const cli_args *args, const char *name, double min, double max, double *value,
                   tn_error *err)
{
    const char *text = cli_text(args, name);
    if (!text)
        return TN_OK;
    char *end;
    double number = strtod(text, &end);
    if (end == text || *end || !(number >= min && number <= max))
        return tn_fail(err, TN_BAD_ARGUMENT, "--%s is '%s', wanted a number from %g to %g", name,
                       text, min, max);
    *value = number;
    return TN_OK;
}

tn_status cli_amount(const cli_args *args, const char *name, int thousand, uint64_t *value,
                     tn_error *err)
{
    static const char prefixes[] = "kmgt";
    const char *text = cli_text(args, name);
    if (!text)
        return TN_OK;
    char *end;
    double amount = strtod(text, &end);
    const char *prefix = *end ? strchr(prefixes, tolower((unsigned char)*end)) : NULL;
    for (const char *at = prefixes; prefix && at <= prefix; at++)
        amount *= thousand;
    end += prefix != NULL;
    bool ends = !*end || (thousand == 1024 && (!strcasecmp(end, "b") || !strcasecmp(end, "ib")));
    if (!ends || !(amount >= 1 && amount < 0x1p63))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "--%s is '%s', wanted a positive number, which may end in k, M, G or T",
                       name, text);
    *value = (uint64_t)amount;
    return TN_OK;
}

tn_status cli_choice(const cli_args *args, const char *name, const char *choices, int *value,
                     tn_error *err)
{
    const char *text = cli_text(args, name);
    if (!text)
        return TN_OK;
    const char *choice = choices;
    for (int position = 0; *choice; position++) {
        size_t length = strcspn(choice, "|");
        if (strlen(text) == length && strncmp(text, choice, length) == 0) {
            *value = position;
            return TN_OK;
        }
        choice += length + (choice[length] == '|');
    }
    return tn_fail(err, TN_BAD_ARGUMENT, "--%s is '%s', wanted %s", name, text, choices);
}
