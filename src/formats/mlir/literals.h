/* Numbers and constant tensors, from their text to memory. */
#ifndef TN_FORMATS_MLIR_LITERALS_H
#define TN_FORMATS_MLIR_LITERALS_H

#include "formats/mlir/syntax.h"

/* Stores what tn_scan_number found as element `index` of `data`. An integer may take either the
 * signed or the unsigned range of its width, and a hexadecimal float is a bit pattern. Returns
 * false if the text is no value of the type. */
bool tn_mlir_store_number(tn_bytes text, tn_dtype dtype, void *data, size_t index);

/* Fills `data`, which is zeroed and has room for `shape`, from a dense or sparse attribute, or from
 * a resource that the file holds. */
tn_status tn_mlir_store_elements(tn_mlir_file *file, const tn_mlir_attr *attr, tn_dtype dtype,
                                 const tn_shape *shape, void *data, tn_error *err);
/* The same for the scales of `count` blocks. */
tn_status tn_mlir_store_scales(tn_mlir_file *file, const tn_mlir_place *list, size_t count,
                               void *data, tn_error *err);

/* The bytes that one element takes in a hexadecimal string. */
static inline size_t tn_mlir_stored_size(tn_dtype dtype)
{
    return dtype == TN_INT48 ? 6 : tn_dtype_size(dtype);
}

#endif
