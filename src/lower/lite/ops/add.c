/* ADD and SUB. Quantised operands are brought to a common, finer scale, added there, and scaled to
 * the output. */
#include <math.h>

#include "lower/lite/tables.h"

typedef struct scaled_sum {
    int left_shift;
    int32_t zero_points[3]; /* of a, b and the output */
    tn_multiplier multipliers[3];
    bool subtracts;
    double low, high;
} scaled_sum;

static scaled_sum plan_sum(tn_lowering *l, const tn_node *node)
{
    const tn_value *a = node->inputs[0], *b = node->inputs[1], *output = node->outputs[0];
    int left_shift = output->dtype == TN_INT16 ? 15 : 20;
    float a_scale = tn_scale_of(l, a), b_scale = tn_scale_of(l, b);
    double common = 2.0 * fmaxf(a_scale, b_scale);
    scaled_sum sum = {left_shift,
                      {tn_zero_point_of(l, a), tn_zero_point_of(l, b), tn_zero_point_of(l, output)},
                      {tn_multiplier_of(a_scale / common), tn_multiplier_of(b_scale / common),
                       tn_multiplier_of(common / ldexp(tn_scale_of(l, output), left_shift))},
                      tn_is_lite(node, TN_LITE_SUB)};
    tn_activation_range(l, (tn_activation)tn_attr_int(&node->attrs, "fused_activation_function"),
                        output, &sum.low, &sum.high);
    sum.low = fmax(sum.low, (double)tn_dtype_min(output->dtype));
    sum.high = fmin(sum.high, (double)tn_dtype_max(output->dtype));
    return sum;
}

static tn_value *make_sum(tn_lowering *l, const scaled_sum *sum, tn_value *const operands[2])
{
    tn_multiplier left_shift = tn_multiplier_of(ldexp(1, sum->left_shift));
    tn_value *terms[2];
    for (int i = 0; i < 2; i++) {
        tn_value *x = operands[i];
        /* For an int16, such a RESCALE would pass the range that TOSA requires of its input. */
        if (x->dtype == TN_INT8)
            x = tn_make_rescale(l, x, left_shift, sum->zero_points[i], 0, TN_INT32);
        else
            x = tn_make_with(&l->b, TN_TOSA_MUL, tn_make_centred(l, x), ldexp(1, sum->left_shift));
        terms[i] = tn_make_rescale(l, x, sum->multipliers[i], 0, 0, TN_INT32);
    }
    tn_value *x =
        tn_make_binary(&l->b, sum->subtracts ? TN_TOSA_SUB : TN_TOSA_ADD, terms[0], terms[1]);
    x = tn_make_rescale(l, x, sum->multipliers[2], 0, sum->zero_points[2], operands[0]->dtype);
    return tn_make_clamp(&l->b, x, sum->low, sum->high);
}

static tn_value *add_int8(tn_lowering *l, const tn_node *node)
{
    static const char *const names[3][3] = {{"a_zero_point", "a_multiplier", "a_shift"},
                                            {"b_zero_point", "b_multiplier", "b_shift"},
                                            {"out_zero_point", "out_multiplier", "out_shift"}};
    scaled_sum sum = plan_sum(l, node);
    int rank = node->outputs[0]->shape.rank;
    tn_value *a = tn_make_rank(&l->b, node->inputs[0], rank);
    tn_value *b = tn_make_rank(&l->b, node->inputs[1], rank);
    tn_composite c = tn_begin_composite(&l->b, "quantized_add", TN_VALUES(a, b));
    for (int i = 0; i < 3; i++) {
        tn_set_int(&l->b, &c.parameters, names[i][0], sum.zero_points[i]);
        tn_set_int(&l->b, &c.parameters, names[i][1], sum.multipliers[i].multiplier);
        tn_set_int(&l->b, &c.parameters, names[i][2], sum.multipliers[i].shift);
    }
    tn_set_int(&l->b, &c.parameters, "left_shift", sum.left_shift);
    tn_set_int(&l->b, &c.parameters, "subtract", sum.subtracts);
    tn_set_int(&l->b, &c.parameters, "min_val", (int64_t)sum.low);
    tn_set_int(&l->b, &c.parameters, "max_val", (int64_t)sum.high);
    return tn_end_composite(&l->b, &c, make_sum(l, &sum, c.inputs));
}

/* TFLite's older int16 kernel needs scales that are powers of two, with one operand's the same as
 * the output's and the other's no coarser. tflite-micro lacks it. */
static bool only_shifts(tn_lowering *l, const tn_node *node, int shifts[2])
{
    double powers[3];
    bool suits = l->b.rounding != TN_ROUNDING_MICRO && tn_attr_int(&node->attrs, "pot_scale_int16");
    for (int i = 0; i < 3; i++) {
        powers[i] = log2((double)tn_scale_of(l, i < 2 ? node->inputs[i] : node->outputs[0]));
        suits &= fabs(powers[i] - round(powers[i])) < 1e-3;
    }
    for (int i = 0; i < 2 && suits; i++) {
        shifts[i] = (int)(round(powers[2]) - round(powers[i]));
        suits = shifts[i] >= 0 && shifts[i] < 32;
    }
    return suits && (shifts[0] == 0 || shifts[1] == 0);
}

static tn_value *add_int16(tn_lowering *l, const tn_node *node)
{
    scaled_sum sum = plan_sum(l, node);
    int shifts[2];
    if (!only_shifts(l, node, shifts))
        return make_sum(l, &sum, node->inputs);
    tn_value *terms[2];
    for (int i = 0; i < 2; i++)
        terms[i] =
            tn_make_divide_by_power(l, tn_make_cast(&l->b, node->inputs[i], TN_INT32), shifts[i]);
    tn_value *x =
        tn_make_binary(&l->b, sum.subtracts ? TN_TOSA_SUB : TN_TOSA_ADD, terms[0], terms[1]);
    return tn_make_clamp(&l->b, tn_make_narrow(l, x, 0, TN_INT16), sum.low, sum.high);
}

tn_value *tn_lower_add(tn_lowering *l, const tn_node *node)
{
    tn_value *a = node->inputs[0], *b = node->inputs[1];
    if (tn_is_scaled_int(a))
        return a->dtype == TN_INT8 ? tn_tabulate(l, node, add_int8) : add_int16(l, node);
    if (!tn_dtype_is_float(a->dtype) && !tn_dtype_is_integer(a->dtype))
        return tn_refuse_types(l);
    tn_tosa_id id = tn_is_lite(node, TN_LITE_SUB) ? TN_TOSA_SUB : TN_TOSA_ADD;
    return tn_make_fused_activation(l, node, tn_make_binary(&l->b, id, a, b));
}
