#include "lower/lite/idioms.h"

#include <inttypes.h>
#include <math.h>

#include "base/floats.h"

bool tn_input_is_uint8(const tn_lowering *l, size_t input)
{
    return l->source->inputs[input]->dtype == TN_UINT8;
}

bool tn_output_is_uint8(const tn_lowering *l)
{
    return l->source->outputs[0]->dtype == TN_UINT8;
}

tn_value *tn_make_stored(tn_lowering *l, const tn_node *node, size_t input)
{
    tn_value *x = node->inputs[input];
    if (!tn_dtype_is_integer(x->dtype) || tn_dtype_bits(x->dtype) >= 32)
        return x;
    x = tn_make_cast(&l->b, x, TN_INT32);
    return tn_input_is_uint8(l, input) ? tn_make_with(&l->b, TN_TOSA_ADD, x, 128) : x;
}

tn_value *tn_make_numbers(tn_lowering *l, const tn_node *node, size_t input)
{
    tn_value *x = tn_make_stored(l, node, input);
    return x->dtype == TN_BOOL ? tn_make_cast(&l->b, x, TN_INT32) : x;
}

tn_value *tn_make_wrapped(tn_lowering *l, const tn_node *node, tn_value *x)
{
    if (tn_output_is_uint8(l))
        x = tn_make_with(&l->b, TN_TOSA_SUB, tn_make_cast(&l->b, x, TN_INT32), 128);
    return tn_make_cast(&l->b, x, node->outputs[0]->dtype);
}

tn_value *tn_make_stored_zero(tn_lowering *l, const tn_node *node)
{
    return tn_make_filled(&l->b, node->outputs[0]->dtype, &(tn_shape){0},
                          tn_output_is_uint8(l) ? -128 : 0);
}

tn_value *tn_make_neutral(tn_lowering *l, tn_tosa_id reducer, const tn_value *like)
{
    tn_dtype dtype = like->dtype;
    bool wants_least = reducer == TN_TOSA_REDUCE_MAX;
    if (!wants_least && reducer != TN_TOSA_REDUCE_MIN) {
        double real = reducer == TN_TOSA_REDUCE_PRODUCT || reducer == TN_TOSA_REDUCE_ALL;
        if (tn_is_scaled_int(like))
            return tn_make_quantize(l, tn_make_float(&l->b, real), like);
        return tn_make_filled(&l->b, dtype, &(tn_shape){0}, real);
    }
    if (tn_dtype_is_float(dtype))
        return tn_make_filled(&l->b, dtype, &(tn_shape){0},
                              (wants_least ? -1 : 1) * tn_float_format_of(dtype)->max);
    return tn_make_int(&l->b, dtype, wants_least ? tn_dtype_min(dtype) : tn_dtype_max(dtype));
}

tn_value *tn_make_is_negative(tn_lowering *l, tn_value *x)
{
    return tn_make_binary(&l->b, TN_TOSA_GREATER, tn_make_int(&l->b, x->dtype, 0), x);
}

tn_value *tn_make_is_nonzero(tn_lowering *l, tn_value *x)
{
    if (!tn_dtype_is_float(x->dtype))
        return tn_make_cast(&l->b, x, TN_BOOL);
    return tn_make_unary(&l->b, TN_TOSA_LOGICAL_NOT, tn_make_with(&l->b, TN_TOSA_EQUAL, x, 0));
}

tn_value *tn_make_truncate(tn_lowering *l, tn_value *x)
{
    tn_value *up = tn_make_unary(&l->b, TN_TOSA_CEIL, x),
             *down = tn_make_unary(&l->b, TN_TOSA_FLOOR, x);
    return tn_make_select(&l->b, tn_make_is_negative(l, x), up, down);
}

tn_value *tn_make_round_to_even(tn_lowering *l, tn_value *x)
{
    /* CAST rounds so, and a float too large for it is whole already. */
    tn_value *size = tn_make_unary(&l->b, TN_TOSA_ABS, x);
    tn_value *limit = tn_make_filled(&l->b, x->dtype, &(tn_shape){0}, 0x1p30);
    tn_value *fits = tn_make_binary(&l->b, TN_TOSA_GREATER, limit, size);
    tn_value *small = tn_make_select(&l->b, fits, x, tn_make_int(&l->b, x->dtype, 0));
    return tn_make_select(&l->b, fits,
                          tn_make_cast(&l->b, tn_make_cast(&l->b, small, TN_INT32), x->dtype), x);
}

tn_value *tn_make_float_activation(tn_lowering *l, tn_value *x, int64_t activation)
{
    double low, high;
    if (activation == TN_ACTIVATION_TANH)
        return tn_make_unary(&l->b, TN_TOSA_TANH, x);
    if (activation == TN_ACTIVATION_SIGN_BIT)
        return tn_make_cast(
            &l->b, tn_make_binary(&l->b, TN_TOSA_GREATER, tn_make_float(&l->b, 0), x), x->dtype);
    if (activation < TN_ACTIVATION_NONE || activation > TN_ACTIVATION_SIGN_BIT)
        return TN_REJECT(l, "activation %" PRId64 " is unknown", activation);
    tn_activation_range(l, (tn_activation)activation, x, &low, &high);
    return tn_make_clamp(&l->b, x, low, high);
}

static tn_value *as_approximate(tn_lowering *l, tn_value *result)
{
    if (result->producer)
        tn_set_int(&l->b, &result->producer->attrs, "approximate", true);
    return result;
}

tn_value *tn_make_ratio(tn_lowering *l, tn_value *x, tn_value *y)
{
    return as_approximate(l, tn_make_binary(&l->b, TN_TOSA_DIVIDE, x, y));
}

tn_value *tn_make_root(tn_lowering *l, tn_value *x)
{
    return as_approximate(l, tn_make_unary(&l->b, TN_TOSA_SQRT, x));
}

tn_value *tn_make_mean(tn_lowering *l, tn_value *x, uint32_t axes)
{
    tn_value *sum = tn_make_reduce(&l->b, TN_TOSA_REDUCE_SUM, x, axes);
    double count = (double)tn_value_count(x) / (double)tn_value_count(sum);
    if (count == exp2(round(log2(count))))
        return tn_make_with(&l->b, TN_TOSA_MUL, sum, 1 / count);
    return tn_make_ratio(l, sum, tn_make_float(&l->b, count));
}

tn_value *tn_make_normalised(tn_lowering *l, tn_value *x, uint32_t axes, bool centred,
                             double epsilon)
{
    if (centred)
        x = tn_make_sub(&l->b, x, tn_make_mean(l, x, axes));
    tn_value *spread =
        tn_make_with(&l->b, TN_TOSA_ADD, tn_make_mean(l, tn_make_mul(&l->b, x, x), axes), epsilon);
    return tn_make_mul(&l->b, x, tn_make_unary(&l->b, TN_TOSA_RSQRT, spread));
}

tn_value *tn_make_scaled(tn_lowering *l, tn_value *x, tn_value *left, tn_value *multiplier,
                         tn_value *right)
{
    x = tn_make_binary(&l->b, TN_TOSA_LOGICAL_LEFT_SHIFT, x, left);
    x = tn_make_mul_shifted(&l->b, x, multiplier, 31);
    /* A negative number, less one, rounds its halves down. */
    tn_value *sign = tn_make_with(&l->b, TN_TOSA_ARITHMETIC_RIGHT_SHIFT, x, 31);
    x = tn_make_add(&l->b, x, tn_make_mul(&l->b, sign, tn_make_clamp(&l->b, right, 0, 1)));
    x = tn_make_shift_right(&l->b, x, tn_make_clamp(&l->b, right, 0, 31), true);
    tn_value *vanishes = tn_make_with(&l->b, TN_TOSA_GREATER, right, 31);
    return tn_make_select(&l->b, vanishes, tn_make_int(&l->b, TN_INT32, 0), x);
}

/* Five Newton steps from 1, in Q3.28, for x in [1/4, 1). */
static tn_value *inverse_sqrt_of_fraction(tn_lowering *l, tn_value *x)
{
    tn_value *half = tn_make_shift_right(&l->b, x, tn_make_int(&l->b, TN_INT32, 1), true);
    tn_value *guess = tn_make_int(&l->b, TN_INT32, 1 << 28);
    tn_value *three_halves = tn_make_int(&l->b, TN_INT32, 3 << 27);
    for (int step = 0; step < 5; step++) {
        tn_value *cube =
            tn_make_mul_shifted(&l->b, tn_make_mul_shifted(&l->b, guess, guess, 31), guess, 31);
        cube = tn_make_with(&l->b, TN_TOSA_LOGICAL_LEFT_SHIFT, cube, 6);
        tn_value *kept = tn_make_mul_shifted(&l->b, three_halves, guess, 31);
        guess = tn_make_sub(&l->b, kept, tn_make_mul_shifted(&l->b, half, cube, 31));
        guess = tn_make_with(&l->b, TN_TOSA_LOGICAL_LEFT_SHIFT, guess, 3);
    }
    return guess;
}

tn_value *tn_make_inverse_sqrt(tn_lowering *l, tn_value *x, tn_value **out_shift)
{
    /* Pairs of bits move until the leading one is bit 29 or 30; Q3.28 wants it three lower. */
    tn_value *is_general = tn_make_with(&l->b, TN_TOSA_GREATER, x, 1);
    x = tn_make_clamp(&l->b, x, 2, INFINITY);
    tn_value *spare = tn_make_with(&l->b, TN_TOSA_SUB, tn_make_unary(&l->b, TN_TOSA_CLZ, x), 1);
    tn_value *pairs = tn_make_with(&l->b, TN_TOSA_ARITHMETIC_RIGHT_SHIFT, spare, 1);
    x = tn_make_binary(&l->b, TN_TOSA_LOGICAL_LEFT_SHIFT, x, tn_make_add(&l->b, pairs, pairs));
    x = inverse_sqrt_of_fraction(l, tn_make_with(&l->b, TN_TOSA_ARITHMETIC_RIGHT_SHIFT, x, 3));
    x = tn_make_mul_shifted(&l->b, x, tn_make_int(&l->b, TN_INT32, llround(sqrt(0.5) * 0x1p31)),
                            31);

    tn_value *excess = tn_make_with(&l->b, TN_TOSA_SUB, pairs, 12);
    tn_value *left = tn_make_clamp(&l->b, excess, 0, INFINITY);
    x = tn_make_binary(&l->b, TN_TOSA_LOGICAL_LEFT_SHIFT, x, left);
    *out_shift = tn_make_sub(&l->b, left, excess);
    return tn_make_select(&l->b, is_general, x, tn_make_int(&l->b, TN_INT32, INT32_MAX));
}

tn_value *tn_make_like(tn_lowering *l, tn_value *x, const tn_shape *shape, const tn_value *like)
{
    tn_value *view = tn_make_view(&l->b, x, shape);
    view->quant = like->quant;
    return view;
}

tn_value *tn_make_around(tn_lowering *l, tn_value *x, int axis)
{
    const tn_shape *shape = &x->shape;
    return tn_make_reshape(&l->b, x,
                           &TN_SHAPE_OF(tn_shape_span(shape, 0, axis), shape->dims[axis],
                                        tn_shape_span(shape, axis + 1, shape->rank)));
}

tn_value *tn_make_indices(tn_lowering *l, tn_value *indices)
{
    if (tn_dtype_bits(indices->dtype) > 32)
        indices = tn_make_clamp(&l->b, indices, INT32_MIN, INT32_MAX);
    return tn_make_cast(&l->b, indices, TN_INT32);
}

static bool is_run_within(const tn_value *indices, int64_t length)
{
    size_t count = tn_value_count(indices);
    if (!tn_value_is_constant(indices) || count == 0)
        return false;
    int64_t first = tn_constant_int(indices, 0);
    for (size_t i = 1; i < count; i++)
        if (tn_constant_int(indices, i) != first + (int64_t)i)
            return false;
    return first >= 0 && first + (int64_t)count <= length;
}

tn_value *tn_make_take(tn_lowering *l, tn_value *x, int axis, tn_value *indices)
{
    tn_shape shape = x->shape;
    shape.dims[axis] = (int64_t)tn_value_count(indices);
    if (tn_lowering_ok(l) && is_run_within(indices, x->shape.dims[axis]))
        return tn_make_slice_axis(&l->b, x, axis, tn_constant_int(indices, 0), shape.dims[axis]);
    x = tn_make_around(l, x, axis);
    indices = tn_make_broadcast(&l->b, indices, &TN_SHAPE_OF(x->shape.dims[0], shape.dims[axis]));
    return tn_make_reshape(&l->b, tn_make_gather(&l->b, x, indices), &shape);
}

tn_value *tn_make_dilate(tn_lowering *l, tn_value *x, int axis, int64_t step, tn_value *filler)
{
    tn_shape shape = x->shape;
    if (step == 1 || shape.dims[axis] <= 1)
        return x;
    int64_t inner = tn_shape_span(&shape, axis + 1, shape.rank);
    x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF(tn_shape_span(&shape, 0, axis + 1), 1, inner));
    x = tn_make_pad(&l->b, x, (int64_t[]){0, 0, 0, step - 1, 0, 0}, filler);
    shape.dims[axis] *= step;
    return tn_make_slice_axis(&l->b, tn_make_reshape(&l->b, x, &shape), axis, 0,
                              shape.dims[axis] - step + 1);
}

/* Each step adds the partial sums from twice as far back, so there are log2(length) of them. */
tn_value *tn_make_running_sum(tn_lowering *l, tn_value *x, int axis)
{
    int64_t length = x->shape.dims[axis], amounts[2 * TN_MAX_RANK] = {0};
    for (int64_t distance = 1; distance < length && tn_lowering_ok(l); distance *= 2) {
        tn_value *earlier = tn_make_slice_axis(&l->b, x, axis, 0, length - distance);
        amounts[2 * axis] = distance;
        x = tn_make_add(&l->b, x,
                        tn_make_pad(&l->b, earlier, amounts, tn_make_int(&l->b, x->dtype, 0)));
    }
    return x;
}

tn_value *tn_make_top_k(tn_lowering *l, tn_value *x, int64_t k)
{
    tn_node *node = tn_start_op(&l->b, TN_TOSA_TOP_K, &x, 1, TN_INT32);
    tn_set_int(&l->b, &node->attrs, "k", k);
    return tn_finish_op(&l->b, node);
}

tn_value *tn_make_scatter_reduce(tn_lowering *l, tn_combiner combiner, tn_value *start,
                                 int64_t rows, tn_value *indices, tn_value *updates)
{
    tn_value *base = tn_make_broadcast(&l->b, start, &TN_SHAPE_OF(rows, updates->shape.dims[1]));
    indices = tn_make_reshape(&l->b, indices, &TN_SHAPE_OF(updates->shape.dims[0]));
    tn_node *node = tn_start_op(&l->b, TN_TOSA_SCATTER_REDUCE, TN_VALUES(base, indices, updates),
                                TN_DTYPE_NONE);
    tn_set_int(&l->b, &node->attrs, "combiner", combiner);
    return tn_finish_op(&l->b, node);
}

tn_value *tn_make_bitcast(tn_lowering *l, tn_value *x, tn_dtype dtype)
{
    /* Two casts that undo each other leave no trace, so a spectrum's size is standard TOSA. */
    while (tn_is_tosa(x->producer, TN_TOSA_RESHAPE) || tn_is_tosa(x->producer, TN_TOSA_BITCAST))
        x = x->producer->inputs[0];
    if (x->dtype == dtype)
        return tn_make_reshape(&l->b, x, &TN_SHAPE_OF((int64_t)tn_value_count(x)));
    return tn_finish_op(&l->b, tn_start_op(&l->b, TN_TOSA_BITCAST, &x, 1, dtype));
}

tn_value *tn_make_parts(tn_lowering *l, tn_value *x)
{
    tn_shape pairs = TN_SHAPE_OF((int64_t)tn_value_count(x), 2);
    return tn_make_reshape(&l->b, tn_make_bitcast(l, x, TN_FLOAT32), &pairs);
}

tn_value *tn_make_complex(tn_lowering *l, tn_value *real, tn_value *imaginary)
{
    tn_shape column = TN_SHAPE_OF((int64_t)tn_value_count(real), 1);
    tn_value *parts[] = {tn_make_reshape(&l->b, real, &column),
                         tn_make_reshape(&l->b, imaginary, &column)};
    return tn_make_bitcast(l, tn_make_concat(&l->b, parts, 2, 1), TN_COMPLEX64);
}
