/* LSTM layers: their frame, and their float and hybrid arithmetic. */
#include "lower/lite/recurrent/lstm.h"

#include <stddef.h>

/* The gates' matrices or vectors one after another, with a scale for each row. */
static tn_value *stack(tn_lowering *l, const tn_lstm *lstm, size_t role)
{
    tn_value *parts[TN_GATE_COUNT] = {0};
    size_t count = 0, rows = (size_t)lstm->cells;
    for (tn_gate gate = lstm->first_gate; gate < TN_GATE_COUNT; gate++)
        parts[count++] = *(tn_value *const *)((const char *)&lstm->layer.gates[gate] + role);
    tn_value *stacked = tn_make_concat(&l->b, parts, count, 0);
    if (stacked->dtype != TN_INT8)
        return stacked;
    float *scales = tn_build_array(&l->b, count * rows, sizeof *scales);
    int64_t *zero_points = tn_build_array(&l->b, count * rows, sizeof *zero_points);
    for (size_t i = 0; zero_points && i < count * rows; i++) {
        const tn_quant *quant = &parts[i / rows]->quant;
        scales[i] = tn_channel_scale_of(l, parts[i / rows], i % rows);
        zero_points[i] = tn_lowering_ok(l) ? quant->zero_points[i % rows % quant->count] : 0;
    }
    if (tn_lowering_ok(l))
        stacked->quant = (tn_quant){count * rows, scales, zero_points};
    return stacked;
}

#define STACK(l, lstm, role) stack(l, lstm, offsetof(struct tn_gate_operands, role))

static tn_value *as_float(tn_lowering *l, tn_value *weights)
{
    return weights->dtype == TN_INT8 ? tn_make_dequantize(l, weights) : weights;
}

static tn_value *dense(tn_lowering *l, const tn_node *node, tn_value *x, tn_value *weights,
                       tn_value *bias)
{
    return tn_make_dense(l, x, weights, bias,
                         tn_attr_int(&node->attrs, "asymmetric_quantize_inputs"));
}

static tn_value *clip(tn_lowering *l, const tn_lstm *lstm, tn_value *x, const char *attribute)
{
    double limit = tn_attr_float(&lstm->node->attrs, attribute);
    return limit > 0 ? tn_make_clamp(&l->b, x, -limit, limit) : x;
}

/* Before its activation. */
static tn_value *float_gate(tn_lowering *l, const tn_lstm *lstm, tn_value *all, tn_gate index,
                            tn_value *cell)
{
    const struct tn_gate_operands *gate = &lstm->layer.gates[index];
    tn_value *x = tn_lstm_gate_part(l, lstm, all, index);
    if (gate->peephole)
        x = tn_make_add(&l->b, x, tn_make_mul(&l->b, cell, as_float(l, gate->peephole)));
    if (!gate->norm)
        return x;
    x = tn_make_normalised(l, x, 2, true, 1e-8);
    return tn_make_add(&l->b, tn_make_mul(&l->b, x, gate->norm), gate->bias);
}

static tn_value *sigmoid(tn_lowering *l, tn_value *x)
{
    return tn_make_unary(&l->b, TN_TOSA_SIGMOID, x);
}

static tn_value *recurrent_part(tn_lowering *l, const tn_lstm *lstm, tn_value *output)
{
    if (lstm->recurrent_weights->shape.rank == 2)
        return dense(l, lstm->node, output, lstm->recurrent_weights, NULL);
    int64_t copies[TN_MAX_RANK] = {1, TN_GATE_COUNT - lstm->first_gate};
    return tn_make_mul(&l->b, tn_make_tile(&l->b, output, copies),
                       as_float(l, lstm->recurrent_weights));
}

static tn_value *float_step(tn_lowering *l, const void *context, tn_value *item, tn_value **states)
{
    const tn_lstm *lstm = context;
    const tn_recurrent_layer *layer = &lstm->layer;
    int64_t activation = tn_attr_int(&lstm->node->attrs, "fused_activation_function");
    tn_value *cell = states[TN_CELL_STATE];
    tn_value *all = tn_make_add(&l->b, item, recurrent_part(l, lstm, states[TN_OUTPUT_STATE]));

    tn_value *forget = sigmoid(l, float_gate(l, lstm, all, TN_FORGET_GATE, cell));
    tn_value *admit = lstm->first_gate == TN_INPUT_GATE
                          ? sigmoid(l, float_gate(l, lstm, all, TN_INPUT_GATE, cell))
                          : tn_make_sub(&l->b, tn_make_float(&l->b, 1), forget);
    tn_value *news =
        tn_make_float_activation(l, float_gate(l, lstm, all, TN_CELL_GATE, cell), activation);
    cell = tn_make_mul(&l->b, forget, cell);
    cell = clip(l, lstm, tn_make_add(&l->b, cell, tn_make_mul(&l->b, admit, news)), "cell_clip");

    tn_value *output = sigmoid(l, float_gate(l, lstm, all, TN_OUTPUT_GATE, cell));
    output = tn_make_mul(&l->b, output, tn_make_float_activation(l, cell, activation));
    if (layer->projection)
        output =
            clip(l, lstm, dense(l, lstm->node, output, layer->projection, layer->projection_bias),
                 "proj_clip");
    states[TN_CELL_STATE] = cell;
    return states[TN_OUTPUT_STATE] = output;
}

static tn_value *as_rows(tn_lowering *l, const tn_node *node, tn_value *x)
{
    int64_t depth = x->shape.dims[x->shape.rank - 1];
    return tn_make_like(l, tn_make_time_major(l, node, x),
                        &TN_SHAPE_OF((int64_t)tn_value_count(x) / depth, depth), x);
}

static tn_value *float_lstm(tn_lowering *l, const tn_lstm *lstm, tn_scan *scan)
{
    tn_value *part = dense(l, lstm->node, lstm->input, lstm->input_weights, lstm->bias);
    if (lstm->aux_weights) {
        tn_value *aux = as_rows(l, lstm->node, lstm->layer.aux_input);
        part = tn_make_add(&l->b, part, dense(l, lstm->node, aux, lstm->aux_weights, NULL));
    }
    scan->step = float_step;
    scan->context = lstm;
    return tn_lstm_scan(l, lstm, scan, part);
}

static tn_value *lower_direction(tn_lowering *l, const tn_node *node, bool backwards)
{
    tn_lstm lstm = {node, tn_lstm_operands(node, backwards)};
    const tn_recurrent_layer *layer = &lstm.layer;
    tn_value *output = node->inputs[layer->output_state], *cell = node->inputs[layer->cell_state];
    lstm.first_gate = layer->gates[TN_INPUT_GATE].input_weights ? TN_INPUT_GATE : TN_FORGET_GATE;
    lstm.cells = layer->gates[TN_CELL_GATE].bias->shape.dims[0];
    lstm.batch = (int64_t)tn_value_count(cell) / lstm.cells;
    lstm.units = (int64_t)tn_value_count(output) / lstm.batch;
    lstm.input = as_rows(l, node, layer->input);
    lstm.input_weights = STACK(l, &lstm, input_weights);
    lstm.recurrent_weights = STACK(l, &lstm, recurrent_weights);
    lstm.aux_weights = layer->aux_input ? STACK(l, &lstm, aux_weights) : NULL;
    lstm.bias = layer->gates[TN_CELL_GATE].norm ? NULL : STACK(l, &lstm, bias);

    tn_scan scan = {.length = lstm.input->shape.dims[0] / lstm.batch,
                    .backwards = backwards,
                    .sees_only_constants = tn_has_constant_weights(l, node),
                    .result_type = output->dtype,
                    .result_count = lstm.batch * lstm.units,
                    .states = {tn_make_reshape(&l->b, output, &TN_SHAPE_OF(lstm.batch, lstm.units)),
                               tn_make_reshape(&l->b, cell, &TN_SHAPE_OF(lstm.batch, lstm.cells))},
                    .state_count = 2};
    tn_value *results = layer->input->dtype == TN_FLOAT32 ? float_lstm(l, &lstm, &scan)
                                                          : tn_make_integer_lstm(l, &lstm, &scan);
    tn_write_state(l, layer->output_state, scan.states[TN_OUTPUT_STATE]);
    tn_write_state(l, layer->cell_state, scan.states[TN_CELL_STATE]);
    return tn_make_layer_order(l, node, results, lstm.units);
}

static void float_basic_lstm(tn_lowering *l, const tn_node *node, tn_value *joined)
{
    const tn_shape *shape = &node->outputs[0]->shape;
    tn_value *all = dense(l, node, joined, node->inputs[2], node->inputs[3]), *gates[4];
    for (int i = 0; i < 4; i++)
        gates[i] =
            tn_make_unary(&l->b, i == 1 ? TN_TOSA_TANH : TN_TOSA_SIGMOID,
                          tn_make_slice_axis(&l->b, all, 1, i * shape->dims[1], shape->dims[1]));
    tn_value *kept = tn_make_mul(&l->b, gates[2], tn_make_reshape(&l->b, node->inputs[4], shape));
    tn_value *cell = tn_make_add(&l->b, tn_make_mul(&l->b, gates[0], gates[1]), kept);
    tn_set_result(l, 0, tn_make_mul(&l->b, gates[3], tn_make_unary(&l->b, TN_TOSA_TANH, cell)));
    tn_set_result(l, 1, cell);
    tn_set_result(l, 3, all);
}

/* Its gates come in the order input, cell, forget, output. */
static tn_value *basic_lstm(tn_lowering *l, const tn_node *node)
{
    tn_value *last = tn_make_reshape(&l->b, node->inputs[1], &node->outputs[0]->shape);
    tn_value *joined = tn_make_concat(&l->b, TN_VALUES(node->inputs[0], last), 1);
    tn_set_result(l, 2, joined);
    if (joined->dtype == TN_FLOAT32)
        float_basic_lstm(l, node, joined);
    else
        tn_make_integer_basic_lstm(l, node, joined);
    if (l->source->inputs[1]->is_variable)
        tn_write_state(l, 1, l->results[0]);
    if (l->source->inputs[4]->is_variable)
        tn_write_state(l, 4, l->results[1]);
    return NULL;
}

tn_value *tn_lower_lstm(tn_lowering *l, const tn_node *node)
{
    if (tn_attr_int(&node->attrs, "kernel_type") == TN_LSTM_BASIC_KERNEL)
        return basic_lstm(l, node);
    tn_node layer = tn_with_float_layer_weights(l, node);
    node = &layer;
    tn_value *results[2] = {lower_direction(l, node, false)};
    if (!tn_is_bidirectional(node))
        return results[0];
    results[1] = lower_direction(l, node, true);
    return tn_join_directions(l, node, results);
}
