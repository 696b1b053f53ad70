#include "tools/text.h"

#include <iconv.h>
#include <string.h>

#include "api/formats/formats.h"
#include "tools/json.h"

static bool starts_with(tn_bytes bytes, const char *mark)
{
    return bytes.size >= strlen(mark) && memcmp(bytes.data, mark, strlen(mark)) == 0;
}

tn_status tn_text_decode(tn_arena *arena, tn_bytes text, char **out_text, tn_error *err)
{
    const char *advice = tn_failed_download_advice(text);
    if (advice)
        return tn_fail(err, TN_BAD_FILE, "%s", advice);
    char *to = *out_text = tn_arena_alloc(arena, text.size + 1, 2);
    if (!to)
        return tn_fail_memory(err);
    if (!starts_with(text, "\xff\xfe") && !starts_with(text, "\xfe\xff")) {
        size_t mark = starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
        memcpy(to, text.data + mark, text.size - mark);
        return strlen(to) == text.size - mark
                   ? TN_OK
                   : tn_fail(err, TN_BAD_FILE, "is not text; wanted UTF-8");
    }
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    char *from = (char *)text.data;
    size_t room = 2 * text.size, result = (size_t)-1;
    if (converter != (iconv_t)-1) {
        result = iconv(converter, &from, &text.size, &to, &room);
        iconv_close(converter);
    }
    return result != (size_t)-1 ? TN_OK : tn_fail(err, TN_BAD_FILE, "is damaged UTF-16 text");
}

tn_status tn_text_parse_json(tn_bytes bytes, size_t flags, json_t **out_json, tn_error *err)
{
    *out_json = NULL;
    tn_arena arena = {0};
    char *text = NULL;
    tn_status status = tn_text_decode(&arena, bytes, &text, err);
    if (status == TN_OK)
        status = tn_json_parse((tn_bytes){(uint8_t *)text, strlen(text)}, flags, out_json, err);
    tn_arena_free(&arena);
    return status;
}
