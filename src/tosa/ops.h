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

enum {
    TN_LIST = -1,      /* an operand count that the operator's rule decides */
    TN_BLOCK_SIZE = 32 /* of every block-scaled type */
};

enum {
    TN_ELEMENTWISE = 1 << 0, /* an output element depends on the inputs at its position alone */
    TN_MOVES_DATA = 1 << 1,  /* copies elements without looking at them */
    TN_HAS_EFFECT = 1 << 2,  /* matters even if nothing reads its outputs */
    TN_HOLDS_GRAPH = 1 << 3,
    TN_USES_VARIABLE = 1 << 4,
    TN_SHAPE_OPERATOR = 1 << 5, /* computes on shapes, and so before the graph runs */
    TN_TAKES_NAN_MODE = 1 << 6,
};

/* A row of tosa/ops.def. */
typedef struct tn_tosa_info {
    tn_op op;
    int input_count, output_count, parameter_count;
    unsigned traits;
} tn_tosa_info;

const tn_op *tn_tosa_op(tn_tosa_id id);
const tn_tosa_info *tn_tosa_info_of(tn_tosa_id id);
/* NULL when no operator has this name. */
const tn_op *tn_tosa_op_named(const char *name);

/* Whether a node of this dialect has any of `traits`. */
bool tn_tosa_has(const tn_node *node, unsigned traits);
/* For tn_remove_dead_nodes. A node that holds a graph is taken to have an effect, unless it is a
 * composite. */
bool tn_tosa_has_effect(const tn_node *node);

/* False for tenon.* operators. */
static inline bool tn_tosa_is_standard(tn_tosa_id id)
{
    return id < TN_TOSA_COMPOSITE;
}

/* False for a NULL node, so it can be asked of any value's producer. */
static inline bool tn_is_tosa(const tn_node *node, tn_tosa_id id)
{
    return node && node->op->dialect == TN_DIALECT_TOSA && node->op->id == (int)id;
}

#endif
