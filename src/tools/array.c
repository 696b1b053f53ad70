#include "tools/array.h"

#include "base/checked.h"
#include "base/memory.h"

tn_status tn_array_create(tn_dtype dtype, const tn_shape *shape, tn_array *array, tn_error *err)
{
    *array = (tn_array){0};
    int64_t count = tn_shape_count(shape), bytes;
    if (count < 0 || !tn_mul_i64(count, (int64_t)tn_dtype_size(dtype), &bytes) ||
        (uint64_t)bytes > TN_MAX_TENSOR_BYTES)
        return tn_fail(err, TN_LIMIT, "%s %s is past the limit of %llu bytes for one tensor",
                       tn_dtype_label(dtype), tn_shape_text(shape).text,
                       (unsigned long long)TN_MAX_TENSOR_BYTES);
    *array = (tn_array){.dtype = dtype, .shape = *shape, .data = tn_alloc((size_t)bytes, 1)};
    return array->data ? TN_OK : tn_fail_memory(err);
}

tn_status tn_array_create_for(const tn_value *tensor, tn_array *array, tn_error *err)
{
    *array = (tn_array){tensor->dtype, tensor->shape, tn_alloc(tn_value_bytes(tensor), 1)};
    return array->data ? TN_OK : tn_fail_memory(err);
}

void tn_array_free(tn_array *array)
{
    tn_free(array->data);
    *array = (tn_array){0};
}

size_t tn_array_count(const tn_array *array)
{
    return (size_t)tn_shape_count(&array->shape);
}

size_t tn_array_bytes(const tn_array *array)
{
    return tn_array_count(array) * tn_dtype_size(array->dtype);
}
