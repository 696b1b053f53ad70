#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/floats.h"
#include "formats/mlir/literals.h"
#include "formats/mlir/names.h"
#include "formats/mlir/writer.h"

enum {
    MOST_LISTED = 64,              /* elements of a constant that are written as numbers */
    LEAST_RESOURCE_BYTES = 1 << 20 /* a constant this large goes to the end of the file */
};

void tn_mlir_refuse(tn_mlir_writer *w, const tn_node *node, tn_status status, const char *what)
{
    if (w->status == TN_OK)
        w->status = node ? tn_fail_at(w->err, node, status, "%s", what)
                         : tn_fail(w->err, status, "%s", what);
}

void tn_mlir_put_escaped(tn_mlir_writer *w, const void *text, size_t length)
{
    for (const uint8_t *c = text; length--; c++)
        if (*c < ' ' || *c >= 0x7f || *c == '"' || *c == '\\')
            PUT(w, "\\%02X", *c);
        else
            tn_buffer_append(w->out, c, 1);
}

void tn_mlir_put_string(tn_mlir_writer *w, const void *text, size_t length)
{
    PUT(w, "\"");
    tn_mlir_put_escaped(w, text, length);
    PUT(w, "\"");
}

/* Nine digits hold a float32 exactly. The locale's decimal point is not used. */
static void put_real(tn_mlir_writer *w, double value)
{
    char text[40];
    snprintf(text, sizeof text, "%.8e", value);
    int lead = 1 + (text[0] == '-');
    PUT(w, "%.*s.%s", lead, text, text + lead + strcspn(text + lead, "0123456789"));
}

static uint64_t bits_of(tn_dtype dtype, const void *data, size_t index)
{
    static const tn_dtype same_size[] = {
        [1] = TN_UINT8, [2] = TN_UINT16, [4] = TN_UINT32, [8] = TN_INT64};
    return (uint64_t)tn_load_int(same_size[tn_dtype_size(dtype)], data, index) &
           UINT64_MAX >> (64 - tn_dtype_bits(dtype));
}

void tn_mlir_put_number(tn_mlir_writer *w, tn_dtype dtype, const void *data, size_t index)
{
    if (dtype == TN_BOOL)
        PUT(w, "%s", tn_load_int(dtype, data, index) ? "true" : "false");
    else if (tn_dtype_is_integer(dtype) && dtype != TN_UINT64)
        PUT(w, "%lld", (long long)tn_load_int(dtype, data, index));
    else if (dtype == TN_MXINT8)
        PUT(w, "%d", ((const int8_t *)data)[index]);
    else if (tn_dtype_size(dtype) < 8 && isfinite(tn_load_float(dtype, data, index)))
        put_real(w, tn_load_float(dtype, data, index));
    else
        PUT(w, "0x%llX", (unsigned long long)bits_of(dtype, data, index));
}

const char *tn_mlir_element_name(tn_mlir_writer *w, tn_dtype dtype)
{
    const char *name = tn_mlir_dtype_name(dtype);
    if (!name && w->status == TN_OK)
        w->status = tn_fail(w->err, TN_UNSUPPORTED, "MLIR's TOSA dialect has no %s tensors",
                            tn_dtype_label(dtype));
    return name ? name : "";
}

static void put_quantized(tn_mlir_writer *w, const tn_value *value)
{
    const tn_quant *quant = &value->quant;
    PUT(w, "!quant.uniform<%c%d:f32", tn_dtype_is_unsigned(value->dtype) ? 'u' : 'i',
        tn_dtype_bits(value->dtype));
    if (quant->count > 1)
        PUT(w, ":%d", quant->axis);
    for (size_t i = 0; i < quant->count; i++) {
        PUT(w, ", %s", quant->count > 1 && i == 0 ? "{" : "");
        put_real(w, quant->scales[i]);
        PUT(w, ":%lld", (long long)quant->zero_points[i]);
    }
    PUT(w, "%s>", quant->count > 1 ? "}" : "");
}

/* Up to the element's name. */
static void open_type(tn_mlir_writer *w, const tn_value *value)
{
    PUT(w, "tensor<");
    for (int axis = 0; axis < value->shape.rank; axis++)
        PUT(w, "%lldx", (long long)value->shape.dims[axis]);
    if (value->block_size)
        PUT(w, "!tosa.block_scaled<BLOCK_SHAPE_%d:f8E8M0FNU:", value->block_size);
}

void tn_mlir_put_type(tn_mlir_writer *w, const tn_value *value, bool plain)
{
    if (value->dtype == TN_SHAPE && !plain) {
        PUT(w, "!tosa.shape<%zu>", tn_value_count(value));
        return;
    }
    open_type(w, value);
    if (value->block_size)
        PUT(w, "%s>", tn_mlir_element_name(w, value->dtype));
    else if (value->quant.count && w->options->quantized_types && !plain)
        put_quantized(w, value);
    else
        PUT(w, "%s", tn_mlir_element_name(w, value->dtype));
    PUT(w, ">");
}

void tn_mlir_put_types(tn_mlir_writer *w, tn_value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        PUT(w, "%s", i ? ", " : "");
        tn_mlir_put_type(w, values[i], false);
    }
}

void tn_mlir_put_signature(tn_mlir_writer *w, tn_value *const *inputs, size_t input_count,
                           tn_value *const *outputs, size_t output_count)
{
    PUT(w, "(");
    tn_mlir_put_types(w, inputs, input_count);
    PUT(w, ") -> %s", output_count == 1 ? "" : "(");
    tn_mlir_put_types(w, outputs, output_count);
    PUT(w, "%s", output_count == 1 ? "" : ")");
}

static void put_hexadecimal(tn_mlir_writer *w, const tn_value *value)
{
    size_t width = tn_mlir_stored_size(value->dtype), count = tn_value_count(value);
    char *digits = tn_buffer_extend(w->out, 2 * width * count);
    for (size_t i = 0; digits && i < count; i++) {
        uint64_t bits = bits_of(value->dtype, value->data, i);
        for (size_t byte = 0; byte < width; byte++, bits >>= 8) {
            *digits++ = "0123456789ABCDEF"[bits >> 4 & 15];
            *digits++ = "0123456789ABCDEF"[bits & 15];
        }
    }
}

static void put_nested(tn_mlir_writer *w, const tn_value *value, int axis, size_t *index)
{
    if (axis == value->shape.rank) {
        tn_mlir_put_number(w, value->dtype, value->data, (*index)++);
        return;
    }
    for (int64_t i = 0; i < value->shape.dims[axis]; i++) {
        PUT(w, "%s", i ? ", " : "[");
        put_nested(w, value, axis + 1, index);
    }
    PUT(w, "]");
}

/* The scales are part of the type. */
static void put_block_scaled(tn_mlir_writer *w, const tn_value *value)
{
    PUT(w, "dense<\"0x");
    put_hexadecimal(w, value);
    PUT(w, "\"> : ");
    open_type(w, value);
    PUT(w, "%s", tn_mlir_element_name(w, value->dtype));
    size_t count = tn_value_count(value);
    for (size_t i = count; i < tn_value_bytes(value); i++) {
        PUT(w, ", %s", i == count ? "{" : "");
        tn_mlir_put_number(w, TN_FP8UE8M0, value->data, i);
    }
    PUT(w, "}>>");
}

void tn_mlir_put_elements(tn_mlir_writer *w, const tn_value *value)
{
    size_t count = tn_value_count(value), size = tn_dtype_size(value->dtype), index = 0;
    if (!*tn_mlir_element_name(w, value->dtype))
        return;
    if (value->block_size) {
        put_block_scaled(w, value);
        return;
    }
    bool is_splat =
        count && memcmp(value->data, (const char *)value->data + size, (count - 1) * size) == 0;
    bool whole_bytes = (size_t)tn_dtype_bits(value->dtype) == 8 * size;
    if (!is_splat && whole_bytes && count * size >= LEAST_RESOURCE_BYTES) {
        w->values[value->id].is_resource = true;
        PUT(w, "dense_resource<constant_%u> : ", value->id);
        tn_mlir_put_type(w, value, true);
        return;
    }
    PUT(w, "dense<");
    if (is_splat) {
        tn_mlir_put_number(w, value->dtype, value->data, 0);
    } else if (count > MOST_LISTED && value->dtype != TN_BOOL && value->dtype != TN_SHAPE) {
        PUT(w, "\"0x"); /* not for i1, which some releases pack and others do not */
        put_hexadecimal(w, value);
        PUT(w, "\"");
    } else if (count) {
        put_nested(w, value, 0, &index);
    }
    PUT(w, "> : ");
    tn_mlir_put_type(w, value, true);
}

void tn_mlir_put_resources(tn_mlir_writer *w, const tn_module *module)
{
    size_t count = 0;
    for (size_t i = 0; i < module->value_count; i++) {
        if (!w->values[i].is_resource)
            continue;
        PUT(w, "%s", count++ ? ",\n" : "\n{-#\n  dialect_resources: {\n    builtin: {\n");
        PUT(w, "      constant_%zu: \"0x08000000", i); /* its alignment comes first */
        put_hexadecimal(w, module->values[i]);
        PUT(w, "\"");
    }
    PUT(w, "%s", count ? "\n    }\n  }\n#-}\n" : "");
}
