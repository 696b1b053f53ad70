/* Moves a FlatBuffer table of options to and from a node's attributes, driven by rows of data. */
#ifndef TN_FORMATS_FLATBUFFER_FIELDS_H
#define TN_FORMATS_FLATBUFFER_FIELDS_H

#include "formats/flatbuffer_writer.h"
#include "ir/builder.h"

/* A list of fields ends with a row whose name is NULL. A list of U8 is a TN_ATTR_BYTES. */
typedef struct tn_fb_field {
    const char *name;
    int slot;
    tn_fb_type type; /* a scalar type, or TN_FB_STRING */
    bool is_list;
    double fallback;
} tn_fb_field;

/* Scalars are always set, to their default if need be; absent lists and strings stay absent. */
void tn_fb_read_fields(tn_builder *b, tn_fb_table table, const tn_fb_field *fields,
                       tn_attrs *attrs);
/* The first slot past those of `fields` that holds a field, or -1. */
int tn_fb_unknown_field(tn_fb_table table, const tn_fb_field *fields);
/* Absent attributes are left out. */
void tn_fb_put_fields(tn_fb_writer *writer, tn_fb_draft *draft, const tn_fb_field *fields,
                      const tn_attrs *attrs);

#endif
