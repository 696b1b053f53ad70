/* One page on a model: its graph, time, memory, ranges and TOSA needs. */
#ifndef TN_JOBS_REPORT_REPORT_H
#define TN_JOBS_REPORT_REPORT_H

#include "model/model.h"

typedef struct tn_report_job {
    tn_context *context;       /* of the fast engine: bound, and not yet run */
    const tn_options *options; /* that its program was compiled with */
    bool has_random_inputs;
    size_t runs; /* to time; 0 fills a second */
} tn_report_job;

tn_status tn_write_report(const tn_report_job *job, const char *path, tn_error *err);

#endif
