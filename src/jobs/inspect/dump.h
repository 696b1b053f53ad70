/* A folder of tensors. docs/inspecting.md gives its form. */
#ifndef TN_JOBS_INSPECT_DUMP_H
#define TN_JOBS_INSPECT_DUMP_H

#include "base/file_set.h"
#include "jobs/inspect/trace.h"

#define TN_DUMP_INDEX "index.json"

/* Adds tensor-<index>.npy for each tensor, and last the index, in place of an earlier dump. Fails
 * rather than replace any other file. */
tn_status tn_add_dump(const tn_trace *trace, const char *folder, tn_file_set *results,
                      tn_buffer *notes, tn_error *err);

#endif
