/* Judges a module of the TOSA dialect: every ERROR_IF and LEVEL_CHECK of the specification, and
 * each REQUIRE that constants decide.
 *
 * It is also what keeps the engines in bounds. They trust a module that passed, under any
 * options that waive nothing. */
#ifndef TN_TOSA_CHECK_H
#define TN_TOSA_CHECK_H

#include "ir/builder.h"
#include "tosa/features.h"

typedef struct tn_violation {
    tn_status status; /* TN_INVALID_MODEL (TOSA's error) or TN_UNPREDICTABLE */
    const tn_graph *graph;
    const tn_node *node; /* NULL when the graph's own inputs or outputs are at fault */
    /* One of: structure, operands, types, rank, shape, output-shape, broadcast, axis, attribute,
     * nan-mode, zero-point, pad, out_pad, stride, dilation, kernel, bias, exact-division, scale,
     * signedness, table, block, empty, variable, not-standard, version, feature; or the name of
     * a level's limit, such as MAX_RANK. */
    const char *rule;
    const char *message; /* what was found and what was wanted; it does not name the node */
} tn_violation;

/* Zeroed options ask whether Tenon can run the module. */
typedef struct tn_check_options {
    tn_tosa_spec spec;
    tn_tosa_level level;
    tn_tosa_features features; /* those on offer; 0 offers all */
    /* Sees each violation, which lasts only for the call. It may change the status, and waives
     * the violation by setting TN_OK. Checking then goes on to find all of them. */
    void (*on_violation)(void *context, tn_violation *violation);
    void *context;
} tn_check_options;

/* The least that an implementation must offer to run a module. */
typedef struct tn_tosa_needs {
    tn_tosa_spec spec; /* TN_SPEC_SUPERSET if a type or an operator is in no version */
    tn_tosa_level level;
    tn_tosa_features features; /* with no profile among them, either profile will do */
} tn_tosa_needs;

/* Gives TN_UNPREDICTABLE if any violation is that, or else TN_INVALID_MODEL if there is any, with
 * the first such in `err`. `options` and `out_needs` may be NULL. */
tn_status tn_tosa_check(const tn_module *module, const tn_check_options *options,
                        tn_tosa_needs *out_needs, tn_error *err);

/* Judges a node again once it is known what its inputs hold, if a parameter was not constant.
 * `wraps` is the module's; `precise` says that floats lie in memory as float64. Allocates
 * nothing. */
tn_status tn_tosa_check_parameters(const tn_node *node, const void *const *inputs, bool wraps,
                                   bool precise, tn_error *err);

/* Gives a node's outputs the shapes that its inputs and attributes decide, and a type to each
 * that has TN_DTYPE_NONE. The caller must give the type where there is a choice, as with CAST and
 * RESCALE. A node that breaks a rule of the superset fails the builder. */
void tn_tosa_infer(tn_builder *b, tn_node *node);

#endif
