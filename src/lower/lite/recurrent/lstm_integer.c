/* The integer LSTM: int8 weights, an int16 cell, and gates in Q3.12 before their activation and
 * Q0.15 after it. tflite-micro rounds its products differently and has other activations; it alone
 * takes int16 input. */
#include "lower/lite/recurrent/lstm.h"

#include <math.h>

#include "lower/lite/tables.h"

enum {
    HIDDEN = 4, /* among the intermediates, after one for each gate */
    INTERMEDIATE_COUNT
};

typedef struct integer_lstm {
    const tn_lstm *lstm;
    bool as_micro;
    int cell_exponent;
    float gate_scales[TN_GATE_COUNT];
    tn_value output, cell, hidden; /* descriptions */
} integer_lstm;

static tn_value *widen(tn_lowering *l, tn_value *x)
{
    return tn_make_cast(&l->b, x, TN_INT32);
}

static tn_value *saturating_add(tn_lowering *l, tn_value *a, tn_value *b)
{
    a = widen(l, a);
    return tn_make_narrow(l, tn_make_add(&l->b, a, widen(l, b)), 0, TN_INT16);
}

/* a * b / 2^bits. A multiplier just short of 1 leaves only the second rounding, away from zero. */
static tn_value *product(tn_lowering *l, bool as_micro, tn_value *a, tn_value *b, int bits)
{
    tn_multiplier m =
        as_micro ? tn_multiplier_of(ldexp(1, -bits)) : (tn_multiplier){INT32_MAX, 31 + bits};
    return tn_make_rescale(l, tn_make_mul(&l->b, a, b), m, 0, 0, TN_INT16);
}

/* All the gates' sums over x, in the gates' scales, as [rows, gates * cells]. */
static tn_value *gate_sums(tn_lowering *l, const integer_lstm *q, tn_value *x, const tn_value *like,
                           tn_value *weights, tn_value *bias, tn_dtype dtype)
{
    const tn_lstm *lstm = q->lstm;
    size_t count = weights->quant.count;
    float x_scale = tn_scale_of(l, like);
    tn_multiplier *m = tn_build_array(&l->b, count, sizeof *m);
    for (size_t i = 0; m && i < count; i++) {
        float scale = weights->quant.scales[i];
        float gate_scale = q->gate_scales[lstm->first_gate + i / (size_t)lstm->cells];
        m[i] = tn_multiplier_of(q->as_micro ? (double)scale * x_scale / gate_scale
                                            : scale * x_scale / gate_scale);
    }
    tn_value *sums =
        tn_make_sums(l, &tn_dense_product, x, weights, bias, tn_zero_point_of(l, like), 0);
    return tn_make_reshape(&l->b, tn_make_rescale_channels(l, sums, m, count, 0, 0, dtype),
                           &TN_SHAPE_OF(x->shape.dims[0], (int64_t)count));
}

static tn_value *logistic(tn_lowering *l, const integer_lstm *q, tn_value *x)
{
    return q->as_micro ? tn_make_sigmoid_16(l, x, 0x1p-12f, false) : tn_make_gate_logistic(l, x);
}

static tn_value *hyperbolic(tn_lowering *l, const integer_lstm *q, tn_value *x, int exponent)
{
    if (q->as_micro)
        return tn_make_sigmoid_16(l, x, ldexpf(1, exponent), true);
    return tn_make_gate_tanh(l, x, 15 + exponent);
}

static tn_value *quotient(tn_lowering *l, tn_value *x, double divisor)
{
    return tn_make_with(&l->b, TN_TOSA_INTDIV, x, divisor);
}

/* Each row to mean 0 and variance 1 with ten fraction bits, then weighted and brought to Q3.12. */
static tn_value *normalise(tn_lowering *l, tn_value *x, const struct tn_gate_operands *gate)
{
    double count = (double)gate->norm->shape.dims[0];
    float scale = tn_scale_of(l, gate->norm);
    tn_value *wide = tn_make_cast(&l->b, x, TN_INT64);
    tn_value *sum = tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, wide, 2);
    tn_value *mean = quotient(l, tn_make_with(&l->b, TN_TOSA_MUL, sum, 1024), count);
    tn_value *squares =
        tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, tn_make_mul(&l->b, wide, wide), 2);
    squares = tn_make_with(&l->b, TN_TOSA_MUL, squares, floor(0x1p20 / count));
    tn_value *variance = tn_make_sub(&l->b, squares, tn_make_mul(&l->b, mean, mean));
    variance = widen(l, quotient(l, variance, 0x1p20));
    tn_value *guard =
        tn_make_int(&l->b, TN_INT32, (int64_t)fmin(fmax(1, 10000 * scale), INT32_MAX));
    variance =
        tn_make_select(&l->b, tn_make_with(&l->b, TN_TOSA_GREATER, variance, 0), variance, guard);

    tn_value *shift, *multiplier = tn_make_inverse_sqrt(l, variance, &shift);
    x = tn_make_with(&l->b, TN_TOSA_MUL, widen(l, x), 1024);
    x = tn_make_sub(&l->b, x, widen(l, mean));
    x = tn_make_scaled(l, x, tn_make_int(&l->b, TN_INT32, 0), multiplier, shift);
    x = tn_make_add(&l->b, tn_make_mul(&l->b, x, widen(l, gate->norm)), gate->bias);
    tn_multiplier m = tn_multiplier_of((double)scale * 4096);
    return tn_make_rescale(l, tn_make_divide_by_power(l, x, 10), m, 0, 0, TN_INT16);
}

/* Before its activation. */
static tn_value *integer_gate(tn_lowering *l, const integer_lstm *q, tn_value *all, tn_gate index,
                              tn_value *cell)
{
    const struct tn_gate_operands *gate = &q->lstm->layer.gates[index];
    tn_value *x = tn_lstm_gate_part(l, q->lstm, all, index);
    if (gate->peephole) {
        float factor = (float)(ldexp(tn_scale_of(l, gate->peephole), q->cell_exponent) /
                               q->gate_scales[index]);
        tn_value *seen = tn_make_mul(&l->b, cell, gate->peephole);
        x = saturating_add(l, x,
                           tn_make_rescale(l, seen, tn_multiplier_of(factor), 0, 0, TN_INT32));
    }
    return gate->norm ? normalise(l, x, gate) : x;
}

static tn_value *clip(tn_lowering *l, const integer_lstm *q, tn_value *x, const tn_value *like,
                      const char *attribute)
{
    double limit = tn_attr_float(&q->lstm->node->attrs, attribute) / tn_scale_of(l, like);
    limit = trunc(fmin(q->as_micro ? limit : (float)limit, (double)tn_dtype_max(x->dtype)));
    return limit > 0 ? tn_make_clamp(&l->b, x, -limit, limit) : x;
}

static tn_value *project(tn_lowering *l, const tn_recurrent_layer *layer, tn_value *gated,
                         tn_multiplier to_hidden, int32_t zero_point)
{
    tn_value *weights = layer->projection, *bias = layer->projection_bias, *hidden;
    if (zero_point <= INT8_MAX) {
        hidden = tn_make_rescale(l, gated, to_hidden, 0, zero_point, TN_INT8);
        return tn_make_sums(l, &tn_dense_product, hidden, weights, bias, zero_point, 0);
    }
    /* No int8 holds 128, so the sums take 127 off each term, and the bias takes the rest. */
    hidden = tn_make_rescale(l, gated, to_hidden, 0, 0, TN_INT32);
    hidden = tn_make_narrow(l, tn_make_with(&l->b, TN_TOSA_ADD, hidden, 1), INT8_MAX, TN_INT8);
    tn_value *totals = tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, widen(l, weights), 2);
    totals = tn_make_reshape(&l->b, totals, &TN_SHAPE_OF(weights->shape.dims[0]));
    bias = tn_make_sub(&l->b, bias ? bias : tn_make_int(&l->b, TN_INT32, 0), totals);
    return tn_make_sums(l, &tn_dense_product, hidden, weights, bias, INT8_MAX, 0);
}

static tn_value *make_output(tn_lowering *l, const integer_lstm *q, tn_value *gated)
{
    const tn_recurrent_layer *layer = &q->lstm->layer;
    float hidden_scale = tn_scale_of(l, &q->hidden);
    double factor = 0x1p-30 / hidden_scale;
    int32_t zero_point = tn_zero_point_of(l, &q->hidden);
    tn_multiplier to_hidden = tn_multiplier_of(q->as_micro ? factor : (float)factor);
    if (!layer->projection)
        return tn_make_rescale(l, gated, to_hidden, 0, zero_point, q->output.dtype);
    /* TFLite takes the zero point with the other sign when there is a projection. */
    tn_value *sums = project(l, layer, gated, to_hidden, -zero_point);
    tn_multiplier m = tn_multiplier_of(tn_scale_of(l, layer->projection) * hidden_scale /
                                       tn_scale_of(l, &q->output));
    tn_value *output =
        tn_make_rescale(l, sums, m, 0, tn_zero_point_of(l, &q->output), q->output.dtype);
    output = clip(l, q, output, q->lstm->node->outputs[0], "proj_clip");
    return tn_make_reshape(&l->b, output, &TN_SHAPE_OF(q->lstm->batch, q->lstm->units));
}

static tn_value *step(tn_lowering *l, const void *context, tn_value *item, tn_value **states)
{
    const integer_lstm *q = context;
    tn_value *cell = states[TN_CELL_STATE];
    tn_value *all = gate_sums(l, q, states[TN_OUTPUT_STATE], &q->output, q->lstm->recurrent_weights,
                              NULL, q->as_micro ? TN_INT16 : TN_INT32);
    all = saturating_add(l, item, all);

    tn_value *forget = logistic(l, q, integer_gate(l, q, all, TN_FORGET_GATE, cell));
    tn_value *admit = q->lstm->first_gate == TN_INPUT_GATE
                          ? logistic(l, q, integer_gate(l, q, all, TN_INPUT_GATE, cell))
                          : tn_make_with(&l->b, TN_TOSA_BITWISE_XOR, forget, INT16_MAX);
    tn_value *news = hyperbolic(l, q, integer_gate(l, q, all, TN_CELL_GATE, cell), -12);
    cell = product(l, q->as_micro, forget, cell, 15);
    cell = saturating_add(l, cell, product(l, q->as_micro, admit, news, 30 + q->cell_exponent));
    cell = states[TN_CELL_STATE] = clip(l, q, cell, &q->cell, "cell_clip");

    tn_value *output = logistic(l, q, integer_gate(l, q, all, TN_OUTPUT_GATE, cell));
    output = tn_make_mul(&l->b, output, hyperbolic(l, q, cell, q->cell_exponent));
    return states[TN_OUTPUT_STATE] = make_output(l, q, output);
}

static bool read_scales(tn_lowering *l, integer_lstm *q)
{
    const tn_recurrent_layer *layer = &q->lstm->layer;
    tn_ints ids = tn_attr_ints(&q->lstm->node->attrs, "intermediates");
    if (!q->as_micro && ids.count != INTERMEDIATE_COUNT) {
        TN_REFUSE(l, "an integer LSTM must have %d intermediate tensors and an int16 cell, not %zu",
                  INTERMEDIATE_COUNT, ids.count);
        return false;
    }
    for (tn_gate gate = q->lstm->first_gate; gate < TN_GATE_COUNT; gate++)
        q->gate_scales[gate] =
            layer->gates[gate].norm ? tn_scale_of(l, l->lite->values[ids.items[gate]]) : 0x1p-12f;
    q->hidden = q->as_micro ? q->output : *l->lite->values[ids.items[HIDDEN]];
    q->cell_exponent = (int)lroundf(log2f(tn_scale_of(l, &q->cell)));
    if (q->cell_exponent < -15 || q->cell_exponent > -9)
        TN_REJECT(l, "the cell's scale is %g, but must be a power of two from 2^-15 to 2^-9",
                  tn_scale_of(l, &q->cell));
    return tn_lowering_ok(l);
}

tn_value *tn_make_integer_lstm(tn_lowering *l, const tn_lstm *lstm, tn_scan *scan)
{
    const tn_recurrent_layer *layer = &lstm->layer;
    const tn_value *input = layer->input;
    /* tflite-micro has only the plain layer. */
    bool is_plain = lstm->first_gate == TN_INPUT_GATE && !layer->projection &&
                    !layer->gates[TN_OUTPUT_GATE].peephole && !layer->gates[TN_CELL_GATE].norm;
    integer_lstm q = {lstm,
                      is_plain && (l->b.rounding == TN_ROUNDING_MICRO || input->dtype == TN_INT16),
                      .output = *lstm->node->inputs[layer->output_state],
                      .cell = *lstm->node->inputs[layer->cell_state]};
    if (!tn_lowering_ok(l) ||
        (input->dtype != TN_INT8 && !(q.as_micro && input->dtype == TN_INT16)) ||
        q.output.dtype != input->dtype || q.cell.dtype != TN_INT16 || layer->aux_input ||
        lstm->input_weights->dtype != TN_INT8 || lstm->recurrent_weights->dtype != TN_INT8 ||
        lstm->recurrent_weights->shape.rank != 2)
        return tn_refuse_types(l);
    if (!read_scales(l, &q))
        return lstm->input;
    scan->step = step;
    scan->context = &q;
    return tn_lstm_scan(
        l, lstm, scan,
        gate_sums(l, &q, lstm->input, input, lstm->input_weights, lstm->bias, TN_INT16));
}

/* The Q0.15 product, rounding halves up. */
static tn_value *times(tn_lowering *l, tn_value *a, tn_value *b)
{
    return tn_make_rescale(l, tn_make_mul(&l->b, a, b), (tn_multiplier){1 << 16, 31}, 0, 0,
                           TN_INT16);
}

/* Its input and output are Q0.7, and its cell is Q4.11. */
void tn_make_integer_basic_lstm(tn_lowering *l, const tn_node *node, tn_value *joined)
{
    const tn_shape *shape = &node->outputs[0]->shape;
    tn_value *weights = node->inputs[2], *bias = node->inputs[3], *gates[4];
    if (l->source->inputs[0]->dtype != TN_UINT8 || node->inputs[4]->dtype != TN_INT16)
        tn_refuse_types(l);
    tn_value *all =
        tn_make_sums(l, &tn_dense_product, joined, weights, bias, 0, tn_zero_point_of(l, weights));
    /* TFLite has only an optimised kernel for this, whose second rounding takes halves up. */
    tn_multiplier m = tn_multiplier_of(4096.0 * tn_scale_of(l, bias));
    all = tn_make_mul_shifted(&l->b, all, tn_make_int(&l->b, TN_INT32, m.multiplier),
                              (int)tn_min(m.shift, 31));
    all = tn_make_shift_right(&l->b, all, tn_make_int(&l->b, TN_INT32, tn_max(m.shift - 31, 0)),
                              true);
    all = tn_make_narrow(l, all, 0, TN_INT16);
    all = tn_make_reshape(&l->b, all, &node->outputs[3]->shape);
    for (int i = 0; i < 4; i++) {
        tn_value *x = tn_make_slice_axis(&l->b, all, 1, i * shape->dims[1], shape->dims[1]);
        gates[i] = i == 1 ? tn_make_gate_tanh(l, x, 3) : tn_make_gate_logistic(l, x);
    }
    tn_value *news = tn_make_divide_by_power(l, widen(l, times(l, gates[0], gates[1])), 4);
    tn_value *cell =
        saturating_add(l, news, times(l, gates[2], tn_make_reshape(&l->b, node->inputs[4], shape)));
    tn_value *output = times(l, gates[3], tn_make_gate_tanh(l, saturating_add(l, cell, cell), 3));
    tn_set_result(l, 0,
                  tn_make_narrow(l, tn_make_divide_by_power(l, widen(l, output), 8), 0, TN_INT8));
    tn_set_result(l, 1, cell);
    tn_set_result(l, 3, all);
}
