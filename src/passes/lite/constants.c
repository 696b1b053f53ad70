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

tn_value *tn_scaled_constant(tn_rewriter *r, const tn_value *constant, float factor)
{
    void *data;
    tn_value *scaled = tn_lite_blank(&r->b, TN_FLOAT32, &constant->shape, &data);
    for (size_t i = 0, count = data ? tn_value_count(scaled) : 0; i < count; i++)
        ((float *)data)[i] = ((const float *)constant->data)[i] * factor;
    return scaled;
}
