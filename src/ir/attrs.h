/* A node's attributes, under the names that its specification or schema gives them. Being data,
 * they let readers, writers and printers work from tables, with no code for each operator. */
#ifndef TN_IR_ATTRS_H
#define TN_IR_ATTRS_H

#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"

struct tn_graph;

typedef enum tn_attr_kind {
    TN_ATTR_INT, /* also booleans, enums, and a tn_dtype */
    TN_ATTR_FLOAT,
    TN_ATTR_INTS,
    TN_ATTR_FLOATS,
    TN_ATTR_BYTES,
    TN_ATTR_STRING,
    TN_ATTR_GRAPH,
} tn_attr_kind;

typedef struct tn_attr {
    const char *name; /* borrowed: a literal or a table's entry */
    tn_attr_kind kind;
    size_t count; /* of a list, of bytes, or of a string's characters */
    union {
        int64_t integer;
        double real;
        const int64_t *integers;
        const double *reals;
        const uint8_t *bytes;
        const char *string;
        struct tn_graph *graph;
    };
} tn_attr;

typedef struct tn_attrs {
    tn_attr *items;
    size_t count, capacity;
} tn_attrs;

typedef struct tn_ints {
    const int64_t *items;
    size_t count;
} tn_ints;

/* NULL when absent. */
const tn_attr *tn_attr_find(const tn_attrs *attrs, const char *name);
void tn_attr_remove(tn_attrs *attrs, const char *name);

/* An attribute that is absent, or of another kind, reads as 0, empty, "" or NULL. */
int64_t tn_attr_int(const tn_attrs *attrs, const char *name);
double tn_attr_float(const tn_attrs *attrs, const char *name);
tn_ints tn_attr_ints(const tn_attrs *attrs, const char *name);
tn_bytes tn_attr_bytes(const tn_attrs *attrs, const char *name);
const char *tn_attr_string(const tn_attrs *attrs, const char *name);
struct tn_graph *tn_attr_graph(const tn_attrs *attrs, const char *name);

#endif
