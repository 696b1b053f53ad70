/* Facts about element types, and access to one element of any type. */
#ifndef TN_BASE_DTYPE_H
#define TN_BASE_DTYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tenon/base.h>

enum {
    TN_DTYPE_COUNT = TN_OPAQUE + 1
};

const char *tn_dtype_label(tn_dtype dtype); /* NumPy's name where it has one */
size_t tn_dtype_size(tn_dtype dtype);       /* bytes in memory */
int tn_dtype_bits(tn_dtype dtype);
bool tn_dtype_is_integer(tn_dtype dtype); /* signed or unsigned, and shape; not bool */
bool tn_dtype_is_unsigned(tn_dtype dtype);
bool tn_dtype_is_float(tn_dtype dtype);

/* The range of an integer type or bool. That of uint64 stops at INT64_MAX. */
int64_t tn_dtype_min(tn_dtype dtype);
int64_t tn_dtype_max(tn_dtype dtype);

/* Element `index` of an integer or bool array. Storing wraps to the type's bits. */
int64_t tn_load_int(tn_dtype dtype, const void *data, size_t index);
void tn_store_int(tn_dtype dtype, void *data, size_t index, int64_t value);

#endif
