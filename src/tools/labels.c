#include "tools/labels.h"

#include <string.h>

#include "base/file.h"
#include "tools/text.h"

/* Ends the line at *text, and moves *text to the next. */
static const char *take_line(char **text)
{
    char *start = *text + strspn(*text, " \t"), *end = start + strcspn(start, "\r\n");
    size_t returns = strspn(end, "\r");
    *text = end + (end[returns] == '\n' ? returns + 1 : returns > 0);
    while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *end = '\0';
    return start;
}

tn_status tn_labels_parse(tn_arena *arena, tn_bytes text, tn_labels *labels, tn_error *err)
{
    *labels = (tn_labels){0};
    char *rest;
    TN_TRY(tn_text_decode(arena, text, &rest, err));
    for (size_t line = 0, line_room = 0, name_room = 0; *rest; line++) {
        if (!tn_arena_reserve(arena, &labels->lines, line, &line_room, sizeof(char *)) ||
            !tn_arena_reserve(arena, &labels->names, labels->name_count, &name_room,
                              sizeof(char *)))
            return tn_fail_memory(err);
        labels->lines[line] = take_line(&rest);
        if (labels->lines[line][0]) {
            labels->names[labels->name_count++] = labels->lines[line];
            labels->line_count = line + 1;
        }
    }
    return TN_OK;
}

tn_status tn_labels_read(tn_arena *arena, const char *path, tn_labels *labels, tn_error *err)
{
    tn_file file;
    TN_TRY(tn_file_open(path, &file, err));
    tn_status status = tn_labels_parse(arena, file.bytes, labels, err);
    tn_file_close(&file);
    return status == TN_OK ? TN_OK : tn_error_within(err, "%s", path);
}

const char *const *tn_labels_for(const tn_labels *labels, size_t class_count)
{
    return labels->name_count == class_count   ? labels->names
           : labels->line_count == class_count ? labels->lines
                                               : NULL;
}
