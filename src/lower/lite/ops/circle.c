/* Circle's own normalisations and attention. ONE defines them on floats only, so a quantised one is
 * computed in float between its own scales. */
#include "lower/lite/layers/layers.h"

#include <math.h>

#include "lite/recurrent.h"
#include "lower/lite/ops/softmax.h"

static tn_value *real(tn_lowering *l, tn_value *x)
{
    return tn_dtype_is_integer(x->dtype) ? tn_make_dequantize(l, x)
                                         : tn_make_cast(&l->b, x, TN_FLOAT32);
}

static tn_value *as_output(tn_lowering *l, const tn_node *node, tn_value *x)
{
    const tn_value *output = node->outputs[0];
    x = tn_dtype_is_integer(output->dtype) ? tn_make_quantize(l, x, output)
                                           : tn_make_cast(&l->b, x, output->dtype);
    return tn_make_fused_activation(l, node, x);
}

/* onert takes an epsilon of 0 for one left unset. */
static double epsilon_or(const tn_node *node, double usual)
{
    double epsilon = tn_attr_float(&node->attrs, "epsilon");
    return epsilon == 0 ? usual : epsilon;
}

static tn_value *weigh(tn_lowering *l, const tn_node *node, tn_value *x, int axes_after_channel)
{
    for (size_t i = 1; i < 3 && tn_optional_input(node, i); i++) {
        tn_shape shape = {1 + axes_after_channel, {(int64_t)tn_value_count(node->inputs[i]), 1}};
        tn_value *operand = tn_make_reshape(&l->b, real(l, node->inputs[i]), &shape);
        x = i == 1 ? tn_make_mul(&l->b, x, operand) : tn_make_add(&l->b, x, operand);
    }
    return as_output(l, node, x);
}

/* [batch, height, width, channels], or [batch, channels, length]. */
tn_value *tn_lower_instance_norm(tn_lowering *l, const tn_node *node)
{
    bool is_image = node->inputs[0]->shape.rank == 4;
    tn_value *x = tn_make_normalised(l, real(l, node->inputs[0]), is_image ? 2 | 4 : 4, true,
                                     epsilon_or(node, 1e-5));
    return weigh(l, node, x, !is_image);
}

tn_value *tn_lower_rms_norm(tn_lowering *l, const tn_node *node)
{
    uint32_t last_axis = UINT32_C(1) << (node->inputs[0]->shape.rank - 1);
    tn_value *x = real(l, node->inputs[0]);
    return weigh(l, node, tn_make_normalised(l, x, last_axis, false, epsilon_or(node, 1e-6)), 0);
}

/* Each pair (a, b) turns into (-b, a). The pairs are neighbours, or half the last axis apart. */
static tn_value *rotate(tn_lowering *l, tn_value *x, tn_value *sines, tn_value *cosines,
                        bool interleaved)
{
    if (!tn_lowering_ok(l))
        return x;
    int64_t apart = interleaved ? 1 : x->shape.dims[x->shape.rank - 1] / 2;
    tn_value *pairs =
        tn_make_reshape(&l->b, x, &TN_SHAPE_OF((int64_t)tn_value_count(x) / (2 * apart), 2, apart));
    tn_value *second =
        tn_make_unary(&l->b, TN_TOSA_NEGATE, tn_make_slice_axis(&l->b, pairs, 1, 1, 1));
    tn_value *turned =
        tn_make_concat(&l->b, TN_VALUES(second, tn_make_slice_axis(&l->b, pairs, 1, 0, 1)), 1);
    turned = tn_make_mul(&l->b, tn_make_reshape(&l->b, turned, &x->shape), sines);
    return tn_make_add(&l->b, turned, tn_make_mul(&l->b, x, cosines));
}

tn_value *tn_lower_rope(tn_lowering *l, const tn_node *node)
{
    tn_value *x = real(l, node->inputs[0]), *sines = real(l, node->inputs[1]);
    tn_value *cosines = real(l, node->inputs[2]);
    return as_output(l, node, rotate(l, x, sines, cosines, tn_attr_int(&node->attrs, "mode") == 1));
}

/* [batch, tokens, heads, head size], turned by position if it is the queries or the keys. */
static tn_value *project(tn_lowering *l, const tn_node *node, size_t weights)
{
    const int64_t *input = node->inputs[0]->shape.dims;
    int64_t size = node->inputs[TN_ATTENTION_KEY_CACHE]->shape.dims[3];
    int64_t heads = node->inputs[weights]->shape.dims[0] / size;
    tn_value *x = tn_make_dense(l, node->inputs[0], node->inputs[weights], NULL, true);
    x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(input[0], input[1], heads, size));
    if (weights == TN_ATTENTION_VALUE_WEIGHTS)
        return x;
    tn_value *tables[2];
    for (size_t i = 0; i < 2; i++) {
        tn_value *table = node->inputs[TN_ATTENTION_COSINES + i];
        int64_t batch = (int64_t)tn_value_count(table) / (input[1] * size);
        tables[i] = tn_make_reshape(&l->b, table, &TN_SHAPE_OF(batch, input[1], 1, size));
    }
    return rotate(l, x, tables[1], tables[0], false);
}

/* onert writes each token's row into the caller's cache. Inputs here are never written, so the
 * written rows are kept as state, which is laid over the input until a reset. */
static tn_value *update_cache(tn_lowering *l, const tn_node *node, size_t input, tn_value *rows)
{
    const tn_shape *shape = &node->inputs[input]->shape;
    int64_t batch = shape->dims[0], tokens = node->inputs[0]->shape.dims[1];
    int64_t width = shape->dims[2] * shape->dims[3];
    tn_value *cache =
        tn_make_reshape(&l->b, node->inputs[input], &TN_SHAPE_OF(batch, shape->dims[1], width));
    tn_value *positions = tn_make_cast(&l->b, node->inputs[TN_ATTENTION_POSITIONS], TN_INT32);
    positions = tn_make_broadcast(&l->b, tn_make_reshape(&l->b, positions, &TN_SHAPE_OF(tokens)),
                                  &TN_SHAPE_OF(batch, tokens));
    rows = tn_make_reshape(&l->b, rows, &TN_SHAPE_OF(batch, tokens, width));
    if (l->source->inputs[input]->is_variable) {
        cache = tn_make_scatter(&l->b, cache, positions, rows);
        tn_write_state(l, input, cache);
        return tn_make_reshape(&l->b, cache, shape);
    }
    tn_value *written = tn_make_variable(&l->b, node->inputs[input]->name, cache, NAN);
    rows = tn_make_scatter(&l->b, tn_make_variable_read(&l->b, written), positions, rows);
    tn_write_variable(l, written, rows);
    tn_value *is_written = tn_make_binary(&l->b, TN_TOSA_EQUAL, rows, rows);
    return tn_make_reshape(&l->b, tn_make_select(&l->b, is_written, rows, cache), shape);
}

tn_value *tn_lower_attention(tn_lowering *l, const tn_node *node)
{
    tn_value *mask = node->inputs[TN_ATTENTION_MASK];
    const int64_t *cache = node->inputs[TN_ATTENTION_KEY_CACHE]->shape.dims;
    int64_t batch = cache[0], groups = cache[2], size = cache[3];
    int64_t tokens = node->inputs[0]->shape.dims[1];
    int64_t heads = node->inputs[TN_ATTENTION_QUERY_WEIGHTS]->shape.dims[0] / size;
    int64_t span = tn_min(cache[1], mask->shape.dims[mask->shape.rank - 1]);
    tn_value *seen[2];
    for (size_t i = 0; i < 2; i++) {
        seen[i] = update_cache(l, node, TN_ATTENTION_KEY_CACHE + i,
                               project(l, node, TN_ATTENTION_KEY_WEIGHTS + i));
        seen[i] = tn_make_slice_axis(&l->b, seen[i], 1, 0, span);
    }
    tn_value *keys = tn_make_reshape(&l->b, tn_make_transpose(&l->b, seen[0], TN_INTS(0, 2, 3, 1)),
                                     &TN_SHAPE_OF(batch * groups, size, span));
    tn_value *values =
        tn_make_reshape(&l->b, tn_make_transpose(&l->b, seen[1], TN_INTS(0, 2, 1, 3)),
                        &TN_SHAPE_OF(batch * groups, span, size));

    /* The heads that share keys are multiplied together. */
    tn_value *x =
        tn_make_transpose(&l->b, project(l, node, TN_ATTENTION_QUERY_WEIGHTS), TN_INTS(0, 2, 1, 3));
    x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(batch * groups, heads / groups * tokens, size));
    x = tn_make_with(&l->b, TN_TOSA_MUL, tn_make_matmul(&l->b, x, keys, 0, 0),
                     1 / sqrt((double)size));
    x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(batch, heads, tokens, span));
    x = tn_make_add(&l->b, x, tn_make_slice_axis(&l->b, mask, mask->shape.rank - 1, 0, span));
    x = tn_make_reshape(&l->b, tn_make_softmax(l, x, 1),
                        &TN_SHAPE_OF(batch * groups, heads / groups * tokens, span));
    x = tn_make_reshape(&l->b, tn_make_matmul(&l->b, x, values, 0, 0),
                        &TN_SHAPE_OF(batch, heads, tokens, size));
    x = tn_make_reshape(&l->b, tn_make_transpose(&l->b, x, TN_INTS(0, 2, 1, 3)),
                        &TN_SHAPE_OF(batch, tokens, heads * size));
    return tn_make_dense(l, x, node->inputs[TN_ATTENTION_OUTPUT_WEIGHTS], NULL, true);
}
