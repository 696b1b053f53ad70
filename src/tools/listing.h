/* Models and tensors as text for people. */
#ifndef TN_TOOLS_LISTING_H
#define TN_TOOLS_LISTING_H

#include "ir/graph.h"

/* Appends text from a file, with its control characters and line breaks made harmless. */
void tn_append_name(tn_buffer *out, const char *before, const char *name, const char *after);

/* int8 [1, 96, 96, 3], scale 0.00392157, zero point -128 */
void tn_describe_type(tn_buffer *out, const tn_value *value);

/* The value alone, in the format's words where it has them. */
void tn_describe_attr(tn_buffer *out, const tn_op *op, const tn_attr *attr);

/* The operator as its user knows it. */
const char *tn_node_label(const tn_node *node);

/* Every graph: each node on a line, with its outputs below it. */
void tn_list_module(tn_buffer *out, const tn_module *module);

/* A few lines on a tensor's contents: all of a small one, and otherwise its range. A vector also
 * gets its largest entries, under `labels` (one for each element) when that is not NULL. */
void tn_summarise_contents(tn_buffer *out, const tn_value *tensor, const void *data,
                           const char *const *labels, size_t top_count);
/* The length of a tensor that has one axis longer than 1, and otherwise 0. */
size_t tn_class_count(const tn_value *tensor);

#endif
