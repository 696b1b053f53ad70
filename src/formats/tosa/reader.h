/* Reads a .tosa file of any version. */
#ifndef TN_FORMATS_TOSA_READER_H
#define TN_FORMATS_TOSA_READER_H

#include "tosa/versions/version.h"

typedef struct tn_tosa_read_options {
    tn_tosa_version version;
    const char *path; /* where the file lies, or "": 0.22 kept constants in .npy files beside it */
    /* For the sizes that the inputs leave open, which are otherwise 1. An item may be NULL. */
    const tn_shape *const *input_shapes;
    size_t input_shape_count;
} tn_tosa_read_options;

/* Gives a module that borrows from `file`. It follows docs/architecture.md, except that before 1.0
 * each node has the operands and attributes of its version, for lower/versions/upgrade.h to bring
 * up to date. Only the structure is checked: names, sizes, and that the nodes have an order. */
tn_status tn_read_tosa(tn_bytes file, const tn_tosa_read_options *options, tn_module **out_module,
                       tn_error *err);

#endif
