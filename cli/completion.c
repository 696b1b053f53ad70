/* Completion scripts, written from the tables that the parser and the help use. */
#include <string.h>

#include "cli.h"

#define SHELLS "bash|zsh|fish"

typedef enum value_kind {
    ANY_TEXT,
    CHOICE,
    FOLDER,
    PATH
} value_kind;

/* By what the help calls the value. */
static value_kind kind_of(const char *value)
{
    if (strstr(value, "FILE") || strstr(value, "MODEL"))
        return PATH;
    if (strcmp(value, "DIR") == 0)
        return FOLDER;
    return strchr(value, '|') ? CHOICE : ANY_TEXT;
}

static value_kind kind_of_operands(const cli_command *command)
{
    return command->max_operands == 0 || command->operands[0] == '-' ? ANY_TEXT
           : kind_of(command->operands) == CHOICE                    ? CHOICE
                                                                     : PATH;
}

static void print_choices(const char *before, const char *choices, const char *after)
{
    fputs(before, stdout);
    for (; *choices; choices++)
        putchar(*choices == '|' ? ' ' : *choices);
    fputs(after, stdout);
}

/* For the inside of single quotes, on one line. Each of `special` gets a backslash. */
static void print_quoted(const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            printf("\\%c", *text);
        else if (*text == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*text == '\n' ? ' ' : *text);
    }
}

static void print_command_names(const cli_command *const *commands)
{
    for (const cli_command *const *command = commands; *command; command++)
        printf("%s ", (*command)->name);
}

static void print_bash_value(value_kind kind, const char *choices)
{
    if (kind == CHOICE)
        print_choices("offer=(-W '", choices, "') ;;\n");
    else
        printf("offer=(%s) ;;\n", kind == PATH ? "-f" : kind == FOLDER ? "-d" : "-W ''");
}

static void print_bash_command(const cli_command *command)
{
    printf("    %s)\n        case $previous,$word in\n", command->name);
    const cli_option *option;
    for (size_t place = 0; (option = cli_option_at(command, place)); place++) {
        if (!option->value)
            continue;
        printf("        --%s,*", option->name);
        if (option->letter)
            printf("|-%c,*", option->letter);
        printf(") ");
        print_bash_value(kind_of(option->value), option->value);
    }
    printf("        *,-*) offer=(-W '");
    for (size_t place = 0; (option = cli_option_at(command, place)); place++)
        printf("--%s ", option->name);
    printf("--help') ;;\n        *) ");
    print_bash_value(kind_of_operands(command), command->operands);
    printf("        esac ;;\n");
}

static void print_bash(const cli_command *const *commands)
{
    printf("_tenon() {\n"
           "    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}\n"
           "    local command=${COMP_WORDS[1]} offer line\n"
           "    # Bash makes three words of --option=value, and of NAME=FILE.\n"
           "    if [[ $word == = ]]; then\n"
           "        word=\n"
           "    elif [[ $previous == = ]]; then\n"
           "        previous=${COMP_WORDS[COMP_CWORD-2]}\n"
           "    fi\n"
           "    ((COMP_CWORD > 1)) || command=\n"
           "    case $command in\n");
    for (const cli_command *const *command = commands; *command; command++)
        print_bash_command(*command);
    printf("    *) offer=(-W '");
    print_command_names(commands);
    printf("--help --version') ;;\n"
           "    esac\n"
           "    [[ ${offer[0]} == -W ]] || compopt -o filenames 2>/dev/null\n"
           "    COMPREPLY=()\n"
           "    while IFS= read -r line; do\n"
           "        COMPREPLY+=(\"$line\")\n"
           "    done < <(compgen \"${offer[@]}\" -- \"$word\")\n"
           "}\n"
           "complete -F _tenon tenon\n");
}

/* The end of one of _arguments' specifications. */
static void print_zsh_value(value_kind kind, const char *value)
{
    putchar(':');
    print_quoted(value, ":\\");
    if (kind == CHOICE)
        print_choices(":(", value, ")");
    else
        printf(":%s", kind == PATH ? "_files" : kind == FOLDER ? "_files -/" : " ");
}

static void print_zsh_option(const cli_option *option, bool is_short)
{
    if (is_short)
        printf("        '*-%c%s[", option->letter, option->value ? "+" : "");
    else
        printf("        '*--%s%s[", option->name, option->value ? "=" : "");
    print_quoted(option->help, "[]\\");
    putchar(']');
    if (option->value)
        print_zsh_value(kind_of(option->value), option->value);
    printf("' \\\n");
}

static void print_zsh_command(const cli_command *command)
{
    printf("    %s) _arguments -S \\\n", command->name);
    const cli_option *option;
    for (size_t place = 0; (option = cli_option_at(command, place)); place++) {
        print_zsh_option(option, false);
        if (option->letter)
            print_zsh_option(option, true);
    }
    printf("        '--help[Print the help]'");
    if (kind_of_operands(command) != ANY_TEXT) {
        printf(" '*");
        print_zsh_value(kind_of_operands(command), command->operands);
        putchar('\'');
    }
    printf(" ;;\n");
}

static void print_zsh(const cli_command *const *commands)
{
    printf("#compdef tenon\n_tenon() {\n    local -a subcommands=(\n");
    for (const cli_command *const *command = commands; *command; command++) {
        printf("        '%s:", (*command)->name);
        print_quoted((*command)->summary, "\\");
        printf("'\n");
    }
    printf("        '--help:List the commands' '--version:Print the version')\n"
           "    if ((CURRENT == 2)); then\n"
           "        _describe command subcommands\n"
           "        return\n"
           "    fi\n"
           "    shift words\n"
           "    ((CURRENT--))\n"
           "    case $words[1] in\n");
    for (const cli_command *const *command = commands; *command; command++)
        print_zsh_command(*command);
    printf("    esac\n}\n"
           "# Loaded from $fpath, this file is itself the function, and has to complete at once.\n"
           "if [[ $funcstack[1] == _tenon ]]; then _tenon \"$@\"; else compdef _tenon tenon; fi\n");
}

static void print_fish_value(value_kind kind, const char *choices)
{
    if (kind == CHOICE)
        print_choices(" -f -a '", choices, "'");
    else
        fputs(kind == PATH     ? " -F"
              : kind == FOLDER ? " -f -a '(__fish_complete_directories)'"
                               : " -f",
              stdout);
}

static void print_fish_description(const char *text)
{
    printf(" -d '");
    print_quoted(text, "\\");
    printf("'\n");
}

static void print_fish_command(const cli_command *command)
{
    printf("complete -c tenon -n __tenon_command_is -f -a %s", command->name);
    print_fish_description(command->summary);
    printf("complete -c tenon -n '__tenon_command_is %s'", command->name);
    print_fish_value(kind_of_operands(command), command->operands);
    putchar('\n');
    const cli_option *option;
    for (size_t place = 0; (option = cli_option_at(command, place)); place++) {
        printf("complete -c tenon -n '__tenon_command_is %s' -l %s", command->name, option->name);
        if (option->letter)
            printf(" -s %c", option->letter);
        if (option->value) {
            printf(" -r");
            print_fish_value(kind_of(option->value), option->value);
        }
        print_fish_description(option->help);
    }
}

static void print_fish(const cli_command *const *commands)
{
    printf("function __tenon_command_is\n"
           "    set -l words (commandline -opc)\n"
           "    test \"$words[2]\" = \"$argv\"\n"
           "end\n"
           "complete -c tenon -l help -d 'Print the help'\n"
           "complete -c tenon -n __tenon_command_is -l version -d 'Print the version'\n");
    for (const cli_command *const *command = commands; *command; command++)
        print_fish_command(*command);
}

static tn_status completion(const cli_args *args, tn_error *err)
{
    const char *shell = args->operands[0];
    if (strcmp(shell, "bash") == 0)
        print_bash(args->all_commands);
    else if (strcmp(shell, "zsh") == 0)
        print_zsh(args->all_commands);
    else if (strcmp(shell, "fish") == 0)
        print_fish(args->all_commands);
    else
        return tn_fail(err, TN_BAD_ARGUMENT, "the shell is '%s', wanted " SHELLS, shell);
    return TN_OK;
}

const cli_command cli_completion = {
    .name = "completion",
    .summary = "Print a script that completes these commands in a shell",
    .operands = SHELLS,
    .min_operands = 1,
    .max_operands = 1,
    .examples = "source <(tenon completion bash)\n"
                "tenon completion fish > ~/.config/fish/completions/tenon.fish\n",
    .run = completion,
};
