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
    size_t function; /* its place among those that tn_mlir_read_all gives */
} tn_mlir_read_options;

/* Reads one function. The module borrows nothing from `file` and is not yet checked. Errors start
 * with a line and a column. `options` may be NULL. */
tn_status tn_mlir_read(tn_bytes file, const tn_mlir_read_options *options, tn_module **out_module,
                       tn_error *err);

typedef struct tn_mlir_function {
    const char *name; /* "inner::name" in a nested module */
    tn_module *module;
    const tn_error *failure; /* NULL if it could be read */
} tn_mlir_function;

/* The entry comes first: the outermost `main`, or else the first public function. Then come the
 * other public ones, and then the private ones that nothing calls. Their modules share data. */
typedef struct tn_mlir_functions {
    tn_mlir_function *items;
    size_t count, public_count;
    bool is_old; /* the text is in the dialect from before TOSA 1.0 */
} tn_mlir_functions;

/* Fails if the entry cannot be read. Whatever the result, the caller frees the modules. */
tn_status tn_mlir_read_all(tn_bytes file, tn_arena *arena, tn_mlir_functions *out_functions,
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
