/* The TOSA dialect of MLIR, as text. */
#ifndef TN_FORMATS_MLIR_MLIR_H
#define TN_FORMATS_MLIR_MLIR_H

#include "ir/graph.h"

/* True of bytecode too, so that the reader can say how to convert it. */
bool tn_mlir_recognise(tn_bytes file);

/* Zeroed options give the defaults. */
typedef struct tn_mlir_read_options {
    /* For the first inputs. Without one, a size written '?' is 1 and an unranked input a scalar. */
    const tn_shape *const *input_shapes; /* an item may be NULL */
    size_t input_shape_count;
} tn_mlir_read_options;

/* Reads the function `main`, or else the first public one. The module borrows nothing from `file`
 * and is not yet checked. Errors start with a line and a column. `options` may be NULL. */
tn_status tn_mlir_read(tn_bytes file, const tn_mlir_read_options *options, tn_module **out_module,
                       tn_error *err);

/* Zeroed options give the generic syntax, which is the same in every MLIR release. */
typedef struct tn_mlir_write_options {
    bool custom_syntax;   /* as MLIR 24 prints it */
    bool quantized_types; /* !quant.uniform for values that have scales, and not plain integers */
} tn_mlir_write_options;

/* Appends a checked module that uses standard operators alone. */
tn_status tn_mlir_write(const tn_module *module, const tn_mlir_write_options *options,
                        tn_buffer *out, tn_error *err);

#endif
