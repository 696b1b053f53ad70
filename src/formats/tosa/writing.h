/* What the parts of the writer share. Failure is sticky, as in the builder. */
#ifndef TN_FORMATS_TOSA_WRITING_H
#define TN_FORMATS_TOSA_WRITING_H

#include "base/name_map.h"
#include "formats/flatbuffer_writer.h"
#include "formats/tosa/wire.h"

typedef struct tn_ref_list {
    tn_fb_ref *items;
    size_t count, capacity;
} tn_ref_list;

/* A value as the block being written has it. */
typedef struct tn_listed {
    const tn_graph *graph;
    tn_fb_ref name;
} tn_listed;

typedef struct tn_writing {
    tn_fb_writer fb;
    tn_tosa_version version;
    tn_status status;
    tn_error *err;
    tn_arena arena;
    const tn_node *node; /* named in errors; may be NULL */

    tn_name_map names_taken;
    const char **value_names, **graph_names; /* by id */
    tn_listed *listed;                       /* by value id */
    tn_ref_list operators, tensors, shapes;  /* of the block being written */
    uint64_t features;

    uint64_t beyond_end; /* of the constants after the FlatBuffer; 0 if all lie within */
    tn_buffer *beyond;   /* the file that those go into; NULL while measuring */
} tn_writing;

/* "TOSA 0.30 " is put before the message. */
void tn_cannot_write(tn_writing *w, const char *format, ...) TN_PRINTF(2, 3);

/* write_attributes.c */
tn_fb_ref tn_write_attributes(tn_writing *w, const tn_wire_row *fields, const tn_node *node);

#endif
