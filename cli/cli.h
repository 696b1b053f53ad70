/* The frame of the command. Each subcommand is one file that defines a cli_command, and one row
 * in commands.def. Results go to standard output, and messages to standard error. */
#ifndef TN_CLI_CLI_H
#define TN_CLI_CLI_H

#include <stdio.h>

#include "model/model.h"
#include "tools/inputs.h"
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
    const cli_option *options;
    const char *examples; /* lines, each ending in a line break */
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

/* All of them, then NULL. */
extern const cli_command *const cli_commands[];

/* Arguments (arguments.c). Options are asked for by their long names. */

struct cli_args {
    const cli_command *command;
    const char **operands;
    int operand_count;
    struct cli_given {
        const cli_option *option;
        const char *value;
    } * given;
    int given_count;
    bool wants_help;
    bool defers_io_quant; /* the command calls cli_apply_io_quant itself */
};

/* argv[0] is the command's name. Free `args` whatever the result. */
tn_status cli_parse(const cli_command *command, int argc, char **argv, cli_args *args,
                    tn_error *err);
void cli_args_free(cli_args *args);
void cli_print_help(const cli_command *command);

bool cli_flag(const cli_args *args, const char *name);
/* The last value given, or NULL. */
const char *cli_text(const cli_args *args, const char *name);
/* Value `index` of an option that may be repeated; NULL past the end. */
const char *cli_text_at(const cli_args *args, const char *name, int index);
/* These three leave *value alone when the option is absent. `choices` is "fast|reference", and the
 * value is a position in it. */
tn_status cli_integer(const cli_args *args, const char *name, int min, int max, int *value,
                      tn_error *err);
tn_status cli_choice(const cli_args *args, const char *name, const char *choices, int *value,
                     tn_error *err);
tn_status cli_real(const cli_args *args, const char *name, double min, double max, double *value,
                   tn_error *err);
/* Likewise for a positive amount, which may end in k, M, G or T: powers of `thousand`. */
tn_status cli_amount(const cli_args *args, const char *name, int thousand, uint64_t *value,
                     tn_error *err);

/* The process (process.c). */

/* Makes Ctrl-C and its like leave no temporary file, and Jansson allocate as the library does. */
void cli_prepare_process(void);

/* Models (models.c). */

/* clang-format off */
/* Rows that several commands share. */
#define CLI_TOSA_VERSION_OPTION \
    {"tosa-version", 0, "VERSION", "What wrote a .tosa file that does not say: 0.30, 1.0-draft, ..."}
#define CLI_MAX_MEMORY_OPTION \
    {"max-memory", 0, "SIZE", "The most memory to allocate, as in 500M or 2G (default: the machine's)"}
#define CLI_LOOP_LIMIT_OPTION \
    {"loop-limit", 0, "N", "The most loop iterations and branches in one run (default: no limit)"}
#define CLI_GRAPH_OPTIONS \
    {"shape", 0, "[NAME=]1,224,224,3", "An input's shape, in place of the file's"}, \
    {"signature", 0, "NAME", "One of the model's signatures, in place of its first graph"}, \
    CLI_TOSA_VERSION_OPTION, \
    {"rounding", 0, "tensorflow|litert|micro", "Whose reference kernels to equal (default tensorflow)"}, \
    CLI_MAX_MEMORY_OPTION
#define CLI_MODEL_OPTIONS \
    CLI_GRAPH_OPTIONS, \
    {"io-quant", 0, "NAME=SCALE,ZP", "What the integers of a TOSA model's input or output stand for.\n" \
                                     "NAME may be a position: input_0, output_0"}
#define CLI_ENGINE_OPTION \
    {"engine", 0, "fast|reference", "Tuned kernels (the default), or the specification's plain loops"}
#define CLI_PRECISION_OPTION \
    {"precision", 0, "fp32|bf16", "bf16 lets float layers use the CPU's faster, coarser products"}
#define CLI_ENGINE_OPTIONS \
    CLI_ENGINE_OPTION, \
    CLI_PRECISION_OPTION, \
    {"threads", 0, "N", "The most threads for one run (default: the CPUs, up to 8; bench: 1)"}, \
    CLI_LOOP_LIMIT_OPTION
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

/* Reads whichever of those options the command has, and loads the model at `path`. The options
 * then borrow from the model. */
tn_status cli_load_model(const cli_args *args, const char *path, tn_options *options,
                         tn_model **out_model, tn_error *err);

/* Gives each --io-quant to whichever of the models it suits, which must be at least one. `other`
 * may be NULL. */
tn_status cli_apply_io_quant(const cli_args *args, tn_model *model, tn_model *other, tn_error *err);

/* Shares out the values of a repeated [NAME=]VALUE option among the inputs of `graph`. Unnamed
 * ones fill the free places in order. `values` has a zeroed place for each input. */
tn_status cli_assign_to_inputs(const cli_args *args, const char *option, const tn_model *model,
                               const tn_graph *graph, const char **values, tn_error *err);

typedef struct cli_input {
    const char *path; /* NULL when none was given */
    tn_file file;     /* open from compiling until it is read */
    tn_array array;
} cli_input;

/* A model ready to run, with a buffer for each input and output (runner.c). */
typedef struct cli_runner {
    tn_model *model;
    tn_options options;
    tn_program *program;
    tn_context *context;
    const tn_graph *graph; /* the model's entry; once compiled, the program's interface */
    tn_arena arena;
    cli_input *inputs;
    size_t input_count;
    void **outputs;
    double input_seconds; /* spent on reading or inventing the inputs */
    /* Those too narrow to be indices are then random without a scale too, in place of 0. */
    bool invents_narrow_integers;
    bool has_invented_inputs;
} cli_runner;

/* Compiles the first operand and reads the files of CLI_INPUT_OPTIONS. `for_timing` invents
 * the inputs that have no file, and makes one thread the default. Close the runner whatever the
 * result. */
tn_status cli_runner_open(const cli_args *args, bool for_timing, cli_runner *runner, tn_error *err);
/* The steps of that, in order, for a command that has more to do between them. */
tn_status cli_runner_load(const cli_args *args, const char *path, cli_runner *runner,
                          tn_error *err);
tn_status cli_runner_name_inputs(const cli_args *args, cli_runner *runner, tn_error *err);
tn_status cli_runner_compile(cli_runner *runner, tn_error *err);
tn_status cli_runner_read_inputs(const cli_args *args, bool invents, cli_runner *runner,
                                 tn_error *err);
void cli_runner_bind_inputs(cli_runner *runner);
/* `step_seconds` is the executor's, and may be NULL. */
tn_status cli_runner_run(cli_runner *runner, double *step_seconds, tn_error *err);
/* Passes on a command's status, and adds to the message if invented inputs may be its cause. */
tn_status cli_runner_explain(const cli_runner *runner, tn_status status, tn_error *err);
void cli_runner_close(cli_runner *runner);

/* How inputs are read (input_options.c). */

/* Gives options for each input of `graph`, from CLI_READING_OPTIONS and the model's metadata.
 * `is_picture` says which inputs are given pictures. */
tn_status cli_input_options(const cli_args *args, cli_runner *runner, const tn_graph *graph,
                            const bool *is_picture, tn_input_options **out_options, tn_error *err);
/* The same for the files that a compiled runner has open. */
tn_status cli_options_for_files(const cli_args *args, cli_runner *runner,
                                tn_input_options **out_options, tn_error *err);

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
cli_label cli_bytes_text(uint64_t bytes);   /* "3.58 MB" */
cli_label cli_count_text(uint64_t count);   /* "301 M" */
cli_label cli_seconds_text(double seconds); /* "12.4 ms" */

#endif
