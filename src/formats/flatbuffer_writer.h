/* Writes a FlatBuffer from its end towards its start, so children are made before their parents.
 * A zeroed writer is ready. Failure is sticky, and tn_fb_finish reports it. */
#ifndef TN_FORMATS_FLATBUFFER_WRITER_H
#define TN_FORMATS_FLATBUFFER_WRITER_H

#include "formats/flatbuffer.h"

enum {
    TN_FB_MAX_SLOTS = 24
};

/* A finished object, by its distance from the end of the file. 0 means none. */
typedef uint32_t tn_fb_ref;

typedef struct tn_fb_writer {
    uint8_t *memory; /* the contents lie at its end */
    size_t size, capacity, alignment;
    tn_status status;
    tn_fb_ref recent_vtables[32];
    size_t vtable_count;
} tn_fb_writer;

/* A table being put together. It touches no writer, so children can be made at any time. */
typedef struct tn_fb_draft {
    struct {
        uint64_t bits;
        uint8_t size; /* 0 when unset */
        bool is_ref;
    } slots[TN_FB_MAX_SLOTS];
} tn_fb_draft;

/* As FlatBuffers' own writers do, these leave out a value that equals the schema's default. */
void tn_fb_put_int(tn_fb_draft *draft, int slot, tn_fb_type type, int64_t value, int64_t fallback);
void tn_fb_put_float(tn_fb_draft *draft, int slot, tn_fb_type type, double value, double fallback);
void tn_fb_put_ref(tn_fb_draft *draft, int slot, tn_fb_ref child);

tn_fb_ref tn_fb_write_table(tn_fb_writer *writer, const tn_fb_draft *draft);
tn_fb_ref tn_fb_write_string(tn_fb_writer *writer, const char *text);
/* A vector of `count` items already in their stored form, starting at a multiple of `alignment`. */
tn_fb_ref tn_fb_write_raw(tn_fb_writer *writer, tn_fb_type type, const void *items, size_t count,
                          size_t alignment);
tn_fb_ref tn_fb_write_ints(tn_fb_writer *writer, tn_fb_type type, const int64_t *items,
                           size_t count);
tn_fb_ref tn_fb_write_floats(tn_fb_writer *writer, tn_fb_type type, const double *items,
                             size_t count);
tn_fb_ref tn_fb_write_refs(tn_fb_writer *writer, const tn_fb_ref *items, size_t count);
/* Changes a byte that has been written. */
void tn_fb_patch_byte(tn_fb_writer *writer, tn_fb_ref at, uint8_t value);

/* Appends the file to `out` and frees the writer. `identifier` may be NULL.
 * TN_LIMIT means that it would pass FlatBuffers' 2 GiB. */
tn_status tn_fb_finish(tn_fb_writer *writer, tn_fb_ref root, const char *identifier, tn_buffer *out,
                       tn_error *err);
void tn_fb_writer_free(tn_fb_writer *writer);

#endif
