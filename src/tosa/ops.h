/* The operators of the TOSA dialect. docs/architecture.md gives the conventions for their
 * operands and attributes. */
#ifndef TN_TOSA_OPS_H
#define TN_TOSA_OPS_H

#include "ir/graph.h"

typedef enum tn_tosa_id {
#define TN_TOSA_OP(id, ...) TN_TOSA_##id,
#include "tosa/ops.def"
#undef TN_TOSA_OP
    TN_TOSA_OP_COUNT
} tn_tosa_id;

/* Values of the attributes rounding_mode, nan_mode and RESIZE's mode, numbered as in 1.0 files. */
enum {
    TN_SINGLE_ROUND = 1,
    TN_INEXACT_ROUND = 2,
    TN_DOUBLE_ROUND = 3
};
enum {
    TN_NAN_PROPAGATE = 1,
    TN_NAN_IGNORE = 2
};
enum {
    TN_RESIZE_NEAREST = 1,
    TN_RESIZE_BILINEAR = 2
};

const tn_op *tn_tosa_op(tn_tosa_id id);

/* False for a NULL node, so it can be asked of any value's producer. */
static inline bool tn_is_tosa(const tn_node *node, tn_tosa_id id)
{
    return node && node->op->dialect == TN_DIALECT_TOSA && node->op->id == (int)id;
}

#endif
