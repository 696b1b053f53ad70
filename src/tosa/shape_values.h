/* The arithmetic of the shape operators, which the checker and the interpreter both need. */
#ifndef TN_TOSA_SHAPE_VALUES_H
#define TN_TOSA_SHAPE_VALUES_H

#include "ir/graph.h"

/* For a node that has passed its rule. The message of a failure does not name the node. */
tn_status tn_tosa_evaluate_shape(const tn_node *node, const void *const *inputs, int64_t *result,
                                 tn_error *err);

#endif
