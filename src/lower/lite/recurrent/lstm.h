/* What the float and the integer LSTM share. */
#ifndef TN_LOWER_LITE_RECURRENT_LSTM_H
#define TN_LOWER_LITE_RECURRENT_LSTM_H

#include "lite/recurrent.h"
#include "lower/lite/layers/layers.h"
#include "lower/lite/scan.h"

/* The gates' weights are stacked, so that one product serves them all, and the input's part of
 * every step is computed before the first. */
typedef struct tn_lstm {
    const tn_node *node;
    tn_recurrent_layer layer;
    tn_gate first_gate;
    int64_t batch, cells, units;
    tn_value *input_weights, *aux_weights, *recurrent_weights;
    tn_value *bias;  /* NULL with layer normalisation, which adds the biases itself */
    tn_value *input; /* [time * batch, depth] */
} tn_lstm;

enum {
    TN_OUTPUT_STATE,
    TN_CELL_STATE
};

/* One gate's part of [batch, gates * cells]. */
static inline tn_value *tn_lstm_gate_part(tn_lowering *l, const tn_lstm *lstm, tn_value *all,
                                          tn_gate gate)
{
    return tn_make_slice_axis(&l->b, all, 1, (int64_t)(gate - lstm->first_gate) * lstm->cells,
                              lstm->cells);
}

/* Runs `scan` over the input's part of the gates. */
static inline tn_value *tn_lstm_scan(tn_lowering *l, const tn_lstm *lstm, tn_scan *scan,
                                     tn_value *inputs_part)
{
    int64_t width = (int64_t)(TN_GATE_COUNT - lstm->first_gate) * lstm->cells;
    scan->sequence =
        tn_make_reshape(&l->b, inputs_part, &TN_SHAPE_OF(scan->length, lstm->batch, width));
    return tn_make_scan(l, scan);
}

/* Gives `scan` its step, and runs it. */
tn_value *tn_make_integer_lstm(tn_lowering *l, const tn_lstm *lstm, tn_scan *scan);
/* The basic kernel's uint8 form, given its joined input. Sets all outputs but the third. */
void tn_make_integer_basic_lstm(tn_lowering *l, const tn_node *node, tn_value *joined);

/* TFLite's 16-bit fixed-point functions, from Q(integer_bits) to Q0.15. */
tn_value *tn_make_gate_logistic(tn_lowering *l, tn_value *x);
tn_value *tn_make_gate_tanh(tn_lowering *l, tn_value *x, int integer_bits);

#endif
