/* From a model and a path to a job for tn_evaluate. */
#ifndef TN_JOBS_EVAL_SETUP_H
#define TN_JOBS_EVAL_SETUP_H

#include "jobs/eval/evaluate.h"
#include "jobs/run/runner.h"

typedef struct tn_eval_request {
    tn_model_request model;
    tn_input_options reading;
    const char *data;
    const char *labels, *arrays; /* either may be NULL */
    int scores;                  /* the output that has them; -1 for the only one that could */
    int class_offset;
    bool has_class_offset, leaves_out_skipped;
} tn_eval_request;

typedef struct tn_eval_setup {
    tn_runner runner; /* without a context */
    tn_data_set set;
    tn_eval_job job;
} tn_eval_setup;

/* Fills a zeroed setup. Free it whatever the result. */
tn_status tn_set_up_eval(const tn_eval_request *request, tn_eval_setup *s, tn_error *err);
void tn_eval_setup_free(tn_eval_setup *s);

#endif
