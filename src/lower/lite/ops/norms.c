/* Normalisations along the last axis, and the Fourier transform. */
#include <math.h>

#include "lower/lite/idioms.h"

static tn_value *sum_of_squares(tn_lowering *l, tn_value *x, int axis)
{
    return tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, tn_make_mul(&l->b, x, x), UINT32_C(1) << axis);
}

tn_value *tn_lower_l2_normalization(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0], *right;
    int last = x->shape.rank - 1;
    if (x->dtype == TN_FLOAT32) {
        tn_value *length = tn_make_root(l, sum_of_squares(l, x, last));
        x = tn_make_ratio(l, x, tn_make_clamp(&l->b, length, 1e-6, INFINITY));
        return tn_make_fused_activation(l, node, x);
    }
    if (x->dtype != TN_INT8)
        return tn_refuse_types(l);
    /* The result is in Q0.7. For int8, TFLite first cancels what it can of the two shifts. */
    x = tn_make_centred(l, x);
    tn_value *multiplier = tn_make_inverse_sqrt(l, sum_of_squares(l, x, last), &right);
    tn_value *left = tn_make_int(&l->b, TN_INT32, 7);
    if (!tn_input_is_uint8(l, 0)) {
        tn_value *common = tn_make_binary(&l->b, TN_TOSA_MINIMUM, left, right);
        left = tn_make_sub(&l->b, left, common);
        right = tn_make_sub(&l->b, right, common);
    }
    x = tn_make_narrow(l, tn_make_scaled(l, x, left, multiplier, right), 0, TN_INT8);
    return tn_make_fused_activation(l, node, x);
}

tn_value *tn_lower_local_response_normalization(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    int64_t depth = x->shape.dims[x->shape.rank - 1], radius = tn_attr_int(&node->attrs, "radius");
    if (x->dtype != TN_FLOAT32)
        return tn_refuse_types(l);
    if (radius < 0)
        return TN_REJECT(l, "the radius is negative");
    radius = tn_min(radius, depth - 1);

    /* With the channels as an image's width, the sums are a pooling. */
    x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(1, (int64_t)tn_value_count(x) / depth, depth, 1));
    tn_value *zero = tn_make_zero_point(&l->b, TN_FLOAT32, 0);
    tn_value *squares = tn_make_pad(&l->b, tn_make_mul(&l->b, x, x),
                                    (int64_t[]){0, 0, 0, 0, radius, radius, 0, 0}, zero);
    tn_node *pool =
        tn_start_op(&l->b, TN_TOSA_AVG_POOL2D, TN_VALUES(squares, zero, zero), TN_FLOAT32);
    tn_set_ints(&l->b, &pool->attrs, "kernel", TN_INTS(1, 2 * radius + 1));
    tn_set_ints(&l->b, &pool->attrs, "stride", TN_INTS(1, 1));
    tn_set_ints(&l->b, &pool->attrs, "pad", TN_INTS(0, 0, 0, 0));
    tn_set_int(&l->b, &pool->attrs, "acc_type", TN_FLOAT32);
    double alpha = tn_attr_float(&node->attrs, "alpha") * (double)(2 * radius + 1);
    tn_value *base = tn_make_with(&l->b, TN_TOSA_MUL, tn_finish_op(&l->b, pool), alpha);
    base = tn_make_with(&l->b, TN_TOSA_ADD, base, tn_attr_float(&node->attrs, "bias"));
    return tn_make_mul(
        &l->b, x, tn_make_with(&l->b, TN_TOSA_POW, base, -tn_attr_float(&node->attrs, "beta")));
}

tn_value *tn_lower_rfft2d(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    if (x->dtype != TN_FLOAT32)
        return tn_refuse_types(l);
    const int64_t *given = &x->shape.dims[x->shape.rank - 2];
    int64_t count = tn_shape_span(&x->shape, 0, x->shape.rank - 2), amounts[6] = {0};
    x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(count, given[0], given[1]));
    for (int i = 0; i < 2; i++) {
        int64_t length = tn_constant_int(node->inputs[1], (size_t)i);
        x = tn_make_slice_axis(&l->b, x, i + 1, 0, tn_min(length, given[i]));
        amounts[2 * i + 3] = tn_max(length - given[i], 0);
    }
    x = tn_make_pad(&l->b, x, amounts, tn_make_float(&l->b, 0));
    tn_node *transform = tn_start_op(&l->b, TN_TOSA_RFFT2D, &x, 1, TN_FLOAT32);
    tn_value *real = tn_finish_op(&l->b, transform);
    return tn_lowering_ok(l) ? tn_make_complex(l, real, transform->outputs[1]) : real;
}
