#include "builders/tosa/make.h"

#include <math.h>

#include "base/floats.h"

tn_shape tn_shape_of_ones(int rank)
{
    tn_shape ones = {rank};
    for (int axis = 0; axis < rank; axis++)
        ones.dims[axis] = 1;
    return ones;
}

tn_value *tn_make_ranked_float(tn_builder *b, tn_dtype dtype, int rank, double value)
{
    void *data;
    tn_shape ones = tn_shape_of_ones(rank);
    tn_value *constant = tn_build_blank_constant(b, dtype, &ones, &data);
    if (data)
        tn_store_float(dtype, data, 0, value);
    return constant;
}

tn_value *tn_make_ranked_int(tn_builder *b, tn_dtype dtype, int rank, int64_t value)
{
    if (tn_dtype_is_float(dtype))
        return tn_make_ranked_float(b, dtype, rank, (double)value);
    void *data;
    tn_shape ones = tn_shape_of_ones(rank);
    tn_value *constant = tn_build_blank_constant(b, dtype, &ones, &data);
    if (data)
        tn_store_int(dtype, data, 0, dtype == TN_BOOL ? value != 0 : value);
    return constant;
}

tn_value *tn_make_int(tn_builder *b, tn_dtype dtype, int64_t value)
{
    return tn_make_ranked_int(b, dtype, 0, value);
}

tn_value *tn_make_float(tn_builder *b, double value)
{
    return tn_make_filled(b, TN_FLOAT32, &(tn_shape){0}, value);
}

tn_value *tn_make_filled(tn_builder *b, tn_dtype dtype, const tn_shape *shape, double value)
{
    void *data;
    tn_value *constant = tn_build_blank_constant(b, dtype, shape, &data);
    bool is_blank = value == 0 && !signbit(value);
    size_t count = data && !is_blank ? tn_value_count(constant) : 0;
    for (size_t i = 0; i < count; i++)
        tn_store_float(dtype, data, i, value);
    return constant;
}

tn_value *tn_make_zero_point(tn_builder *b, tn_dtype dtype, int64_t value)
{
    return tn_make_filled(b, dtype, &TN_SHAPE_OF(1), (double)value);
}

tn_value *tn_make_shape(tn_builder *b, const int64_t *items, size_t count)
{
    return tn_build_int_list(b, TN_SHAPE, items, count);
}

tn_value *tn_make_iota(tn_builder *b, int64_t count)
{
    void *data;
    tn_value *constant = tn_build_blank_constant(b, TN_INT32, &TN_SHAPE_OF(count), &data);
    for (int64_t i = 0; data && i < count; i++)
        ((int32_t *)data)[i] = (int32_t)i;
    return constant;
}
