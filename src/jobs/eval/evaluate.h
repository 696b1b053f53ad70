/* Runs a classifier over a data set, and counts what it gets right. */
#ifndef TN_JOBS_EVAL_EVALUATE_H
#define TN_JOBS_EVAL_EVALUATE_H

#include "jobs/eval/data_set.h"

/* How many classes an output tells apart: one for each score, and two for a lone score. 0 if it
 * holds no scores. */
size_t tn_scored_classes(const tn_value *output);

typedef struct tn_eval_job {
    const tn_program *program; /* for one thread: each worker has a context of it */
    const tn_data_set *set;
    size_t output, class_count;
    const tn_input_options *input_options; /* for each input */
    bool leaves_out_skipped;               /* otherwise they count as wrong */
    int threads;
    void (*progress)(size_t done, size_t total); /* on the calling thread; may be NULL */
} tn_eval_job;

typedef struct tn_confusion {
    uint32_t truth, guess;
    size_t count;
} tn_confusion;

typedef struct tn_class_tally {
    size_t samples, right, guessed;
    const tn_confusion *worst; /* its commonest mistake, or NULL */
} tn_class_tally;

typedef struct tn_skipped {
    size_t sample;
    const char *message; /* which names the sample */
} tn_skipped;

typedef struct tn_evaluation {
    size_t scored, top1, top5;
    size_t counted; /* what those two are shares of */
    tn_class_tally *classes;
    tn_confusion *cells; /* those above 0, by truth and then guess */
    size_t cell_count;
    tn_skipped *skipped;
    size_t skipped_count;
    const char *notes; /* how the first scored sample was read, in lines */
    double seconds;
    tn_arena arena;
} tn_evaluation;

/* A sample that cannot be read or run, or scores NaN, is skipped; only if all are is that a
 * failure. The result does not depend on the threads. Free it whatever the status. */
tn_status tn_evaluate(const tn_eval_job *job, tn_evaluation *result, tn_error *err);
/* Fails if the figures are not the model's accuracy: samples were skipped, or the data numbers its
 * classes otherwise than the model. */
tn_status tn_check_evaluation(const tn_eval_job *job, const tn_evaluation *result, tn_error *err);
void tn_evaluation_free(tn_evaluation *result);

#endif
