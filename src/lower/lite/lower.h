/* Lowers the lite dialect to TOSA, so that integer results equal TFLite's reference kernels. */
#ifndef TN_LOWER_LITE_LOWER_H
#define TN_LOWER_LITE_LOWER_H

#include "ir/graph.h"

/* One of a list of the caller's own operators. */
typedef struct tn_custom_operator {
    const char *name;
    tn_custom_function *prepare, *run;
    void *user_data;
    const struct tn_custom_operator *next;
} tn_custom_operator;

/* Zeroed options give the defaults. */
typedef struct tn_lower_options {
    tn_rounding rounding;
    uint32_t entry; /* the graph to lower, such as a signature's */
    /* NULL, or one for each of the entry's inputs: its shape, or NULL to keep the file's. */
    const tn_shape *const *input_shapes;
    const tn_custom_operator *custom_operators;
    /* Ids of the entry's tensors to give as further outputs, each followed by its row count if it
     * has one. */
    tn_ints kept;
    /* If not NULL, receives the variable that stands for each variable tensor, by its id. */
    const tn_value **out_variables;
} tn_lower_options;

/* Derives every shape from the entry's inputs, computes what is constant, and lowers the rest.
 *
 * The first graph of *out_tosa has the entry's inputs and outputs, with their types, names and
 * quantisation. *out_bound, which may be left out, is a clone of `lite` with the derived shapes.
 * Both borrow from `lite`, and *out_bound from *out_tosa. `options` may be NULL. */
tn_status tn_lower_lite(const tn_module *lite, const tn_lower_options *options,
                        tn_module **out_tosa, tn_module **out_bound, tn_error *err);

/* Whether the node's operator has a lowering, for some types at least. */
bool tn_lite_can_lower(const tn_node *node);
/* TN_UNSUPPORTED, listing with counts every operator without one that the entry can reach. */
tn_status tn_lite_check_support(const tn_module *lite, const tn_lower_options *options,
                                tn_error *err);

#endif
