/* Prints a plan for firmware as C99 that needs no heap, no OS and no Tenon. */
#ifndef TN_EMIT_EMIT_H
#define TN_EMIT_EMIT_H

#include "plan/plan.h"

typedef struct tn_emit_options {
    const char *name;          /* starts every file, function and macro */
    const char *source;        /* the model's file name, for comments */
    const tn_graph *interface; /* whose inputs and outputs carry the user's names and scales */
    bool main;
    /* For a self-test, or NULL: a buffer for each of the plan's inputs, and what a first run
     * makes of them. */
    const void *const *test_inputs, *const *test_outputs;
} tn_emit_options;

typedef enum tn_emitted_file {
    TN_FILE_HEADER,
    TN_FILE_CODE,
    TN_FILE_WEIGHTS,
    TN_FILE_KERNELS_HEADER,
    TN_FILE_KERNELS,
    TN_FILE_SELFTEST,
    TN_FILE_MAIN,
    TN_FILE_COUNT
} tn_emitted_file;

typedef struct tn_emitted {
    tn_buffer files[TN_FILE_COUNT]; /* those not asked for are empty */
    size_t arena_bytes, state_bytes, weight_bytes;
} tn_emitted;

/* What follows the name in that file's name: "_weights.c". */
const char *tn_emitted_suffix(tn_emitted_file file);

/* Every file's first line has this, after the name of the model's file. */
#define TN_EMIT_MARK "Written by `tenon emit-c`"

tn_status tn_emit_check_name(const char *name, tn_error *err);

/* Fails with TN_UNSUPPORTED, naming every such operator, if any has no kernel. Free `emitted`
 * whatever the result. */
tn_status tn_emit_plan(const tn_plan *plan, const tn_emit_options *options, tn_emitted *emitted,
                       tn_error *err);
void tn_emitted_free(tn_emitted *emitted);

#endif
