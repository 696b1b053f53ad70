#include "formats/lite/writer.h"

static void refuse(tn_lite_writer *w, const tn_value *value, const char *verb, const char *what)
{
    tn_build_fail(&w->scratch, TN_UNSUPPORTED, "tensor \"%.120s\" %s %s, which %s lacks",
                  value->name, verb, what, tn_lite_format_title(w->format));
}

int64_t tn_lite_tensor_index(tn_lite_writer *w, const tn_value *value)
{
    if (!value)
        return -1;
    if (!w->places[value->id]) {
        w->tensors[w->tensor_count++] = value;
        w->places[value->id] = (int64_t)w->tensor_count;
    }
    return w->places[value->id] - 1;
}

static const tn_lite_type *type_of(const tn_value *value)
{
    return value->dtype == TN_OPAQUE ? tn_lite_tensor_of(value)->type
                                     : tn_lite_type_of_dtype(value->dtype);
}

int tn_lite_type_code(tn_lite_writer *w, const tn_value *value)
{
    const tn_lite_type *type = type_of(value);
    if (type && type->codes[w->format] != TN_NO_TYPE_CODE)
        return type->codes[w->format];
    refuse(w, value, "has type", type ? type->name : tn_dtype_label(value->dtype));
    return 0;
}

static tn_fb_ref write_list(tn_lite_writer *w, tn_fb_type type, tn_ints list)
{
    return list.count ? tn_fb_write_ints(&w->file, type, list.items, list.count) : 0;
}

static tn_fb_ref write_floats(tn_lite_writer *w, const void *items, size_t count)
{
    return count ? tn_fb_write_raw(&w->file, TN_FB_F32, items, count, sizeof(float)) : 0;
}

static tn_fb_ref write_scheme(tn_lite_writer *w, const tn_lite_tensor *details)
{
    static const char *const naming_tensors[] = {"scales", "zero_points"};
    tn_attrs fields = {0};
    tn_copy_attrs(&w->scratch, &fields, &details->scheme_fields);
    for (size_t i = 0; i < TN_COUNT_OF(naming_tensors); i++) {
        const tn_attr *index = tn_attr_find(&fields, naming_tensors[i]);
        if (index && index->integer >= 0 &&
            (uint64_t)index->integer < w->module->value_count - w->first_value)
            tn_set_int(&w->scratch, &fields, naming_tensors[i],
                       tn_lite_tensor_index(w, w->module->values[w->first_value + index->integer]));
    }
    tn_fb_draft draft = {0};
    tn_fb_put_fields(&w->file, &draft, tn_lite_scheme_fields(details->scheme), &fields);
    return tn_fb_write_table(&w->file, &draft);
}

/* The two formats number the schemes differently. */
static tn_fb_ref kept_quantization(tn_lite_writer *w, const tn_lite_tensor *details, int scheme)
{
    tn_fb_ref number = scheme > 0 ? tn_lite_kept(w, details->unknown.scheme_at) : 0;
    if (number)
        tn_fb_patch_byte(&w->file, number, (uint8_t)scheme);
    return tn_lite_kept(w, details->unknown.table_at);
}

static tn_fb_ref write_quantization(tn_lite_writer *w, const tn_value *value)
{
    const tn_lite_tensor *details = tn_lite_tensor_of(value);
    tn_bytes min = details->quant_min, max = details->quant_max;
    const tn_quant *quant = &value->quant;
    int scheme = tn_lite_scheme_code(w->format, details->scheme);
    if (details->scheme == TN_QUANT_UNKNOWN && w->format != tn_lite_model_of(w->module)->format)
        tn_build_fail(&w->scratch, TN_UNSUPPORTED,
                      "tensor \"%.120s\" has a quantisation scheme from a newer schema, whose "
                      "number in %s Tenon does not know",
                      value->name, tn_lite_format_title(w->format));
    else if (details->scheme != TN_QUANT_UNKNOWN && scheme < 0)
        refuse(w, value, "has",
               details->scheme == TN_QUANT_MX ? "MX quantisation" : "multi-axis quantisation");
    if (details->unknown.table_at)
        return kept_quantization(w, details, scheme);
    if (!quant->count && !min.size && !max.size && !scheme)
        return 0;
    tn_fb_draft draft = {0};
    tn_fb_put_ref(&draft, TN_QUANTIZATION_MIN, write_floats(w, min.data, min.size / sizeof(float)));
    tn_fb_put_ref(&draft, TN_QUANTIZATION_MAX, write_floats(w, max.data, max.size / sizeof(float)));
    tn_fb_put_ref(&draft, TN_QUANTIZATION_SCALE, write_floats(w, quant->scales, quant->count));
    tn_fb_put_ref(&draft, TN_QUANTIZATION_ZERO_POINT,
                  write_list(w, TN_FB_I64, (tn_ints){quant->zero_points, quant->count}));
    tn_fb_put_int(&draft, TN_QUANTIZATION_DIMENSION, TN_FB_I32, quant->axis, 0);
    tn_fb_put_int(&draft, TN_QUANTIZATION_DETAILS_TYPE, TN_FB_U8, scheme, 0);
    if (scheme)
        tn_fb_put_ref(&draft, TN_QUANTIZATION_DETAILS, write_scheme(w, details));
    return tn_fb_write_table(&w->file, &draft);
}

static void put_index_list(tn_lite_writer *w, tn_fb_draft *axis, int type_slot,
                           tn_lite_index_list list)
{
    if (!list.stored_as)
        return;
    tn_fb_draft draft = {0};
    tn_fb_put_ref(&draft, 0,
                  tn_fb_write_ints(&w->file, tn_lite_index_type(list.stored_as), list.values.items,
                                   list.values.count));
    tn_fb_put_int(axis, type_slot, TN_FB_U8, list.stored_as, 0);
    tn_fb_put_ref(axis, type_slot + 1, tn_fb_write_table(&w->file, &draft));
}

static tn_fb_ref write_sparsity(tn_lite_writer *w, const tn_lite_sparsity *sparsity)
{
    tn_fb_ref *axes = tn_build_array(&w->scratch, sparsity->axis_count, sizeof *axes);
    if (!axes)
        return 0;
    for (size_t i = 0; i < sparsity->axis_count; i++) {
        const tn_lite_sparse_axis *axis = &sparsity->axes[i];
        tn_fb_draft draft = {0};
        tn_fb_put_int(&draft, TN_SPARSE_AXIS_FORMAT, TN_FB_I8, axis->is_compressed, 0);
        tn_fb_put_int(&draft, TN_SPARSE_AXIS_DENSE_SIZE, TN_FB_I32, axis->dense_size, 0);
        put_index_list(w, &draft, TN_SPARSE_AXIS_SEGMENTS_TYPE, axis->segments);
        put_index_list(w, &draft, TN_SPARSE_AXIS_INDICES_TYPE, axis->indices);
        axes[i] = tn_fb_write_table(&w->file, &draft);
    }
    tn_fb_draft draft = {0};
    tn_fb_put_ref(&draft, TN_SPARSITY_TRAVERSAL_ORDER,
                  write_list(w, TN_FB_I32, sparsity->traversal_order));
    tn_fb_put_ref(&draft, TN_SPARSITY_BLOCK_MAP, write_list(w, TN_FB_I32, sparsity->block_map));
    tn_fb_put_ref(&draft, TN_SPARSITY_AXES, tn_fb_write_refs(&w->file, axes, sparsity->axis_count));
    return tn_fb_write_table(&w->file, &draft);
}

static tn_fb_ref write_variants(tn_lite_writer *w, const tn_lite_tensor *details)
{
    tn_fb_ref *variants = tn_build_array(&w->scratch, details->variant_count, sizeof *variants);
    if (!variants)
        return 0;
    for (size_t i = 0; i < details->variant_count; i++) {
        const tn_lite_variant *variant = &details->variants[i];
        tn_fb_draft draft = {0};
        tn_fb_put_ref(&draft, TN_VARIANT_SHAPE, write_list(w, TN_FB_I32, variant->shape));
        tn_fb_put_int(&draft, TN_VARIANT_TYPE, TN_FB_I8, variant->type_code, 0);
        tn_fb_put_int(&draft, TN_VARIANT_HAS_RANK, TN_FB_BOOL, variant->has_rank, 0);
        variants[i] = tn_fb_write_table(&w->file, &draft);
    }
    return tn_fb_write_refs(&w->file, variants, details->variant_count);
}

/* The stored form of data that did not come from the file. */
static tn_bytes encode(tn_lite_writer *w, const tn_value *value)
{
    const tn_lite_type *type = type_of(value);
    if (!value->data || !type)
        return (tn_bytes){0};
    if (type->bits != 4)
        return (tn_bytes){value->data, tn_value_bytes(value)};
    size_t count = tn_value_count(value), size = (count + 1) / 2;
    uint8_t *packed = tn_build_array(&w->scratch, size, 1);
    for (size_t i = 0; packed && i < count; i++)
        packed[i / 2] |= (uint8_t)((tn_constant_int(value, i) & 15) << (i % 2 * 4));
    return (tn_bytes){packed, packed ? size : 0};
}

static void put_contents(tn_lite_writer *w, tn_fb_draft *draft, const tn_value *value)
{
    const tn_lite_tensor *details = tn_lite_tensor_of(value);
    bool as_stored = value->data == details->decoded;
    tn_fb_put_int(draft, TN_TENSOR_BUFFER, TN_FB_U32,
                  tn_lite_buffer_index(w, as_stored ? details->stored : encode(w, value)), 0);
    if (as_stored && details->sparsity)
        tn_fb_put_ref(draft, TN_TENSOR_SPARSITY, write_sparsity(w, details->sparsity));
    if (details->external_buffer)
        tn_build_fail(&w->scratch, TN_UNSUPPORTED,
                      "tensor \"%.120s\" has its data in another file, which Tenon does not read",
                      value->name);
    if (details->compression && w->format != TN_LITE_FORMAT_CIRCLE)
        refuse(w, value, "has", "compressed contents");
    tn_fb_put_int(draft, TN_TENSOR_CIRCLE_COMPRESSION, TN_FB_I8, details->compression, 0);
}

tn_fb_ref tn_lite_write_tensor(tn_lite_writer *w, const tn_value *value)
{
    const tn_lite_tensor *details = tn_lite_tensor_of(value);
    const tn_shape *shape = &value->shape;
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] > INT32_MAX)
            refuse(w, value, "has", "a size past 32 bits");
    tn_fb_draft draft = {0};
    tn_fb_put_int(&draft, TN_TENSOR_TYPE, TN_FB_I8, tn_lite_type_code(w, value), 0);
    put_contents(w, &draft, value);
    tn_fb_put_ref(&draft, TN_TENSOR_SHAPE,
                  tn_fb_write_ints(&w->file, TN_FB_I32, shape->dims, (size_t)shape->rank));
    tn_fb_put_ref(&draft, TN_TENSOR_NAME, tn_fb_write_string(&w->file, value->name));
    tn_fb_put_ref(&draft, TN_TENSOR_QUANTIZATION, write_quantization(w, value));
    tn_fb_put_int(&draft, TN_TENSOR_IS_VARIABLE, TN_FB_BOOL, value->is_variable, 0);
    tn_fb_put_ref(&draft, TN_TENSOR_SHAPE_SIGNATURE,
                  write_list(w, TN_FB_I32, details->shape_signature));
    tn_fb_put_int(&draft, TN_TENSOR_HAS_RANK, TN_FB_BOOL, details->has_rank, 0);
    if (details->variant_count)
        tn_fb_put_ref(&draft, TN_TENSOR_VARIANTS, write_variants(w, details));
    return tn_fb_write_table(&w->file, &draft);
}

tn_fb_ref tn_lite_write_tensor_list(tn_lite_writer *w, tn_value *const *values, size_t count)
{
    int64_t *indices = tn_build_array(&w->scratch, count, sizeof *indices);
    for (size_t i = 0; indices && i < count; i++)
        indices[i] = tn_lite_tensor_index(w, values[i]);
    return indices ? tn_fb_write_ints(&w->file, TN_FB_I32, indices, count) : 0;
}
