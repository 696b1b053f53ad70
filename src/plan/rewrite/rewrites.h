/* Rewrites that bring a TOSA graph nearer to the kernels. Each rebuilds b->graph. Those of
 * convolutions and transposes need a builder that folds nothing. */
#ifndef TN_PLAN_REWRITE_REWRITES_H
#define TN_PLAN_REWRITE_REWRITES_H

#include "builders/tosa/make.h"
#include "ir/rewrite.h"

/* A TRANSPOSE_CONV2D may be left with this further input: its result, but for NaNs too many. */
enum {
    TN_DRAFT_INPUT = 5
};

/* Each appends 2-D convolutions and moves that stand for nodes[0], and perhaps for nodes after it.
 * It returns how many nodes it has replaced. `uses` is by value id. */
size_t tn_rewrite_transposed_conv(tn_builder *b, tn_node_list rest, const uint32_t *uses,
                                  bool saves_space);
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
