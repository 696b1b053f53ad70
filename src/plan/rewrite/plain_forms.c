/* Other ways to say a node, for which there are kernels. */
#include "plan/match/epilogue.h"
#include "plan/rewrite/rewrites.h"

enum {
    MOST_OPERANDS = 5
};

bool tn_is_narrow_float(tn_dtype dtype)
{
    return dtype == TN_FLOAT16 || dtype == TN_BFLOAT16 || dtype == TN_FP8E4M3 ||
           dtype == TN_FP8E5M2;
}

static bool computes_on_narrow_floats(const tn_node *node)
{
    if (tn_tosa_has(node, TN_MOVES_DATA | TN_HOLDS_GRAPH | TN_USES_VARIABLE | TN_HAS_EFFECT |
                              TN_SHAPE_OPERATOR) ||
        tn_is_tosa(node, TN_TOSA_BITCAST) || node->input_count > MOST_OPERANDS ||
        node->output_count > MOST_OPERANDS)
        return false;
    bool narrow = false, wide = false;
    for (size_t i = 0; i < node->input_count + node->output_count; i++) {
        const tn_value *value =
            i < node->input_count ? node->inputs[i] : node->outputs[i - node->input_count];
        if (value->block_size > 1)
            return false;
        narrow |= tn_is_narrow_float(value->dtype);
        wide |= value->dtype == TN_FLOAT32 || value->dtype == TN_FLOAT64;
    }
    return narrow && !(wide && tn_is_tosa(node, TN_TOSA_CAST));
}

bool tn_rewrite_narrow_floats(tn_builder *b, const tn_node *node)
{
    if (!computes_on_narrow_floats(node))
        return false;
    const tn_op *cast = tn_tosa_op(TN_TOSA_CAST);
    tn_value *inputs[MOST_OPERANDS], *outputs[MOST_OPERANDS];
    for (size_t i = 0; i < node->input_count; i++) {
        tn_value *input = node->inputs[i];
        inputs[i] = tn_is_narrow_float(input->dtype)
                        ? tn_build_op(b, cast, &input, 1, TN_FLOAT32, &input->shape)
                        : input;
    }
    for (size_t i = 0; i < node->output_count; i++) {
        tn_value *output = node->outputs[i];
        outputs[i] = tn_is_narrow_float(output->dtype)
                         ? tn_build_value(b, TN_FLOAT32, &output->shape)
                         : output;
    }
    bool needless = node->op == cast && inputs[0]->dtype == outputs[0]->dtype;
    tn_node *wide = tn_build_node(b, needless ? tn_tosa_op(TN_TOSA_IDENTITY) : node->op, inputs,
                                  node->input_count, outputs, node->output_count);
    tn_copy_attrs(b, &wide->attrs, &node->attrs);
    for (size_t i = 0; i < node->output_count; i++)
        if (outputs[i] != node->outputs[i])
            tn_build_node(b, cast, &outputs[i], 1, &node->outputs[i], 1);
    return true;
}

bool tn_rewrite_adaptive_pool(tn_builder *b, const tn_node *node)
{
    static const char *const lists[] = {"kernel", "stride", "pad"};
    bool averages = tn_is_tosa(node, TN_TOSA_AVG_POOL2D_ADAPTIVE);
    size_t first = averages ? 3 : 1;
    if ((!averages && !tn_is_tosa(node, TN_TOSA_MAX_POOL2D_ADAPTIVE)) ||
        !tn_constant_from(node, first))
        return false;
    tn_node *pool = tn_build_node(b, tn_tosa_op(averages ? TN_TOSA_AVG_POOL2D : TN_TOSA_MAX_POOL2D),
                                  node->inputs, first, node->outputs, 1);
    tn_copy_attrs(b, &pool->attrs, &node->attrs);
    for (size_t i = 0; i < TN_COUNT_OF(lists); i++) {
        const tn_value *list = node->inputs[first + i];
        tn_set_ints(b, &pool->attrs, lists[i], list->data, tn_value_count(list));
    }
    return true;
}
