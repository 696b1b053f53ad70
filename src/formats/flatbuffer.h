/* A bounds-checked FlatBuffer reader that needs no schema: a field is a slot number and a type.
 *
 * Failure is sticky. The first bad offset is kept in the reader's `status` and `err`; that read
 * and all later ones give defaults, absent tables and empty vectors. Check `status` once. */
#ifndef TN_FORMATS_FLATBUFFER_H
#define TN_FORMATS_FLATBUFFER_H

#include "base/buffer.h"

typedef enum tn_fb_type {
    TN_FB_BOOL,
    TN_FB_I8,
    TN_FB_U8,
    TN_FB_I16,
    TN_FB_U16,
    TN_FB_I32,
    TN_FB_U32,
    TN_FB_I64,
    TN_FB_U64,
    TN_FB_F32,
    TN_FB_F64,
    TN_FB_STRING,
    TN_FB_TABLE,
} tn_fb_type;

enum {
    TN_FB_MAX_PROBED_SLOTS = 64 /* how far to look for fields that no schema names */
};

typedef struct tn_fb_reader {
    tn_bytes file;
    tn_status status;
    tn_error *err;
    uint64_t work_left; /* so that tables which share their children cannot multiply the work */
} tn_fb_reader;

typedef struct tn_fb_table {
    tn_fb_reader *reader;
    size_t at; /* 0 when the table is absent; its fields then read as their defaults */
    size_t vtable, slot_count;
} tn_fb_table;

typedef struct tn_fb_vector {
    tn_fb_reader *reader;
    size_t at, count; /* `at` is 0 when the vector is absent */
    tn_fb_type type;
} tn_fb_vector;

size_t tn_fb_size(tn_fb_type type);
bool tn_fb_has_identifier(tn_bytes file, const char *identifier);

/* Starts `reader` on the file and returns the root table. */
tn_fb_table tn_fb_open(tn_fb_reader *reader, tn_bytes file, tn_error *err);

/* Counts `work` that the caller will do on the data at byte `at`. Too much in all is damage. */
bool tn_fb_spend(tn_fb_reader *reader, uint64_t at, uint64_t work);

bool tn_fb_has(tn_fb_table table, int slot);
/* Where in the file a field lies; 0 if it is absent. */
size_t tn_fb_field_at(tn_fb_table table, int slot);
/* The first slot from `first` on that holds a field, or -1. */
int tn_fb_next_field(tn_fb_table table, int first);
/* The bytes from a field to the next one or to the table's end; 0 if it is absent. Writers put no
 * padding after a one-byte field, so this tells a bool from a wider type. */
size_t tn_fb_field_room(tn_fb_table table, int slot);
int64_t tn_fb_int(tn_fb_table table, int slot, tn_fb_type type, int64_t fallback);
double tn_fb_float(tn_fb_table table, int slot, tn_fb_type type, double fallback);
/* Points into the file; "" when absent. */
const char *tn_fb_string(tn_fb_table table, int slot);
tn_fb_table tn_fb_child(tn_fb_table table, int slot);
tn_fb_vector tn_fb_list(tn_fb_table table, int slot, tn_fb_type item_type);

/* An index past the end is a failure like any other. */
int64_t tn_fb_int_at(tn_fb_vector vector, size_t index);
double tn_fb_float_at(tn_fb_vector vector, size_t index);
const char *tn_fb_string_at(tn_fb_vector vector, size_t index);
tn_fb_table tn_fb_table_at(tn_fb_vector vector, size_t index);
/* A vector of scalars as it lies in the file: little-endian, and perhaps not aligned. */
tn_bytes tn_fb_bytes(tn_fb_vector vector);

/* Data stored beyond the FlatBuffer, by its offset from the start of the file. */
tn_bytes tn_fb_range(tn_fb_reader *reader, uint64_t offset, uint64_t size);

#endif
