#include "lite/recurrent.h"

#include "lite/rules.h"

bool tn_is_bidirectional(const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_BIDIRECTIONAL_SEQUENCE_LSTM) ||
           tn_is_lite(node, TN_LITE_BIDIRECTIONAL_SEQUENCE_RNN);
}

bool tn_is_time_major(const tn_node *node)
{
    const tn_attr *attr = tn_attr_find(&node->attrs, "time_major");
    return !attr || attr->integer;
}

/* An auxiliary input with no weights of its own is the backward direction's input. */
static void place_aux_input(tn_recurrent_layer *layer, tn_value *aux_input, bool backwards)
{
    if (layer->gates[TN_CELL_GATE].aux_weights)
        layer->aux_input = aux_input;
    else if (aux_input && backwards)
        layer->input = aux_input;
}

tn_recurrent_layer tn_lstm_operands(const tn_node *node, bool backwards)
{
    static const size_t peepholes[] = {8, 9, 0, 10};
    bool is_pair = tn_is_bidirectional(node);
    size_t first = backwards ? 18 : 1, states = !is_pair ? 18 : backwards ? 37 : 35;
    tn_recurrent_layer layer = {.input = node->inputs[0],
                                .projection = tn_optional_input(node, first + 15),
                                .projection_bias = tn_optional_input(node, first + 16),
                                .output_state = states,
                                .cell_state = states + 1};
    for (size_t gate = 0; gate < TN_GATE_COUNT; gate++)
        layer.gates[gate] = (struct tn_gate_operands){
            .input_weights = tn_optional_input(node, first + gate),
            .recurrent_weights = tn_optional_input(node, first + 4 + gate),
            .peephole = peepholes[gate] ? tn_optional_input(node, first + peepholes[gate]) : NULL,
            .bias = tn_optional_input(node, first + 11 + gate),
            .norm = is_pair ? NULL : tn_optional_input(node, 20 + gate),
            .aux_weights = tn_optional_input(node, (backwards ? 44 : 40) + gate)};
    if (!layer.gates[TN_INPUT_GATE].input_weights)
        layer.gates[TN_INPUT_GATE] = (struct tn_gate_operands){0};
    place_aux_input(&layer, tn_optional_input(node, 39), backwards);
    return layer;
}

tn_recurrent_layer tn_rnn_operands(const tn_node *node, bool backwards)
{
    size_t first = backwards ? 5 : 1;
    tn_recurrent_layer layer = {.input = node->inputs[0], .output_state = first + 3};
    layer.gates[TN_CELL_GATE] =
        (struct tn_gate_operands){.input_weights = node->inputs[first],
                                  .recurrent_weights = node->inputs[first + 1],
                                  .bias = node->inputs[first + 2],
                                  .aux_weights = tn_optional_input(node, backwards ? 11 : 10)};
    place_aux_input(&layer, tn_optional_input(node, 9), backwards);
    return layer;
}

static tn_status want_matrix(const tn_value *value, int64_t rows, int64_t columns, const char *what,
                             tn_error *err)
{
    TN_EXPECT(value, "%s are missing", what);
    return tn_want_shape(value, &TN_SHAPE_OF(rows, columns), what, err);
}

static tn_status want_vector_or_none(const tn_value *value, int64_t size, const char *what,
                                     tn_error *err)
{
    return value ? tn_want_shape(value, &TN_SHAPE_OF(size), what, err) : TN_OK;
}

static tn_status want_state(const tn_value *state, int64_t batch, int64_t size, tn_error *err)
{
    TN_EXPECT(state, "a state tensor is missing");
    TN_EXPECT(size > 0 &&
                  tn_shape_count(&state->shape) == tn_shape_count(&TN_SHAPE_OF(batch, size)),
              "state \"%.120s\" has shape %s, but the batch is %" PRId64 " with %" PRId64 " each",
              state->name, tn_shape_text(&state->shape).text, batch, size);
    return TN_OK;
}

static int64_t last_size(const tn_value *value)
{
    return value && value->shape.rank ? value->shape.dims[value->shape.rank - 1] : 0;
}

static tn_status want_sequence_like(const tn_value *value, const tn_value *model, tn_error *err)
{
    TN_TRY(tn_want_same_type(value, model, err));
    tn_shape shape = model->shape;
    shape.dims[shape.rank - 1] = last_size(value);
    TN_EXPECT(tn_value_count(value) > 0, "the input is empty");
    return tn_want_shape(value, &shape, "the auxiliary input", err);
}

static tn_status check_gate(const tn_node *node, const tn_recurrent_layer *layer, tn_gate index,
                            int64_t cells, int64_t units, tn_error *err)
{
    const struct tn_gate_operands *gate = &layer->gates[index], *cell = &layer->gates[TN_CELL_GATE];
    TN_TRY(
        want_matrix(gate->input_weights, cells, last_size(layer->input), "the input weights", err));
    TN_EXPECT(gate->recurrent_weights && gate->bias, "a gate lacks its recurrent weights or bias");
    if (tn_attr_int(&node->attrs, "diagonal_recurrent_tensors"))
        TN_TRY(want_vector_or_none(gate->recurrent_weights, units, "the recurrent weights", err));
    else
        TN_TRY(want_matrix(gate->recurrent_weights, cells, units, "the recurrent weights", err));
    if (layer->aux_input)
        TN_TRY(want_matrix(gate->aux_weights, cells, last_size(layer->aux_input),
                           "the auxiliary weights", err));
    TN_EXPECT(!gate->norm == !cell->norm, "only some gates have layer normalisation");
    TN_TRY(want_vector_or_none(gate->norm, cells, "a normalisation's weights", err));
    TN_TRY(want_vector_or_none(gate->peephole, cells, "a peephole's weights", err));
    return want_vector_or_none(gate->bias, cells, "a gate's bias", err);
}

static tn_status infer_direction(const tn_node *node, const tn_recurrent_layer *layer,
                                 tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0];
    bool is_step = tn_is_lite(node, TN_LITE_LSTM) || tn_is_lite(node, TN_LITE_RNN);
    TN_TRY(tn_want_rank(input, is_step ? 2 : 3, "the input", err));
    TN_TRY(want_sequence_like(layer->input, input, err));
    if (layer->aux_input)
        TN_TRY(want_sequence_like(layer->aux_input, input, err));
    int64_t batch = input->shape.dims[!is_step && tn_is_time_major(node)];
    int64_t cells = last_size(layer->gates[TN_CELL_GATE].bias);
    int64_t units = layer->projection ? layer->projection->shape.dims[0] : cells;
    if (layer->projection) {
        TN_TRY(want_matrix(layer->projection, units, cells, "the projection's weights", err));
        TN_TRY(want_vector_or_none(layer->projection_bias, units, "the projection's bias", err));
    }
    for (tn_gate gate = TN_INPUT_GATE; gate < TN_GATE_COUNT; gate++)
        if (layer->gates[gate].input_weights || gate == TN_CELL_GATE ||
            (layer->cell_state && gate != TN_INPUT_GATE))
            TN_TRY(check_gate(node, layer, gate, cells, units, err));
    TN_TRY(want_state(tn_optional_input(node, layer->output_state), batch, units, err));
    if (layer->cell_state)
        TN_TRY(want_state(tn_optional_input(node, layer->cell_state), batch, cells, err));
    *out = (tn_inferred){input->dtype, input->shape};
    out->shape.dims[out->shape.rank - 1] = units;
    return TN_OK;
}

static tn_status infer_layer(const tn_node *node,
                             tn_recurrent_layer (*operands)(const tn_node *, bool),
                             tn_inferred *out, tn_error *err)
{
    bool is_pair = tn_is_bidirectional(node), merges = tn_attr_int(&node->attrs, "merge_outputs");
    size_t count = is_pair && !merges ? 2 : 1;
    TN_EXPECT(node->output_count == count, "has %zu outputs, but gives %zu", node->output_count,
              count);
    tn_recurrent_layer layer = operands(node, false);
    TN_TRY(infer_direction(node, &layer, out, err));
    if (!is_pair)
        return TN_OK;
    tn_inferred backward;
    layer = operands(node, true);
    TN_TRY(infer_direction(node, &layer, &backward, err));
    if (merges)
        out->shape.dims[2] += backward.shape.dims[2];
    else
        out[1] = backward;
    return TN_OK;
}

tn_status tn_infer_rnn(const tn_node *node, tn_inferred *out, tn_error *err)
{
    return infer_layer(node, tn_rnn_operands, out, err);
}

/* (input, last output, weights, bias, last cell) -> (output, cell, two workspaces). */
static tn_status infer_basic_lstm(const tn_node *node, tn_inferred *out, tn_error *err)
{
    TN_EXPECT(node->input_count == 5 && node->output_count == 4 && node->inputs[3],
              "the basic kernel takes 5 inputs and gives 4 outputs");
    const tn_value *input = node->inputs[0];
    TN_TRY(tn_want_rank(input, 2, "the input", err));
    int64_t batch = input->shape.dims[0], units = last_size(node->inputs[3]) / 4;
    int64_t depth = input->shape.dims[1] + units;
    TN_TRY(want_state(node->inputs[1], batch, units, err));
    TN_TRY(want_state(node->inputs[4], batch, units, err));
    TN_TRY(want_matrix(node->inputs[2], 4 * units, depth, "the weights", err));
    TN_TRY(want_vector_or_none(node->inputs[3], 4 * units, "the bias", err));
    tn_dtype cell_type = node->inputs[4]->dtype;
    out[0] = (tn_inferred){input->dtype, TN_SHAPE_OF(batch, units)};
    out[1] = (tn_inferred){cell_type, TN_SHAPE_OF(batch, units)};
    out[2] = (tn_inferred){input->dtype, TN_SHAPE_OF(batch, depth)};
    out[3] = (tn_inferred){cell_type, TN_SHAPE_OF(batch, 4 * units)};
    return TN_OK;
}

tn_status tn_infer_lstm(const tn_node *node, tn_inferred *out, tn_error *err)
{
    if (tn_attr_int(&node->attrs, "kernel_type") == TN_LSTM_BASIC_KERNEL)
        return infer_basic_lstm(node, out, err);
    return infer_layer(node, tn_lstm_operands, out, err);
}

/* (input, feature weights, time weights, bias, state). */
tn_status tn_infer_svdf(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_value *input = node->inputs[0];
    TN_TRY(tn_want_rank(input, 2, "the input", err));
    TN_TRY(tn_want_rank(node->inputs[2], 2, "the time weights", err));
    int64_t filters = node->inputs[2]->shape.dims[0], rank = tn_attr_int(&node->attrs, "rank");
    TN_EXPECT(rank > 0 && filters % rank == 0, "%" PRId64 " filters do not suit rank %" PRId64,
              filters, rank);
    TN_TRY(want_matrix(node->inputs[1], filters, last_size(input), "the feature weights", err));
    TN_TRY(want_vector_or_none(tn_optional_input(node, 3), filters / rank, "the bias", err));
    TN_TRY(want_state(tn_optional_input(node, 4), input->shape.dims[0],
                      tn_shape_count(&node->inputs[2]->shape), err));
    *out = (tn_inferred){input->dtype, TN_SHAPE_OF(input->shape.dims[0], filters / rank)};
    return TN_OK;
}
