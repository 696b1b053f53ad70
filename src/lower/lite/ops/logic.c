/* Comparisons, logic and choices. */
#include "lower/lite/idioms.h"

/* TensorFlow compares int16 by its stored numbers. Its successors rescale in some operators. */
static bool compares_real_values(const tn_lowering *l, const tn_node *node)
{
    const tn_value *x = node->inputs[0];
    if (x->dtype != TN_INT16)
        return x->dtype == TN_INT8 && l->source->inputs[0]->quant.count;
    return tn_is_scaled_int(x) &&
           (tn_is_lite(node, TN_LITE_NOT_EQUAL) ||

            (tn_is_lite(node, TN_LITE_EQUAL) && l->b.rounding != TN_ROUNDING_TENSORFLOW));
}

/* Quantised operands are compared as real values with eight fraction bits. */
static tn_value *comparable(tn_lowering *l, const tn_node *node, size_t input)
{
    tn_value *x = node->inputs[input];
    if (!compares_real_values(l, node))
        return tn_make_numbers(l, node, input);
    tn_multiplier m = tn_multiplier_of(tn_scale_of(l, x));
    x = tn_make_rescale(l, x, tn_multiplier_of(256), tn_zero_point_of(l, x), 0, TN_INT32);
    return tn_make_rescale(l, x, m, 0, 0, TN_INT32);
}

tn_value *tn_lower_comparison(tn_lowering *l, const tn_node *node)
{
    if (node->inputs[0]->dtype == TN_COMPLEX64)
        return tn_refuse_types(l);
    tn_value *a = comparable(l, node, 0), *b = comparable(l, node, 1);
    switch (node->op->id) {
    case TN_LITE_GREATER: return tn_make_binary(&l->b, TN_TOSA_GREATER, a, b);
    case TN_LITE_GREATER_EQUAL: return tn_make_binary(&l->b, TN_TOSA_GREATER_EQUAL, a, b);
    case TN_LITE_LESS: return tn_make_binary(&l->b, TN_TOSA_GREATER, b, a);
    case TN_LITE_LESS_EQUAL: return tn_make_binary(&l->b, TN_TOSA_GREATER_EQUAL, b, a);
    case TN_LITE_EQUAL: return tn_make_binary(&l->b, TN_TOSA_EQUAL, a, b);
    default:
        return tn_make_unary(&l->b, TN_TOSA_LOGICAL_NOT,
                             tn_make_binary(&l->b, TN_TOSA_EQUAL, a, b));
    }
}

tn_value *tn_lower_logical(tn_lowering *l, const tn_node *node)
{
    tn_tosa_id id =
        tn_is_lite(node, TN_LITE_LOGICAL_AND) ? TN_TOSA_LOGICAL_AND : TN_TOSA_LOGICAL_OR;
    if (node->inputs[0]->dtype != TN_BOOL)
        return tn_refuse_types(l);
    return tn_make_binary(&l->b, id, node->inputs[0], node->inputs[1]);
}

tn_value *tn_lower_select(tn_lowering *l, const tn_node *node)
{
    tn_value *condition = node->inputs[0];
    if (tn_is_lite(node, TN_LITE_SELECT) && condition->shape.rank == 1) {
        tn_shape by_row = node->outputs[0]->shape;
        for (int axis = 1; axis < by_row.rank; axis++)
            by_row.dims[axis] = 1;
        condition = tn_make_reshape(&l->b, condition, &by_row);
    }
    return tn_make_select(&l->b, condition, node->inputs[1], node->inputs[2]);
}
