/* A folder of tensors. docs/inspecting.md gives its form. */
#ifndef TN_TOOLS_INSPECT_DUMP_H
#define TN_TOOLS_INSPECT_DUMP_H

#include "tools/inspect/trace.h"

#define TN_DUMP_INDEX "index.json"

/* Writes tensor-<index>.npy for each tensor, and last the index. */
tn_status tn_write_dump(const tn_trace *trace, const char *folder, tn_error *err);

#endif
