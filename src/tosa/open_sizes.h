/* For readers of forms that leave sizes open, and for writers of versions without shape operators.
 */
#ifndef TN_TOSA_OPEN_SIZES_H
#define TN_TOSA_OPEN_SIZES_H

#include "ir/builder.h"

/* Works out a -1 among the constant sizes of a RESHAPE or a SLICE. Leaves other nodes alone. */
void tn_tosa_close_sizes(tn_builder *b, tn_node *node);

/* If the node is a shape operator whose operands are known, makes its output a constant and returns
 * true; the caller then drops the node. It must have passed its rule. */
bool tn_tosa_fold_shape(tn_builder *b, const tn_node *node);

#endif
