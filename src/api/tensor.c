#include "api/api.h"

const char *tn_tensor_name(const tn_tensor *tensor)
{
    return tensor ? tn_value_of(tensor)->name : "";
}

tn_dtype tn_tensor_dtype(const tn_tensor *tensor)
{
    return tensor ? tn_value_of(tensor)->dtype : TN_DTYPE_NONE;
}

size_t tn_tensor_rank(const tn_tensor *tensor)
{
    return tensor ? (size_t)tn_value_of(tensor)->shape.rank : 0;
}

const int64_t *tn_tensor_shape(const tn_tensor *tensor)
{
    return tensor ? tn_value_of(tensor)->shape.dims : NULL;
}

size_t tn_tensor_element_count(const tn_tensor *tensor)
{
    return tensor ? tn_value_count(tn_value_of(tensor)) : 0;
}

size_t tn_tensor_byte_size(const tn_tensor *tensor)
{
    return tensor ? tn_value_bytes(tn_value_of(tensor)) : 0;
}

size_t tn_tensor_scale_count(const tn_tensor *tensor)
{
    return tensor ? tn_value_of(tensor)->quant.count : 0;
}

const float *tn_tensor_scales(const tn_tensor *tensor)
{
    return tn_tensor_scale_count(tensor) ? tn_value_of(tensor)->quant.scales : NULL;
}

const int64_t *tn_tensor_zero_points(const tn_tensor *tensor)
{
    return tn_tensor_scale_count(tensor) ? tn_value_of(tensor)->quant.zero_points : NULL;
}

size_t tn_tensor_quantized_axis(const tn_tensor *tensor)
{
    return tn_tensor_scale_count(tensor) > 1 ? (size_t)tn_value_of(tensor)->quant.axis : 0;
}

const char *tn_dtype_name(tn_dtype dtype)
{
    return (unsigned)dtype < TN_DTYPE_COUNT ? tn_dtype_label(dtype) : "";
}
