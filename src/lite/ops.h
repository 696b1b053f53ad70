/* The operators of the lite dialect: TFLite's and Circle's, with quantisation on the tensors.
 *
 * A node's attributes are the fields of its options table, under the schema's names and with the
 * schema's numbers; subgraphs are named by index, which is the graph's id. Beside them:
 *
 *   op_version                the operator code's version
 *   custom_code               a custom operator's name
 *   custom_options            its bytes. Where they are a FlexBuffers map, each number in it is
 *                             also a float attribute named "custom.<key>"
 *   intermediates             ids of the values that carry a recurrent layer's inner scales
 *   mutating_variable_inputs  as in the file
 *   debug_metadata_index      as in the file
 *   unknown_options           set if an operator of a newer schema has options, which are not read
 *
 * All but the first are absent when the file has none. */
#ifndef TN_LITE_OPS_H
#define TN_LITE_OPS_H

#include "ir/graph.h"

typedef enum tn_lite_id {
#define TN_LITE_OP(name, ...) TN_LITE_##name,
#include "lite/ops.def"
#undef TN_LITE_OP
} tn_lite_id;

/* Values of the attributes padding, fused_activation_function and weights_format. */
enum {
    TN_PADDING_SAME,
    TN_PADDING_VALID
};
typedef enum tn_activation {
    TN_ACTIVATION_NONE,
    TN_ACTIVATION_RELU,
    TN_ACTIVATION_RELU_N1_TO_1,
    TN_ACTIVATION_RELU6,
    TN_ACTIVATION_TANH,
    TN_ACTIVATION_SIGN_BIT
} tn_activation;
enum {
    TN_WEIGHTS_DEFAULT = 0,
    TN_WEIGHTS_SHUFFLED_4X16_INT8 = 1,
    TN_WEIGHTS_SHUFFLED_16X1_FLOAT32 = 127
};

enum {
    TN_ANY_COUNT = -1
};

typedef enum tn_lite_traits {
    TN_LITE_IS_ELEMENTWISE = 1, /* its operands broadcast, and each result is computed alone */
    TN_LITE_KEEPS_TYPE = 2, /* and its operands and result are of one type, so passes may move it */
    TN_LITE_DIVIDES = 4,    /* some operands make it fail */
    TN_LITE_SATURATES = 8,  /* a float result beyond the largest finite one becomes that */
    TN_LITE_IN_FLOAT32 = 16, /* narrower floats are computed as float32, and rounded once */
    TN_LITE_TAKES_TEXT = 32  /* it only moves or matches elements, so they may be strings */
} tn_lite_traits;

typedef struct tn_lite_row {
    tn_op op;
    int code; /* negative for Circle's own */
    int required_inputs, most_inputs, outputs;
    unsigned traits;
} tn_lite_row;

const tn_lite_row *tn_lite_row_of(tn_lite_id id);
const tn_op *tn_lite_op(tn_lite_id id);
/* TN_LITE_UNKNOWN when no row has the code. */
tn_lite_id tn_lite_id_of_code(int64_t code);

/* False for a NULL node, so it can be asked of any value's producer. */
static inline bool tn_is_lite(const tn_node *node, tn_lite_id id)
{
    return node && node->op->dialect == TN_DIALECT_LITE && node->op->id == (int)id;
}

/* Likewise. */
bool tn_lite_has(const tn_node *node, tn_lite_traits trait);

/* NULL for an optional input that is given as -1 or left off the end. */
static inline tn_value *tn_optional_input(const tn_node *node, size_t index)
{
    return index < node->input_count ? node->inputs[index] : NULL;
}

/* Whether the node has the operands that its row asks for. The message does not name the node. */
tn_status tn_lite_check_operands(const tn_node *node, tn_error *err);

#endif
