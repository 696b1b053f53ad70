/* What a pass is written with.
 *
 * A pass is offered each sound node in turn, and may look at the nodes before it. To decline, it
 * returns false having appended nothing. Otherwise the node is dropped, and the pass has appended
 * nodes that define the same outputs, or has named values to stand for them. Nodes that this leaves
 * unread are removed afterwards. A rewrite whose nodes fail inference is undone. Failure is sticky,
 * as in the builder. */
#ifndef TN_PASSES_PASS_H
#define TN_PASSES_PASS_H

#include "passes/lite/facts.h"
#include "passes/lite/pattern.h"

typedef bool tn_pass(tn_rewriter *r, const tn_node *node);

#define TN_PASS(name, ...) tn_pass tn_pass_##name;
#include "passes/lite/passes.def"
#undef TN_PASS

/* Ending a rewrite (replace.c). The nodes before its last come from builders/lite/make.h, which
 * folds nothing here, since folding is a pass. */

/* Appends the node that defines the outputs of the node in hand. */
tn_node *tn_rewrite_as(tn_rewriter *r, tn_lite_id id, tn_value *const *inputs, size_t input_count);
/* The same with the operator and attributes of `model`. */
tn_node *tn_rewrite_like(tn_rewriter *r, const tn_node *model, tn_value *const *inputs);
/* As tn_rewrite_as, and applies the activation of the node in hand, fused if `id` can hold one.
 * `attrs` may be NULL. */
tn_node *tn_rewrite_activated(tn_rewriter *r, tn_lite_id id, tn_value *const *inputs,
                              size_t input_count, const tn_attrs *attrs);
/* Lets `x` stand for the output of the node in hand. Declines if their types or scales differ, or
 * if a graph would lose its output. */
bool tn_bypass(tn_rewriter *r, tn_value *x);
/* Lets `x` stand for a value that no graph returns. */
void tn_replace(tn_rewriter *r, const tn_value *value, tn_value *x);
/* Makes a node read what stands for its inputs. */
void tn_apply_replacements(tn_rewriter *r, tn_node *node);
/* Makes the producer of `value` define `other` instead. */
void tn_redirect_output(tn_rewriter *r, const tn_value *value, tn_value *other);

/* Replaces the node in hand with what `node` computes, if all its inputs are constant, the result
 * is not far larger than they are, and no graph returns it. */
bool tn_rewrite_as_constant(tn_rewriter *r, const tn_node *node);

tn_activation tn_activation_of(const tn_node *node);
/* The operator that applies an activation by itself. */
tn_lite_id tn_activation_operator(tn_activation activation);
/* Whether the types and the quantisation are equal. */
bool tn_same_encoding(const tn_value *a, const tn_value *b);
/* Whether it is a custom node with these numbers of operands, all present. */
bool tn_is_custom_call(const tn_node *node, const char *code, size_t inputs, size_t outputs);

/* Constants (constants.c). */

bool tn_is_float_constant(const tn_value *value);
/* Whether it is a constant whose elements all stand for 0; with `positive`, not for -0. */
bool tn_is_zero(const tn_value *value, bool positive);
/* Whether broadcasting `constant` against `x` always gives the shape of `x`. */
bool tn_fits_within(tn_rewriter *r, const tn_value *constant, const tn_value *x);

tn_value *tn_scaled_constant(tn_rewriter *r, const tn_value *constant, float factor);

/* Layers (layers.c). */

/* A layer's float32 weights and bias. False if either is of another type, or not constant. */
bool tn_float_weights(const tn_node *layer, const tn_value **weights, const tn_value **bias);
/* Whether a float32 constant is NULL, one finite number, or one for each of `y`'s channels. */
bool tn_is_per_channel(const tn_value *constant, const tn_value *y, int64_t channels);
/* Such a constant as a list of all the channels. */
tn_value *tn_channel_constant(tn_rewriter *r, const tn_value *constant, int64_t channels,
                              float if_absent);
/* Whether a float32 constant is one positive number: runtimes read 0 as a default of their own. */
bool tn_is_epsilon(const tn_value *constant);
/* Replaces the node in hand with the layer that gives `y`, changed to give y * scale + offset.
 * Either may be NULL. Declines unless both are one number or one for each channel, the layer has
 * float weights, and nothing else reads `y`. */
bool tn_fold_into_layer(tn_rewriter *r, const tn_value *y, const tn_value *scale,
                        const tn_value *offset);
/* The same where the node in hand ends a batch norm, y * scale + offset, after a layer `id`. */
bool tn_fold_batch_norm(tn_rewriter *r, tn_lite_id id);
/* A reduction's axes as a mask, and back. */
uint32_t tn_reduction_mask(const tn_node *reduction);
tn_value *tn_axes_constant(tn_rewriter *r, uint32_t mask);

/* Moving elements (movement.c). A permutation is a tn_shape of axes. */

#define TN_TO_NCHW TN_SHAPE_OF(0, 3, 1, 2)
#define TN_TO_NHWC TN_SHAPE_OF(0, 2, 3, 1)

/* Whether it has four axes, and nothing that ties it to their order. */
bool tn_is_picture(const tn_value *value);
tn_shape tn_permutation_of(const tn_node *transpose);
tn_shape tn_inverse_permutation(const tn_shape *permutation);
/* Whether the axes that are not in `ignored` keep their order. */
bool tn_keeps_order(const tn_shape *permutation, uint32_t ignored);
/* A constant is first given the permutation's rank, as broadcasting would. */
tn_value *tn_transposed_constant(tn_rewriter *r, const tn_value *constant,
                                 const tn_shape *permutation);
/* Makes the existing value `output` a TRANSPOSE of `x`. */
void tn_define_transposed(tn_rewriter *r, tn_value *output, tn_value *x,
                          const tn_shape *permutation);
/* Gives a value the shape, dynamic sizes included, that transposing it would. */
void tn_permute_shape(tn_rewriter *r, tn_value *value, const tn_shape *permutation);
/* The `x` of value = TRANSPOSE(x, permutation), or NULL. */
tn_value *tn_before_transpose(tn_rewriter *r, const tn_value *value, const tn_shape *permutation);

/* 1 or 2 for an operator that works on each element alone, broadcasting; otherwise 0. */
size_t tn_elementwise_operands(const tn_node *node);
/* Whether a SLICE or STRIDED_SLICE of a static tensor takes every element, in order. */
bool tn_slices_nothing_off(tn_rewriter *r, const tn_node *node);
/* Replaces the node in hand with a RESHAPE of `x`. Declines unless the result is static, has a rank
 * and elements, and is encoded as `x` is. */
bool tn_replace_with_reshape(tn_rewriter *r, tn_value *x);

#endif
