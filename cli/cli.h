/* The frame of the command. Each subcommand is one file that defines a cli_command, and one row
 * in commands.def. Results go to standard output, and messages to standard error. */
#ifndef TN_CLI_CLI_H
#define TN_CLI_CLI_H

#include <stdio.h>

#include "jobs/run/runner.h"
#include "tools/json.h"
#include "tools/labels.h"

/* A list of options ends with a row that has no name. */
typedef struct cli_option {
    const char *name;  /* without its dashes */
    char letter;       /* its short form, or 0 */
    const char *value; /* what help calls its value; NULL when it takes none */
    const char *help;  /* may hold line breaks */
} cli_option;

typedef struct cli_args cli_args;

typedef struct cli_command {
    const char *name;
    const char *summary;  /* one line */
    const char *operands; /* for help: "MODEL" */
    int min_operands, max_operands;
    const cli_option *options; /* its own; one may give a shared option other help */
    unsigned shared;           /* the groups of model/options.def that it takes */
    const char *examples;      /* lines, each ending in a line break */
    /* main prints a failure's message, unless it is empty, and picks the exit status. */
    tn_status (*run)(const cli_args *args, tn_error *err);

    /* For a command that imitates another program, in place of all the above but the name and the
     * summary: it reads its own arguments (argv[0] is its name) and returns the exit status. */
    int (*run_raw)(int argc, char **argv);
    const char *program_name; /* being called by this name selects the command */
} cli_command;

#define CLI_COMMAND(name) extern const cli_command cli_##name;
#include "commands.def"
#undef CLI_COMMAND

/* Arguments (arguments.c). Options are asked for by their long names. */

struct cli_args {
    const cli_command *command;
    const cli_command *const *all_commands; /* then NULL; for those that describe the others */
    const char **operands;
    int operand_count;
    const cli_option **given; /* the uses of one option stand together, in order */
    const char **values;      /* of each */
    int given_count;
    bool wants_help;
};

/* argv[0] is the command's name. Free `args` whatever the result. */
tn_status cli_parse(const cli_command *command, int argc, char **argv, cli_args *args,
                    tn_error *err);
void cli_args_free(cli_args *args);
/* Its own options, then the shared ones. NULL past the end. */
const cli_option *cli_option_at(const cli_command *command, size_t index);
void cli_print_help(const cli_command *command);

bool cli_flag(const cli_args *args, const char *name);
/* The last value given, or NULL. */
const char *cli_text(const cli_args *args, const char *name);
/* All the values given. */
tn_words cli_words(const cli_args *args, const char *name);
/* These three leave *value alone when the option is absent. `choices` is "fast|reference", and the
 * value is a position in it. */
tn_status cli_integer(const cli_args *args, const char *name, int min, int max, int *value,
                      tn_error *err);
tn_status cli_choice(const cli_args *args, const char *name, const char *choices, int *value,
                     tn_error *err);
tn_status cli_real(const cli_args *args, const char *name, double min, double max, double *value,
                   tn_error *err);

/* The process (process.c). */

/* Makes Ctrl-C and its like leave no temporary file, and Jansson allocate as the library does. */
void cli_prepare_process(void);

/* Models and their inputs (requests.c). */

#define CLI_MODEL_GROUPS (TN_FOR_READING | TN_FOR_LOWERING)
#define CLI_RUN_GROUPS (CLI_MODEL_GROUPS | TN_FOR_RUNNING | TN_FOR_ENGINES)

/* clang-format off */
/* Rows in the command's own syntax, which several subcommands share. */
#define CLI_SHAPE_OPTION \
    {"shape", 0, "[NAME=]1,224,224,3", "An input's shape, in place of the file's"}
#define CLI_PORT_OPTIONS \
    CLI_SHAPE_OPTION, \
    {"io-quant", 0, "NAME=SCALE,ZP", "What the integers of a TOSA model's input or output stand for.\n" \
                                     "NAME may be a position: input_0, output_0"}
#define CLI_READING_OPTIONS \
    {"normalize", 0, TN_NORMALISATION_NAMES, "How the model takes pixels, if it does not say"}, \
    {"mean", 0, "M[,M,M]", "With --std: a pixel of 0 to 255, or a number x, is (x - M) / S"}, \
    {"std", 0, "S[,S,S]", "See --mean"}, \
    {"background", 0, TN_GROUND_NAMES, "What lies behind a picture's transparent parts"}, \
    {"numbers", 0, TN_TEXT_NUMBERS_NAMES, "What whole numbers in text are, for a quantised input"}
#define CLI_INPUT_OPTIONS \
    {"input", 'i', "[NAME=]FILE", "A .npy file, a picture, a sound, numbers in text, or raw bytes.\n" \
                                  "Unnamed inputs go in the model's order"}, \
    CLI_READING_OPTIONS
#define CLI_LABELS_OPTION \
    {"labels", 0, "FILE", "Class names, as lines, CSV or JSON (default: the model's own)"}
#define CLI_JSON_OPTION {"json", 0, NULL, "Print JSON"}
/* clang-format on */

/* Each reads whichever of its options the command has. */
tn_status cli_shared_option(const cli_args *args, const tn_option *option, tn_options *options,
                            tn_error *err);
tn_status cli_shared_options(const cli_args *args, tn_options *options, tn_error *err);
tn_status cli_reading_options(const cli_args *args, tn_input_options *options, tn_error *err);
tn_status cli_model_request(const cli_args *args, const char *path, tn_model_request *request,
                            tn_error *err);
tn_status cli_input_request(const cli_args *args, tn_input_request *request, tn_error *err);

/* Both take the first operand. The options borrow from the model. */
tn_status cli_load_model(const cli_args *args, tn_options *options, tn_model **out_model,
                         tn_error *err);
/* Prints how the inputs were read. Close the runner whatever the result. */
tn_status cli_open_runner(const cli_args *args, tn_invention invention, tn_runner *runner,
                          tn_error *err);

/* Printing (print.c). */

/* As fprintf for one line, or a part of one, with control characters made harmless. For anything
 * that holds a name from a file. */
void cli_print(FILE *stream, const char *format, ...) TN_PRINTF(2, 3);
/* Prints many lines likewise, and frees `text`, unless it has run out of memory. */
tn_status cli_print_buffer(FILE *stream, tn_buffer *text, tn_error *err);
/* Appends a name as at most `width` characters, leaving out its middle if need be. */
void cli_append_column(tn_buffer *text, const char *name, size_t width, bool pads);
/* Prints and releases `json`. NULL stands for a failed allocation. */
tn_status cli_print_json(json_t *json, tn_error *err);

typedef struct cli_label {
    char text[32];
} cli_label;
cli_label cli_dashed(const char *name);     /* "--threads" */
cli_label cli_bytes_text(uint64_t bytes);   /* "3.58 MB" */
cli_label cli_count_text(uint64_t count);   /* "301 M" */
cli_label cli_seconds_text(double seconds); /* "12.4 ms" */

#endif
