/* The constant folder. Lowering, the steps between versions, the planner and the lite builder all
 * compute through it, with the reference interpreter and under the same limits. */
#ifndef TN_BUILDERS_FOLD_H
#define TN_BUILDERS_FOLD_H

#include "ir/builder.h"

/* Whether results of this size may take the place of a node of either dialect. Folding may widen
 * weights, but must not turn a small file into a large one, as by tiling a scalar. */
bool tn_is_worth_folding(const tn_builder *b, const tn_node *node, uint64_t result_bytes);

/* The rest take a TOSA node that has passed its rule. */

/* Whether the contents of all that it reads are known before a run. */
bool tn_has_known_inputs(const tn_node *node);
/* Makes the node's outputs constants, if it can, and returns true; the caller then drops the node.
 * One that fails, as on a bad index, is left to fail if a run reaches it. */
bool tn_fold_node(tn_builder *b, const tn_node *node);
/* The same for a shape operator alone. Sizes depend on it, so its failure is the builder's. */
bool tn_fold_shape(tn_builder *b, const tn_node *node);

#endif
