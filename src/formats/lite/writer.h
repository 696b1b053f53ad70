/* What the parts of the writer share. */
#ifndef TN_FORMATS_LITE_WRITER_H
#define TN_FORMATS_LITE_WRITER_H

#include "base/name_map.h"
#include "formats/lite/schema.h"

enum {
    TN_LITE_BUFFER_ALIGNMENT = 16 /* that both schemas ask for */
};

/* Objects that are written once, however often they are named. */
typedef struct tn_lite_pool {
    tn_name_map by_key;
    tn_fb_ref *items;
    size_t count, capacity;
} tn_lite_pool;

typedef struct tn_lite_writer {
    const tn_module *module;
    tn_lite_format format;
    tn_fb_writer file;
    tn_builder scratch; /* on a module of its own: memory, and the first failure */
    tn_lite_pool buffers, codes;

    /* Where the copy of the source's FlatBuffer starts, or 0. See tn_lite_keep_source. */
    tn_fb_ref source;

    /* The tensors of the graph being written, and by value id, 1 + the index among them. */
    const tn_value **tensors;
    size_t tensor_count;
    int64_t *places;
    uint32_t first_value; /* the id of that graph's tensor 0 in the source file */

    /* Data that goes after the FlatBuffer. `outside_end` is 0 if none does. */
    tn_bytes *outside;
    size_t outside_count, outside_capacity;
    uint64_t outside_end;
} tn_lite_writer;

static inline const char *tn_lite_format_title(tn_lite_format format)
{
    return format == TN_LITE_FORMAT_CIRCLE ? "Circle" : "TFLite";
}

/* A file does not say whether a field is a number or leads to more data, so a table with a field
 * that Tenon does not know cannot be built again. Such a model's FlatBuffer is copied whole into
 * the new one, which then points into the copy for those tables and for the weights. */
void tn_lite_keep_source(tn_lite_writer *w);
/* What lies at this position of the source, in that copy. */
tn_fb_ref tn_lite_kept(tn_lite_writer *w, size_t at);

/* Puts `bytes` in a table: as a list at `slot`, or as an offset and a size from `offset_slot`. */
void tn_lite_put_data(tn_lite_writer *w, tn_fb_draft *draft, int slot, int offset_slot,
                      tn_bytes bytes);
/* The index of a buffer that holds `bytes`, which must outlive the writer. */
int64_t tn_lite_buffer_index(tn_lite_writer *w, tn_bytes bytes);
/* The index of `key`. If the key is new, *is_new is set and the caller fills that item. */
int64_t tn_lite_pool_index(tn_lite_writer *w, tn_lite_pool *pool, const char *key, bool *is_new);

/* Gives a value its index among the graph's tensors, if it has none yet. -1 for NULL. */
int64_t tn_lite_tensor_index(tn_lite_writer *w, const tn_value *value);
/* The value's TensorType in the target. */
int tn_lite_type_code(tn_lite_writer *w, const tn_value *value);

tn_fb_ref tn_lite_write_tensor(tn_lite_writer *w, const tn_value *value);
tn_fb_ref tn_lite_write_operator(tn_lite_writer *w, const tn_node *node);
tn_fb_ref tn_lite_write_tensor_list(tn_lite_writer *w, tn_value *const *values, size_t count);

#endif
