/* Reads label files. label_classes.c chooses between their readings. */
#include "tools/labels.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "tools/json.h"
#include "tools/text.h"

#define DIGITS "0123456789"
#define DELIMITERS ",;\t"

enum {
    MAX_DIGITS = 9,
    MAX_HEADER_LINES = 5,
    MAX_COLUMNS = 32
};

/* Keeps its first failure. */
typedef struct parser {
    tn_arena *arena;
    tn_labels *labels;
    bool out_of_memory;
} parser;

static void add(parser *p, tn_label_list *list, tn_label label)
{
    p->out_of_memory |=
        !label.name || !label.written ||
        !tn_arena_reserve(p->arena, &list->items, list->count, &list->capacity, sizeof label);
    if (!p->out_of_memory)
        list->items[list->count++] = label;
}

static void add_numbered(parser *p, size_t number, const char *name, const char *others)
{
    const char *written =
        name && others ? tn_arena_printf(p->arena, "%zu %s, %s", number, name, others) : NULL;
    add(p, &p->labels->numbered, (tn_label){name, written, number});
}

/* One that may be cut up. */
static char *copy_of(parser *p, const char *text)
{
    static char empty[1];
    char *copy = tn_arena_string(p->arena, text, strlen(text));
    p->out_of_memory |= !copy;
    return copy ? copy : empty;
}

static bool is_number(const char *text, size_t *number)
{
    size_t digits = strspn(text, DIGITS);
    *number = strtoul(text, NULL, 10);
    return digits && digits <= MAX_DIGITS && (!text[digits] || strcmp(text + digits, ".0") == 0);
}

/* The keys and column titles that usually hold each, the likeliest first. */
static const char *const name_titles[] = {"display_name", "name",  "class_name", "label_name",
                                          "label",        "class", "category",   NULL};
static const char *const number_titles[] = {"index",    "idx", "class_index", "class_id",
                                            "label_id", "id",  "number",      "label",
                                            "class",    "",    NULL};

static const json_t *member(const json_t *object, const char *const *keys, bool is_text)
{
    for (; *keys; keys++) {
        const json_t *value = json_object_get(object, *keys);
        if (is_text ? json_is_string(value) : json_is_integer(value))
            return value;
    }
    return NULL;
}

static bool is_json_number(const json_t *value, size_t *number)
{
    *number = (size_t)json_integer_value(value);
    return json_is_integer(value)
               ? json_integer_value(value) >= 0 && json_integer_value(value) < INT32_MAX
               : json_is_string(value) && is_number(json_string_value(value), number);
}

/* A name, ["n01440764", "tench"], or {"id": 3, "name": "cat"}. */
static bool add_json_entry(parser *p, size_t number, const json_t *value)
{
    const json_t *own_number = member(value, number_titles, false);
    const char *id = json_string_value(json_array_get(value, 0));
    const json_t *name = json_is_array(value)    ? json_array_get(value, json_array_size(value) - 1)
                         : json_is_object(value) ? member(value, name_titles, true)
                                                 : value;
    if (!json_is_string(name) || (json_is_array(value) && !id) ||
        (own_number && !is_json_number(own_number, &number)))
        return false;
    add_numbered(p, number, copy_of(p, json_string_value(name)), id ? id : "");
    return true;
}

static bool read_json(parser *p, json_t *root)
{
    static const char *const wrappers[] = {"id2label", "labels", "names", "classes", "categories"};
    for (size_t i = 0; i < TN_COUNT_OF(wrappers); i++) {
        json_t *inner = json_object_get(root, wrappers[i]);
        root = json_is_array(inner) || json_is_object(inner) ? inner : root;
    }
    bool is_good = true, keys_are_numbers = true;
    for (size_t i = 0; i < json_array_size(root); i++)
        is_good &= add_json_entry(p, i, json_array_get(root, i));
    const char *key;
    json_t *value;
    size_t number;
    json_object_foreach(root, key, value) keys_are_numbers &=
        is_number(key, &number) && !json_is_integer(value);
    json_object_foreach(root, key, value)
    {
        if (keys_are_numbers && is_number(key, &number))
            is_good &= add_json_entry(p, number, value);
        else if ((is_good &= is_json_number(value, &number)))
            add_numbered(p, number, copy_of(p, key), "");
    }
    return is_good;
}

/* Not "[PAD]" in a vocabulary, nor Python's {0: 'cat'}. */
static bool starts_as_json(const char *text)
{
    text += strspn(text, " \t\r\n");
    const char *next = *text ? text + 1 + strspn(text + 1, " \t\r\n") : text;
    return (*text == '{' && *next == '"') || (*text == '[' && *next && strchr("\"[{", *next));
}

static tn_status parse_json(parser *p, const char *text, tn_error *err)
{
    json_t *root;
    TN_TRY(tn_json_parse((tn_bytes){(const uint8_t *)text, strlen(text)}, JSON_REJECT_DUPLICATES,
                         &root, err));
    bool is_good = read_json(p, root);
    json_decref(root);
    return is_good ? TN_OK
                   : tn_fail(err, TN_BAD_FILE,
                             "is JSON, but neither a list of names nor a map between names and "
                             "class numbers");
}

static size_t split(parser *p, const char *line, char delimiter, const char *fields[MAX_COLUMNS])
{
    size_t count = 0;
    for (char *rest = copy_of(p, line); rest && count < MAX_COLUMNS;)
        fields[count++] = tn_take_field(&rest, delimiter);
    return count;
}

/* "Class ID" and "classId" are both "class_id". */
static bool is_title(const char *field, const char *title)
{
    for (;; field++, title++) {
        field += strspn(field, " _-");
        title += *title == '_';
        if (!*title || tolower((unsigned char)*field) != *title)
            return !*field && !*title;
    }
}

/* The column with the likeliest title whose first cell is, or is not, a number; else MAX_COLUMNS.
 */
static size_t find_column(const char **header, const char **row, size_t count,
                          const char *const *titles, bool holds_numbers)
{
    size_t number;
    for (; *titles; titles++)
        for (size_t column = 0; column < count; column++)
            if (is_title(header[column], *titles) &&
                is_number(row[column], &number) == holds_numbers)
                return column;
    return MAX_COLUMNS;
}

static bool is_empty_row(const char *line)
{
    return !line[strspn(line, DELIMITERS " \"")];
}

/* CSV whose header, at `line`, says which column has the names. */
static bool read_table(parser *p, const tn_label *line, const tn_label *end, char delimiter)
{
    const char *header[MAX_COLUMNS], *row[MAX_COLUMNS];
    size_t columns = split(p, line->name, delimiter, header);
    for (line++; line < end && is_empty_row(line->name); line++) {
    }
    size_t count = line < end ? split(p, line->name, delimiter, row) : 0;
    if (columns < 2 || count < 2 || count > columns)
        return false;
    size_t names = find_column(header, row, count, name_titles, false);
    size_t numbers = find_column(header, row, count, number_titles, true);
    if (names == MAX_COLUMNS || numbers == MAX_COLUMNS)
        return false;
    for (size_t number; line < end; line++) {
        if (is_empty_row(line->name))
            continue;
        count = split(p, line->name, delimiter, row);
        if (count > columns || count <= numbers || !is_number(row[numbers], &number)) {
            p->labels->numbered.count = 0;
            return false;
        }
        /* Such as the WordNet id by which a folder may be named. */
        const char *other = count > 2 ? row[numbers == 0 && names != 1] : "";
        add_numbered(p, number, names < count ? row[names] : "", other);
    }
    return true;
}

/* What is left of a line when its number is gone, without the marks of CSV, Python or YAML. */
static const char *name_in(parser *p, char *text, char separator)
{
    text = tn_trim(text);
    if (!separator || !strchr(DELIMITERS, separator)) {
        char *close = *text == '\'' || *text == '"' ? strrchr(text + 1, *text) : NULL;
        if (!close || close[1 + strspn(close + 1, ",} ")])
            return text;
        *close = '\0';
        return text + 1;
    }
    const char *name = "";
    while (text && name) {
        const char *field = tn_take_field(&text, separator);
        if (*field)
            name = *name ? tn_arena_printf(p->arena, "%s, %s", name, field) : field;
    }
    return name;
}

/* "2 crow", "2: crow", "2,crow", "2. crow"; but not "1.5 V" or "10-19". */
static bool read_number_first(parser *p, const char *line)
{
    char *at = copy_of(p, line + strspn(line, DELIMITERS "{\""));
    size_t digits = strspn(at, DIGITS), number = strtoul(at, NULL, 10);
    char *after = at + digits + (at[digits] == '"'), *mark = after + strspn(after, " ");
    bool is_mark =
        *mark && (strchr(DELIMITERS ":=|", *mark) || (strchr(".)-", *mark) && mark[1] == ' '));
    if (!digits || digits > MAX_DIGITS || (mark == after && !is_mark) ||
        (*mark == '-' && isdigit((unsigned char)mark[1 + is_mark])))
        return false;
    add_numbered(p, number, name_in(p, mark + is_mark, is_mark ? *mark : '\0'), "");
    return true;
}

/* "crow,2", "crow: 2", or faintly "crow 2". */
static bool read_number_last(parser *p, const char *line)
{
    char *text = copy_of(p, line + (*line == '{')), *end = text + strlen(text);
    while (end > text && strchr(DELIMITERS "\"}", end[-1]))
        *--end = '\0';
    char *digits = end;
    while (digits > text && isdigit((unsigned char)digits[-1]))
        digits--;
    size_t number;
    for (end = digits; end > text && strchr(" \"", end[-1]);)
        end--;
    bool is_mark = end > text && strchr(DELIMITERS ":=", end[-1]);
    if (!is_number(digits, &number) || end == text || (end == digits && !is_mark))
        return false;
    char separator = is_mark ? *--end : '\0';
    *end = '\0';
    p->labels->is_faint |= !is_mark;
    add_numbered(p, number, name_in(p, text, separator), "");
    return true;
}

/* The lines before the first with a number are a header. False unless most of the others have one.
 */
static bool read_numbered(parser *p, bool (*read_line)(parser *p, const char *line))
{
    tn_labels *labels = p->labels;
    size_t headers = 0, bare = 0;
    labels->numbered.count = 0;
    labels->bare_name = NULL;
    for (size_t i = 0; i < labels->lines.count && headers <= MAX_HEADER_LINES; i++) {
        const char *line = labels->lines.items[i].name;
        if (is_empty_row(line) || *line == '#' || strcmp(line, "}") == 0 || read_line(p, line))
            continue;
        if (!labels->numbered.count)
            headers++;
        else if (bare++ == 0)
            labels->bare_name = line;
    }
    if (labels->numbered.count < 2 || labels->numbered.count <= bare)
        labels->numbered.count = 0;
    return labels->numbered.count > 0;
}

static void parse_lines(parser *p, char *text)
{
    tn_label_list *lines = &p->labels->lines;
    for (size_t place = 0; *text; place++) {
        const char *line = tn_trim(tn_take_line(&text));
        if (*line)
            add(p, lines, (tn_label){line, line, place});
    }
    for (size_t i = 0; i < lines->count && i <= MAX_HEADER_LINES; i++) {
        for (const char *delimiter = DELIMITERS "|"; *delimiter; delimiter++) {
            if (read_table(p, lines->items + i, lines->items + lines->count, *delimiter)) {
                lines->count = 0;
                return;
            }
        }
    }
    if (!read_numbered(p, read_number_first))
        read_numbered(p, read_number_last);
    /* A spreadsheet quotes a name that has a comma. */
    for (tn_label *line = lines->items; line && line < lines->items + lines->count; line++)
        if (*line->name == '"' && line->name[strlen(line->name) - 1] == '"')
            line->name = tn_take_field(&(char *){copy_of(p, line->name)}, '\n');
}

tn_status tn_labels_parse(tn_arena *arena, tn_bytes bytes, tn_labels *labels, tn_error *err)
{
    *labels = (tn_labels){0};
    parser p = {arena, labels};
    char *text;
    TN_TRY(tn_text_decode(arena, bytes, &text, err));
    if (starts_as_json(text))
        TN_TRY(parse_json(&p, text, err));
    else
        parse_lines(&p, text);
    return p.out_of_memory ? tn_fail_memory(err) : TN_OK;
}

tn_status tn_labels_read(tn_arena *arena, const char *path, tn_labels *labels, tn_error *err)
{
    tn_file file;
    TN_TRY(tn_file_open(path, &file, err));
    tn_status status = tn_labels_parse(arena, file.bytes, labels, err);
    tn_file_close(&file);
    return status == TN_OK ? TN_OK : tn_error_within(err, "%s", path);
}
