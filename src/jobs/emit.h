/* A program for firmware, as a folder of C sources. */
#ifndef TN_JOBS_EMIT_H
#define TN_JOBS_EMIT_H

#include "emit/emit.h"
#include "model/model.h"

/* Computes what the self-test of `program` must give. `host` is a context of the same model,
 * compiled for the host, with its buffers bound; `options` is pointed at those. */
tn_status tn_prepare_selftest(const tn_program *program, tn_context *host, tn_emit_options *options,
                              tn_error *err);

/* Writes the files, and removes those of an earlier model that would clash with them. Fails
 * rather than replace a file that the emitter did not write. `paths` has
 * a zeroed buffer for each tn_emitted_file, and gets the path of each that is written. Free the
 * paths and `emitted` whatever the result. */
tn_status tn_emit_folder(const tn_program *program, const tn_emit_options *options,
                         const char *folder, tn_emitted *emitted, tn_buffer paths[TN_FILE_COUNT],
                         tn_error *err);

#endif
