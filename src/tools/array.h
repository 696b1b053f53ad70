/* A tensor's contents on their way between a file and a model. */
#ifndef TN_TOOLS_ARRAY_H
#define TN_TOOLS_ARRAY_H

#include "ir/graph.h"

/* A zeroed tn_array is empty and may be freed. */
typedef struct tn_array {
    tn_dtype dtype;
    tn_shape shape;
    void *data; /* owned; dense, row-major, in the host's byte order */
    /* The file gave only a size for the type, as NumPy does for bfloat16 and the 8-bit floats.
     * `dtype` is then the unsigned integer of that size. */
    bool is_bits;
} tn_array;

/* Zeroed contents. */
tn_status tn_array_create(tn_dtype dtype, const tn_shape *shape, tn_array *array, tn_error *err);
/* Likewise for a tensor, with room for the scales of a block-scaled one after its elements. */
tn_status tn_array_create_for(const tn_value *tensor, tn_array *array, tn_error *err);
void tn_array_free(tn_array *array);

size_t tn_array_count(const tn_array *array);
size_t tn_array_bytes(const tn_array *array);

#endif
