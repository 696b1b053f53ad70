#include "builders/lite/make.h"

#include <inttypes.h>

tn_lite_tensor *tn_lite_own_details(tn_builder *b, tn_value *value)
{
    tn_lite_tensor *details = tn_build_array(b, 1, sizeof *details);
    if (details) {
        *details = *tn_lite_tensor_of(value);
        value->source_details = details;
    }
    return details;
}

void tn_lite_set_open_axes(tn_builder *b, tn_value *value, uint32_t axes)
{
    size_t rank = (size_t)value->shape.rank;
    int64_t *signature = tn_build_array(b, rank, sizeof *signature);
    tn_lite_tensor *details = tn_lite_own_details(b, value);
    for (size_t axis = 0; details && axis < rank; axis++)
        signature[axis] = axes >> axis & 1 ? -1 : value->shape.dims[axis];
    if (details)
        details->shape_signature = (tn_ints){signature, rank};
}

tn_value *tn_lite_value(tn_builder *b, tn_dtype dtype, const tn_shape *shape)
{
    tn_shape bound = *shape;
    uint32_t open = 0;
    for (int axis = 0; axis < bound.rank; axis++) {
        if (bound.dims[axis] == -1) {
            open |= UINT32_C(1) << axis;
            bound.dims[axis] = 1;
        }
    }
    tn_value *value = tn_build_value(b, dtype, &bound);
    if (open)
        tn_lite_set_open_axes(b, value, open);
    if (b->status != TN_OK)
        return value;
    const char *layer = b->origin.layer_name ? b->origin.layer_name : "tensor";
    const char *name = tn_arena_printf(&b->module->arena, "%.200s/%" PRIu32, layer, value->id);
    if (tn_build_check(b, name ? TN_OK : tn_fail_memory(b->err)))
        value->name = name;
    return value;
}

void tn_lite_encode_like(tn_builder *b, tn_value *value, const tn_value *model)
{
    tn_lite_tensor *details = tn_lite_own_details(b, value);
    if (!details)
        return;
    value->dtype = model->dtype;
    value->quant = model->quant;
    details->quant_min = tn_lite_tensor_of(model)->quant_min;
    details->quant_max = tn_lite_tensor_of(model)->quant_max;
}

tn_value *tn_lite_value_like(tn_builder *b, const tn_value *model)
{
    tn_value *value = tn_lite_value(b, model->dtype, &model->shape);
    tn_lite_encode_like(b, value, model);
    tn_lite_tensor *details = tn_lite_own_details(b, value);
    if (details) {
        details->shape_signature = tn_lite_tensor_of(model)->shape_signature;
        details->has_rank = tn_lite_tensor_of(model)->has_rank;
    }
    return value;
}

tn_value *tn_lite_blank(tn_builder *b, tn_dtype dtype, const tn_shape *shape, void **data)
{
    tn_value *constant = tn_lite_value(b, dtype, shape);
    *data = tn_build_array(b, tn_value_bytes(constant), 1);
    if (*data)
        constant->data = *data;
    return constant;
}

tn_value *tn_lite_ints(tn_builder *b, tn_dtype dtype, const tn_shape *shape, const int64_t *items)
{
    void *data;
    tn_value *constant = tn_lite_blank(b, dtype, shape, &data);
    for (size_t i = 0, count = data ? tn_value_count(constant) : 0; i < count; i++)
        tn_store_int(dtype, data, i, items[i]);
    return constant;
}

tn_value *tn_lite_int32_list(tn_builder *b, const int64_t *items, size_t count)
{
    return tn_lite_ints(b, TN_INT32, &TN_SHAPE_OF((int64_t)count), items);
}

tn_value *tn_lite_filled(tn_builder *b, const tn_shape *shape, float value)
{
    void *data;
    tn_value *constant = tn_lite_blank(b, TN_FLOAT32, shape, &data);
    for (size_t i = 0, count = data ? tn_value_count(constant) : 0; i < count; i++)
        ((float *)data)[i] = value;
    return constant;
}
