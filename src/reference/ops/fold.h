/* Folds elements into a run of results, the lanes: what reductions and pools have in common. */
#ifndef TN_REFERENCE_OPS_FOLD_H
#define TN_REFERENCE_OPS_FOLD_H

#include "reference/ops/arithmetic.h"

typedef enum tn_ref_fold_kind {
    TN_FOLD_SUM,
    TN_FOLD_PRODUCT,
    TN_FOLD_MAX,
    TN_FOLD_MIN
} tn_ref_fold_kind;

typedef struct tn_ref_fold {
    const tn_ref_call *call;
    tn_ref_fold_kind kind;
    tn_tensor_view input, output;
    bool real, ignores_nan;
    int64_t zero_point; /* taken from each element of an integer sum */
    tn_range range;     /* of that sum */
    bool overflowed;

    size_t lanes;
    int64_t ints[TN_RUN];
    double floats[TN_RUN];
} tn_ref_fold;

void tn_ref_fold_prepare(tn_ref_fold *fold, const tn_ref_call *call, tn_ref_fold_kind kind);
void tn_ref_fold_begin(tn_ref_fold *fold, size_t lanes);
/* Lane i takes in input element start + i * step. */
void tn_ref_fold_add(tn_ref_fold *fold, size_t start, size_t step);
/* Writes the lanes from output element `start` on. */
tn_status tn_ref_fold_end(const tn_ref_fold *fold, size_t start);

#endif
