/* Plain recurrent layers, SVDF and Circle's GRU. */
#include "lite/recurrent.h"
#include "lower/lite/layers/layers.h"
#include "lower/lite/scan.h"

/* From [..., depth] to [..., units]. */
static tn_value *dense(tn_lowering *l, const tn_node *node, tn_value *x, tn_value *weights,
                       tn_value *bias)
{
    return tn_make_dense(l, x, weights, bias,
                         tn_attr_int(&node->attrs, "asymmetric_quantize_inputs"));
}

typedef struct recurrence {
    const tn_node *node;
    tn_value *weights, *bias;
} recurrence;

static tn_value *rnn_step(tn_lowering *l, const void *context, tn_value *item, tn_value **states)
{
    const recurrence *r = context;
    tn_value *sum = tn_make_add(&l->b, item, dense(l, r->node, states[0], r->weights, NULL));
    return states[0] = tn_make_float_activation(
               l, sum, tn_attr_int(&r->node->attrs, "fused_activation_function"));
}

static tn_value *rnn_direction(tn_lowering *l, const tn_node *node, bool backwards)
{
    tn_recurrent_layer layer = tn_rnn_operands(node, backwards);
    const struct tn_gate_operands *gate = &layer.gates[TN_CELL_GATE];
    tn_value *state = node->inputs[layer.output_state];
    int64_t units = gate->bias->shape.dims[0], count = (int64_t)tn_value_count(state);
    tn_value *items =
        dense(l, node, tn_make_time_major(l, node, layer.input), gate->input_weights, gate->bias);
    if (layer.aux_input)
        items = tn_make_add(
            &l->b, items,
            dense(l, node, tn_make_time_major(l, node, layer.aux_input), gate->aux_weights, NULL));
    tn_scan scan = {rnn_step,
                    &(recurrence){node, gate->recurrent_weights},
                    items->shape.dims[0],
                    items,
                    backwards,
                    tn_value_is_constant(gate->recurrent_weights),
                    TN_FLOAT32,
                    count,
                    {tn_make_reshape(&l->b, state, &TN_SHAPE_OF(count / units, units))},
                    1};
    tn_value *results = tn_make_scan(l, &scan);
    tn_write_state(l, layer.output_state, scan.states[0]);
    return tn_make_layer_order(l, node, results, units);
}

tn_value *tn_lower_rnn(tn_lowering *l, const tn_node *node)
{
    if (node->inputs[0]->dtype != TN_FLOAT32)
        return tn_refuse_types(l);
    tn_node layer = tn_with_float_layer_weights(l, node);
    node = &layer;
    tn_value *results[2] = {rnn_direction(l, node, false)};
    if (!tn_is_bidirectional(node))
        return results[0];
    results[1] = rnn_direction(l, node, true);
    return tn_join_directions(l, node, results);
}

/* Drops each filter's oldest feature, adds the new one, and gives [batch, filters, memory]. */
static tn_value *remember(tn_lowering *l, const tn_node *node, tn_value *features)
{
    int64_t batch = node->inputs[0]->shape.dims[0], *sizes = node->inputs[2]->shape.dims;
    tn_value *state =
        tn_make_reshape(&l->b, node->inputs[4], &TN_SHAPE_OF(batch, sizes[0], sizes[1]));
    features = tn_make_reshape(&l->b, features, &TN_SHAPE_OF(batch, sizes[0], 1));
    tn_value *kept = tn_make_slice_axis(&l->b, state, 2, 1, sizes[1] - 1);
    state = sizes[1] > 1 ? tn_make_concat(&l->b, TN_VALUES(kept, features), 2) : features;
    tn_write_state(l, 4, state);
    return state;
}

static tn_value *filter_in_time(tn_lowering *l, const tn_node *node, tn_value *state,
                                tn_value *weights)
{
    const tn_shape *output = &node->outputs[0]->shape;
    int64_t terms = (int64_t)tn_value_count(node->inputs[2]) / output->dims[1];
    tn_value *bias = tn_optional_input(node, 3), *x = tn_make_mul(&l->b, state, weights);
    x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(output->dims[0], output->dims[1], terms));
    x = tn_make_reshape(&l->b, tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, x, 4), output);
    return bias ? tn_make_add(&l->b, x, bias) : x;
}

/* As in TFLite, the activation is left to the output's range. */
static tn_value *integer_svdf(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0], *feature_weights = node->inputs[1];
    tn_value *time_weights = node->inputs[2];
    const tn_value *state = node->inputs[4], *output = node->outputs[0];
    if (x->dtype != TN_INT8 || !tn_is_scaled_int(state) || time_weights->dtype != state->dtype)
        return tn_refuse_types(l);
    float state_scale = tn_scale_of(l, state);
    int32_t state_zero_point = tn_zero_point_of(l, state);
    tn_multiplier to_state =
        tn_multiplier_of(tn_scale_of(l, x) * tn_scale_of(l, feature_weights) / state_scale);
    tn_multiplier to_output =
        tn_multiplier_of(state_scale * tn_scale_of(l, time_weights) / tn_scale_of(l, output));

    x = tn_make_sums(l, &tn_dense_product, x, feature_weights, NULL, tn_zero_point_of(l, x), 0);
    x = tn_make_rescale(l, x, to_state, 0, 0, state->dtype);
    /* tflite-micro adds the zero point after saturating, and lets the sum wrap. */
    x = remember(l, node, tn_make_with(&l->b, TN_TOSA_ADD, x, state_zero_point));
    if (state_zero_point) {
        x = tn_make_with(&l->b, TN_TOSA_SUB, tn_make_cast(&l->b, x, TN_INT32), state_zero_point);
        time_weights = tn_make_cast(&l->b, time_weights, TN_INT32);
    }
    return tn_make_rescale(l, filter_in_time(l, node, x, time_weights), to_output, 0,
                           tn_zero_point_of(l, output), output->dtype);
}

tn_value *tn_lower_svdf(tn_lowering *l, const tn_node *node)
{
    if (node->inputs[0]->dtype != TN_FLOAT32)
        return integer_svdf(l, node);
    tn_node layer = tn_with_float_layer_weights(l, node);
    node = &layer;
    tn_value *state = remember(l, node, dense(l, node, node->inputs[0], node->inputs[1], NULL));
    tn_value *weights = node->inputs[2];
    weights = weights->dtype == TN_INT8 ? tn_make_dequantize(l, weights) : weights;
    return tn_make_float_activation(l, filter_in_time(l, node, state, weights),
                                    tn_attr_int(&node->attrs, "fused_activation_function"));
}

/* Keras's GRU: the gates are update, reset and candidate, and the reset follows the product. */
static tn_value *gru_step(tn_lowering *l, const void *context, tn_value *item, tn_value **states)
{
    const recurrence *r = context;
    int64_t units = r->weights->shape.dims[1];
    tn_value *recurrent = dense(l, r->node, states[0], r->weights, r->bias);
    tn_value *gates = tn_make_slice_axis(&l->b, item, 1, 0, 2 * units);
    gates = tn_make_add(&l->b, gates, tn_make_slice_axis(&l->b, recurrent, 1, 0, 2 * units));
    gates = tn_make_unary(&l->b, TN_TOSA_SIGMOID, gates);
    tn_value *update = tn_make_slice_axis(&l->b, gates, 1, 0, units);
    tn_value *news = tn_make_slice_axis(&l->b, gates, 1, units, units);
    news = tn_make_mul(&l->b, news, tn_make_slice_axis(&l->b, recurrent, 1, 2 * units, units));
    news = tn_make_add(&l->b, news, tn_make_slice_axis(&l->b, item, 1, 2 * units, units));
    news = tn_make_unary(&l->b, TN_TOSA_TANH, news);
    return states[0] = tn_make_add(&l->b, news,
                                   tn_make_mul(&l->b, update, tn_make_sub(&l->b, states[0], news)));
}

tn_value *tn_lower_gru(tn_lowering *l, const tn_node *node)
{
    tn_gru gru = tn_gru_operands(node);
    tn_value *x = node->inputs[0];
    if (x->dtype != TN_FLOAT32)
        return tn_refuse_types(l);
    x = gru.is_time_major ? x : tn_make_transpose(&l->b, x, TN_INTS(1, 0, 2));
    tn_value *items = dense(l, node, x, gru.input_weights, gru.input_bias);
    tn_shape shape = TN_SHAPE_OF(x->shape.dims[1], gru.recurrent_weights->shape.dims[1]);
    tn_scan scan = {gru_step,
                    &(recurrence){node, gru.recurrent_weights, gru.recurrent_bias},
                    items->shape.dims[0],
                    items,
                    false,
                    gru.recurrent_weights->data &&
                        (!gru.recurrent_bias || gru.recurrent_bias->data),
                    TN_FLOAT32,
                    tn_shape_count(&shape),
                    {tn_make_reshape(&l->b, node->inputs[5], &shape)},
                    1};
    x = tn_make_scan(l, &scan);
    if (!tn_attr_int(&node->attrs, "return_sequences"))
        return scan.states[0];
    x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(scan.length, shape.dims[0], shape.dims[1]));
    return gru.is_time_major ? x : tn_make_transpose(&l->b, x, TN_INTS(1, 0, 2));
}
