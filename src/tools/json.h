/* What writers of JSON share. Each function gives NULL when memory runs out. */
#ifndef TN_TOOLS_JSON_H
#define TN_TOOLS_JSON_H

#include <jansson.h>

#include "ir/graph.h"

/* A string, whether or not `text` is valid UTF-8. */
json_t *tn_json_text(const char *text);
/* JSON has no infinity or NaN, so those become null. */
json_t *tn_json_number(double number);
json_t *tn_json_shape(const tn_shape *shape);

/* Appends `item` and gives `array` back, or releases both and gives NULL. Either may be NULL. */
json_t *tn_json_push(json_t *array, json_t *item);
/* Appends the text of `json`, in ASCII, and releases it. A NULL `json` fails the buffer. */
void tn_json_print(tn_buffer *out, json_t *json, size_t flags);

#endif
