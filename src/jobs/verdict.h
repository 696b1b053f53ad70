/* Everything that is wrong with a model, where compiling stops at the first. */
#ifndef TN_JOBS_VERDICT_H
#define TN_JOBS_VERDICT_H

#include "model/formats/tosa.h"
#include "tosa/check.h"

typedef struct tn_finding {
    tn_status status; /* TN_OK for a note */
    tn_origin origin; /* op_name is NULL when no one node is at fault */
    const char *rule, *message;
} tn_finding;

/* A zeroed verdict is "valid". It owns its strings. */
typedef struct tn_verdict {
    /* The gravest finding's: TN_UNPREDICTABLE, then TN_INVALID_MODEL, then TN_UNSUPPORTED. */
    tn_status status;
    tn_finding *findings;
    size_t finding_count, finding_capacity;
    bool has_needs; /* false when the model could not be brought to TOSA */
    tn_tosa_needs needs;
    const char *function; /* being judged, where there are several */
    tn_arena arena;
    bool out_of_memory;
} tn_verdict;

/* `level` is "8k", "none" or NULL. Each of `features` is a list of profiles and extensions. */
tn_status tn_parse_target(const char *level, tn_words features, tn_check_options *out_target,
                          tn_error *err);

/* `options` is not NULL. Of `target`, the level and the features are used, and for a TOSA model any
 * version. Fails only if no verdict could be reached. Free the verdict whatever the result. */
tn_status tn_model_judge(const tn_model *model, const tn_options *options,
                         const tn_check_options *target, tn_verdict *verdict, tn_error *err);
/* Records `err` as a finding. One that says nothing of the model, such as TN_NO_MEMORY, is
 * returned instead. */
tn_status tn_verdict_add_error(tn_verdict *verdict, const char *rule, tn_error *err);
void tn_verdict_free(tn_verdict *verdict);

/* "valid", "unpredictable", "error" or "unsupported". */
const char *tn_verdict_name(tn_status status);

#endif
