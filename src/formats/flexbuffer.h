/* A bounds-checked reader for as much of FlexBuffers as operators' options use: a map of numbers.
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

#endif
