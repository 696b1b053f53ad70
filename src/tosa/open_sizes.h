/* For readers of forms that leave sizes open. */
#ifndef TN_TOSA_OPEN_SIZES_H
#define TN_TOSA_OPEN_SIZES_H

#include "ir/builder.h"

/* Works out a -1 among the constant sizes of a RESHAPE or a SLICE. Leaves other nodes alone. */
void tn_tosa_close_sizes(tn_builder *b, tn_node *node);

#endif
