/* What write.c takes from write_values.c: the text of strings, numbers, types and constants. */
#ifndef TN_FORMATS_MLIR_WRITER_H
#define TN_FORMATS_MLIR_WRITER_H

#include "formats/mlir/mlir.h"

typedef struct tn_mlir_writer {
    tn_buffer *out;
    const tn_mlir_write_options *options;
    struct written {
        size_t number, region; /* its name is %number within that region */
        bool is_resource;
    } * values; /* by id */
    size_t next_number, region, region_count, nodes_left;
    int depth;
    tn_status status;
    tn_error *err;
} tn_mlir_writer;

#define PUT(w, ...) tn_buffer_printf((w)->out, __VA_ARGS__)

/* Keeps the first failure. `node` may be NULL. */
void tn_mlir_refuse(tn_mlir_writer *w, const tn_node *node, tn_status status, const char *what);
void tn_mlir_put_escaped(tn_mlir_writer *w, const void *text, size_t length);
void tn_mlir_put_string(tn_mlir_writer *w, const void *text, size_t length);
void tn_mlir_put_number(tn_mlir_writer *w, tn_dtype dtype, const void *data, size_t index);
/* "" after a failure, for a type that MLIR lacks. */
const char *tn_mlir_element_name(tn_mlir_writer *w, tn_dtype dtype);
/* The type of a constant's elements is `plain`: no scales, and a shape as a tensor. */
void tn_mlir_put_type(tn_mlir_writer *w, const tn_value *value, bool plain);
void tn_mlir_put_types(tn_mlir_writer *w, tn_value *const *values, size_t count);
void tn_mlir_put_signature(tn_mlir_writer *w, tn_value *const *inputs, size_t input_count,
                           tn_value *const *outputs, size_t output_count);
/* dense<...> or dense_resource<...>, with its type. */
void tn_mlir_put_elements(tn_mlir_writer *w, const tn_value *value);
/* The end of the file, with the contents of each dense_resource. */
void tn_mlir_put_resources(tn_mlir_writer *w, const tn_module *module);

#endif
