/* Reads a .tosa file of any version. */
#ifndef TN_FORMATS_TOSA_READER_H
#define TN_FORMATS_TOSA_READER_H

#include "tosa/versions/version.h"

/* Gives a module that borrows from `file`. It follows docs/architecture.md, except that before 1.0
 * each node has the operands and attributes of its version, for lower/versions/upgrade.h to bring
 * up to date. Only the structure is checked: names, sizes, and that the nodes have an order.
 *
 * `path` is where the file lies, or "". 0.22 kept constants in .npy files beside it. */
tn_status tn_read_tosa(tn_bytes file, const char *path, tn_tosa_version version,
                       tn_module **out_module, tn_error *err);

#endif
