/* Runs TOSA tests as Arm's tosa_reference_model does: one, or a whole tree. */
#ifndef TN_COMPAT_REFMODEL_REFMODEL_H
#define TN_COMPAT_REFMODEL_REFMODEL_H

#include <stdio.h>

#include "model/model.h"
#include "tosa/features.h"
#include "tosa/versions/version.h"

/* What the log tells of, by the names of Arm's debug masks. */
enum {
    TN_LOG_CONFIG = 1 << 0,
    TN_LOG_GT = 1 << 1, /* the files read and written */
    TN_LOG_OP = 1 << 2
};

/* Comma-separated lists that replace desc.json's. Either may be NULL. */
typedef struct tn_tensor_flags {
    const char *names, *files;
} tn_tensor_flags;

/* Zeroed options give the defaults. */
typedef struct tn_refmodel_options {
    const char *test_desc; /* NULL: desc.json, which need not exist if the rest says everything */
    const char *flatbuffer_dir, *output_dir; /* NULL: the folder of test_desc */
    const char *tosa_file;
    tn_tensor_flags inputs, outputs, variables;
    const char *custom_op_library;

    bool validate_only, skip_evaluation, skip_outputs;
    bool read_variables, precise, dump_intermediates;
    bool has_level; /* without one, the default of the file's own release */
    tn_tosa_level level;
    tn_options shared; /* for each test */

    FILE *log; /* for intermediates, warnings and log_topics; may be NULL */
    unsigned log_topics;
    int float_width, float_decimals; /* of the intermediates in the log */
} tn_refmodel_options;

/* Returns TOSA's outcome (TN_OK, TN_UNPREDICTABLE or TN_INVALID_MODEL), or what kept it from being
 * known. `out_expected`, which may be NULL, receives the outcome that the test expects. */
tn_status tn_refmodel_run(const tn_refmodel_options *options, tn_status *out_expected,
                          tn_error *err);

/* "valid", "unpredictable", "error", or for any other status "not run". */
const char *tn_outcome_name(tn_status status);

typedef struct tn_batch_case {
    const char *name; /* its folder, from the root of the tree; "." for the root */
    tn_status outcome, expected;
    char *message; /* NULL when it is valid */
    double seconds;
} tn_batch_case;

/* A zeroed batch is empty and may be freed. */
typedef struct tn_batch {
    tn_arena arena;
    const char *root;
    tn_batch_case *cases; /* sorted by name */
    size_t count, capacity;
    double seconds;
} tn_batch;

/* Finds every desc.json under `root`. Free the batch whatever the result. */
tn_status tn_batch_find(const char *root, tn_batch *batch, tn_error *err);

/* Runs the cases on options->shared.threads threads, or on all cores for 0. options->output_dir, if
 * set, receives a copy of the tree's layout. `progress` may be NULL; calls to it never overlap. */
typedef void tn_batch_progress(size_t done, size_t failed, size_t count);
void tn_batch_run(tn_batch *batch, const tn_refmodel_options *options, tn_batch_progress *progress);

tn_status tn_batch_write_junit(const tn_batch *batch, const char *path, tn_error *err);
tn_file_owner tn_junit_owner_of(const char *path);
void tn_batch_free(tn_batch *batch);

#endif
