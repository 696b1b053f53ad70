/* Text as editors save it: UTF-8, or UTF-16 after its byte-order mark. */
#ifndef TN_TOOLS_TEXT_H
#define TN_TOOLS_TEXT_H

#include <jansson.h>

#include "base/arena.h"
#include "base/buffer.h"

/* Gives UTF-8 without a mark. A failed download, such as a web page, is refused by name. */
tn_status tn_text_decode(tn_arena *arena, tn_bytes text, char **out_text, tn_error *err);
/* `flags` are Jansson's. */
tn_status tn_text_parse_json(tn_bytes bytes, size_t flags, json_t **out_json, tn_error *err);

#endif
