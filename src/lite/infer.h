/* Type and shape inference, a service of the lite dialect. */
#ifndef TN_LITE_INFER_H
#define TN_LITE_INFER_H

#include "ir/builder.h"
#include "lite/ops.h"

/* Derives the types and shapes of a node's outputs from its inputs, checks the types against any
 * that the outputs have, and gives them the derived shapes. TN_UNSUPPORTED means that a shape
 * depends on an input which is not constant. Errors name the node. `b` builds the node's module,
 * and is left as it was unless a derived shape is too large. */
tn_status tn_lite_infer_node(tn_builder *b, const tn_node *node);

/* Checks a node's types and static shapes against the file's. A node whose shapes depend on
 * computed values is taken at the file's word here; lowering derives those too. */
tn_status tn_lite_check_node(const tn_node *node, tn_error *err);

#endif
