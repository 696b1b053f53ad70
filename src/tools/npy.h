/* NumPy's .npy files: versions 1 to 3, either byte order, C or Fortran order. */
#ifndef TN_TOOLS_NPY_H
#define TN_TOOLS_NPY_H

#include "base/file.h"
#include "base/file_set.h"
#include "tools/array.h"

bool tn_is_npy(tn_bytes bytes);
/* False unless `bytes` starts with a whole header. */
bool tn_npy_shape(tn_bytes bytes, tn_shape *shape);

/* The array keeps the file's type, except that complex128 is rounded to complex64. It does not
 * borrow from `bytes`. */
tn_status tn_npy_parse(tn_bytes bytes, tn_array *array, tn_error *err);
/* The elements of an array of str or bytes. *out_texts is NULL for an array of anything else. */
tn_status tn_npy_parse_texts(tn_arena *arena, tn_bytes bytes, const char ***out_texts,
                             tn_shape *shape, tn_error *err);
/* Errors start with the path. */
tn_status tn_npy_read(const char *path, tn_array *array, tn_error *err);

/* Writes elements as they lie in memory: int4 as int8, int48 and shapes as int64, and the floats
 * that NumPy lacks as bare bits. `results` is NULL for a file on its own. */
tn_status tn_npy_write(tn_file_set *results, const char *path, tn_dtype dtype,
                       const tn_shape *shape, const void *data, tn_error *err);
/* Tenon's are those that were written as one of a set of results. */
tn_file_owner tn_npy_owner_of(const char *path);

#endif
