/* Descriptions of the kernels' structs, from which the emitter prints their initialisers. */
#ifndef TN_EMIT_FIELDS_H
#define TN_EMIT_FIELDS_H

#include "base/dtype.h"
#include "kernels/job.h"

/* How many items a pointer leads to, given the step's whole layer. */
typedef size_t tn_item_counter(const void *layer);

typedef struct tn_field {
    const char *name;
    size_t offset, size, alignment;
    tn_dtype dtype;                /* of the numbers that it holds or leads to, or */
    const struct tn_struct *inner; /* of the structs */
    tn_item_counter *count;        /* for a pointer, which may be NULL */
} tn_field;

/* It lists every member, in order. */
typedef struct tn_struct {
    const char *name;
    size_t size;
    const tn_field *fields;
    size_t field_count;
} tn_struct;

/* NULL for a kernel that has no layer, or is not for firmware. */
const tn_struct *tn_layer_struct(tn_kernel_id kernel);
/* Whether the description leaves no room for a member that it does not list. */
bool tn_struct_is_whole(const tn_struct *description);

#endif
