#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cli.h"

void cli_print(FILE *stream, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *text = length <= 0 ? NULL : tn_alloc((size_t)length + 1, 1);
    if (!text)
        return;
    va_start(args, format);
    vsnprintf(text, (size_t)length + 1, format, args);
    va_end(args);
    tn_make_printable(text);
    if (format[strlen(format) - 1] == '\n')
        text[length - 1] = '\n';
    fputs(text, stream);
    tn_free(text);
}

tn_status cli_print_buffer(FILE *stream, tn_buffer *text, tn_error *err)
{
    tn_status status = tn_buffer_status(text, err);
    for (char *line = text->data, *end; line && status == TN_OK; line = end ? end + 1 : NULL) {
        if ((end = strchr(line, '\n')))
            *end = '\0';
        tn_make_printable(line);
        fprintf(stream, "%s%s", line, end ? "\n" : "");
    }
    tn_buffer_free(text);
    return status;
}

static bool starts_character(char byte)
{
    return ((unsigned char)byte & 0xc0) != 0x80;
}

void cli_append_column(tn_buffer *text, const char *name, size_t width, bool pads)
{
    size_t length = 0, start = text->size, seen = 0;
    for (const char *at = name; *at; at++)
        length += starts_character(*at);
    size_t head = length > width ? (width - 2) / 2 : length;
    size_t resumes = length > width ? length - (width - 2 - head) : length;
    for (const char *at = name; *at; at++) {
        seen += starts_character(*at);
        if (seen <= head || seen > resumes)
            tn_buffer_append(text, at, 1);
        else if (seen == resumes && starts_character(*at))
            tn_buffer_printf(text, "..");
    }
    tn_buffer_printf(text, "%*s", pads && length < width ? (int)(width - length) : 0, "");
    if (!text->failed)
        tn_make_printable(text->data + start);
}

tn_status cli_print_json(json_t *json, tn_error *err)
{
    /* Nine digits tell any two float32 values apart. */
    char *text = json_dumps(json, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
    json_decref(json);
    if (!text)
        return tn_fail_memory(err);
    puts(text);
    tn_free(text);
    return TN_OK;
}

cli_label cli_dashed(const char *name)
{
    cli_label label;
    snprintf(label.text, sizeof label.text, "--%s", name);
    return label;
}

/* Three digits, in the largest unit that leaves a whole part. Each unit is 1000 of the last. */
static cli_label in_units(double value, const char *const *units, size_t unit_count)
{
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < unit_count; unit++)
        value /= 1000;
    cli_label label;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    snprintf(label.text, sizeof label.text, "%.*f%s", decimals, value, units[unit]);
    return label;
}

cli_label cli_bytes_text(uint64_t bytes)
{
    static const char *const units[] = {" B", " kB", " MB", " GB", " TB"};
    return in_units((double)bytes, units, TN_COUNT_OF(units));
}

cli_label cli_count_text(uint64_t count)
{
    static const char *const units[] = {"", " k", " M", " G", " T"};
    return in_units((double)count, units, TN_COUNT_OF(units));
}

cli_label cli_seconds_text(double seconds)
{
    static const char *const units[] = {" ns", " us", " ms", " s"};
    return in_units(seconds * 1e9, units, TN_COUNT_OF(units));
}
