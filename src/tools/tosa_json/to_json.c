/* Printed directly, since a tree would take some 40 bytes for each byte of the weights. */
#include <jansson.h>
#include <string.h>

#include "formats/tosa/wire.h"
#include "tools/json.h"
#include "tools/tosa_json/tosa_json.h"

enum {
    NUMBERS_PER_LINE = 32
};

typedef struct printer {
    tn_buffer *out;
    tn_tosa_version version;
    int depth;
} printer;

static void start_line(printer *p, bool after_another)
{
    tn_buffer_printf(p->out, "%s\n%*s", after_another ? "," : "", 2 * p->depth, "");
}

/* A name that is not UTF-8 is read as Latin-1, which keeps different names apart. */
static void put_string(printer *p, const char *text)
{
    json_t *as_utf8 = json_string(text);
    if (as_utf8) {
        tn_json_print(p->out, as_utf8, JSON_ENCODE_ANY);
        return;
    }
    tn_buffer_append(p->out, "\"", 1);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (*c < ' ' || *c >= 0x7f)
            tn_buffer_printf(p->out, "\\u%04X", *c);
        else
            tn_buffer_printf(p->out, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
    tn_buffer_append(p->out, "\"", 1);
}

static void put_integer(printer *p, const tn_wire_row *field, int64_t value)
{
    const tn_wire_row *member =
        field->kind == TN_WIRE_ENUM ? tn_wire_by_code(field->rows, p->version, value) : NULL;
    if (member)
        put_string(p, member->name);
    else if (field->type == TN_FB_BOOL)
        tn_buffer_printf(p->out, "%s", value ? "true" : "false");
    else
        tn_buffer_printf(p->out, "%lld", (long long)value);
}

static void put_table(printer *p, tn_fb_table table, const tn_wire_row *fields);

static void put_list(printer *p, tn_fb_vector list, const tn_wire_row *field)
{
    bool is_tall = list.count > (field->type == TN_FB_TABLE ? 0 : NUMBERS_PER_LINE);
    size_t per_line = field->type >= TN_FB_STRING ? 1 : NUMBERS_PER_LINE;
    tn_buffer_append(p->out, "[", 1);
    p->depth += is_tall;
    for (size_t i = 0; i < list.count; i++) {
        if (is_tall && i % per_line == 0)
            start_line(p, i > 0);
        else if (i > 0)
            tn_buffer_append(p->out, ", ", 2);
        if (field->type == TN_FB_TABLE)
            put_table(p, tn_fb_table_at(list, i), field->rows);
        else if (field->type == TN_FB_STRING)
            put_string(p, tn_fb_string_at(list, i));
        else
            put_integer(p, field, tn_fb_int_at(list, i));
    }
    p->depth -= is_tall;
    if (is_tall)
        start_line(p, false);
    tn_buffer_append(p->out, "]", 1);
}

static void put_field(printer *p, tn_fb_table table, int slot, const tn_wire_row *field)
{
    if (field->is_list) {
        put_list(p, tn_fb_list(table, slot, field->type), field);
    } else if (field->kind == TN_WIRE_UNION) {
        const tn_wire_row *member =
            tn_wire_by_code(field->rows, p->version, tn_fb_int(table, slot - 1, TN_FB_U8, 0));
        put_table(p, tn_fb_child(table, slot), member ? member->rows : NULL);
    } else if (field->type == TN_FB_TABLE) {
        put_table(p, tn_fb_child(table, slot), field->rows);
    } else if (field->type == TN_FB_STRING) {
        put_string(p, tn_fb_string(table, slot));
    } else {
        put_integer(p, field, tn_fb_int(table, slot, field->type, field->value));
    }
}

static void put_table(printer *p, tn_fb_table table, const tn_wire_row *fields)
{
    size_t count = 0;
    tn_buffer_append(p->out, "{", 1);
    p->depth++;
    const tn_wire_row *field;
    for (int slot = 0; fields && (field = tn_wire_by_code(fields, p->version, slot)); slot++) {
        if (!tn_fb_has(table, slot))
            continue;
        start_line(p, count++ > 0);
        tn_buffer_printf(p->out, "\"%s\": ", field->name);
        put_field(p, table, slot, field);
    }
    p->depth--;
    if (count)
        start_line(p, false);
    tn_buffer_append(p->out, "}", 1);
}

tn_status tn_tosa_to_json(tn_bytes file, tn_tosa_version version, tn_buffer *out, tn_error *err)
{
    if (file.size > INT32_MAX)
        return tn_fail(err, TN_LIMIT, "the JSON form cannot hold a model of over 2 GiB");
    tn_fb_reader reader;
    put_table(&(printer){out, version}, tn_fb_open(&reader, file, err), tn_wire_graph);
    tn_buffer_append(out, "\n", 1);
    return reader.status != TN_OK ? reader.status : tn_buffer_status(out, err);
}
