/* Reductions and running sums, apart from MEAN. */
#include <inttypes.h>
#include <math.h>

#include "base/floats.h"
#include "lite/rules.h"
#include "lower/lite/idioms.h"

enum {
    MOST_QUANTIZED_FACTORS = 4096 /* each is a step of its own */
};

/* The optimised kernel's float arithmetic: TensorFlow's reference one misreads int8. */
static tn_value *sum_through_floats(tn_lowering *l, const tn_node *node, uint32_t axes,
                                    int64_t count)
{
    tn_value *x = node->inputs[0];
    const tn_value *like = node->outputs[0];
    float scale = tn_scale_of(l, x) / tn_scale_of(l, like);
    float bias = (float)-tn_zero_point_of(l, x) * scale * (float)count;
    x = tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, tn_make_cast(&l->b, x, TN_INT32), axes);
    x = tn_make_with(&l->b, TN_TOSA_MUL, tn_make_cast(&l->b, x, TN_FLOAT32), scale);
    x = tn_make_with(&l->b, TN_TOSA_ADD, x, bias);
    return tn_make_round(l, x, 1, tn_zero_point_of(l, like), TN_INT8);
}

static tn_value *sum(tn_lowering *l, const tn_node *node, uint32_t axes, int64_t count)
{
    tn_value *x = node->inputs[0];
    const tn_value *like = node->outputs[0];
    bool as_tensorflow = l->b.rounding == TN_ROUNDING_TENSORFLOW;
    if (as_tensorflow && x->dtype == TN_INT8 && tn_is_scaled_int(x) && !tn_input_is_uint8(l, 0))
        return sum_through_floats(l, node, axes, count);
    /* TensorFlow sums int16 only without a change of scale, and lets it wrap. */
    if (!tn_is_scaled_int(x) ||
        (as_tensorflow && x->dtype == TN_INT16 && tn_scale_of(l, x) == tn_scale_of(l, like)))
        return tn_make_wrapped(
            l, node, tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, tn_make_stored(l, node, 0), axes));
    tn_multiplier m = tn_multiplier_of((double)tn_scale_of(l, x) / tn_scale_of(l, like));
    x = tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, tn_make_centred(l, x), axes);
    return tn_make_rescale(l, x, m, 0, tn_zero_point_of(l, like), like->dtype);
}

/* x as [results, count], with each result's terms in their order. */
static tn_value *terms_last(tn_lowering *l, tn_value *x, uint32_t axes, int64_t count)
{
    int64_t order[TN_MAX_RANK], results = (int64_t)tn_value_count(x) / count;
    size_t placed = 0;
    for (uint32_t reduced = 0; reduced < 2; reduced++)
        for (int axis = 0; axis < x->shape.rank; axis++)
            if ((axes >> axis & 1) == reduced)
                order[placed++] = axis;
    return tn_make_reshape(&l->b, tn_make_transpose(&l->b, x, order, placed),
                           &TN_SHAPE_OF(results, count));
}

/* Each factor takes its share of the change of scale, so the partial products stay in range. */
static tn_value *quantized_product(tn_lowering *l, const tn_node *node, uint32_t axes,
                                   int64_t count)
{
    tn_value *x = node->inputs[0];
    const tn_value *like = node->outputs[0];
    if (count > MOST_QUANTIZED_FACTORS)
        return tn_build_fail(&l->b, TN_LIMIT,
                             "a quantised product has %" PRId64 " factors, past the limit of %d",
                             count, MOST_QUANTIZED_FACTORS);
    tn_multiplier m =
        tn_multiplier_of(tn_scale_of(l, x) / pow(tn_scale_of(l, like), 1.0 / (double)count));
    x = tn_make_cast(&l->b, terms_last(l, tn_make_centred(l, x), axes, count), TN_INT64);
    tn_value *product = tn_make_slice_axis(&l->b, x, 1, 0, 1);
    for (int64_t i = 1; i < count; i++) {
        product = tn_make_cast(&l->b, product, TN_INT64);
        product = tn_make_mul(&l->b, product, tn_make_slice_axis(&l->b, x, 1, i, 1));
        product = tn_make_rescale(l, tn_make_cast(&l->b, product, TN_INT48), m, 0, 0, TN_INT32);
    }
    return tn_make_rescale(l, tn_make_cast(&l->b, product, TN_INT48), m, 0,
                           tn_zero_point_of(l, like), like->dtype);
}

static tn_tosa_id reducer_of(const tn_node *node)
{
    switch (node->op->id) {
    case TN_LITE_SUM: return TN_TOSA_REDUCE_SUM;
    case TN_LITE_REDUCE_PROD: return TN_TOSA_REDUCE_PRODUCT;
    case TN_LITE_REDUCE_MAX:
        return node->inputs[0]->dtype == TN_BOOL ? TN_TOSA_REDUCE_ANY : TN_TOSA_REDUCE_MAX;
    case TN_LITE_REDUCE_MIN:
        return node->inputs[0]->dtype == TN_BOOL ? TN_TOSA_REDUCE_ALL : TN_TOSA_REDUCE_MIN;
    case TN_LITE_REDUCE_ANY: return TN_TOSA_REDUCE_ANY;
    default: return TN_TOSA_REDUCE_ALL;
    }
}

tn_value *tn_lower_reduce(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    const tn_value *like = node->outputs[0];
    tn_tosa_id id = reducer_of(node);
    uint32_t axes;
    if (x->dtype == TN_COMPLEX64 ||
        (x->dtype == TN_BOOL) != (id == TN_TOSA_REDUCE_ANY || id == TN_TOSA_REDUCE_ALL))
        return tn_refuse_types(l);
    if (!tn_lowering_check(l, tn_reduced_axes(node, &axes, l->b.err)))
        return x;
    int64_t count = (int64_t)(tn_value_count(x) / tn_value_count(like));
    if (count == 0)
        return tn_make_broadcast(&l->b, tn_make_neutral(l, id, like), &like->shape);
    if (id == TN_TOSA_REDUCE_SUM)
        return sum(l, node, axes, count);
    if (id == TN_TOSA_REDUCE_PRODUCT && tn_is_scaled_int(x) && l->source->inputs[0]->quant.count)
        return quantized_product(l, node, axes, count);
    if (id == TN_TOSA_REDUCE_PRODUCT)
        return tn_make_wrapped(l, node,
                               tn_make_reduce(&l->b, id, tn_make_stored(l, node, 0), axes));
    x = tn_make_reduce(&l->b, id, x, axes);
    if (!tn_dtype_is_float(x->dtype))
        return x;
    /* TFLite starts from the furthest finite float. */
    double largest = tn_float_format_of(x->dtype)->max;
    return id == TN_TOSA_REDUCE_MAX ? tn_make_clamp(&l->b, x, -largest, INFINITY)
                                    : tn_make_clamp(&l->b, x, -INFINITY, largest);
}

tn_value *tn_lower_cumsum(tn_lowering *l, const tn_node *node)
{
    tn_value *x = node->inputs[0];
    bool reverse = tn_attr_int(&node->attrs, "reverse");
    int axis;
    if (tn_is_scaled_int(x) || !(tn_dtype_is_float(x->dtype) || tn_dtype_is_integer(x->dtype)))
        return tn_refuse_types(l);
    if (!tn_lowering_check(l, tn_constant_axis(node->inputs[1], x->shape.rank, &axis, l->b.err)))
        return x;
    int64_t length = x->shape.dims[axis];
    x = tn_make_around(l, x, axis);
    x = reverse ? tn_make_reverse(&l->b, x, 1) : x;
    if (tn_attr_int(&node->attrs, "exclusive")) {
        x = tn_make_pad(&l->b, x, (int64_t[]){0, 0, 1, 0, 0, 0}, tn_make_int(&l->b, x->dtype, 0));
        x = tn_make_slice_axis(&l->b, x, 1, 0, length);
    }
    tn_composite c = tn_begin_composite(&l->b, "running_sum", &x, 1);
    x = tn_end_composite(&l->b, &c, tn_make_running_sum(l, c.inputs[0], 1));
    return reverse ? tn_make_reverse(&l->b, x, 1) : x;
}
