#include "jobs/report/page.h"

#include <string.h>

#include "base/file.h"

static const char *page_file(const char *name, size_t length)
{
    for (const tn_source *file = tn_page_files; file->name; file++)
        if (strlen(file->name) == length && strncmp(file->name, name, length) == 0)
            return file->text;
    return NULL;
}

/* Only a '<' can end a script element or start a comment in one, and JSON has it only in strings.
 */
static void append_as_script(tn_buffer *page, const char *json)
{
    for (size_t length; *json; json += length) {
        length = *json == '<' ? 1 : strcspn(json, "<");
        if (*json == '<')
            tn_buffer_printf(page, "\\u003c");
        else
            tn_buffer_append(page, json, length);
    }
}

/* In page.html, {{NAME}} stands for the file of that name, and {{facts}} for the JSON. */
static void fill_template(tn_buffer *page, const char *json)
{
    const char *rest = page_file("page.html", strlen("page.html"));
    for (const char *open; (open = strstr(rest, "{{"));) {
        const char *name = open + 2, *close = strstr(name, "}}");
        const char *text = page_file(name, (size_t)(close - name));
        tn_buffer_append(page, rest, (size_t)(open - rest));
        if (text)
            tn_buffer_append(page, text, strlen(text));
        else
            append_as_script(page, json);
        rest = close + 2;
    }
    tn_buffer_append(page, rest, strlen(rest));
}

tn_status tn_write_page(json_t *facts, const char *path, tn_error *err)
{
    tn_buffer json = {0}, page = {0};
    tn_json_print(&json, facts, JSON_COMPACT);
    fill_template(&page, tn_buffer_text(&json));
    tn_bytes bytes = tn_buffer_bytes(&page);
    tn_status status =
        json.failed || page.failed ? tn_fail_memory(err) : tn_file_write(path, &bytes, 1, err);
    tn_buffer_free(&json);
    tn_buffer_free(&page);
    return status;
}
