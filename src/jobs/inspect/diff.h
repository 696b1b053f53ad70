/* Where two runs part. */
#ifndef TN_JOBS_INSPECT_DIFF_H
#define TN_JOBS_INSPECT_DIFF_H

#include "jobs/inspect/pairing.h"
#include "tools/array.h"

#define TN_DEFAULT_FLOAT_TOLERANCE 1e-4
#define TN_DEFAULT_MIN_SNR_DB 20.0
#define TN_MAGNIFIED_ROUNDING_DB 60.0

typedef struct tn_diff_rules {
    tn_tolerance tolerance;
    /* A layer parts below min_snr_db, and not at its first mismatch. This comes to hold by itself
     * when the two runs encode their numbers differently. */
    bool by_snr;
    double min_snr_db;
    /* LOG, a difference or a quotient can magnify the last bits in which its operands differ. With
     * this, floats from such operands part only below TN_MAGNIFIED_ROUNDING_DB. */
    bool allows_magnified_rounding;
} tn_diff_rules;

typedef enum tn_diff_verdict {
    TN_UNPAIRED,
    TN_IDENTICAL,
    TN_CLOSE,
    TN_PARTED,
    TN_SIZES_DIFFER
} tn_diff_verdict;

typedef struct tn_diff_row {
    const tn_traced *traced;
    tn_partner partner;
    tn_diff_verdict verdict;
    tn_difference difference; /* if paired, and of one size */
} tn_diff_row;

typedef struct tn_diff {
    tn_diff_rules rules;
    tn_diff_row *rows; /* in the first run's order, without what constants alone give */
    size_t count, paired, identical, parted;
    size_t paired_layers;            /* not counting the inputs */
    const tn_diff_row *first_parted; /* NULL when none parts */
    /* Of that layer: whether some input has no partner, so that the cause may lie before it, and
     * the first constant operand that is not its partner's. */
    bool follows_unpaired;
    const tn_value *changed_constant;
    tn_difference constant_difference;
    int run; /* from 1; for the caller to set */
} tn_diff;

/* The result lives in `arena`, and borrows from the trace and the partners. */
tn_status tn_diff_layers(const tn_trace *trace, const tn_partner *partners, tn_diff_rules rules,
                         tn_arena *arena, tn_diff *diff, tn_error *err);

/* Contents for `tensor` that stand for the same real numbers as another model's input. */
tn_status tn_convert_input(tn_contents from, const tn_value *tensor, tn_array *array,
                           tn_error *err);

#endif
