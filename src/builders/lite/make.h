/* The lite builder. Each function appends its nodes to b->graph and derives their results' types
 * and shapes, open sizes included, or gives a constant if the result is known already. A node that
 * breaks its rule fails the builder. New values are named after b->origin. */
#ifndef TN_BUILDERS_LITE_MAKE_H
#define TN_BUILDERS_LITE_MAKE_H

#include "ir/builder.h"
#include "lite/details.h"
#include "lite/ops.h"

/* Any operator: start it, set its attributes, and finish it, which returns output 0. In between,
 * give an output a type where there is a choice, as with CAST, and its quantisation. An operator
 * that only moves elements passes on that of its operand. */
tn_node *tn_lite_start(tn_builder *b, tn_lite_id id, tn_value *const *inputs, size_t input_count,
                       size_t output_count);
tn_value *tn_lite_finish(tn_builder *b, tn_node *node);
/* Starts a node with the operator, the attributes and the outputs' encodings of `model`. */
tn_node *tn_lite_start_like(tn_builder *b, const tn_node *model, tn_value *const *inputs);
/* Both calls, for a node with one output and no attributes. */
tn_value *tn_lite_make(tn_builder *b, tn_lite_id id, tn_value *const *inputs, size_t input_count);
/* A permutation is a tn_shape of axes. */
tn_value *tn_lite_transpose(tn_builder *b, tn_value *x, const tn_shape *permutation);
tn_value *tn_lite_reshape(tn_builder *b, tn_value *x, const tn_shape *shape);

/* Values (values.c). */

/* A size of -1 is left open, and stands at 1 until it is bound. */
tn_value *tn_lite_value(tn_builder *b, tn_dtype dtype, const tn_shape *shape);
/* With the encoding and the shape of `model`, and no contents. */
tn_value *tn_lite_value_like(tn_builder *b, const tn_value *model);
/* Gives `value` the type and the quantisation of `model`. */
void tn_lite_encode_like(tn_builder *b, tn_value *value, const tn_value *model);
/* Says which sizes are open: a bit for each axis. */
void tn_lite_set_open_axes(tn_builder *b, tn_value *value, uint32_t axes);
/* A copy of a value's details that may be changed, or NULL after a failure. */
tn_lite_tensor *tn_lite_own_details(tn_builder *b, tn_value *value);

/* Zeroed, for the caller to fill through *data, which is NULL after a failure. */
tn_value *tn_lite_blank(tn_builder *b, tn_dtype dtype, const tn_shape *shape, void **data);
tn_value *tn_lite_ints(tn_builder *b, tn_dtype dtype, const tn_shape *shape, const int64_t *items);
tn_value *tn_lite_int32_list(tn_builder *b, const int64_t *items, size_t count);
tn_value *tn_lite_filled(tn_builder *b, const tn_shape *shape, float value); /* float32 */

/* Computes a node whose results are known before a run, if builders/fold.h finds that worth it.
 * Each of `results`, which is encoded as its output is, then becomes that constant. A node that
 * cannot be computed is left to fail in its own words if the model is run (fold.c). */
bool tn_lite_fold(tn_builder *b, const tn_node *node, tn_value *const *results);

#endif
