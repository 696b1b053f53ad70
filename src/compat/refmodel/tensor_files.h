/* How Arm's tools keep each element type in a .npy file, which has changed between releases. */
#ifndef TN_COMPAT_REFMODEL_TENSOR_FILES_H
#define TN_COMPAT_REFMODEL_TENSOR_FILES_H

#include "base/file_set.h"
#include "tosa/versions/version.h"

typedef struct tn_tensor_form {
    tn_dtype dtype;
    tn_shape shape;
    tn_tosa_version version;
    bool precise; /* floats are doubles in memory, and are written so */
    bool strict; /* a file must have this shape and this version's type, not just enough elements */
} tn_tensor_form;

/* A sound file of the wrong type or shape is TN_BAD_ARGUMENT. Errors start with the path. */
tn_status tn_read_tensor_file(const char *path, const tn_tensor_form *form, void *data,
                              tn_error *err);
tn_status tn_write_tensor_file(tn_file_set *results, const char *path, const tn_tensor_form *form,
                               const void *data, tn_error *err);

/* The type of the elements in memory. */
tn_dtype tn_held_dtype(const tn_tensor_form *form);

#endif
