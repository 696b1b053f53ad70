/* What the steps between versions rewrite graphs with. Each function that makes a value appends
 * its nodes to b->graph, or gives a constant if its inputs are constants. A node that would break
 * a rule of the dialect fails the builder. */
#ifndef TN_LOWER_VERSIONS_EDIT_H
#define TN_LOWER_VERSIONS_EDIT_H

#include "ir/builder.h"
#include "tosa/versions/version.h"

/* Empties each graph and calls `step` for each of its old nodes, with b->graph and b->origin set.
 * The step appends the node again, or what replaces it. */
void tn_edit_nodes(tn_builder *b, void (*step)(tn_builder *b, tn_node *node, void *context),
                   void *context);

/* Replaces the inputs of `node` from position `first` on. */
void tn_edit_inputs(tn_builder *b, tn_node *node, size_t first, tn_value *const *inputs,
                    size_t count);
/* Gives `node` a new output of this type and shape, appends it, and returns that output. */
tn_value *tn_edit_redirect(tn_builder *b, tn_node *node, tn_dtype dtype, const tn_shape *shape);
/* Makes the existing value `output` hold `result`, which nothing else may read yet. */
void tn_edit_define(tn_builder *b, tn_value *output, tn_value *result);

/* A node is made in two calls, with its attributes set between them. `dtype` may be TN_DTYPE_NONE
 * where the inputs decide it. */
tn_node *tn_edit_begin(tn_builder *b, tn_tosa_id id, tn_value *const *inputs, size_t count,
                       tn_dtype dtype);
tn_value *tn_edit_end(tn_builder *b, tn_node *node);
/* Both calls, for a node with no attributes. */
tn_value *tn_edit_op(tn_builder *b, tn_tosa_id id, tn_value *const *inputs, size_t count);

/* One element, in a tensor of `rank` dimensions. An integer wraps to the type's bits. */
tn_value *tn_edit_int(tn_builder *b, tn_dtype dtype, int rank, int64_t value);
tn_value *tn_edit_float(tn_builder *b, tn_dtype dtype, int rank, double value);
tn_value *tn_edit_shape(tn_builder *b, const int64_t *items, size_t count);

/* Each gives `x` itself where there is nothing to do. */
tn_value *tn_edit_reshape(tn_builder *b, tn_value *x, const tn_shape *shape);
tn_value *tn_edit_cast(tn_builder *b, tn_value *x, tn_dtype dtype);
tn_value *tn_edit_slice(tn_builder *b, tn_value *x, int axis, int64_t start, int64_t size);

/* With a number of x's type as the second operand. */
tn_value *tn_edit_with(tn_builder *b, tn_tosa_id id, tn_value *x, int64_t y);
/* Saturates int32 `x` to the range of the type `range`, and gives it the type `dtype`. */
tn_value *tn_edit_saturate(tn_builder *b, tn_value *x, tn_dtype range, tn_dtype dtype);
tn_value *tn_edit_mul(tn_builder *b, tn_value *x, tn_value *y);
tn_value *tn_edit_along(tn_builder *b, tn_tosa_id id, tn_value *const *inputs, size_t count,
                        int axis);

bool tn_takes_nan_mode(const tn_node *node);

#endif
