#include "compat/refmodel/desc.h"

#include <string.h>

#include "base/file.h"
#include "tools/text.h"

tn_status tn_desc_read(const char *path, json_t **out_desc, tn_error *err)
{
    *out_desc = NULL;
    tn_file file;
    TN_TRY(tn_file_open(path, &file, err));
    json_t *desc;
    tn_status status = tn_text_parse_json(file.bytes, JSON_DECODE_INT_AS_REAL, &desc, err);
    tn_file_close(&file);
    if (status != TN_OK)
        return tn_error_within(err, "%s", path);
    if (!json_is_object(desc)) {
        json_decref(desc);
        return tn_fail(err, TN_BAD_FILE, "%s: holds a list, wanted an object", path);
    }
    *out_desc = desc;
    return TN_OK;
}

tn_status tn_split_commas(tn_arena *arena, const char *text, tn_text_list *list, tn_error *err)
{
    char *item = tn_arena_string(arena, text, strlen(text));
    *list = (tn_text_list){TN_NEW(arena, const char *, strlen(text) + 1)};
    if (!item || !list->items)
        return tn_fail_memory(err);
    while (item) {
        list->items[list->count++] = item;
        if ((item = strchr(item, ',')))
            *item++ = '\0';
    }
    return TN_OK;
}

tn_status tn_desc_list(tn_arena *arena, const json_t *desc, const char *key, tn_text_list *list,
                       tn_error *err)
{
    const json_t *array = json_object_get(desc, key);
    if (array && !json_is_array(array) && !json_is_null(array))
        return tn_fail(err, TN_BAD_FILE, "\"%s\" is not a list", key);
    size_t count = json_array_size(array);
    *list = (tn_text_list){TN_NEW(arena, const char *, count), count};
    if (!list->items)
        return tn_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        if (!(list->items[i] = json_string_value(json_array_get(array, i))))
            return tn_fail(err, TN_BAD_FILE, "item %zu of \"%s\" is not a string", i, key);
    return TN_OK;
}

tn_status tn_desc_expected_outcome(const json_t *desc)
{
    /* Releases before 1.0 wrote this key too, and only it can ask for "unpredictable". */
    if (json_number_value(json_object_get(desc, "expected_return_code")) == TN_UNPREDICTABLE)
        return TN_UNPREDICTABLE;
    return json_is_true(json_object_get(desc, "expected_failure")) ? TN_INVALID_MODEL : TN_OK;
}

bool tn_desc_needs_bounds(const json_t *desc)
{
    const json_t *requirements = json_object_get(desc, "test_requirements");
    return json_is_true(json_object_get(requirements, "bounds_file_required"));
}
