/* The reference interpreter: the specification's pseudocode in plain loops, with every REQUIRE
 * checked. It shares no arithmetic with the tuned kernels, and is the oracle for them.
 * It takes TOSA modules that have passed tn_tosa_check. */
#ifndef TN_REFERENCE_REFERENCE_H
#define TN_REFERENCE_REFERENCE_H

#include "base/stop.h"
#include "ir/graph.h"

/* Computes one node from dense buffers into dense buffers that do not overlap them. Not for nodes
 * that hold a graph or touch a variable. Allocates nothing. A failed REQUIRE is TN_UNPREDICTABLE;
 * with `wraps`, only a bad index or divisor is, and overflow wraps. */
tn_status tn_reference_node(const tn_node *node, const void *const *inputs, void *const *outputs,
                            bool wraps, tn_error *err);
/* The same as part of a run: while *cancelled is set, it ends soon with TN_CANCELLED. */
tn_status tn_reference_step(const tn_node *node, const void *const *inputs, void *const *outputs,
                            bool wraps, const atomic_bool *cancelled, tn_error *err);

typedef struct tn_interpreter tn_interpreter;

/* Zeroed options give the defaults. */
typedef struct tn_interpreter_options {
    bool keep_intermediates; /* for tn_interpreter_value */
    /* Every float is held and computed as float64, in the caller's buffers too: the reference
     * result of the specification's precision rules. */
    bool precise;
    /* With `precise`: the results are the bounds that those rules need, such as dot products of
     * magnitudes. For RESCALE's inexact rounding they are the greatest results allowed, where
     * `precise` alone gives the least. */
    bool bounds;
    /* A run that takes more loop iterations and branches fails with TN_LIMIT. 0 is no limit. */
    uint64_t iteration_limit;
    const atomic_bool *cancelled; /* as for tn_reference_step; may be NULL */
} tn_interpreter_options;

/* The module must outlive the interpreter. `options` may be NULL. A CUSTOM node is
 * TN_UNSUPPORTED. */
tn_status tn_interpreter_create(const tn_module *module, const tn_interpreter_options *options,
                                tn_interpreter **out_interpreter, tn_error *err);
void tn_interpreter_free(tn_interpreter *interpreter);

/* How a value lies in memory: as tn_value_bytes and its type say, except in precise mode. */
size_t tn_interpreter_bytes(const tn_interpreter *interpreter, const tn_value *value);

/* Runs the entry graph on buffers of tn_interpreter_bytes each. Allocates nothing. */
tn_status tn_interpreter_run(tn_interpreter *interpreter, const void *const *inputs,
                             void *const *outputs, tn_error *err);
/* Gives the variables their initial contents again. */
void tn_interpreter_reset(tn_interpreter *interpreter);
/* The contents of a variable or a kept intermediate; NULL for other values. The caller may
 * write a variable's, so it counts as written from then on. */
void *tn_interpreter_value(tn_interpreter *interpreter, const tn_value *value);

#endif
