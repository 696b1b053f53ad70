/* Rewrites that bring a TOSA graph nearer to the kernels. Each rebuilds b->graph. */
#ifndef TN_PLAN_REWRITE_REWRITES_H
#define TN_PLAN_REWRITE_REWRITES_H

#include "ir/builder.h"
#include "tosa/ops.h"

typedef struct tn_node_list {
    tn_node **nodes;
    size_t count;
} tn_node_list;

/* Empties b->graph, and returns the nodes that it had. */
tn_node_list tn_take_nodes(tn_builder *b);

/* Each appends a node, and returns its new output. */
tn_value *tn_append_reshape(tn_builder *b, tn_value *value, const tn_shape *shape);
tn_value *tn_append_transpose(tn_builder *b, tn_value *value, const int64_t *perms, size_t rank);
/* A node like `node`, on other inputs and with another shape. */
tn_value *tn_append_like(tn_builder *b, const tn_node *node, tn_value *const *inputs,
                         const tn_shape *shape);
/* Makes the new node behind `result`, which nothing reads yet, define `output` instead. */
void tn_redirect_result(tn_builder *b, tn_value *result, tn_value *output);

/* A TRANSPOSE_CONV2D may be left with this further input: its result, but for NaNs too many. */
enum {
    TN_DRAFT_INPUT = 5
};

/* Each appends 2-D convolutions and moves that stand for nodes[0], and perhaps for nodes after it.
 * It returns how many nodes it has replaced. `uses` is by value id. */
size_t tn_rewrite_transposed_conv(tn_builder *b, tn_node_list rest, const uint32_t *uses,
                                  bool for_firmware);
size_t tn_rewrite_conv3d(tn_builder *b, const tn_node *node);

/* Each appends nodes that stand for `node` and returns true, or does nothing. The first computes
 * in float32, between casts; the second makes constant windows into attributes. */
bool tn_rewrite_narrow_floats(tn_builder *b, const tn_node *node);
bool tn_rewrite_adaptive_pool(tn_builder *b, const tn_node *node);
/* The floats of 16 and 8 bits that kernels can cast. */
bool tn_is_narrow_float(tn_dtype dtype);

/* Moves transposes past the operators that follow them, until they meet and cancel. */
void tn_sink_transposes(tn_builder *b);

#endif
