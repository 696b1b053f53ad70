/* The one option parser. getopt_long would accept abbreviations, which every later option could
 * then break. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cli.h"

enum {
    HELP_COLUMN = 28
};

static const struct {
    tn_option_group group;
    cli_option option;
} shared_options[] = {
#define TN_OPTION(name, type, kind, most, group, setter, flag, value, help)                        \
    {TN_FOR_##group, {flag, 0, value, help}},
#include "model/options.def"
#undef TN_OPTION
};

static bool has_own(const cli_command *command, const char *name)
{
    for (const cli_option *own = command->options; own && own->name; own++)
        if (strcmp(own->name, name) == 0)
            return true;
    return false;
}

const cli_option *cli_option_at(const cli_command *command, size_t index)
{
    for (const cli_option *own = command->options; own && own->name; own++)
        if (index-- == 0)
            return own;
    for (size_t i = 0; i < TN_COUNT_OF(shared_options); i++)
        if (command->shared & shared_options[i].group &&
            !has_own(command, shared_options[i].option.name) && index-- == 0)
            return &shared_options[i].option;
    return NULL;
}

/* Finds "--name", "--name=value", "-n" or "-nvalue", and points *attached at any such value. */
static const cli_option *find_option(const cli_command *command, const char *word,
                                     const char **attached)
{
    const cli_option *option;
    for (size_t place = 0; (option = cli_option_at(command, place)); place++) {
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

static void record(cli_args *args, const cli_option *option, const char *value)
{
    bool is_repeated = cli_flag(args, option->name);
    int at = args->given_count++;
    for (; is_repeated && args->given[at - 1] != option; at--) {
        args->given[at] = args->given[at - 1];
        args->values[at] = args->values[at - 1];
    }
    args->given[at] = option;
    args->values[at] = value;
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
    record(args, option, value);
    return TN_OK;
}

tn_status cli_parse(const cli_command *command, int argc, char **argv, cli_args *args,
                    tn_error *err)
{
    *args = (cli_args){.command = command,
                       .operands = tn_alloc((size_t)argc, sizeof *args->operands),
                       .given = tn_alloc((size_t)argc, sizeof *args->given),
                       .values = tn_alloc((size_t)argc, sizeof *args->values)};
    if (!args->operands || !args->given || !args->values)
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
    tn_free(args->values);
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
    const cli_option *option;
    for (size_t place = 0; (option = cli_option_at(command, place)); place++) {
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

tn_words cli_words(const cli_args *args, const char *name)
{
    tn_words words = {0};
    for (int i = 0; i < args->given_count; i++)
        if (strcmp(args->given[i]->name, name) == 0 && words.count++ == 0)
            words.items = &args->values[i];
    return words;
}

const char *cli_text(const cli_args *args, const char *name)
{
    tn_words words = cli_words(args, name);
    return words.count ? words.items[words.count - 1] : NULL;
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

tn_status cli_choice(const cli_args *args, const char *name, const char *choices, int *value,
                     tn_error *err)
{
    const char *text = cli_text(args, name);
    return text ? tn_parse_choice(cli_dashed(name).text, text, choices, value, err) : TN_OK;
}
