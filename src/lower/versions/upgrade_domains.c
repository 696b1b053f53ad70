/* Old versions defined some results that 1.0 calls unpredictable. Where a node could meet such
 * values, it is rewritten to give the same results from within 1.0's limits. */
#include <math.h>
#include <stdlib.h>

#include "base/floats.h"
#include "base/numbers.h"
#include "lower/versions/upgrade.h"

static tn_value *binary(tn_builder *b, tn_tosa_id id, tn_value *x, tn_value *y)
{
    return tn_make_op(b, id, TN_VALUES(x, y));
}

static tn_value *choose(tn_builder *b, tn_value *condition, tn_value *yes, tn_value *no)
{
    return tn_make_op(b, TN_TOSA_SELECT, TN_VALUES(condition, yes, no));
}

/* Whether `x` is a constant with every element from `low` to `high`. */
static bool lies_within(const tn_value *x, double low, double high)
{
    for (size_t i = 0; tn_value_is_constant(x) && i < tn_value_count(x); i++) {
        double element = tn_load_float(x->dtype, x->data, i);
        if (!(element >= low && element <= high))
            return false;
    }
    return tn_value_is_constant(x);
}

/* A malformed node is left for the checker to report. */
static bool is_plain_binary(const tn_node *node)
{
    const tn_value *x = node->inputs[0], *y = node->inputs[1], *output = node->outputs[0];
    tn_shape shape;
    return x->dtype == y->dtype && x->dtype == output->dtype && x->shape.rank == y->shape.rank &&
           tn_shape_broadcast(&x->shape, &y->shape, &shape) &&
           tn_shape_equal(&shape, &output->shape);
}

/* Any type could be shifted by up to 31, except in 0.80.1. Before 0.30 there was no limit. */
void tn_upgrade_logical_shift(tn_builder *b, tn_node *node, tn_tosa_version version)
{
    tn_value *x = node->inputs[0], *amount = node->inputs[1], *output = node->outputs[0];
    int bits = tn_dtype_bits(x->dtype);
    if (version == TN_V0_80 || version > TN_V1_RC0 || (bits == 32 && version >= TN_V0_30) ||
        lies_within(amount, 0, bits - 1) || !is_plain_binary(node)) {
        tn_build_append(b, node);
        return;
    }
    x = tn_make_cast(b, x, TN_INT32);
    amount = tn_make_cast(b, amount, TN_INT32);
    if (bits < 32 && tn_is_tosa(node, TN_TOSA_LOGICAL_RIGHT_SHIFT))
        x = tn_make_with(b, TN_TOSA_BITWISE_AND, x, (1 << bits) - 1);
    if (version < TN_V0_30) {
        x = choose(b, tn_make_with(b, TN_TOSA_GREATER, amount, 31),
                   tn_make_ranked_int(b, TN_INT32, x->shape.rank, 0), x);
        amount = tn_make_with(b, TN_TOSA_MINIMUM, amount, 31);
    }
    tn_define_as(b, output, tn_make_cast(b, binary(b, node->op->id, x, amount), output->dtype));
}

/* |x| to the power y. Outside POW's domain, exp(y log |x|) gives the zero, infinity or NaN. */
static tn_value *power_of_magnitude(tn_builder *b, tn_value *x, tn_value *y)
{
    tn_value *one = tn_make_ranked_float(b, x->dtype, x->shape.rank, 1);
    tn_value *infinity = tn_make_ranked_float(b, x->dtype, x->shape.rank, INFINITY);
    tn_value *base = tn_make_op(b, TN_TOSA_ABS, &x, 1);
    tn_value *base_is_usual =
        binary(b, TN_TOSA_LOGICAL_AND, tn_make_with(b, TN_TOSA_GREATER, base, 0),
               binary(b, TN_TOSA_GREATER, infinity, base));
    tn_value *y_is_finite = binary(b, TN_TOSA_GREATER, infinity, tn_make_op(b, TN_TOSA_ABS, &y, 1));
    tn_value *usual =
        binary(b, TN_TOSA_POW, choose(b, base_is_usual, base, one), choose(b, y_is_finite, y, one));

    tn_value *product = tn_make_mul(b, y, tn_make_op(b, TN_TOSA_LOG, &base, 1));
    tn_value *is_one = binary(b, TN_TOSA_LOGICAL_OR, tn_make_with(b, TN_TOSA_EQUAL, y, 0),
                              binary(b, TN_TOSA_EQUAL, base, one));
    tn_value *limit = choose(b, is_one, one, tn_make_op(b, TN_TOSA_EXP, &product, 1));
    return choose(b, binary(b, TN_TOSA_LOGICAL_AND, base_is_usual, y_is_finite), usual, limit);
}

static tn_value *is_whole(tn_builder *b, tn_value *y)
{
    return binary(b, TN_TOSA_EQUAL, y, tn_make_op(b, TN_TOSA_FLOOR, &y, 1));
}

/* POW was C's pow. Now the base may not be negative, and neither operand infinite. */
void tn_upgrade_pow(tn_builder *b, tn_node *node, tn_tosa_version version)
{
    tn_value *x = node->inputs[0], *y = node->inputs[1];
    if (version > TN_V1_RC0 || !is_plain_binary(node)) {
        tn_build_append(b, node);
        return;
    }
    int rank = x->shape.rank;
    tn_value *one = tn_make_ranked_float(b, x->dtype, rank, 1);
    tn_value *half = tn_make_mul(b, y, tn_make_ranked_float(b, x->dtype, rank, 0.5));
    tn_value *sign = choose(b, is_whole(b, half), one, tn_make_ranked_float(b, x->dtype, rank, -1));
    sign = choose(b, is_whole(b, y), sign, tn_make_ranked_float(b, x->dtype, rank, NAN));
    sign = choose(b, binary(b, TN_TOSA_GREATER, tn_make_ranked_float(b, x->dtype, rank, 0), x),
                  sign, one);
    tn_define_as(b, node->outputs[0], tn_make_mul(b, power_of_magnitude(b, x, y), sign));
}

static bool has_steep_slope(const tn_value *table)
{
    for (size_t i = 0; tn_value_is_constant(table) && i < 512; i++) {
        int64_t slope = tn_constant_int(table, i + 1) - tn_constant_int(table, i);
        if (slope != (int16_t)slope)
            return true;
    }
    return false;
}

/* Until 0.30, neighbouring entries of an int16 table could differ by any amount. */
void tn_upgrade_table(tn_builder *b, tn_node *node, tn_tosa_version version)
{
    tn_value *x = node->inputs[0], *table = node->inputs[1], *output = node->outputs[0];
    if (version > TN_V0_30 || table->dtype != TN_INT16 || x->dtype != TN_INT16 ||
        !has_steep_slope(table) || !tn_shape_equal(&x->shape, &output->shape)) {
        tn_build_append(b, node);
        return;
    }
    table = tn_make_reshape(b, tn_make_cast(b, table, TN_INT32), &TN_SHAPE_OF(1, 513, 1));
    x = tn_make_cast(b, tn_make_reshape(b, x, &TN_SHAPE_OF(1, tn_shape_count(&x->shape))),
                     TN_INT32);
    tn_value *index =
        tn_make_with(b, TN_TOSA_ADD, tn_make_with(b, TN_TOSA_ARITHMETIC_RIGHT_SHIFT, x, 7), 256);
    tn_value *base = binary(b, TN_TOSA_GATHER, table, index);
    tn_value *next = binary(b, TN_TOSA_GATHER, table, tn_make_with(b, TN_TOSA_ADD, index, 1));
    tn_value *fraction =
        tn_make_reshape(b, tn_make_with(b, TN_TOSA_BITWISE_AND, x, 127), &base->shape);
    tn_value *rise = tn_make_mul(b, binary(b, TN_TOSA_SUB, next, base), fraction);
    x = binary(b, TN_TOSA_ADD, tn_make_with(b, TN_TOSA_LOGICAL_LEFT_SHIFT, base, 7), rise);
    tn_define_as(b, output, tn_make_reshape(b, x, &output->shape));
}

/* More than the magnitude of any element of `x`, less its zero point. */
static int64_t bound_of(const tn_value *x)
{
    if (tn_is_tosa(x->producer, TN_TOSA_RESHAPE) && x->producer->input_count == 2 &&
        x->producer->inputs[0]->dtype == x->dtype) /* as after FULLY_CONNECTED */
        x = x->producer->inputs[0];
    const tn_node *sum = x->producer;
    bool is_convolution = tn_is_tosa(sum, TN_TOSA_CONV2D) ||
                          tn_is_tosa(sum, TN_TOSA_DEPTHWISE_CONV2D) ||
                          tn_is_tosa(sum, TN_TOSA_TRANSPOSE_CONV2D);
    if (!is_convolution || sum->input_count != 5 || sum->inputs[2]->dtype != TN_INT32 ||
        !lies_within(sum->inputs[2], -(1 << 28), 1 << 28))
        return x->dtype == TN_INT32 ? INT64_C(1) << 31 : INT64_C(1) << tn_dtype_bits(x->dtype);
    int64_t bias = 0, channels = tn_max((int64_t)tn_value_count(sum->inputs[2]), 1);
    for (size_t c = 0; c < tn_value_count(sum->inputs[2]); c++)
        bias = tn_max(bias, llabs(tn_constant_int(sum->inputs[2], c)));
    return tn_min((int64_t)tn_value_count(sum->inputs[1]) / channels * 255 * 255 + bias + 1,
                  INT64_C(1) << 31);
}

/* Until 0.25 an input of any size could be scaled; now it must be below 2^(shift - 1). With
 * x = q * 2^shift + r, the result is q * multiplier plus that of r, which is small enough. */
static void rescale_in_two_parts(tn_builder *b, tn_node *node)
{
    tn_value *x = node->inputs[0], *output = node->outputs[0];
    tn_shape shape = tn_shape_of_ones(x->shape.rank);
    size_t count = tn_value_count(node->inputs[2]);
    if (shape.rank)
        shape.dims[shape.rank - 1] = (int64_t)count;
    int32_t *lists[3];
    tn_value *shift = tn_build_blank_constant(b, TN_INT32, &shape, (void **)&lists[0]);
    tn_value *rest = tn_build_blank_constant(b, TN_INT32, &shape, (void **)&lists[1]);
    tn_value *multiplier = tn_build_blank_constant(b, TN_INT32, &shape, (void **)&lists[2]);
    for (size_t c = 0; b->status == TN_OK && c < count; c++) {
        int32_t bits = (int32_t)tn_constant_int(node->inputs[2], c);
        lists[0][c] = bits < 32 ? bits : 0;
        lists[1][c] = bits < 32 ? 32 - bits : 0;
        lists[2][c] = bits < 32 ? (int32_t)tn_constant_int(node->inputs[1], c) : 0;
    }
    x = tn_make_with(b, TN_TOSA_SUB, tn_make_cast(b, x, TN_INT32),
                     tn_constant_int(node->inputs[3], 0));
    tn_node *divide = tn_start_op(b, TN_TOSA_ARITHMETIC_RIGHT_SHIFT, TN_VALUES(x, shift), TN_INT32);
    tn_set_int(b, &divide->attrs, "round", true);
    tn_value *high = tn_make_mul(b, tn_finish_op(b, divide), multiplier);
    tn_value *low = binary(b, TN_TOSA_ARITHMETIC_RIGHT_SHIFT,
                           binary(b, TN_TOSA_LOGICAL_LEFT_SHIFT, x, rest), rest);

    int64_t output_zp = tn_constant_int(node->inputs[4], 0);
    node->inputs[0] = low;
    node->inputs[3] = node->inputs[4] = tn_make_ranked_int(b, TN_INT32, 1, 0);
    x = binary(b, TN_TOSA_ADD, high, tn_redirect_node(b, node, TN_INT32, &output->shape));
    tn_define_as(b, output,
                 tn_make_saturate(b, tn_make_with(b, TN_TOSA_ADD, x, output_zp), output->dtype,
                                  output->dtype));
}

void tn_upgrade_rescale_range(tn_builder *b, tn_node *node, tn_tosa_version version)
{
    const tn_value *x = node->inputs[0];
    if (version >= TN_V0_30 || b->status != TN_OK || !tn_attr_int(&node->attrs, "scale32") ||
        !tn_shape_equal(&x->shape, &node->outputs[0]->shape) ||
        !lies_within(node->inputs[2], 2, 62) ||
        lies_within(node->inputs[2], log2((double)bound_of(x)) + 1, 62))
        tn_build_append(b, node);
    else
        rescale_in_two_parts(b, node);
}
