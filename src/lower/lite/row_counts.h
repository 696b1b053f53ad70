/* Tensors whose number of rows depends on data, such as WHERE's.
 *
 * Such a tensor is lowered at its bound, beside an int32 [1] that counts the rows which matter.
 * Operators that treat each row by itself pass the count on; any other is refused. The entry graph
 * gives the count for each such output, in their order, after the model's own outputs. */
#ifndef TN_LOWER_LITE_ROW_COUNTS_H
#define TN_LOWER_LITE_ROW_COUNTS_H

#include "lower/lite/lowering.h"

/* Of a lite value. NULL if its shape is fixed. */
tn_value *tn_row_count_of(tn_lowering *l, const tn_value *source);
/* For a lowering whose rule says is_bound. */
void tn_set_row_count(tn_lowering *l, size_t output, tn_value *count);
/* For the driver, once the node in hand has its shapes: passes on its inputs' count, or fails. */
void tn_follow_row_counts(tn_lowering *l);

/* Sets the entry's outputs, adding the counts after them. */
void tn_build_counted_outputs(tn_lowering *l, const tn_graph *entry, tn_value *const *outputs);

/* Sets the rows of x past the count of input `input` to 0, so that they are harmless as indices. */
tn_value *tn_clear_spare_rows(tn_lowering *l, size_t input, tn_value *x);

#endif
