/* A cursor over MLIR text. There is no token stream, since a dimension list such as 4x0xf32 splits
 * differently from the same characters elsewhere.
 *
 * Failure is sticky: the first is kept and the cursor jumps to the end of the text, where nothing
 * matches and every loop stops. Nothing here returns NULL unless it says so. */
#ifndef TN_FORMATS_MLIR_SCANNER_H
#define TN_FORMATS_MLIR_SCANNER_H

#include "formats/mlir/syntax.h"

typedef struct tn_scanner {
    const char *at, *end, *line_start;
    size_t line;
    int depth;
    tn_mlir_file *file;
    tn_arena *arena;
    tn_status status;
    tn_error *err;
} tn_scanner;

/* Starts at `place`, or at the start of the file if that is NULL. */
tn_scanner tn_scan_start(tn_mlir_file *file, const tn_mlir_place *place, tn_arena *arena,
                         tn_error *err);

/* Puts "line 3, column 7: " before an error's message, and returns its status. */
tn_status tn_mlir_error_at(tn_error *err, tn_mlir_place place);
void tn_scan_fail(tn_scanner *s, tn_mlir_place place, tn_status status, const char *format, ...)
    TN_PRINTF(4, 5);
/* Fails with "expected <wanted>, found <what is next>". */
void tn_scan_expected(tn_scanner *s, const char *wanted);

/* All of these skip spaces and comments first. */
tn_mlir_place tn_scan_place(tn_scanner *s);
char tn_scan_peek(tn_scanner *s); /* 0 at the end */
bool tn_scan_accept(tn_scanner *s, const char *punctuation);
void tn_scan_expect(tn_scanner *s, const char *punctuation);
bool tn_scan_accept_word(tn_scanner *s, const char *word);
bool tn_scan_at_word(tn_scanner *s);
/* An identifier. With a sigil (%, ^, # or !) that must come first, and is part of the result. */
const char *tn_scan_word(tn_scanner *s, char sigil);
/* Passes a word, which may start with a !, and allocates nothing. */
void tn_scan_skip_word(tn_scanner *s);
/* A quoted string with its escapes decoded. `length` may be NULL. */
const char *tn_scan_string(tn_scanner *s, size_t *length);
/* What stands between the quotes, undecoded and not copied. */
tn_bytes tn_scan_raw_string(tn_scanner *s);
/* An identifier or a string. */
const char *tn_scan_key(tn_scanner *s);
/* The text of a number, of true or of false. */
tn_bytes tn_scan_number(tn_scanner *s);
/* Decimal digits alone. */
int64_t tn_scan_count(tn_scanner *s);
/* Passes an opening bracket and everything up to its partner. */
void tn_scan_skip_brackets(tn_scanner *s);

/* Walks a list with commas whose opening bracket has been read, and reads its closing one:
 * for (size_t i = 0; tn_scan_next(s, i, "]"); i++). */
bool tn_scan_next(tn_scanner *s, size_t index, const char *closing);

/* Recursion goes through these two. Entering fails when it is too deep, or after a failure. */
bool tn_scan_enter(tn_scanner *s);
void tn_scan_leave(tn_scanner *s);

/* Zeroed memory, or NULL after a failure. */
void *tn_scan_alloc(tn_scanner *s, size_t count, size_t item_size);
bool tn_scan_reserve(tn_scanner *s, void *array, size_t count, size_t *capacity, size_t item_size);
void tn_scan_define(tn_scanner *s, tn_name_map *map, const char *name, const void *item);

/* Appends to a struct of items, count and capacity. `item` is evaluated first, and always. */
#define TN_SCAN_PUSH(s, list, type, item)                                                          \
    do {                                                                                           \
        type pushed_ = (item);                                                                     \
        if (tn_scan_reserve(s, (void *)&(list)->items, (list)->count, &(list)->capacity,           \
                            sizeof pushed_))                                                       \
            (list)->items[(list)->count++] = pushed_;                                              \
    } while (0)

/* The value of a hexadecimal digit, or -1. */
static inline int tn_hex_digit(int c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    c |= 0x20;
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* parse_types.c */
const tn_mlir_type *tn_parse_type(tn_scanner *s);
/* One type, or several in parentheses. */
void tn_parse_result_types(tn_scanner *s, tn_mlir_types *types);

/* parse_attrs.c */
tn_mlir_attr tn_parse_attr(tn_scanner *s);
/* @name, or @module::@name */
tn_mlir_attr tn_parse_symbol(tn_scanner *s);
/* Appends the entries of {...}. */
void tn_parse_dict(tn_scanner *s, tn_mlir_attrs *attrs);
/* An optional loc(...), reduced to the first name in it. */
tn_mlir_attr tn_parse_location(tn_scanner *s);

#endif
