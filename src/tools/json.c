#include "tools/json.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "model/formats/tosa.h"

/* Jansson's lexer overruns its buffer if that fails to grow and a later allocation succeeds. So a
 * starved parser is still served, and gets no more input. If even that fails, all else does. */
static _Thread_local enum {
    IDLE,
    PARSING,
    STARVED,
    EXHAUSTED
} parser;

static void *allocate(size_t size)
{
    void *block = parser <= PARSING ? tn_resize(NULL, size, 1) : NULL;
    if (block || parser == IDLE || parser == EXHAUSTED)
        return block;
    block = tn_alloc_past_limits(size);
    parser = block ? STARVED : EXHAUSTED;
    return block;
}

void tn_json_use_library_heap(void)
{
    json_set_alloc_funcs(allocate, tn_free);
}

static size_t feed(void *room, size_t size, void *context)
{
    tn_bytes *rest = context;
    size = parser != PARSING ? 0 : size < rest->size ? size : rest->size;
    memcpy(room, rest->data, size);
    *rest = (tn_bytes){rest->data + size, rest->size - size};
    return size;
}

tn_status tn_json_parse(tn_bytes text, size_t flags, json_t **out_json, tn_error *err)
{
    json_error_t fault;
    parser = PARSING;
    json_t *json = json_load_callback(feed, &text, flags, &fault);
    bool starved = parser != PARSING;
    parser = IDLE;
    *out_json = starved ? NULL : json;
    if (starved) {
        json_decref(json);
        return tn_fail_memory(err);
    }
    return json ? TN_OK
                : tn_fail(err, TN_BAD_FILE, "line %d, column %d: not valid JSON: %s", fault.line,
                          fault.column, fault.text);
}

json_t *tn_json_text(const char *text)
{
    json_t *json = json_string(text);
    if (json)
        return json;
    tn_buffer ascii = {0};
    tn_buffer_append(&ascii, text, strlen(text));
    for (size_t i = 0; i < ascii.size; i++)
        if ((unsigned char)ascii.data[i] > 0x7f)
            ascii.data[i] = '?';
    json = ascii.failed ? NULL : json_string(tn_buffer_text(&ascii));
    tn_buffer_free(&ascii);
    return json;
}

json_t *tn_json_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *tn_json_shape(const tn_shape *shape)
{
    json_t *list = json_array();
    for (int axis = 0; axis < shape->rank; axis++)
        list = tn_json_push(list, json_integer(shape->dims[axis]));
    return list;
}

static json_t *features_json(tn_tosa_features features)
{
    json_t *names = json_array();
    for (int i = 0; i < TN_FEATURE_COUNT; i++)
        if (features >> i & 1)
            names = tn_json_push(names, json_string(tn_tosa_feature_name(i)));
    return names;
}

json_t *tn_json_needs(const tn_tosa_needs *needs)
{
    return json_pack("{ss? ss so so}", "version", tn_spec_name(needs->spec), "level",
                     tn_level_name(needs->level), "profiles",
                     features_json(needs->features & TN_PROFILES), "extensions",
                     features_json(needs->features & ~(tn_tosa_features)TN_PROFILES));
}

json_t *tn_json_push(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static int append_piece(const char *piece, size_t size, void *out)
{
    tn_buffer_append(out, piece, size);
    return 0;
}

void tn_json_print(tn_buffer *out, json_t *json, size_t flags)
{
    /* Nine digits tell any two float32 values apart. */
    flags |= JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9);
    if (!json || json_dump_callback(json, append_piece, out, flags) != 0)
        out->failed = true;
    json_decref(json);
}
