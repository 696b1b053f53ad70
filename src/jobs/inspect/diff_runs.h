/* Runs a model beside another, beside itself with other options, or beside a folder of tensors. */
#ifndef TN_JOBS_INSPECT_DIFF_RUNS_H
#define TN_JOBS_INSPECT_DIFF_RUNS_H

#include "jobs/inspect/device_dump.h"
#include "jobs/inspect/diff.h"
#include "jobs/run/runner.h"

typedef struct tn_diff_request {
    tn_model_request sides[2]; /* the second's path may be a folder; the scales are the first's */
    const char *roundings[2];  /* as the user named them, for the titles; or NULL */
    bool has_one_path, has_engine;
    tn_input_request inputs;
    tn_diff_rules rules;
    int runs; /* 0 for 1, or 10 with state */
} tn_diff_request;

typedef struct tn_diff_side {
    tn_runner runner;
    tn_trace trace;
} tn_diff_side;

typedef struct tn_diff_job {
    tn_diff diff;
    const char *titles[2];
    tn_diff_side sides[2];
    bool has_random_inputs;
    tn_device_dump dump;
    tn_partner *partners;
    tn_arena arena;
    tn_arena rows; /* of the run that was compared last */
} tn_diff_job;

/* Fills a zeroed job. Free it whatever the result. */
tn_status tn_diff_runs(const tn_diff_request *request, tn_diff_job *job, tn_error *err);
void tn_diff_job_free(tn_diff_job *job);

#endif
