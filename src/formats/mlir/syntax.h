/* MLIR text as a tree of operations, before any of it is given a meaning. Reading takes two stages
 * because a file may use a function, a location or a resource before it defines it. */
#ifndef TN_FORMATS_MLIR_SYNTAX_H
#define TN_FORMATS_MLIR_SYNTAX_H

#include <string.h>

#include "base/name_map.h"
#include "ir/graph.h"

/* A position in the text. Lines and columns count from 1. */
typedef struct tn_mlir_place {
    const char *at;
    size_t line, column;
} tn_mlir_place;

enum {
    TN_MLIR_DYNAMIC = -1, /* a size written '?' */
    TN_MLIR_UNRANKED = -1 /* the rank of tensor<*x...> */
};

typedef enum tn_mlir_type_kind {
    TN_MLIR_FOREIGN_TYPE, /* well formed, but nothing that TOSA has */
    TN_MLIR_ELEMENT_TYPE,
    TN_MLIR_TENSOR_TYPE, /* !tosa.shape<n> too, as n elements of TN_SHAPE */
    TN_MLIR_FUNCTION_TYPE,
} tn_mlir_type_kind;

typedef struct tn_mlir_types {
    const struct tn_mlir_type **items;
    size_t count, capacity;
} tn_mlir_types;

typedef struct tn_mlir_type {
    tn_mlir_type_kind kind;
    tn_mlir_place place;
    size_t length; /* of its text */
    tn_dtype dtype;
    tn_quant quant;
    uint8_t block_size;
    tn_mlir_place block_scales; /* of a constant: where their list starts; else zeroed */
    int rank;
    const int64_t *dims;
    tn_mlir_types inputs, results;
} tn_mlir_type;

typedef enum tn_mlir_attr_kind {
    TN_MLIR_OPAQUE,   /* a unit attribute, or one whose contents do not matter here */
    TN_MLIR_NUMBER,   /* true and false too. It is converted later, when its type is known */
    TN_MLIR_STRING,   /* a location with a name too, and a symbol, whose items are modules */
    TN_MLIR_WORD,     /* a member of an enumeration */
    TN_MLIR_TYPE,     /* in `type` */
    TN_MLIR_LIST,     /* [...] and array<...> */
    TN_MLIR_DICT,     /* its items have names */
    TN_MLIR_DENSE,    /* `place` is where the elements start */
    TN_MLIR_SPARSE,   /* `place` is where the indices start */
    TN_MLIR_RESOURCE, /* `text` is the resource's name */
    TN_MLIR_ALIAS,    /* a location that is defined further on, named by `text` */
} tn_mlir_attr_kind;

typedef struct tn_mlir_attrs {
    struct tn_mlir_attr *items;
    size_t count, capacity;
} tn_mlir_attrs;

typedef struct tn_mlir_attr {
    tn_mlir_attr_kind kind;
    tn_mlir_place place;
    const char *name; /* within a dictionary */
    const char *text; /* followed by a NUL */
    size_t length;
    const tn_mlir_type *type; /* NULL when none is written */
    tn_mlir_attrs items;
} tn_mlir_attr;

/* A use (%name#number) or a definition (%name:number, or %name: type for a block's argument). */
typedef struct tn_mlir_name {
    const char *text;
    size_t number;
    tn_mlir_place place;
    const tn_mlir_type *type;
} tn_mlir_name;

typedef struct tn_mlir_names {
    tn_mlir_name *items;
    size_t count, capacity;
} tn_mlir_names;

/* TOSA's regions have one block each, so the two are one thing here. */
typedef struct tn_mlir_region {
    tn_mlir_names arguments;
    struct tn_mlir_op *first;
} tn_mlir_region;

/* The custom and the generic syntax of an operation give the same tn_mlir_op. */
typedef struct tn_mlir_op {
    const char *name;
    tn_mlir_place place;
    tn_mlir_names results, operands;
    tn_mlir_types operand_types, result_types;
    tn_mlir_attrs attrs;
    tn_mlir_region regions[2];
    size_t region_count;
    tn_mlir_attr location;
    tn_value *constant; /* once it is made, so that each call of a function shares it */
    bool is_called;
    const struct tn_mlir_op *parent; /* whose region it is in; NULL at the top */
    struct tn_mlir_op *next;
} tn_mlir_op;

typedef struct tn_mlir_file {
    tn_bytes text;
    tn_mlir_region top;
    tn_name_map aliases;   /* "#name" to a tn_mlir_attr, "!name" to a tn_mlir_type */
    tn_name_map resources; /* a name to the tn_mlir_place of its hexadecimal string */
    bool has_old_names, has_old_counts, has_new_constants; /* signs of its age */
} tn_mlir_file;

/* Notes what an operation says of the file's age. */
void tn_mlir_date(tn_mlir_file *file, const tn_mlir_op *op);

/* Whether it is from before TOSA 1.0. Too few operands alone may be a mistake in a newer file. */
static inline bool tn_mlir_is_old(const tn_mlir_file *file)
{
    return file->has_old_names || (file->has_old_counts && !file->has_new_constants);
}

/* The tree lives in `arena` and points into `text`. */
tn_status tn_mlir_parse(tn_arena *arena, tn_bytes text, tn_mlir_file *file, tn_error *err);

static inline bool tn_mlir_is(const tn_mlir_op *op, const char *name)
{
    return strcmp(op->name, name) == 0;
}

/* NULL when absent. */
const tn_mlir_attr *tn_mlir_find(const tn_mlir_attrs *attrs, const char *name);

#endif
