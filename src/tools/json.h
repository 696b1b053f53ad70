/* What readers and writers of JSON share. A json_t is NULL when memory has run out. */
#ifndef TN_TOOLS_JSON_H
#define TN_TOOLS_JSON_H

#include <jansson.h>

#include "base/buffer.h"
#include "tosa/check.h"

/* For a program's start: Jansson then allocates as the library does, within its limits. */
void tn_json_use_library_heap(void);
/* `flags` are Jansson's. */
tn_status tn_json_parse(tn_bytes text, size_t flags, json_t **out_json, tn_error *err);

/* A string, whether or not `text` is valid UTF-8. */
json_t *tn_json_text(const char *text);
/* JSON has no infinity or NaN, so those become null. */
json_t *tn_json_number(double number);
json_t *tn_json_shape(const tn_shape *shape);
json_t *tn_json_needs(const tn_tosa_needs *needs);

/* Appends `item` and gives `array` back, or releases both and gives NULL. Either may be NULL. */
json_t *tn_json_push(json_t *array, json_t *item);
/* Appends the text of `json`, in ASCII, and releases it. A NULL `json` fails the buffer. */
void tn_json_print(tn_buffer *out, json_t *json, size_t flags);

#endif
