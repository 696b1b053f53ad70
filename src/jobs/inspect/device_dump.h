/* Reads a folder of tensors, from a device or from `run --dump`, as those of a model.
 * docs/inspecting.md says how files are named. */
#ifndef TN_JOBS_INSPECT_DEVICE_DUMP_H
#define TN_JOBS_INSPECT_DEVICE_DUMP_H

#include "jobs/inspect/pairing.h"
#include "tools/folder.h"

typedef struct tn_dump_file {
    const char *path; /* NULL when the folder lacks the tensor */
    tn_quant quant;   /* if an index gives one */
} tn_dump_file;

typedef struct tn_device_dump {
    const char *folder;
    tn_dump_file *by_id; /* of the model's tensors */
    tn_buffer notes;     /* a line for each file that is not used */
    tn_arena arena;
} tn_device_dump;

/* Finds each file's tensor in `graph`, and reads none. Close the dump whatever the result. */
tn_status tn_device_dump_open(const char *folder, const tn_model *model, const tn_graph *graph,
                              tn_device_dump *dump, tn_error *err);
void tn_device_dump_close(tn_device_dump *dump);

/* Reads the files of the trace's tensors. `partners` has a zeroed place for each, and borrows from
 * the dump afterwards. */
tn_status tn_device_dump_read(tn_device_dump *dump, const tn_trace *trace, tn_partner *partners,
                              tn_error *err);

#endif
