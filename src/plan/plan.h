/* A plan is a TOSA module made ready to run: fused steps with packed weights, and a place in one
 * arena for every tensor. It is immutable, so any number of executors may share it. */
#ifndef TN_PLAN_PLAN_H
#define TN_PLAN_PLAN_H

#include "base/mapping.h"
#include "ir/graph.h"

typedef struct tn_plan tn_plan;

/* A plan for firmware uses only the portable kernels, on one thread, and its arena holds all that
 * a run needs apart from the state. The emitter prints it; an executor can run it too. */
typedef struct tn_firmware {
    bool caller_buffers; /* the inputs and outputs lie outside the arena */
    /* If not 0, the plan is the fastest whose arena, state and stack fit in this many bytes.
     * Otherwise it takes every saving of RAM that costs under 5% in time. */
    size_t max_ram;
} tn_firmware;

enum {
    TN_STACK_ALLOWANCE = 1200 /* the bytes of stack that max_ram sets aside for a run */
};

/* Zeroed options give the defaults. */
typedef struct tn_plan_options {
    bool checked; /* report every failed REQUIRE, as the reference interpreter does */
    bool bf16;    /* allow bf16 products, unless the plan is checked or for firmware */
    /* A run that takes more loop iterations and branches fails with TN_LIMIT. 0 is no limit. */
    uint64_t iteration_limit;
    /* The file that constants lie in, if any. No run reads it, and its pages are let go. */
    tn_mapping *source;
    const tn_firmware *firmware; /* NULL to plan for the host */
} tn_plan_options;

/* `module` has passed tn_tosa_check, and must outlive the plan. */
tn_status tn_plan_create(const tn_module *module, const tn_plan_options *options,
                         tn_plan **out_plan, tn_error *err);
/* The same without a copy of the module. It is rewritten, and keeps its meaning and its variables.
 */
tn_status tn_plan_in_place(tn_module *module, const tn_plan_options *options, tn_plan **out_plan,
                           tn_error *err);
void tn_plan_free(tn_plan *plan);

typedef struct tn_plan_summary {
    const char *isa;     /* the best instruction set that its kernels may use */
    size_t arena_bytes;  /* what each executor needs, apart from the inputs and outputs */
    size_t packed_bytes; /* weights that the plan holds in its own form */
    size_t step_count;   /* of the entry graph */
} tn_plan_summary;

typedef struct tn_step_summary {
    tn_origin origin;
    const char *kernel; /* "reference" for a step that calls the reference interpreter */
    uint64_t multiply_adds;
    bool floats; /* whether those are of floats */
} tn_step_summary;

tn_plan_summary tn_plan_summarise(const tn_plan *plan);
tn_step_summary tn_plan_summarise_step(const tn_plan *plan, size_t index);

#endif
