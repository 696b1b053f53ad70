/* Writes a .tosa file of any version. */
#ifndef TN_FORMATS_TOSA_WRITER_H
#define TN_FORMATS_TOSA_WRITER_H

#include "tosa/versions/version.h"

typedef struct tn_tosa_write_options {
    tn_tosa_version version;
    /* If the constants take more bytes than this, the large ones go beyond the FlatBuffer. 0 means
     * as many as it can hold. */
    uint64_t most_inline;
} tn_tosa_write_options;

/* Appends the file to `out`, which must be empty. The module must be in that version's form: see
 * lower/versions/standard.h and downgrade.h. An operator, a type or a number that the version
 * cannot store is TN_UNSUPPORTED. Names are kept where they are unique. */
tn_status tn_write_tosa(const tn_module *module, const tn_tosa_write_options *options,
                        tn_buffer *out, tn_error *err);

#endif
