#include "tools/text.h"

#include <iconv.h>
#include <string.h>
#include <utf8proc.h>

#include "model/formats/formats.h"
#include "tools/json.h"

static bool starts_with(tn_bytes bytes, const char *mark)
{
    return bytes.size >= strlen(mark) && memcmp(bytes.data, mark, strlen(mark)) == 0;
}

bool tn_is_utf16(tn_bytes text)
{
    return starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff");
}

static tn_status check_utf8(const char *text, size_t size, tn_error *err)
{
    for (size_t at = 0, line = 1; at < size;) {
        utf8proc_int32_t code = (uint8_t)text[at];
        utf8proc_ssize_t length = 1;
        if (code > 0x7f)
            length =
                utf8proc_iterate((const uint8_t *)text + at, (utf8proc_ssize_t)(size - at), &code);
        if (code <= 0)
            return tn_fail(err, TN_BAD_FILE,
                           "line %zu is not UTF-8 text (it has the byte 0x%02x); save the file as "
                           "UTF-8",
                           line, (uint8_t)text[at]);
        line += code == '\n';
        at += (size_t)length;
    }
    return TN_OK;
}

tn_status tn_text_decode(tn_arena *arena, tn_bytes text, char **out_text, tn_error *err)
{
    const char *advice = tn_failed_download_advice(text);
    if (advice)
        return tn_fail(err, TN_BAD_FILE, "%s", advice);
    char *to = *out_text = tn_arena_alloc(arena, text.size + 1, tn_is_utf16(text) ? 2 : 1);
    if (!to)
        return tn_fail_memory(err);
    if (!tn_is_utf16(text)) {
        size_t mark = starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
        return check_utf8(memcpy(to, text.data + mark, text.size - mark), text.size - mark, err);
    }
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    char *from = (char *)text.data;
    size_t room = 2 * text.size, result = (size_t)-1;
    if (converter != (iconv_t)-1) {
        result = iconv(converter, &from, &text.size, &to, &room);
        iconv_close(converter);
    }
    if (result == (size_t)-1)
        return tn_fail(err, TN_BAD_FILE, "is damaged UTF-16 text");
    return check_utf8(*out_text, (size_t)(to - *out_text), err);
}

char *tn_trim(char *text)
{
    text += strspn(text, " \t");
    char *end = text + strlen(text);
    while (end > text && strchr(" \t\x1a", end[-1])) /* DOS ends a file with the last of these */
        end--;
    *end = '\0';
    return text;
}

char *tn_take_line(char **text)
{
    char *start = *text, *end = start + strcspn(start, "\r\n");
    size_t returns = strspn(end, "\r");
    *text = end + (end[returns] == '\n' ? returns + 1 : returns > 0);
    *end = '\0';
    return start;
}

char *tn_take_field(char **line, char delimiter)
{
    char *start = *line + strspn(*line, delimiter == '\t' ? " " : " \t"), *from = start,
         *to = start;
    if (*from == '"' && strchr(from + 1, '"')) {
        for (from++; *from && (*from != '"' || from[1] == '"'); from++)
            *to++ = *(from += *from == '"');
        from += *from == '"';
    }
    while (*from && *from != delimiter)
        *to++ = *from++;
    *line = *from ? from + 1 : NULL;
    *to = '\0';
    return tn_trim(start);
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
