#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "formats/flatbuffer_writer.h"
#include "formats/tosa/wire.h"
#include "tools/json.h"
#include "tools/tosa_json/tosa_json.h"

typedef struct encoder {
    tn_fb_writer writer;
    tn_tosa_version version;
    tn_status status;
    tn_error *err;
} encoder;

/* A place in the document, for messages: a key, or else an index. */
typedef struct path {
    const struct path *outer;
    const char *key;
    size_t index;
} path;

static void put_path(tn_buffer *text, const path *at)
{
    if (!at)
        return;
    put_path(text, at->outer);
    if (at->key)
        tn_buffer_printf(text, "%s%.80s", at->outer ? "." : "", at->key);
    else
        tn_buffer_printf(text, "[%zu]", at->index);
}

TN_PRINTF(4, 5)
static void fail(encoder *e, const path *at, tn_status status, const char *format, ...)
{
    if (e->status != TN_OK)
        return;
    va_list args;
    va_start(args, format);
    e->status = tn_vfail(e->err, status, format, args);
    va_end(args);
    tn_buffer where = {0};
    put_path(&where, at);
    if (where.size)
        tn_error_within(e->err, "%s", where.data);
    tn_buffer_free(&where);
}

/* The wire tables have 1.0's names, and older schemas had these. */
static const tn_wire_row *row_named(const encoder *e, const tn_wire_row *rows, const char *name,
                                    int *out_code)
{
    static const char *const older[][2] = {
        {"accum_dtype", "acc_type"},
        {"then_branch", "then_graph"},
        {"else_branch", "else_graph"},
        {"cond_branch", "cond_graph"},
        {"body_branch", "body_graph"},
        {"padding", "pad"},
        {"outpad", "out_pad"},
        {"shape", "new_shape"},
        {"begin", "start"},
        {"perm", "perms"},
        {"identifier", "operator_name"},
        {"config", "domain_name"},
        {"FLOAT", "FP32"},
        {"_experimental", "_draft"},
    };
    const tn_wire_row *row = tn_wire_by_name(rows, e->version, name, out_code);
    for (size_t i = 0; !row && i < TN_COUNT_OF(older); i++)
        if (strcmp(name, older[i][0]) == 0)
            row = tn_wire_by_name(rows, e->version, older[i][1], out_code);
    return row;
}

static int64_t integer_of(encoder *e, const path *at, const json_t *json, tn_fb_type type)
{
    static const int64_t ranges[][2] = {
        [TN_FB_BOOL] = {0, 1},
        [TN_FB_U8] = {0, UINT8_MAX},
        [TN_FB_I16] = {INT16_MIN, INT16_MAX},
        [TN_FB_I32] = {INT32_MIN, INT32_MAX},
        [TN_FB_U32] = {0, UINT32_MAX},
        [TN_FB_U64] = {0, INT64_MAX},
    };
    if (type == TN_FB_BOOL && json_is_boolean(json))
        return json_is_true(json);
    int64_t value = json_integer_value(json);
    if (type == TN_FB_BOOL && (!json_is_integer(json) || (uint64_t)value > 1))
        fail(e, at, TN_BAD_FILE, "expected true or false");
    if (!json_is_integer(json) || value < ranges[type][0] || value > ranges[type][1])
        fail(e, at, TN_BAD_FILE, "expected a whole number from %lld to %lld",
             (long long)ranges[type][0], (long long)ranges[type][1]);
    return value;
}

static double real_of(encoder *e, const path *at, const json_t *json)
{
    if (!json_is_number(json))
        fail(e, at, TN_BAD_FILE, "expected a number");
    return json_number_value(json);
}

/* An enumeration's member, by its name or its number. */
static int64_t code_of(encoder *e, const path *at, const json_t *json, const tn_wire_row *field)
{
    if (!json_is_string(json))
        return integer_of(e, at, json, field->type);
    int code = 0;
    if (!row_named(e, field->rows, json_string_value(json), &code))
        fail(e, at, TN_UNSUPPORTED, "TOSA %s has no \"%.80s\"", tn_tosa_version_name(e->version),
             json_string_value(json));
    return code;
}

static tn_fb_ref encode_table(encoder *e, const path *at, json_t *json, const tn_wire_row *fields);

static tn_fb_ref encode_child(encoder *e, const path *at, json_t *json, const tn_wire_row *field)
{
    if (field->type == TN_FB_TABLE)
        return encode_table(e, at, json, field->rows);
    if (!json_is_string(json))
        fail(e, at, TN_BAD_FILE, "expected a string");
    return e->status == TN_OK ? tn_fb_write_string(&e->writer, json_string_value(json)) : 0;
}

static tn_fb_ref encode_list(encoder *e, const path *at, json_t *json, const tn_wire_row *field)
{
    if (!json_is_array(json))
        fail(e, at, TN_BAD_FILE, "expected a list");
    size_t count = json_array_size(json);
    void *items = tn_alloc(count, field->type == TN_FB_U8 ? 1 : sizeof(int64_t));
    if (!items && e->status == TN_OK)
        e->status = tn_fail_memory(e->err);
    bool holds_refs = field->type == TN_FB_STRING || field->type == TN_FB_TABLE;
    for (size_t i = 0; i < count && e->status == TN_OK; i++) {
        path item = {at, NULL, i};
        json_t *value = json_array_get(json, i);
        if (holds_refs)
            ((tn_fb_ref *)items)[i] = encode_child(e, &item, value, field);
        else if (field->type == TN_FB_U8)
            ((uint8_t *)items)[i] = (uint8_t)integer_of(e, &item, value, TN_FB_U8);
        else if (field->type == TN_FB_F32)
            ((double *)items)[i] = real_of(e, &item, value);
        else
            ((int64_t *)items)[i] = integer_of(e, &item, value, field->type);
    }
    tn_fb_ref list = 0;
    if (e->status == TN_OK)
        list = holds_refs                 ? tn_fb_write_refs(&e->writer, items, count)
               : field->type == TN_FB_U8  ? tn_fb_write_raw(&e->writer, TN_FB_U8, items, count, 8)
               : field->type == TN_FB_F32 ? tn_fb_write_floats(&e->writer, TN_FB_F32, items, count)
                                          : tn_fb_write_ints(&e->writer, field->type, items, count);
    tn_free(items);
    return list;
}

/* Which member it is stands beside it, as "<name>_type". */
static tn_fb_ref encode_union(encoder *e, const path *at, json_t *owner, const tn_wire_row *field)
{
    const tn_wire_row *index = field - 1;
    json_t *chosen = json_object_get(owner, index->name);
    int64_t code = chosen ? code_of(e, &(path){at->outer, index->name}, chosen, index) : 0;
    const tn_wire_row *member = tn_wire_by_code(field->rows, e->version, code);
    if (member && member->rows)
        return encode_table(e, at, json_object_get(owner, at->key), member->rows);
    fail(e, at, TN_BAD_FILE, "%s does not say what kind this is", index->name);
    return 0;
}

/* A newer writer prints its new fields even where it does not use them. */
static bool says_nothing(const json_t *json)
{
    if (json_is_string(json))
        return !*json_string_value(json) || strcmp(json_string_value(json), "UNKNOWN") == 0 ||
               strcmp(json_string_value(json), "NONE") == 0;
    return !json_is_true(json) && json_number_value(json) == 0 && !json_array_size(json) &&
           !json_object_size(json);
}

/* Drafts that name everything alike can still differ in what an operator takes. */
static void check_operands(encoder *e, const path *at, const json_t *operation)
{
    const char *name = json_string_value(json_object_get(operation, "op"));
    const tn_wire_row *op = name ? row_named(e, tn_wire_ops_of(e->version), name, NULL) : NULL;
    size_t count = json_array_size(json_object_get(operation, "inputs"));
    if (op && op->value != TN_WIRE_NO_OP && e->version < TN_V1_0 &&
        !tn_tosa_took_inputs(op->value, count, e->version))
        fail(e, at, TN_INVALID_MODEL, "%s did not take %zu inputs in TOSA %s", op->name, count,
             tn_tosa_version_name(e->version));
}

static tn_fb_ref encode_table(encoder *e, const path *at, json_t *json, const tn_wire_row *fields)
{
    if (!json_is_object(json))
        fail(e, at, TN_BAD_FILE, "expected an object");
    check_operands(e, at, json);
    tn_fb_draft draft = {0};
    for (void *entry = json_object_iter(json); entry && e->status == TN_OK;
         entry = json_object_iter_next(json, entry)) {
        path here = {at, json_object_iter_key(entry)};
        json_t *value = json_object_iter_value(entry);
        int slot;
        const tn_wire_row *field = row_named(e, fields, here.key, &slot);
        if (!field && !says_nothing(value))
            fail(e, &here, TN_UNSUPPORTED, "TOSA %s has no such field",
                 tn_tosa_version_name(e->version));
        if (!field || json_is_null(value))
            continue;
        if (field->is_list)
            tn_fb_put_ref(&draft, slot, encode_list(e, &here, value, field));
        else if (field->kind == TN_WIRE_UNION)
            tn_fb_put_ref(&draft, slot, encode_union(e, &here, json, field));
        else if (field->type == TN_FB_STRING || field->type == TN_FB_TABLE)
            tn_fb_put_ref(&draft, slot, encode_child(e, &here, value, field));
        else if (field->type == TN_FB_F32)
            tn_fb_put_float(&draft, slot, field->type, real_of(e, &here, value), 0);
        else if (field->kind == TN_WIRE_ENUM)
            tn_fb_put_int(&draft, slot, field->type, code_of(e, &here, value, field), 0);
        else
            tn_fb_put_int(&draft, slot, field->type, integer_of(e, &here, value, field->type),
                          field->value);
    }
    return e->status == TN_OK ? tn_fb_write_table(&e->writer, &draft) : 0;
}

static tn_tosa_versions stated_versions(const json_t *root)
{
    const json_t *version = json_object_get(root, "version");
    const json_t *minor = json_object_get(version, "_minor");
    if (!json_is_integer(minor))
        return tn_tosa_span(TN_V_NONE, TN_V0_60);
    tn_tosa_versions stated = tn_tosa_stamped_versions((tn_tosa_stamp){
        json_integer_value(json_object_get(version, "_major")), json_integer_value(minor),
        json_integer_value(json_object_get(version, "_patch")),
        !json_is_false(json_object_get(version, "_draft"))});
    return stated ? stated : tn_tosa_only(TN_V1_1); /* the .tosa reader says what is wrong */
}

/* JSON names its fields, so any version that has all of those names gives the same graph. The
 * likeliest is tried first, and its complaint is the one reported. */
static tn_status encode(json_t *root, tn_tosa_versions versions, tn_buffer *out, tn_error *err)
{
    tn_error later;
    for (tn_error *complaint = err; versions; complaint = &later) {
        encoder e = {.version = tn_tosa_likeliest(versions), .err = complaint};
        versions &= ~tn_tosa_only(e.version);
        tn_fb_ref graph = encode_table(&e, NULL, root, tn_wire_graph);
        if (e.status == TN_OK)
            return tn_fb_finish(&e.writer, graph, e.version < TN_V0_25 ? NULL : "TOSA", out, err);
        tn_fb_writer_free(&e.writer);
    }
    return err->status;
}

static size_t skip_spaces(tn_bytes text, size_t at)
{
    while (at < text.size && text.data[at] && strchr(" \t\r\n", text.data[at]))
        at++;
    return at;
}

static size_t skip_word(tn_bytes text, size_t at)
{
    while (at < text.size && (text.data[at] == '_' || (text.data[at] | 0x20u) - 'a' < 26 ||
                              text.data[at] - (unsigned)'0' < 10))
        at++;
    return at;
}

/* Without --strict-json, flatc leaves the quotes off keys. */
static void quote_keys(tn_bytes text, tn_buffer *out)
{
    size_t copied = 0;
    for (size_t at = 0; at < text.size;) {
        size_t end = skip_word(text, at);
        if (text.data[at] == '"') {
            for (end = at + 1; end < text.size && text.data[end] != '"';)
                end += text.data[end] == '\\' ? 2 : 1;
            end++;
        } else if (end > at && skip_spaces(text, end) < text.size &&
                   text.data[skip_spaces(text, end)] == ':') {
            tn_buffer_append(out, text.data + copied, at - copied);
            tn_buffer_append(out, "\"", 1);
            tn_buffer_append(out, text.data + at, end - at);
            tn_buffer_append(out, "\"", 1);
            copied = end;
        }
        at = end > at ? end : at + 1;
    }
    tn_buffer_append(out, text.data + copied, text.size - copied);
}

static tn_bytes without_mark(tn_bytes text)
{
    bool marked = text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0;
    return marked ? (tn_bytes){text.data + 3, text.size - 3} : text;
}

bool tn_is_tosa_json(tn_bytes text)
{
    static const char *const keys[] = {"version", "regions", "blocks", "software_version",
                                       "compatibility"};
    text = without_mark(text);
    size_t at = skip_spaces(text, 0);
    if (at == text.size || text.data[at] != '{')
        return false;
    at = skip_spaces(text, at + 1);
    at += at < text.size && text.data[at] == '"';
    size_t length = skip_word(text, at) - at;
    for (size_t i = 0; i < TN_COUNT_OF(keys); i++)
        if (length == strlen(keys[i]) && memcmp(text.data + at, keys[i], length) == 0)
            return true;
    return false;
}

tn_status tn_tosa_from_json(tn_bytes text, tn_tosa_versions named, tn_buffer *out, tn_error *err)
{
    tn_buffer strict = {0};
    quote_keys(without_mark(text), &strict);
    json_t *root = NULL;
    tn_status status = tn_buffer_status(&strict, err);
    if (status == TN_OK)
        status = tn_json_parse(tn_buffer_bytes(&strict), JSON_REJECT_DUPLICATES, &root, err);
    tn_buffer_free(&strict);
    if (status == TN_OK && !json_object_get(root, "regions") && !json_object_get(root, "blocks"))
        status = tn_fail(err, TN_BAD_FILE, "is JSON, but not a TOSA graph: it has no \"regions\"");
    if (status == TN_OK)
        status = encode(root, named ? named : stated_versions(root), out, err);
    json_decref(root);
    return status;
}
