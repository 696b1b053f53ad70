/* Which tensor of one run stands for which of another. docs/inspecting.md gives the rules. */
#ifndef TN_JOBS_INSPECT_PAIRING_H
#define TN_JOBS_INSPECT_PAIRING_H

#include "jobs/inspect/compare.h"
#include "jobs/inspect/trace.h"

typedef struct tn_partner {
    const tn_traced *traced; /* NULL for none */
    tn_layouts layouts;      /* which need not fit: partners may differ in size */
    const char *reason;      /* "position", "name", "contents" or "file" */
    const char *file;        /* that it was read from, if any */
} tn_partner;

/* `partners` has a zeroed place for each tensor of `a`. */
tn_status tn_pair_traces(const tn_trace *a, const tn_trace *b, tn_partner *partners, tn_error *err);

/* For each input of `b`, that of `a`: by name if every name has its like, and otherwise in order.
 */
size_t tn_paired_input(const tn_graph *a, const tn_graph *b, size_t index);

#endif
