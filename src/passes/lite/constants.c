#include "passes/lite/pass.h"

#include <math.h>

bool tn_is_float_constant(const tn_value *value)
{
    return value && tn_value_is_constant(value) && value->dtype == TN_FLOAT32;
}

bool tn_is_zero(const tn_value *value, bool positive)
{
    bool is_float = tn_is_float_constant(value);
    if (!tn_value_is_constant(value) || value->quant.count > 1 ||
        !(is_float || tn_dtype_is_integer(value->dtype)))
        return false;
    const float *reals = value->data;
    int64_t zero_point = value->quant.count ? value->quant.zero_points[0] : 0;
    for (size_t i = 0, count = tn_value_count(value); i < count; i++)
        if (is_float ? reals[i] != 0 || (positive && signbit(reals[i]))
                     : tn_constant_int(value, i) != zero_point)
            return false;
    return true;
}

bool tn_fits_within(tn_rewriter *r, const tn_value *constant, const tn_value *x)
{
    int lead = x->shape.rank - constant->shape.rank;
    for (int axis = 0; lead >= 0 && axis < constant->shape.rank; axis++) {
        int64_t size = constant->shape.dims[axis];
        if (size != 1 &&
            (size != x->shape.dims[lead + axis] || !tn_size_is_fixed(r, x, lead + axis)))
            return false;
    }
    return lead >= 0;
}

tn_value *tn_new_constant(tn_rewriter *r, tn_dtype dtype, const tn_shape *shape, void **data)
{
    tn_value model = {.dtype = dtype, .shape = *shape};
    tn_value *constant = tn_temporary(r, &model, &model);
    *data = tn_build_array(&r->b, tn_value_bytes(constant), 1);
    if (*data)
        constant->data = *data;
    return constant;
}

tn_value *tn_int_constant(tn_rewriter *r, tn_dtype dtype, const tn_shape *shape,
                          const int64_t *items)
{
    void *data;
    tn_value *constant = tn_new_constant(r, dtype, shape, &data);
    for (size_t i = 0, count = data ? tn_value_count(constant) : 0; i < count; i++)
        tn_store_int(dtype, data, i, items[i]);
    return constant;
}

tn_value *tn_int32_list(tn_rewriter *r, const int64_t *items, size_t count)
{
    return tn_int_constant(r, TN_INT32, &TN_SHAPE_OF((int64_t)count), items);
}

tn_value *tn_float_constant(tn_rewriter *r, const tn_shape *shape, float value)
{
    void *data;
    tn_value *constant = tn_new_constant(r, TN_FLOAT32, shape, &data);
    for (size_t i = 0, count = data ? tn_value_count(constant) : 0; i < count; i++)
        ((float *)data)[i] = value;
    return constant;
}

tn_value *tn_scaled_constant(tn_rewriter *r, const tn_value *constant, float factor)
{
    void *data;
    tn_value *scaled = tn_new_constant(r, TN_FLOAT32, &constant->shape, &data);
    for (size_t i = 0, count = data ? tn_value_count(scaled) : 0; i < count; i++)
        ((float *)data)[i] = ((const float *)constant->data)[i] * factor;
    return scaled;
}
