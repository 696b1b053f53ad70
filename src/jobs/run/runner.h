/* A model ready to run on the user's files, with a buffer for each input and output. */
#ifndef TN_JOBS_RUN_RUNNER_H
#define TN_JOBS_RUN_RUNNER_H

#include "jobs/run/request.h"

typedef struct tn_runner_input {
    const char *path; /* NULL when none was given */
    tn_file file;     /* open from compiling until it is read */
    tn_array array;
} tn_runner_input;

/* What an input without a file gets. */
typedef enum tn_invention {
    TN_INVENT_NOTHING,
    TN_INVENT_FOR_TIMING,   /* see tn_invent_input */
    TN_INVENT_FOR_COMPARING /* integers too narrow to be indices are random without a scale too */
} tn_invention;

/* Zeroed, it may be closed. */
typedef struct tn_runner {
    tn_model *model;
    tn_options options;
    tn_program *program;
    tn_context *context;
    const tn_graph *graph; /* the model's entry; once compiled, the program's interface */
    tn_arena arena;
    tn_runner_input *inputs;
    size_t input_count;
    void **outputs;
    tn_buffer notes;      /* on how the inputs were read, once all have been */
    double input_seconds; /* spent on reading or inventing them */
    bool has_invented_inputs;
} tn_runner;

/* Loads, compiles, reads the inputs and binds them. With an invention the default is one thread.
 * Close the runner whatever the result. */
tn_status tn_runner_open(const tn_model_request *model, const tn_input_request *inputs,
                         tn_invention invention, tn_runner *runner, tn_error *err);
/* The steps of that, in order, for a job that has more to do between them. */
tn_status tn_runner_load(const tn_model_request *request, tn_runner *runner, tn_error *err);
tn_status tn_runner_name_inputs(tn_runner *runner, tn_words files, tn_error *err);
tn_status tn_runner_compile(tn_runner *runner, tn_error *err);
tn_status tn_runner_read_inputs(tn_runner *runner, const tn_input_options *given,
                                tn_invention invention, tn_error *err);
tn_status tn_runner_bind(tn_runner *runner, tn_error *err);

tn_status tn_runner_run(tn_runner *runner, tn_error *err);
/* With as many rows as the last run gave. */
tn_value tn_runner_output(const tn_runner *runner, size_t index);
/* Passes on a job's status, and adds to the message if invented inputs may be its cause. */
tn_status tn_runner_explain(const tn_runner *runner, tn_status status, tn_error *err);
void tn_runner_close(tn_runner *runner);

/* Options for each input of `graph`, from those given and the model's metadata. `is_picture` says
 * which inputs are given pictures (input_options.c). */
tn_status tn_options_for_inputs(tn_runner *runner, const tn_graph *graph,
                                const tn_input_options *given, const bool *is_picture,
                                tn_input_options **out_options, tn_error *err);
/* The same for the files that a compiled runner has open. */
tn_status tn_options_for_files(tn_runner *runner, const tn_input_options *given,
                               tn_input_options **out_options, tn_error *err);

#endif
