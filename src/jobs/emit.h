/* A program for firmware, as a folder of C sources. */
#ifndef TN_JOBS_EMIT_H
#define TN_JOBS_EMIT_H

#include "emit/emit.h"
#include "model/model.h"

/* `options` are copied. */
tn_status tn_compile_for_firmware(const tn_model *model, const tn_options *options,
                                  tn_program **out_program, tn_error *err);

typedef struct tn_emit_job {
    const char *folder;
    tn_emit_options how; /* its name, source and main */

    /* Set by the functions below. */
    tn_program *program;
    tn_emitted emitted;
    tn_buffer paths[TN_FILE_COUNT]; /* empty for a file that is not written */
} tn_emit_job;

/* Plans the model. Free the emission whatever the result. */
tn_status tn_prepare_emission(const tn_model *model, const tn_options *options, tn_emit_job *job,
                              tn_error *err);
/* Writes the files, and removes those of an earlier model that would clash with them. Fails rather
 * than replace a file that the emitter did not write. `host` is NULL, or for a self-test a context
 * of the same model with its buffers bound. */
tn_status tn_write_emission(tn_emit_job *job, tn_context *host, tn_error *err);
void tn_emit_job_free(tn_emit_job *job);

#endif
