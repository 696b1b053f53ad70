/* Rules for Circle's own operators. */
#include "lite/recurrent.h"
#include "lite/rules.h"

static tn_status infer_normalisation(const tn_node *node, int channel_axis, tn_inferred *out,
                                     tn_error *err)
{
    int64_t channels = node->inputs[0]->shape.dims[channel_axis];
    for (size_t i = 1; i < 3 && tn_optional_input(node, i); i++) {
        int64_t count = tn_shape_count(&node->inputs[i]->shape);
        TN_EXPECT(count == 1 || count == channels,
                  "%s has shape %s, but there are %" PRId64 " channels", i == 1 ? "gamma" : "beta",
                  tn_shape_text(&node->inputs[i]->shape).text, channels);
    }
    return tn_infer_same(node, out, err);
}

tn_status tn_infer_instance_norm(const tn_node *node, tn_inferred *out, tn_error *err)
{
    if (node->inputs[0]->shape.rank == 3)
        return infer_normalisation(node, 1, out, err);
    TN_TRY(tn_want_rank(node->inputs[0], 4, "the input", err));
    return infer_normalisation(node, 3, out, err);
}

tn_status tn_infer_rms_norm(const tn_node *node, tn_inferred *out, tn_error *err)
{
    TN_EXPECT(node->inputs[0]->shape.rank > 0, "the input must not be a scalar");
    return infer_normalisation(node, node->inputs[0]->shape.rank - 1, out, err);
}

tn_status tn_infer_rope(const tn_node *node, tn_inferred *out, tn_error *err)
{
    const tn_shape *shape = &node->inputs[0]->shape;
    int64_t mode = tn_attr_int(&node->attrs, "mode");
    TN_EXPECT(mode == 0 || mode == 1, "mode %" PRId64 " is neither GPT_NEOX nor GPT_J", mode);
    TN_EXPECT(shape->rank > 0 && shape->dims[shape->rank - 1] % 2 == 0,
              "the last size of shape %s must be even", tn_shape_text(shape).text);
    for (size_t i = 1; i < 3; i++) {
        tn_shape both;
        TN_EXPECT(tn_shape_broadcast(shape, &node->inputs[i]->shape, &both) &&
                      tn_shape_equal(shape, &both),
                  "a table of shape %s does not broadcast to %s",
                  tn_shape_text(&node->inputs[i]->shape).text, tn_shape_text(shape).text);
    }
    return tn_infer_same(node, out, err);
}

tn_gru tn_gru_operands(const tn_node *node)
{
    /* ONE's interpreter multiplies the input by the pair that the schema names hidden_hidden. The
     * names hold only where the shapes leave no choice. It also takes time first, whatever the
     * options say. */
    const int64_t *input = node->inputs[0]->shape.dims;
    size_t first = node->inputs[1]->shape.dims[1] == input[2] ? 1 : 3, second = 4 - first;
    int64_t units = node->inputs[second]->shape.dims[1];
    bool batch_is_second =
        tn_shape_count(&TN_SHAPE_OF(input[1], units)) == tn_shape_count(&node->inputs[5]->shape);
    bool is_ambiguous = input[0] == input[1];
    return (tn_gru){node->inputs[first], node->inputs[first + 1], node->inputs[second],
                    node->inputs[second + 1],
                    is_ambiguous ? tn_is_time_major(node) : batch_is_second};
}

tn_status tn_infer_gru(const tn_node *node, tn_inferred *out, tn_error *err)
{
    TN_EXPECT(node->input_count == 6 && node->inputs[3] && node->inputs[5],
              "needs an input, two matrices of weights and a state");
    TN_TRY(tn_want_rank(node->inputs[0], 3, "the input", err));
    TN_TRY(tn_want_rank(node->inputs[1], 2, "the weights", err));
    TN_TRY(tn_want_rank(node->inputs[3], 2, "the weights", err));
    tn_gru gru = tn_gru_operands(node);
    tn_shape shape = node->inputs[0]->shape;
    int64_t units = gru.recurrent_weights->shape.dims[1], batch = shape.dims[gru.is_time_major];
    TN_TRY(tn_want_shape(gru.recurrent_weights, &TN_SHAPE_OF(3 * units, units),
                         "the recurrent weights", err));
    TN_TRY(tn_want_shape(gru.input_weights, &TN_SHAPE_OF(3 * units, shape.dims[2]),
                         "the input weights", err));
    for (size_t i = 2; i <= 4; i += 2)
        if (node->inputs[i])
            TN_TRY(tn_want_shape(node->inputs[i], &TN_SHAPE_OF(3 * units), "a bias", err));
    TN_EXPECT(tn_shape_count(&node->inputs[5]->shape) == tn_shape_count(&TN_SHAPE_OF(batch, units)),
              "a state of shape %s does not suit an input of shape %s",
              tn_shape_text(&node->inputs[5]->shape).text, tn_shape_text(&shape).text);
    shape.dims[2] = units;
    if (!tn_attr_int(&node->attrs, "return_sequences"))
        shape.dims[!gru.is_time_major] = 1;
    /* Writers differ on whether the last step keeps an axis for time. */
    if (tn_shape_count(&shape) != tn_shape_count(&out->shape))
        out->shape = shape;
    out->dtype = node->inputs[0]->dtype;
    return TN_OK;
}

tn_status tn_infer_attention(const tn_node *node, tn_inferred *out, tn_error *err)
{
    tn_value *const *in = node->inputs;
    TN_TRY(tn_want_rank(in[0], 3, "the input", err));
    TN_TRY(tn_want_rank(in[TN_ATTENTION_KEY_CACHE], 4, "the key cache", err));
    TN_TRY(tn_want_rank(in[TN_ATTENTION_QUERY_WEIGHTS], 2, "the query weights", err));
    const tn_shape *cache = &in[TN_ATTENTION_KEY_CACHE]->shape;
    int64_t tokens = in[0]->shape.dims[1], depth = in[0]->shape.dims[2], size = cache->dims[3];
    int64_t shared = tn_shape_span(cache, 2, 4),
            all = in[TN_ATTENTION_QUERY_WEIGHTS]->shape.dims[0];
    TN_EXPECT(tn_shape_count(cache) > 0 && cache->dims[0] == in[0]->shape.dims[0] &&
                  size % 2 == 0 && all > 0 && all % shared == 0 && tokens > 0,
              "a cache of shape %s is not [batch, positions, heads, head size] for these weights",
              tn_shape_text(cache).text);
    TN_TRY(tn_want_shape(in[TN_ATTENTION_VALUE_CACHE], cache, "the value cache", err));
    const tn_shape weights[] = {TN_SHAPE_OF(all, depth), TN_SHAPE_OF(shared, depth),
                                TN_SHAPE_OF(shared, depth), TN_SHAPE_OF(depth, all)};
    for (size_t i = 0; i < TN_COUNT_OF(weights); i++)
        TN_TRY(tn_want_shape(in[TN_ATTENTION_QUERY_WEIGHTS + i], &weights[i], "the weights", err));
    TN_EXPECT(in[TN_ATTENTION_MASK]->shape.rank > 0, "the mask must not be a scalar");
    TN_EXPECT(tn_shape_count(&in[TN_ATTENTION_POSITIONS]->shape) == tokens,
              "there must be a position for each of %" PRId64 " tokens", tokens);
    return tn_infer_same(node, out, err);
}
