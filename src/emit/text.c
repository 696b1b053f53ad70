#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "emit/emitter.h"

enum {
    LONGEST_QUOTE = 160,
    LINE_WIDTH = 88
};

void tn_emit_out_of_memory(tn_emitter *e)
{
    if (e->status == TN_OK)
        e->status = tn_fail_memory(e->err);
}

void tn_print(tn_emitter *e, tn_buffer *to, const char *format, ...)
{
    /* A name is an identifier, so it adds no conversion to the format. */
    tn_buffer named = {0};
    for (const char *at = format; *at; at++) {
        const char *name = *at == '$' ? e->name : *at == '@' ? e->upper_name : NULL;
        tn_buffer_append(&named, name ? name : at, name ? strlen(name) : 1);
    }
    va_list args, again;
    va_start(args, format);
    va_copy(again, args);
    int length = named.failed ? -1 : vsnprintf(NULL, 0, tn_buffer_text(&named), args);
    char *space = length < 0 ? NULL : tn_buffer_extend(to, (size_t)length);
    if (space)
        vsnprintf(space, (size_t)length + 1, tn_buffer_text(&named), again);
    else
        tn_emit_out_of_memory(e);
    va_end(again);
    va_end(args);
    tn_buffer_free(&named);
}

/* Without stars, backslashes, trigraphs and line breaks, nothing can end or open a comment. */
void tn_print_quoted(tn_buffer *to, const char *text)
{
    size_t length = 0;
    tn_buffer_append(to, "\"", 1);
    for (; text[length] && length < LONGEST_QUOTE; length++) {
        char c = text[length];
        tn_buffer_append(to, c < ' ' || c > '~' || strchr("*\\?\"", c) ? "_" : &c, 1);
    }
    tn_buffer_printf(to, "%s\"", text[length] ? "..." : "");
}

void tn_print_origin(tn_buffer *to, const char *indent, const tn_origin *origin)
{
    const char *op = origin->op_name ? origin->op_name : "";
    size_t plain = strspn(op, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.");
    tn_buffer_printf(to, "%s/* %d: ", indent, origin->index);
    if (op[plain])
        tn_print_quoted(to, op);
    else
        tn_buffer_printf(to, "%s", op);
    if (origin->layer_name && *origin->layer_name) {
        tn_buffer_printf(to, " ");
        tn_print_quoted(to, origin->layer_name);
    }
    tn_buffer_printf(to, " */\n");
}

tn_buffer *tn_start_file(tn_emitter *e, tn_emitted_file file, const char *contents)
{
    tn_buffer *to = &e->out->files[file];
    tn_buffer_printf(to, "/* %s of ", contents);
    tn_print_quoted(to, e->options->source);
    tn_buffer_printf(to, ". " TN_EMIT_MARK "; edits will be lost. */\n");
    return to;
}

static tn_dtype stored_as(tn_dtype dtype)
{
    if (dtype == TN_FLOAT32 || dtype == TN_COMPLEX64)
        return TN_FLOAT32;
    bool is_signed = tn_dtype_is_integer(dtype) && !tn_dtype_is_unsigned(dtype);
    switch (tn_dtype_size(dtype)) {
    case 2: return is_signed ? TN_INT16 : TN_UINT16;
    case 4: return is_signed ? TN_INT32 : TN_UINT32;
    case 8: return is_signed ? TN_INT64 : TN_UINT64;
    default: return is_signed ? TN_INT8 : TN_UINT8;
    }
}

const char *tn_c_type(tn_dtype dtype)
{
    static const char *const names[] = {
        [TN_INT8] = "int8_t",     [TN_INT16] = "int16_t",   [TN_INT32] = "int32_t",
        [TN_INT64] = "int64_t",   [TN_UINT8] = "uint8_t",   [TN_UINT16] = "uint16_t",
        [TN_UINT32] = "uint32_t", [TN_UINT64] = "uint64_t", [TN_FLOAT32] = "float"};
    return names[stored_as(dtype)];
}

static void print_float(tn_buffer *to, float value)
{
    if (!isfinite(value)) {
        tn_buffer_printf(to, "%s%s", signbit(value) ? "-" : "", isnan(value) ? "NAN" : "INFINITY");
        return;
    }
    char text[32];
    snprintf(text, sizeof text, "%.9g", (double)value);
    char *comma = strchr(text, ','); /* the decimal mark of some locales */
    if (comma)
        *comma = '.';
    tn_buffer_printf(to, "%s%sF", text, strpbrk(text, ".e") ? "" : ".0");
}

void tn_print_element(tn_buffer *to, tn_dtype dtype, const void *data, size_t index)
{
    dtype = stored_as(dtype);
    if (dtype == TN_FLOAT32) {
        print_float(to, ((const float *)data)[index]);
    } else if (dtype == TN_UINT64) {
        tn_buffer_printf(to, "%" PRIu64 "U", ((const uint64_t *)data)[index]);
    } else {
        int64_t value = tn_load_int(dtype, data, index);
        if (value == INT64_MIN)
            tn_buffer_printf(to, "INT64_MIN");
        else
            tn_buffer_printf(to, "%" PRId64, value);
    }
}

void tn_print_elements(tn_buffer *to, tn_dtype dtype, const void *data, size_t bytes)
{
    size_t count = bytes / tn_dtype_size(stored_as(dtype)), line_start = 0;
    tn_buffer_printf(to, count ? "{" : "{0");
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || to->size - line_start > LINE_WIDTH) {
            tn_buffer_append(to, "\n   ", 4);
            line_start = to->size;
        }
        tn_buffer_append(to, " ", 1);
        tn_print_element(to, dtype, data, i);
        tn_buffer_append(to, ",", 1);
    }
    tn_buffer_printf(to, count ? "\n}" : "}");
}
