/* An operator's version tells a runtime which types and options its kernel must know. */
#ifndef TN_LITE_VERSIONS_H
#define TN_LITE_VERSIONS_H

#include "lite/ops.h"

/* The version that TensorFlow's rules give a node of these types and options. */
int tn_lite_needed_version(const tn_node *node);
/* The one to write: that of the node's file, or else the one that it needs. */
int64_t tn_lite_version_of(const tn_node *node);

#endif
