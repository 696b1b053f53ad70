/* What the parts of the TFLite and Circle reader share. */
#ifndef TN_FORMATS_LITE_READER_H
#define TN_FORMATS_LITE_READER_H

#include "formats/lite/schema.h"

typedef struct tn_lite_reader {
    tn_builder b;
    tn_fb_reader file;
    /* Apart from the builder's: damage to the bytes is the cause of whatever else goes wrong. */
    tn_error file_error;
    tn_lite_format format;
    tn_fb_vector buffers, codes;
    tn_lite_model *model;
} tn_lite_reader;

static inline bool tn_lite_reader_ok(const tn_lite_reader *r)
{
    return r->b.status == TN_OK && r->file.status == TN_OK;
}

tn_ints tn_lite_read_ints(tn_lite_reader *r, tn_fb_table table, int slot, tn_fb_type type);
/* Data that lies after the FlatBuffer. */
tn_bytes tn_lite_read_outside(tn_lite_reader *r, uint64_t offset, uint64_t size);
tn_bytes tn_lite_read_buffer(tn_lite_reader *r, int64_t index);
/* Adds exactly one value to the module. */
void tn_lite_read_tensor(tn_lite_reader *r, tn_fb_table table);

const tn_lite_sparsity *tn_lite_read_sparsity(tn_lite_reader *r, tn_fb_table table);
/* The dense form of `value`, whose non-zero part is `elements`, or NULL after a failure. */
const void *tn_lite_make_dense(tn_builder *b, const tn_value *value,
                               const tn_lite_sparsity *sparsity, tn_bytes elements);

#endif
