/* What the parts of the reader share. */
#ifndef TN_FORMATS_TOSA_READING_H
#define TN_FORMATS_TOSA_READING_H

#include "base/name_map.h"
#include "formats/tosa/reader.h"
#include "formats/tosa/wire.h"
#include "ir/builder.h"

/* A block being read. It sees the names of the blocks around it. */
typedef struct tn_scope {
    const struct tn_scope *outer;
    tn_fb_table block;
    tn_name_map values;
    uint32_t first_id; /* values before it belong to outer blocks */
    int depth;
} tn_scope;

typedef struct tn_reading {
    tn_builder b;
    tn_fb_reader fb; /* shares its error with the builder; tn_reading_ok joins their statuses */
    tn_tosa_version version;
    const char *path;
    tn_arena scratch;
    tn_name_map blocks; /* to tn_fb_table, by region name or else by block name */
    tn_name_map variables;
    tn_name_map input_shapes; /* the entry's inputs, to the shapes given; rank -1 for none */
    bool has_open_input;
} tn_reading;

/* Call before reporting a failure, so that damage to the file is what the user is told of. */
static inline bool tn_reading_ok(tn_reading *r)
{
    return tn_build_check(&r->b, r->fb.status);
}

/* Fails the reading, unless it has failed. */
#define TN_READ_FAIL(r, ...) (tn_reading_ok(r), tn_build_fail(&(r)->b, __VA_ARGS__))

/* read_tensors.c */
void tn_read_tensors(tn_reading *r, tn_scope *scope);
/* The meaning of an enum's code. One that the version lacks fails the reading, naming `what`. */
int tn_read_enum(tn_reading *r, const tn_wire_row *rows, int64_t code, const char *what);

/* read_side_file.c: fills a constant from the .npy file that `name` names. */
void tn_read_side_file(tn_reading *r, tn_bytes name, tn_value *constant);

/* read_attributes.c: a graph stays a string attribute, its name. */
void tn_read_attributes(tn_reading *r, tn_fb_table table, const tn_wire_row *fields,
                        const tn_value *first_input, tn_attrs *attrs);

/* open_sizes.c */
void tn_find_open_inputs(tn_reading *r, tn_fb_table entry, const tn_tosa_read_options *options);
/* Puts the shape given for an input of the entry in place of the file's, which must allow it. */
void tn_bind_input_shape(tn_reading *r, const char *name, bool is_unranked, tn_shape *shape);
/* Infers each shape from the graph's inputs. */
void tn_close_graph(tn_builder *b, tn_graph *graph);

/* link.c */
/* Makes the outer values that a node's graphs read into inputs of the node and of its graphs.
 * `first_id` is that of the first value made for those graphs. */
void tn_capture_outer_values(tn_builder *b, tn_node *node, uint32_t first_id);
/* Puts b->graph's nodes after those they read from, keeping the file's order where it is one. */
void tn_order_nodes(tn_builder *b, uint32_t first_id);

/* As tn_value's open_axes. */
uint32_t tn_open_axes_of(tn_fb_table tensor);

#endif
