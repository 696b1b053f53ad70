#include "lite/rules.h"
#include "lower/lite/idioms.h"

/* TFLite folds the division into the multiplier, keeping as many bits as the shift allows. */
static tn_multiplier divided(tn_multiplier m, int64_t count)
{
    int extra = (int)tn_min(tn_min(63 - __builtin_clzll((uint64_t)count), 32), 62 - m.shift);
    return (tn_multiplier){(int32_t)(((int64_t)m.multiplier << extra) / count), m.shift + extra};
}

static tn_value *quantized_mean(tn_lowering *l, tn_value *x, uint32_t mask, int64_t count,
                                const tn_value *output)
{
    tn_multiplier m =
        divided(tn_multiplier_of((double)tn_scale_of(l, x) / tn_scale_of(l, output)), count);
    int32_t zero_point = tn_zero_point_of(l, output);
    tn_composite c = {{x}};
    if (x->dtype == TN_INT8) {
        int64_t axes[TN_MAX_RANK];
        size_t axis_count = 0;
        for (int axis = 0; axis < x->shape.rank; axis++)
            if (mask >> axis & 1)
                axes[axis_count++] = axis;
        c = tn_begin_composite(&l->b, "quantized_mean", &x, 1);
        tn_set_ints(&l->b, &c.parameters, "axes", axes, axis_count);
        tn_set_int(&l->b, &c.parameters, "in_zero_point", tn_zero_point_of(l, x));
        tn_set_int(&l->b, &c.parameters, "multiplier", m.multiplier);
        tn_set_int(&l->b, &c.parameters, "shift", m.shift);
        tn_set_int(&l->b, &c.parameters, "out_zero_point", zero_point);
    }
    tn_value *sum =
        tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, tn_make_centred(l, c.inputs[0]), mask);
    return tn_end_composite(&l->b, &c, tn_make_rescale(l, sum, m, 0, zero_point, x->dtype));
}

tn_value *tn_lower_mean(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    const tn_value *output = node->outputs[0];
    uint32_t mask;
    if (!tn_lowering_check(l, tn_reduced_axes(node, &mask, l->b.err)))
        return x;
    int64_t count = (int64_t)(tn_value_count(x) / tn_value_count(output));
    if (count == 0)
        return tn_make_filled(&l->b, x->dtype, &output->shape, 0);
    if (tn_is_scaled_int(x))
        return quantized_mean(l, x, mask, count, output);
    if (tn_dtype_is_integer(x->dtype)) {
        tn_value *sum =
            tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, tn_make_cast(&l->b, x, TN_INT64), mask);
        return tn_make_cast(&l->b, tn_make_with(&l->b, TN_TOSA_INTDIV, sum, (double)count),
                            x->dtype);
    }
    if (x->dtype == TN_FLOAT64)
        return tn_make_with(&l->b, TN_TOSA_MUL, tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, x, mask),
                            1.0 / (double)count);
    return x->dtype == TN_FLOAT32 ? tn_make_mean(l, x, mask) : tn_refuse_types(l);
}
