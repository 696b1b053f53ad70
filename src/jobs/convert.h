/* Writes a model in another format, after any passes. */
#ifndef TN_JOBS_CONVERT_H
#define TN_JOBS_CONVERT_H

#include "jobs/optimise.h"

typedef struct tn_convert_job {
    const char *path;        /* "" to get the file in `contents` */
    const char *format_name; /* NULL for that of the path's extension */
    tn_words pass_lists;
    bool optimise, verify, exact;

    /* Set by the functions below. */
    const tn_format *format;
    tn_pass_options passes;
    tn_buffer contents, notes;
} tn_convert_job;

/* Checks the names, which needs no model. */
tn_status tn_prepare_conversion(tn_convert_job *job, tn_error *err);
/* Free the conversion whatever the result. */
tn_status tn_convert(const tn_model *model, const tn_options *options, tn_convert_job *job,
                     tn_error *err);
void tn_convert_job_free(tn_convert_job *job);

#endif
