#include "builders/tosa/make.h"

#include <math.h>
#include <string.h>

#include "base/floats.h"

tn_value *tn_make_unary(tn_builder *b, tn_tosa_id id, tn_value *x)
{
    if (id != TN_TOSA_NEGATE)
        return tn_make_op(b, id, &x, 1);
    tn_value *zero = tn_make_zero_point(b, x->dtype, 0);
    return tn_make_op(b, id, TN_VALUES(x, zero, zero));
}

static void match_ranks(tn_builder *b, tn_value **values, size_t count)
{
    int rank = 0;
    for (size_t i = 0; i < count; i++)
        rank = (int)tn_max(rank, values[i]->shape.rank);
    for (size_t i = 0; i < count; i++)
        values[i] = tn_make_rank(b, values[i], rank);
}

tn_value *tn_make_binary(tn_builder *b, tn_tosa_id id, tn_value *x, tn_value *y)
{
    if (id == TN_TOSA_MUL)
        return tn_make_mul(b, x, y);
    if (id == TN_TOSA_ARITHMETIC_RIGHT_SHIFT)
        return tn_make_shift_right(b, x, y, false);
    tn_value *operands[] = {x, y};
    match_ranks(b, operands, 2);
    tn_node *node = tn_start_op(b, id, operands, 2, TN_DTYPE_NONE);
    if (tn_tosa_has(node, TN_TAKES_NAN_MODE))
        tn_set_int(b, &node->attrs, "nan_mode", TN_NAN_PROPAGATE);
    return tn_finish_op(b, node);
}

tn_value *tn_make_with(tn_builder *b, tn_tosa_id id, tn_value *x, double y)
{
    if ((y == 0 && (id == TN_TOSA_ADD || id == TN_TOSA_SUB)) ||
        (y == 1 && id == TN_TOSA_MUL && tn_dtype_is_float(x->dtype)))
        return x;
    tn_shape ones = tn_shape_of_ones(x->shape.rank);
    return tn_make_binary(b, id, x, tn_make_filled(b, x->dtype, &ones, y));
}

tn_value *tn_make_add(tn_builder *b, tn_value *x, tn_value *y)
{
    return tn_make_binary(b, TN_TOSA_ADD, x, y);
}

tn_value *tn_make_sub(tn_builder *b, tn_value *x, tn_value *y)
{
    return tn_make_binary(b, TN_TOSA_SUB, x, y);
}

tn_value *tn_make_mul(tn_builder *b, tn_value *x, tn_value *y)
{
    return tn_make_mul_shifted(b, x, y, 0);
}

tn_value *tn_make_mul_shifted(tn_builder *b, tn_value *x, tn_value *y, int shift)
{
    tn_value *operands[] = {x, y, tn_build_int_list(b, TN_INT8, TN_INTS(shift))};
    match_ranks(b, operands, 2);
    bool widens = tn_dtype_is_integer(x->dtype) && tn_dtype_bits(x->dtype) < 32;
    return tn_finish_op(b, tn_start_op(b, TN_TOSA_MUL, operands, 3, widens ? TN_INT32 : x->dtype));
}

tn_value *tn_make_shift_right(tn_builder *b, tn_value *x, tn_value *amount, bool round)
{
    tn_value *operands[] = {x, amount};
    match_ranks(b, operands, 2);
    tn_node *node = tn_start_op(b, TN_TOSA_ARITHMETIC_RIGHT_SHIFT, operands, 2, TN_DTYPE_NONE);
    tn_set_int(b, &node->attrs, "round", round);
    return tn_finish_op(b, node);
}

tn_value *tn_make_select(tn_builder *b, tn_value *condition, tn_value *yes, tn_value *no)
{
    tn_value *operands[] = {condition, yes, no};
    match_ranks(b, operands, 3);
    return tn_make_op(b, TN_TOSA_SELECT, operands, 3);
}

tn_value *tn_make_cast(tn_builder *b, tn_value *x, tn_dtype dtype)
{
    return x->dtype == dtype ? x : tn_finish_op(b, tn_start_op(b, TN_TOSA_CAST, &x, 1, dtype));
}

static tn_value *clamp_integers(tn_builder *b, tn_value *x, double low, double high)
{
    int64_t least = tn_dtype_min(x->dtype), most = tn_dtype_max(x->dtype);
    bool cuts_below = low > (double)least, cuts_above = high < (double)most;
    /* TOSA's CLAMP takes only narrow integers. */
    if (tn_dtype_bits(x->dtype) > 16 || (!cuts_below && !cuts_above)) {
        x = cuts_below ? tn_make_with(b, TN_TOSA_MAXIMUM, x, low) : x;
        return cuts_above ? tn_make_with(b, TN_TOSA_MINIMUM, x, high) : x;
    }
    tn_node *node = tn_start_op(b, TN_TOSA_CLAMP, &x, 1, TN_DTYPE_NONE);
    tn_set_int(b, &node->attrs, "min_val", cuts_below ? (int64_t)fmin(low, most) : least);
    tn_set_int(b, &node->attrs, "max_val", cuts_above ? (int64_t)fmax(high, least) : most);
    tn_set_int(b, &node->attrs, "nan_mode", TN_NAN_PROPAGATE);
    return tn_finish_op(b, node);
}

tn_value *tn_make_clamp(tn_builder *b, tn_value *x, double low, double high)
{
    if (!tn_dtype_is_float(x->dtype))
        return clamp_integers(b, x, low, high);
    if (low == -INFINITY && high == INFINITY)
        return x;
    tn_node *node = tn_start_op(b, TN_TOSA_CLAMP, &x, 1, TN_DTYPE_NONE);
    tn_set_float(b, &node->attrs, "min_val", tn_round_float(x->dtype, low));
    tn_set_float(b, &node->attrs, "max_val", tn_round_float(x->dtype, high));
    tn_set_int(b, &node->attrs, "nan_mode", TN_NAN_PROPAGATE);
    return tn_finish_op(b, node);
}

tn_value *tn_make_saturate(tn_builder *b, tn_value *x, tn_dtype range, tn_dtype dtype)
{
    if (tn_dtype_min(range) > tn_dtype_min(x->dtype))
        x = tn_make_with(b, TN_TOSA_MAXIMUM, x, (double)tn_dtype_min(range));
    if (tn_dtype_max(range) < tn_dtype_max(x->dtype))
        x = tn_make_with(b, TN_TOSA_MINIMUM, x, (double)tn_dtype_max(range));
    return tn_make_cast(b, x, dtype);
}

tn_value *tn_make_table(tn_builder *b, tn_value *x, const int8_t table[256])
{
    void *data;
    tn_value *entries = tn_build_blank_constant(b, TN_INT8, &TN_SHAPE_OF(256), &data);
    if (data)
        memcpy(data, table, 256);
    return tn_finish_op(b, tn_start_op(b, TN_TOSA_TABLE, TN_VALUES(x, entries), TN_INT8));
}

tn_value *tn_make_reduce(tn_builder *b, tn_tosa_id id, tn_value *x, uint32_t axes)
{
    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (!(axes >> axis & 1) || x->shape.dims[axis] == 1)
            continue;
        tn_node *node = tn_start_op(b, id, &x, 1, TN_DTYPE_NONE);
        tn_set_int(b, &node->attrs, "axis", axis);
        if (tn_tosa_has(node, TN_TAKES_NAN_MODE))
            tn_set_int(b, &node->attrs, "nan_mode", TN_NAN_PROPAGATE);
        x = tn_finish_op(b, node);
    }
    return x;
}

tn_value *tn_make_matmul(tn_builder *b, tn_value *x, tn_value *y, int64_t x_zero_point,
                         int64_t y_zero_point)
{
    tn_value *x_zero = tn_make_zero_point(b, x->dtype, x_zero_point);
    tn_value *y_zero = tn_make_zero_point(b, y->dtype, y_zero_point);
    tn_dtype dtype = x->dtype == TN_INT8 ? TN_INT32 : x->dtype == TN_INT16 ? TN_INT48 : x->dtype;
    return tn_finish_op(b, tn_start_op(b, TN_TOSA_MATMUL, TN_VALUES(x, y, x_zero, y_zero), dtype));
}
