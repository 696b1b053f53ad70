/* One run of a model, with the contents of all its tensors. */
#ifndef TN_JOBS_INSPECT_TRACE_H
#define TN_JOBS_INSPECT_TRACE_H

#include "model/model.h"

typedef struct tn_traced {
    tn_value tensor; /* with the shape of this run */
    const void *data;
    const tn_node *node; /* that gives it; NULL for an input, a constant or state */
    size_t index;        /* the file's number for the tensor, within its graph */
    int input, output;   /* its place among the model's; -1 for none */
    bool is_constant;    /* computed from constants alone, as dequantised weights are */
} tn_traced;

typedef struct tn_trace {
    const tn_model *model;
    const tn_module *module; /* the source, with the shapes that were compiled */
    const tn_graph *graph;
    tn_traced *tensors; /* the inputs, then what each node gives, then the state */
    size_t count;
    tn_traced **by_id; /* NULL for a value of `module` that is not traced */
    tn_context *context;
    tn_error unused_failure; /* if set, nodes that no output needs are left out, for this reason */
    tn_arena arena;
} tn_trace;

/* Repeats the first run of `ordinary`, whose buffers are still bound, in a program that keeps
 * everything. `options` are those that it was compiled with. The model's outputs are borrowed from
 * `ordinary`, so they are the very ones that a user gets. Free the trace whatever the result. */
tn_status tn_trace_run(const tn_context *ordinary, const tn_options *options, tn_trace *trace,
                       tn_error *err);
/* Likewise for the next run of `ordinary`. The tensors keep their places. */
tn_status tn_trace_next_run(const tn_context *ordinary, tn_trace *trace, tn_error *err);
void tn_trace_free(tn_trace *trace);

/* The operator that gives the tensor, or "input", "constant" or "state". */
const char *tn_traced_role(const tn_traced *traced);

#endif
