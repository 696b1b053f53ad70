#include "formats/mlir/scanner.h"

#include <stdio.h>
#include <string.h>

#include "base/checked.h"

tn_scanner tn_scan_start(tn_mlir_file *file, const tn_mlir_place *place, tn_arena *arena,
                         tn_error *err)
{
    const char *text = (const char *)file->text.data;
    tn_mlir_place from = place ? *place : (tn_mlir_place){text, 1, 1};
    return (tn_scanner){.at = from.at,
                        .end = text + file->text.size,
                        .line_start = from.at - (from.column - 1),
                        .line = from.line,
                        .file = file,
                        .arena = arena,
                        .err = err};
}

tn_status tn_mlir_error_at(tn_error *err, tn_mlir_place place)
{
    return tn_error_within(err, "line %zu, column %zu", place.line, place.column);
}

void tn_scan_fail(tn_scanner *s, tn_mlir_place place, tn_status status, const char *format, ...)
{
    if (s->status == TN_OK) {
        va_list args;
        va_start(args, format);
        tn_vfail(s->err, status, format, args);
        va_end(args);
        s->status = tn_mlir_error_at(s->err, place);
    }
    s->at = s->end;
}

static void fail_memory(tn_scanner *s)
{
    s->status = tn_fail_memory(s->err);
    s->at = s->end;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool starts_word(char c)
{
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_';
}

static bool continues_word(char c)
{
    return starts_word(c) || is_digit(c) || c == '.' || c == '$';
}

/* The character `ahead` places on, or 0 past the end. */
static char look(const tn_scanner *s, size_t ahead)
{
    return ahead < (size_t)(s->end - s->at) ? s->at[ahead] : '\0';
}

char tn_scan_peek(tn_scanner *s)
{
    if (s->status != TN_OK)
        s->at = s->end;
    for (;;) {
        char c = look(s, 0);
        if (c == '/' && look(s, 1) == '/') {
            const char *line_end = memchr(s->at, '\n', (size_t)(s->end - s->at));
            s->at = line_end ? line_end : s->end;
        } else if (c == '\n') {
            s->line++;
            s->line_start = ++s->at;
        } else if (c == ' ' || c == '\t' || c == '\r') {
            s->at++;
        } else {
            return c;
        }
    }
}

tn_mlir_place tn_scan_place(tn_scanner *s)
{
    tn_scan_peek(s);
    return (tn_mlir_place){s->at, s->line, (size_t)(s->at - s->line_start) + 1};
}

void tn_scan_expected(tn_scanner *s, const char *wanted)
{
    tn_mlir_place place = tn_scan_place(s);
    int length = 0;
    while (length < 24 && look(s, (size_t)length) > ' ' && look(s, (size_t)length) < 0x7f)
        length++;
    if (length)
        tn_scan_fail(s, place, TN_BAD_FILE, "expected %s, found '%.*s'", wanted, length, s->at);
    else if (s->at < s->end)
        tn_scan_fail(s, place, TN_BAD_FILE, "expected %s, found the byte 0x%02x", wanted,
                     (unsigned char)*s->at);
    else
        tn_scan_fail(s, place, TN_BAD_FILE, "expected %s, found the end of the file", wanted);
}

static bool comes_next(tn_scanner *s, const char *text, size_t length)
{
    return tn_scan_peek(s) == *text && length <= (size_t)(s->end - s->at) &&
           memcmp(s->at, text, length) == 0;
}

bool tn_scan_accept(tn_scanner *s, const char *punctuation)
{
    size_t length = strlen(punctuation);
    if (!comes_next(s, punctuation, length))
        return false;
    s->at += length;
    return true;
}

void tn_scan_expect(tn_scanner *s, const char *punctuation)
{
    if (tn_scan_accept(s, punctuation))
        return;
    char quoted[16];
    snprintf(quoted, sizeof quoted, "'%s'", punctuation);
    tn_scan_expected(s, quoted);
}

bool tn_scan_accept_word(tn_scanner *s, const char *word)
{
    size_t length = strlen(word);
    if (!comes_next(s, word, length) || continues_word(look(s, length)))
        return false;
    s->at += length;
    return true;
}

bool tn_scan_at_word(tn_scanner *s)
{
    return starts_word(tn_scan_peek(s));
}

void tn_scan_skip_word(tn_scanner *s)
{
    tn_scan_accept(s, "!");
    if (!tn_scan_at_word(s))
        tn_scan_expected(s, "a name");
    while (continues_word(look(s, 0)))
        s->at++;
}

const char *tn_scan_word(tn_scanner *s, char sigil)
{
    bool found = sigil ? tn_scan_peek(s) == sigil && continues_word(look(s, 1))
                       : starts_word(tn_scan_peek(s));
    if (!found) {
        tn_scan_expected(s, sigil == '%' ? "a value such as %0" : "a name");
        return "";
    }
    size_t length = 1;
    while (continues_word(look(s, length)) ||
           (sigil && look(s, length) == '-' && look(s, length + 1) != '>'))
        length++;
    char *word = tn_scan_alloc(s, length + 1, 1);
    if (!word)
        return "";
    memcpy(word, s->at, length);
    s->at += length;
    return word;
}

tn_bytes tn_scan_raw_string(tn_scanner *s)
{
    tn_mlir_place place = tn_scan_place(s);
    if (!tn_scan_accept(s, "\""))
        tn_scan_expected(s, "a string");
    const char *start = s->at, *at = start;
    while (at < s->end && *at != '"' && *at != '\n')
        at += *at == '\\' && s->end - at > 1 && at[1] != '\n' ? 2 : 1;
    if (at == s->end || *at != '"') {
        tn_scan_fail(s, place, TN_BAD_FILE, "this string has no closing quote on its line");
        return (tn_bytes){(const uint8_t *)"", 0};
    }
    s->at = at + 1;
    return (tn_bytes){(const uint8_t *)start, (size_t)(at - start)};
}

const char *tn_scan_string(tn_scanner *s, size_t *length)
{
    tn_mlir_place place = tn_scan_place(s);
    tn_bytes raw = tn_scan_raw_string(s);
    char *text = tn_scan_alloc(s, raw.size + 1, 1);
    size_t used = 0;
    for (size_t i = 0; text && i < raw.size; i++) {
        int c = raw.data[i];
        if (c == '\\') {
            c = raw.data[++i];
            if (tn_hex_digit(c) >= 0 && i + 1 < raw.size && tn_hex_digit(raw.data[i + 1]) >= 0)
                c = tn_hex_digit(c) * 16 + tn_hex_digit(raw.data[++i]);
            else if (c == 'n' || c == 't')
                c = c == 'n' ? '\n' : '\t';
            else if (c != '"' && c != '\\')
                tn_scan_fail(s, place, TN_BAD_FILE, "this string has the unknown escape \\%c", c);
        }
        text[used++] = (char)c;
    }
    if (length)
        *length = used;
    return text ? text : "";
}

const char *tn_scan_key(tn_scanner *s)
{
    return tn_scan_peek(s) == '"' ? tn_scan_string(s, NULL) : tn_scan_word(s, 0);
}

static void skip_digits(tn_scanner *s)
{
    while (is_digit(look(s, 0)))
        s->at++;
}

tn_bytes tn_scan_number(tn_scanner *s)
{
    const char *start = tn_scan_place(s).at;
    if (tn_scan_accept_word(s, "true") || tn_scan_accept_word(s, "false"))
        return (tn_bytes){(const uint8_t *)start, (size_t)(s->at - start)};
    if (!is_digit(look(s, look(s, 0) == '-'))) {
        tn_scan_expected(s, "a number");
        return (tn_bytes){(const uint8_t *)"0", 1};
    }
    s->at += look(s, 0) == '-';
    if (look(s, 0) == '0' && look(s, 1) == 'x' && tn_hex_digit(look(s, 2)) >= 0) {
        for (s->at += 2; tn_hex_digit(look(s, 0)) >= 0;)
            s->at++;
    } else {
        skip_digits(s);
        s->at += look(s, 0) == '.';
        skip_digits(s);
        size_t exponent = look(s, 1) == '-' || look(s, 1) == '+' ? 2 : 1;
        if ((look(s, 0) | 0x20) == 'e' && is_digit(look(s, exponent))) {
            s->at += exponent;
            skip_digits(s);
        }
    }
    return (tn_bytes){(const uint8_t *)start, (size_t)(s->at - start)};
}

int64_t tn_scan_count(tn_scanner *s)
{
    tn_mlir_place place = tn_scan_place(s);
    if (!is_digit(look(s, 0)))
        tn_scan_expected(s, "a whole number");
    int64_t count = 0;
    while (is_digit(look(s, 0)))
        if (!tn_mul_i64(count, 10, &count) || !tn_add_i64(count, *s->at++ - '0', &count))
            tn_scan_fail(s, place, TN_LIMIT, "this number does not fit in 64 bits");
    return s->status == TN_OK ? count : 0;
}

void tn_scan_skip_brackets(tn_scanner *s)
{
    tn_mlir_place place = tn_scan_place(s);
    size_t open = 0;
    do {
        char c = tn_scan_peek(s);
        if (c == '\0') {
            tn_scan_fail(s, place, TN_BAD_FILE, "this bracket is never closed");
            return;
        }
        if (c == '"') {
            tn_scan_raw_string(s);
        } else if (!tn_scan_accept(s, "->") && !tn_scan_accept(s, ">=")) {
            open += c == '(' || c == '[' || c == '{' || c == '<';
            open -= c == ')' || c == ']' || c == '}' || c == '>';
            s->at++;
        }
    } while (open);
}

bool tn_scan_next(tn_scanner *s, size_t index, const char *closing)
{
    if (tn_scan_accept(s, closing))
        return false;
    if (index > 0 && !tn_scan_accept(s, ",")) {
        char wanted[24];
        snprintf(wanted, sizeof wanted, "',' or '%s'", closing);
        tn_scan_expected(s, wanted);
    }
    return s->status == TN_OK;
}

bool tn_scan_enter(tn_scanner *s)
{
    /* Room for the deepest control flow, within a function and a module, around an attribute. */
    enum {
        MAX_DEPTH = TN_MAX_NESTING + 16
    };
    if (s->depth >= MAX_DEPTH)
        tn_scan_fail(s, tn_scan_place(s), TN_LIMIT, "the text nests more than %d deep", MAX_DEPTH);
    s->depth += s->status == TN_OK;
    return s->status == TN_OK;
}

void tn_scan_leave(tn_scanner *s)
{
    s->depth--;
}

void *tn_scan_alloc(tn_scanner *s, size_t count, size_t item_size)
{
    if (s->status != TN_OK)
        return NULL;
    void *items = tn_arena_alloc(s->arena, count, item_size);
    if (!items)
        fail_memory(s);
    return items;
}

bool tn_scan_reserve(tn_scanner *s, void *array, size_t count, size_t *capacity, size_t item_size)
{
    if (s->status == TN_OK && !tn_arena_reserve(s->arena, array, count, capacity, item_size))
        fail_memory(s);
    return s->status == TN_OK;
}

void tn_scan_define(tn_scanner *s, tn_name_map *map, const char *name, const void *item)
{
    if (s->status == TN_OK && !tn_name_map_put(map, s->arena, name, (void *)item))
        fail_memory(s);
}
