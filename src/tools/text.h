/* Text as editors save it: UTF-8, or UTF-16 after its byte-order mark. */
#ifndef TN_TOOLS_TEXT_H
#define TN_TOOLS_TEXT_H

#include <jansson.h>

#include "base/arena.h"
#include "base/buffer.h"

bool tn_is_utf16(tn_bytes text);
/* Gives valid UTF-8 without a mark. No other encoding is guessed at, and a failed download, such as
 * a web page, is refused by name. */
tn_status tn_text_decode(tn_arena *arena, tn_bytes text, char **out_text, tn_error *err);
/* `flags` are Jansson's. */
tn_status tn_text_parse_json(tn_bytes bytes, size_t flags, json_t **out_json, tn_error *err);

/* These cut the text in place. */
char *tn_trim(char *text);
/* Takes any line ending, and moves *text to the next line. */
char *tn_take_line(char **text);
/* The next field of a line of CSV, trimmed and unquoted. *line becomes NULL after the last. */
char *tn_take_field(char **line, char delimiter);

#endif
