/* The operators of the lite dialect: TFLite's and Circle's, with quantisation on the tensors.
 *
 * A node's attributes are the fields of its options table, under the schema's names and with the
 * schema's numbers; subgraphs are named by index, which is the graph's id. Beside them:
 *
 *   op_version                the operator code's version; see lite/versions.h
 *   custom_code               a custom operator's name
 *   custom_options            its bytes. Where they are a FlexBuffers map, each number in it is
 *                             also a float attribute named "custom.<key>"
 *   intermediates             ids of the values that carry a recurrent layer's inner scales
 *   mutating_variable_inputs  as in the file
 *   debug_metadata_index      as in the file
 *   unknown_options           set if an operator of a newer schema has options, which are not read
 *
 * Each is absent when no file gave it. */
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
    TN_LITE_IS_ARITHMETIC = 1 << 0, /* elementwise within one type, so passes may move it */
    TN_LITE_DIVIDES = 1 << 1,       /* an integer 0 as its second operand makes it fail */
    TN_LITE_SATURATES = 1 << 2,     /* a float result beyond the largest finite one becomes that */
    TN_LITE_IN_FLOAT32 = 1 << 3,    /* narrower floats are computed as float32, and rounded once */
    TN_LITE_TAKES_TEXT = 1 << 4,    /* it only moves or matches elements, so they may be strings */
    /* Every runtime applies its fused activation. Some ignore or refuse that of TRANSPOSE_CONV and
     * CONCATENATION. */
    TN_LITE_ACTIVATES = 1 << 5,
    TN_LITE_ANY_LAYOUT = 1 << 6, /* it works on transposed tensors, once its axes are renumbered */
    TN_LITE_HAS_EFFECT = 1 << 7, /* it runs a subgraph, or draws random numbers */
    TN_LITE_MAKES_STEPS =
        1 << 8, /* the last bit of a float operand can change its result by a step */
    TN_LITE_IS_RECURRENT = 1 << 9, /* its activation is that of its cells */
    TN_LITE_MOVES_DATA = 1 << 10   /* its results are elements of its operands, with their scale */
} tn_lite_traits;

/* How the axes of an operator's results come from its operands'. */
typedef enum tn_lite_axes {
    TN_AXES_OTHER,     /* nothing may be assumed */
    TN_AXES_BROADCAST, /* the operands broadcast, and each result is computed alone */
    TN_AXES_RESHAPED,  /* input 0's elements, in their order */
    TN_AXES_SLICED, /* as lite/slicing.h resolves; the further inputs have an entry for each axis */
    TN_AXES_PADDED, /* input 1 has a row for each axis */
    TN_AXES_REDUCED,        /* input 1 lists the axes */
    TN_AXES_LAST,           /* it mixes elements along the last axis alone */
    TN_AXES_JOINED,         /* all inputs, along the attribute `axis` */
    TN_AXES_SPLIT,          /* input 0 is the axis */
    TN_AXES_SPLIT_BY_SIZES, /* input 1 has the sizes, and input 2 the axis */
    TN_AXES_GATHERED,       /* input 1's axes take the place of the attribute `axis` */
    TN_AXES_ADDRESSED,      /* the last axis of input 1 holds coordinates */
    TN_AXES_MEASURED        /* it reads only its input's shape */
} tn_lite_axes;

typedef struct tn_lite_row {
    tn_op op;
    int code; /* negative for Circle's own */
    int required_inputs, most_inputs, outputs;
    unsigned traits;
    tn_lite_axes axes;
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
bool tn_lite_has(const tn_node *node, unsigned any_of_traits);

tn_lite_axes tn_lite_axes_of(const tn_node *node);

/* NULL for an optional input that is given as -1 or left off the end. */
static inline tn_value *tn_optional_input(const tn_node *node, size_t index)
{
    return index < node->input_count ? node->inputs[index] : NULL;
}

/* Whether the node has the operands that its row asks for. The message does not name the node. */
tn_status tn_lite_check_operands(const tn_node *node, tn_error *err);

#endif
