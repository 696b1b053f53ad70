/* The operands of the recurrent layers, by their roles. Absent ones are NULL. */
#ifndef TN_LITE_RECURRENT_H
#define TN_LITE_RECURRENT_H

#include "lite/ops.h"

typedef enum tn_gate {
    TN_INPUT_GATE, /* absent when it is coupled to the forget gate */
    TN_FORGET_GATE,
    TN_CELL_GATE,
    TN_OUTPUT_GATE,
    TN_GATE_COUNT
} tn_gate;

enum {
    TN_LSTM_BASIC_KERNEL = 1 /* of the attribute kernel_type */
};

/* One direction of an LSTM. A plain RNN is described as one that has only a cell gate. */
typedef struct tn_recurrent_layer {
    tn_value *input, *aux_input;
    struct tn_gate_operands {
        tn_value *input_weights, *aux_weights, *recurrent_weights, *peephole, *norm, *bias;
    } gates[TN_GATE_COUNT];
    tn_value *projection, *projection_bias;
    size_t output_state, cell_state; /* positions among the node's inputs; an RNN has no cell */
} tn_recurrent_layer;

tn_recurrent_layer tn_lstm_operands(const tn_node *node, bool backwards);
tn_recurrent_layer tn_rnn_operands(const tn_node *node, bool backwards);

typedef struct tn_gru {
    tn_value *input_weights, *input_bias, *recurrent_weights, *recurrent_bias;
    bool is_time_major;
} tn_gru;

tn_gru tn_gru_operands(const tn_node *node);

/* ATTENTION's inputs after the first. Its caches are [batch, positions, heads, head size]. */
enum {
    TN_ATTENTION_QUERY_WEIGHTS = 1,
    TN_ATTENTION_KEY_WEIGHTS,
    TN_ATTENTION_VALUE_WEIGHTS,
    TN_ATTENTION_OUTPUT_WEIGHTS,
    TN_ATTENTION_COSINES,
    TN_ATTENTION_SINES,
    TN_ATTENTION_MASK,
    TN_ATTENTION_KEY_CACHE,
    TN_ATTENTION_VALUE_CACHE,
    TN_ATTENTION_POSITIONS
};

bool tn_is_bidirectional(const tn_node *node);
/* Also true of a layer that takes a single step. */
bool tn_is_time_major(const tn_node *node);

#endif
