/* Writes the lite dialect as a TFLite or Circle file, from the tables that the reader uses. */
#ifndef TN_FORMATS_LITE_WRITE_H
#define TN_FORMATS_LITE_WRITE_H

#include "ir/graph.h"
#include "lite/types.h"

/* Fills `out`, which must be empty. The module need not be one that Tenon can run. A type,
 * operator or scheme that the format lacks is TN_UNSUPPORTED, and the error names its tensor or
 * node. Buffers go after the FlatBuffer if they would not fit in it, or if `buffers_outside`. */
tn_status tn_write_lite(const tn_module *module, tn_lite_format format, bool buffers_outside,
                        tn_buffer *out, tn_error *err);

#endif
