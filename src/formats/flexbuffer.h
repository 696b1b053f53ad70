/* A bounds-checked reader for as much of FlexBuffers as operators' options use: one flat map.
 * Options may be in any encoding, so bytes that are no such map are not an error. */
#ifndef TN_FORMATS_FLEXBUFFER_H
#define TN_FORMATS_FLEXBUFFER_H

#include "base/buffer.h"

typedef struct tn_flex_map {
    tn_bytes bytes;
    size_t count;
    size_t values_at, value_width, keys_at, key_width;
} tn_flex_map;

/* An empty map unless the root is one. */
tn_flex_map tn_flex_root_map(tn_bytes bytes);
/* Whether entry `index`, which is below the count, is a number or a boolean under a short key. */
bool tn_flex_number_at(const tn_flex_map *map, size_t index, const char **key, double *number);
/* Whether `key` holds a typed vector of exactly `count` integers. */
bool tn_flex_ints(const tn_flex_map *map, const char *key, int64_t *items, size_t count);
/* Whether `key` holds this string. */
bool tn_flex_is_text(const tn_flex_map *map, const char *key, const char *text);

#endif
