#include "formats/lite/reader.h"

#include <inttypes.h>
#include <string.h>

tn_bytes tn_lite_read_outside(tn_lite_reader *r, uint64_t offset, uint64_t size)
{
    if (size && offset < r->model->flatbuffer_size)
        r->model->flatbuffer_size = (size_t)offset;
    return tn_fb_range(&r->file, offset, size);
}

tn_bytes tn_lite_read_buffer(tn_lite_reader *r, int64_t index)
{
    if (index == 0 && r->buffers.count == 0)
        return (tn_bytes){0};
    if ((uint64_t)index >= r->buffers.count) {
        tn_build_fail(&r->b, TN_INVALID_MODEL, "buffer %" PRId64 " is named, but there are %zu",
                      index, r->buffers.count);
        return (tn_bytes){0};
    }
    tn_fb_table buffer = tn_fb_table_at(r->buffers, (size_t)index);
    uint64_t offset = (uint64_t)tn_fb_int(buffer, TN_BUFFER_OFFSET, TN_FB_U64, 0);
    if (offset > 1)
        return tn_lite_read_outside(r, offset,
                                    (uint64_t)tn_fb_int(buffer, TN_BUFFER_SIZE, TN_FB_U64, 0));
    return tn_fb_bytes(tn_fb_list(buffer, TN_BUFFER_DATA, TN_FB_U8));
}

/* `bytes` itself where it is aligned, and otherwise a copy. */
static const void *aligned(tn_builder *b, tn_bytes bytes, size_t alignment)
{
    if ((uintptr_t)bytes.data % alignment == 0)
        return bytes.data;
    void *copy = tn_build_array(b, bytes.size, 1);
    return copy ? memcpy(copy, bytes.data, bytes.size) : NULL;
}

static void read_scheme(tn_lite_reader *r, tn_fb_table table, tn_lite_tensor *details)
{
    int64_t code = tn_fb_int(table, TN_QUANTIZATION_DETAILS_TYPE, TN_FB_U8, 0);
    while (details->scheme < TN_QUANT_UNKNOWN &&
           tn_lite_scheme_code(r->format, details->scheme) != code)
        details->scheme++;
    int unknown = details->scheme == TN_QUANT_UNKNOWN
                      ? TN_QUANTIZATION_DETAILS
                      : tn_fb_next_field(table, TN_QUANTIZATION_SLOT_COUNT);
    if (details->scheme != TN_QUANT_AFFINE) {
        tn_fb_table scheme = tn_fb_child(table, TN_QUANTIZATION_DETAILS);
        const tn_fb_field *fields = tn_lite_scheme_fields(details->scheme);
        tn_fb_read_fields(&r->b, scheme, fields, &details->scheme_fields);
        unknown = unknown < 0 ? tn_fb_unknown_field(scheme, fields) : unknown;
    }
    if (unknown < 0)
        return;
    r->model->has_unknown_fields = true;
    details->unknown.table_at = table.at;
    details->unknown.scheme_at = code ? tn_fb_field_at(table, TN_QUANTIZATION_DETAILS_TYPE) : 0;
    details->unknown.slot = unknown;
}

static void read_quantization(tn_lite_reader *r, tn_fb_table table, tn_value *value,
                              tn_lite_tensor *details)
{
    details->quant_min = tn_fb_bytes(tn_fb_list(table, TN_QUANTIZATION_MIN, TN_FB_F32));
    details->quant_max = tn_fb_bytes(tn_fb_list(table, TN_QUANTIZATION_MAX, TN_FB_F32));
    read_scheme(r, table, details);
    tn_fb_vector scales = tn_fb_list(table, TN_QUANTIZATION_SCALE, TN_FB_F32);
    tn_fb_vector zero_points = tn_fb_list(table, TN_QUANTIZATION_ZERO_POINT, TN_FB_I64);
    if (!scales.count || !tn_fb_spend(&r->file, scales.at, scales.count))
        return;
    if (zero_points.count > 1 && zero_points.count != scales.count)
        tn_build_fail(&r->b, TN_INVALID_MODEL, "it has %zu scales but %zu zero points",
                      scales.count, zero_points.count);
    tn_quant quant = {scales.count, aligned(&r->b, tn_fb_bytes(scales), sizeof(float)), NULL,
                      (int)tn_fb_int(table, TN_QUANTIZATION_DIMENSION, TN_FB_I32, 0)};
    if (zero_points.count == scales.count) {
        quant.zero_points = aligned(&r->b, tn_fb_bytes(zero_points), sizeof(int64_t));
    } else {
        int64_t *repeated = tn_build_array(&r->b, scales.count, sizeof *repeated);
        for (size_t i = 0; repeated && zero_points.count && i < scales.count; i++)
            repeated[i] = tn_fb_int_at(zero_points, 0);
        quant.zero_points = repeated;
    }
    if (quant.count > 1) {
        /* Old converters gave a depthwise layer's bias the axis of its weights. */
        if (value->shape.rank == 1)
            quant.axis = 0;
        if (quant.axis < 0 || quant.axis >= value->shape.rank ||
            value->shape.dims[quant.axis] != (int64_t)quant.count)
            tn_build_fail(&r->b, TN_INVALID_MODEL, "it has %zu scales along axis %d of shape %s",
                          quant.count, quant.axis, tn_shape_text(&value->shape).text);
    }
    value->quant = quant;
}

static void read_variants(tn_lite_reader *r, tn_fb_vector list, tn_lite_tensor *details)
{
    tn_lite_variant *variants = tn_build_array(&r->b, list.count, sizeof *variants);
    for (size_t i = 0; i < list.count && tn_lite_reader_ok(r); i++) {
        tn_fb_table table = tn_fb_table_at(list, i);
        variants[i] = (tn_lite_variant){tn_lite_read_ints(r, table, TN_VARIANT_SHAPE, TN_FB_I32),
                                        (int)tn_fb_int(table, TN_VARIANT_TYPE, TN_FB_I8, 0),
                                        tn_fb_int(table, TN_VARIANT_HAS_RANK, TN_FB_BOOL, 0)};
    }
    details->variants = variants;
    details->variant_count = list.count;
}

/* Two elements a byte, the low half first, become one a byte. */
static tn_bytes unpack_nibbles(tn_builder *b, tn_dtype dtype, tn_bytes packed)
{
    uint8_t *elements = tn_build_array(b, packed.size, 2);
    for (size_t i = 0; elements && i < 2 * packed.size; i++)
        tn_store_int(dtype, elements, i, packed.data[i / 2] >> (i % 2 * 4) & 15);
    return (tn_bytes){elements, elements ? 2 * packed.size : 0};
}

/* TFLite takes any byte but 0 for true; the IR has only 1. */
static tn_bytes normalise_booleans(tn_builder *b, tn_bytes stored)
{
    uint8_t *flags = tn_build_array(b, stored.size, 1);
    for (size_t i = 0; flags && i < stored.size; i++)
        flags[i] = stored.data[i] != 0;
    return (tn_bytes){flags, flags ? stored.size : 0};
}

static const void *decode(tn_builder *b, const tn_value *value, const tn_lite_tensor *details)
{
    static const int64_t nothing;
    tn_bytes elements = details->stored;
    if (value->dtype == TN_OPAQUE)
        return elements.size ? elements.data : NULL;
    if (tn_value_count(value) == 0)
        return &nothing;
    if (!elements.size && !details->sparsity)
        return NULL;
    if (details->type->bits == 4)
        elements = unpack_nibbles(b, value->dtype, elements);
    if (value->dtype == TN_BOOL)
        elements = normalise_booleans(b, elements);
    if (details->sparsity)
        return tn_lite_make_dense(b, value, details->sparsity, elements);
    if (elements.size < tn_value_bytes(value)) {
        tn_build_fail(b, TN_INVALID_MODEL, "its buffer has %zu bytes, too few for %s %s",
                      details->stored.size, tn_dtype_label(value->dtype),
                      tn_shape_text(&value->shape).text);
        return NULL;
    }
    return aligned(b, elements, tn_dtype_size(value->dtype));
}

static tn_shape read_shape(tn_lite_reader *r, tn_fb_table table, tn_lite_tensor *details)
{
    tn_fb_vector dims = tn_fb_list(table, TN_TENSOR_SHAPE, TN_FB_I32);
    tn_shape shape = {0};
    if (dims.count > TN_MAX_RANK) {
        tn_build_fail(&r->b, TN_LIMIT, "its rank is %zu, past the limit of %d", dims.count,
                      TN_MAX_RANK);
        return shape;
    }
    details->shape_signature = tn_lite_read_ints(r, table, TN_TENSOR_SHAPE_SIGNATURE, TN_FB_I32);
    shape.rank = (int)dims.count;
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.dims[axis] = tn_fb_int_at(dims, (size_t)axis);
        if (shape.dims[axis] != -1)
            continue;
        /* Some writers put the signature where the shape belongs. */
        shape.dims[axis] = 1;
        if (!details->shape_signature.count)
            details->shape_signature = tn_lite_read_ints(r, table, TN_TENSOR_SHAPE, TN_FB_I32);
    }
    return shape;
}

static void read_named_tensor(tn_lite_reader *r, tn_fb_table table, const char *name)
{
    tn_builder *b = &r->b;
    tn_lite_tensor *details = tn_build_array(b, 1, sizeof *details);
    if (!details)
        return;
    int64_t type_code = tn_fb_int(table, TN_TENSOR_TYPE, TN_FB_I8, 0);
    details->type = tn_lite_type_of_code(r->format, type_code);
    if (!details->type) {
        tn_build_fail(b, TN_UNSUPPORTED, "type %" PRId64 " is unknown", type_code);
        return;
    }
    if (r->format == TN_LITE_FORMAT_CIRCLE)
        details->compression = (int)tn_fb_int(table, TN_TENSOR_CIRCLE_COMPRESSION, TN_FB_I8, 0);
    else
        details->external_buffer =
            (uint32_t)tn_fb_int(table, TN_TENSOR_TFLITE_EXTERNAL_BUFFER, TN_FB_U32, 0);
    details->has_rank = tn_fb_int(table, TN_TENSOR_HAS_RANK, TN_FB_BOOL, 0);
    tn_shape shape = read_shape(r, table, details);

    tn_value *value =
        tn_build_value(b, details->compression ? TN_OPAQUE : details->type->dtype, &shape);
    value->name = name;
    value->is_variable = tn_fb_int(table, TN_TENSOR_IS_VARIABLE, TN_FB_BOOL, 0);
    value->source_details = details;
    read_quantization(r, tn_fb_child(table, TN_TENSOR_QUANTIZATION), value, details);
    read_variants(r, tn_fb_list(table, TN_TENSOR_VARIANTS, TN_FB_TABLE), details);
    details->sparsity = tn_lite_read_sparsity(r, tn_fb_child(table, TN_TENSOR_SPARSITY));
    details->stored = tn_lite_read_buffer(r, tn_fb_int(table, TN_TENSOR_BUFFER, TN_FB_U32, 0));
    if (tn_lite_reader_ok(r))
        value->data = details->decoded = decode(b, value, details);
}

void tn_lite_read_tensor(tn_lite_reader *r, tn_fb_table table)
{
    const char *name = tn_fb_string(table, TN_TENSOR_NAME);
    size_t index = r->b.module->value_count - tn_lite_graph_of(r->b.graph)->first_value;
    read_named_tensor(r, table, name);
    if (r->b.status != TN_OK)
        tn_error_within(r->b.err, "tensor %zu (\"%.120s\")", index, name);
}
