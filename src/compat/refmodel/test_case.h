/* A test's graph and files, as desc.json and the flags together give them. */
#ifndef TN_COMPAT_REFMODEL_TEST_CASE_H
#define TN_COMPAT_REFMODEL_TEST_CASE_H

#include "compat/refmodel/desc.h"
#include "compat/refmodel/refmodel.h"

typedef struct tn_named_files {
    const char *key; /* desc.json's prefix for them */
    tn_text_list names, paths;
} tn_named_files;

/* A zeroed test case may be freed. */
typedef struct tn_test_case {
    tn_arena arena;
    json_t *desc;
    const char *graph_path, *output_dir;
    tn_named_files inputs, outputs, variables;
} tn_test_case;

/* Free the test case whatever the result. */
tn_status tn_test_case_open(const tn_refmodel_options *options, tn_test_case *test, tn_error *err);
void tn_test_case_free(tn_test_case *test);

/* Puts `prefix` before the last part of a path and `suffix` before its extension. NULL when memory
 * runs out. */
const char *tn_decorate_path(tn_arena *arena, const char *path, const char *prefix,
                             const char *suffix);

#endif
