/* What the parts of the emitter share. Each appends to the files; a failure is kept in `status`
 * or in a buffer, and tn_emit_plan looks once, at the end. */
#ifndef TN_EMIT_EMITTER_H
#define TN_EMIT_EMITTER_H

#include "base/name_map.h"
#include "emit/emit.h"
#include "plan/steps.h"

typedef struct tn_emitter {
    const tn_plan *plan;
    const tn_emit_options *options;
    const char *name, *upper_name;
    tn_emitted *out;
    tn_arena arena;
    tn_status status;
    tn_error *err;

    bool uses[TN_KERNEL_COUNT];
    bool *printed_blocks;     /* by graph id */
    tn_buffer declarations;   /* of the weights, for the code */
    tn_buffer layers, blocks; /* the rest of the code */
    tn_name_map known_arrays, known_layers;
    size_t array_count, layer_count;
    bool has_math_header;
} tn_emitter;

/* Text (text.c). */

/* As printf, after which $ in the format stands for the name, and @ for the same in capitals. */
void tn_print(tn_emitter *e, tn_buffer *to, const char *format, ...) TN_PRINTF(3, 4);
/* Text from a model, made harmless for the inside of a comment. */
void tn_print_quoted(tn_buffer *to, const char *text);
/* A comment line that names the source layer. */
void tn_print_origin(tn_buffer *to, const char *indent, const tn_origin *origin);
/* Starts a file with a comment on what it holds and where it came from. */
tn_buffer *tn_start_file(tn_emitter *e, tn_emitted_file file, const char *contents);
/* The C type that holds an element. Types that C lacks are unsigned integers of their size. */
const char *tn_c_type(tn_dtype dtype);
void tn_print_element(tn_buffer *to, tn_dtype dtype, const void *data, size_t index);
/* Elements between braces, over as many lines as they take. */
void tn_print_elements(tn_buffer *to, tn_dtype dtype, const void *data, size_t bytes);
void tn_emit_out_of_memory(tn_emitter *e);

/* Puts an array among the weights, unless an equal one is there, and prints its name (weights.c).
 */
void tn_print_weights(tn_emitter *e, tn_buffer *to, tn_dtype dtype, const void *data, size_t bytes,
                      const tn_origin *origin, const char *role);

/* Defines the step's layer, unless an equal one is defined, and prints its address (layer.c). */
void tn_print_layer(tn_emitter *e, tn_buffer *to, const tn_step *step);

/* The interface (header.c). */

/* The plan's outputs are the model's, then the number of rows of each whose shape is a bound. */
typedef struct tn_port {
    const tn_value *value; /* with the user's name and scales */
    const char *label;     /* "input_0", "output_1_rows" */
    const char *upper_label;
    bool is_input;
    size_t index;     /* among the plan's inputs, or its outputs */
    const char *rows; /* the label of the port that counts this one's rows, or NULL */
    bool counts_rows;
} tn_port;

/* Inputs first. The list ends with a port that has no value. */
const tn_port *tn_list_ports(tn_emitter *e);
void tn_print_run_signature(tn_emitter *e, tn_buffer *to, const tn_port *ports);

/* The files. The code comes before the kernels, since it finds out which are used. */
void tn_emit_code(tn_emitter *e, const tn_port *ports);
void tn_emit_kernels(tn_emitter *e);
void tn_emit_header(tn_emitter *e, const tn_port *ports);
void tn_emit_selftest(tn_emitter *e, const tn_port *ports);
void tn_emit_main(tn_emitter *e, const tn_port *ports);

#endif
