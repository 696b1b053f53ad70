/* What becomes of a run's outputs: their classes' names, and their files. */
#ifndef TN_JOBS_RUN_OUTPUTS_H
#define TN_JOBS_RUN_OUTPUTS_H

#include "jobs/run/runner.h"

/* Gives each output that is a vector its class names, from the file at `path` or, for NULL, the
 * model's own. `names` has a zeroed place for each output. */
tn_status tn_name_classes(tn_runner *runner, const char *path, const char *const **names,
                          tn_error *err);

typedef struct tn_output_request {
    const char *folder, *dump_folder; /* either may be NULL */
    bool is_real;                     /* quantised outputs become float32 */
} tn_output_request;

/* The outputs and the dump are of one run, so they are replaced together. */
tn_status tn_write_outputs(const tn_runner *runner, const tn_output_request *request,
                           tn_buffer *notes, tn_error *err);

#endif
