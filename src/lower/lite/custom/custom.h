/* The custom operators that common models carry. Each checks its own operands, and decides its
 * outputs' shapes. Operand counts are checked already. */
#ifndef TN_LOWER_LITE_CUSTOM_CUSTOM_H
#define TN_LOWER_LITE_CUSTOM_CUSTOM_H

#include "lower/lite/layers/layers.h"

tn_lower_op tn_lower_detection, tn_lower_circular_buffer;
tn_lower_op tn_lower_transpose_conv_bias, tn_lower_max_pool_argmax, tn_lower_max_unpool;

/* Whether Tenon itself, or the caller through `options`, provides the operator. */
bool tn_knows_custom(const char *name, const tn_lower_options *options);

/* A number from the node's FlexBuffers options. `name` starts with "custom.". */
static inline double tn_custom_option(const tn_node *node, const char *name, double fallback)
{
    const tn_attr *attr = tn_attr_find(&node->attrs, name);
    return attr ? attr->real : fallback;
}

#endif
