/* What the files that turn the syntax tree into a module share. Failure is the builder's. */
#ifndef TN_FORMATS_MLIR_IMPORTER_H
#define TN_FORMATS_MLIR_IMPORTER_H

#include "formats/mlir/names.h"
#include "formats/mlir/syntax.h"
#include "ir/builder.h"

typedef struct tn_mlir_importer {
    tn_builder b;
    tn_mlir_file *file;
    tn_arena *scratch;
    tn_name_map modules, functions, variables; /* see symbols.c */
    tn_mlir_place place;                       /* where a failure is reported */
    bool placed;                               /* the failure's message has its own place already */
    int depth;
    size_t ops_left;     /* since calls can multiply the work */
    uint64_t bytes_left; /* since one number can stand for a whole tensor */
} tn_mlir_importer;

typedef struct tn_mlir_values {
    tn_value **items;
    size_t count;
} tn_mlir_values;

/* Records a failure at `place`, and returns the builder's stand-in. */
tn_value *tn_import_fail(tn_mlir_importer *im, tn_mlir_place place, tn_status status,
                         const char *format, ...) TN_PRINTF(4, 5);

static inline bool tn_import_ok(const tn_mlir_importer *im)
{
    return im->b.status == TN_OK;
}

/* import_regions.c */

/* Fails for want of memory unless `got`. Returns whether all is well. */
bool tn_import_got_memory(tn_mlir_importer *im, bool got);
/* Empty after a failure. */
tn_mlir_values tn_import_new_values(tn_mlir_importer *im, size_t count);
/* A copy in the module, cut short if need be. */
const char *tn_import_name(tn_mlir_importer *im, const char *text);
/* Appends a region's operations to the current graph, and returns what it yields. `inside` maps
 * the names that it may use to their tn_mlir_values. */
tn_mlir_values tn_import_region(tn_mlir_importer *im, const tn_mlir_op *owner,
                                const tn_mlir_region *region, tn_name_map *inside,
                                tn_mlir_values arguments);

/* import_values.c */

bool tn_import_is_static(const tn_mlir_type *type);
/* A new value. Sizes that the type leaves open come from `shape`, or are 1 if that is NULL. */
tn_value *tn_import_value(tn_mlir_importer *im, const tn_mlir_type *type, const tn_shape *shape);
/* Fails unless `type` describes `value`, which the message calls `what`. */
void tn_import_expect_type(tn_mlir_importer *im, const tn_mlir_type *type, const tn_value *value,
                           const char *what);
/* A constant of `type` from a dense, sparse or dense_resource attribute. */
tn_value *tn_import_constant(tn_mlir_importer *im, const tn_mlir_attr *attr,
                             const tn_mlir_type *type);
/* The operation's attribute of either name; NULL, after a failure, if it has neither. */
const tn_mlir_attr *tn_import_need(tn_mlir_importer *im, const tn_mlir_op *op, const char *name,
                                   const char *older_name);
/* Declares what a tosa.variable describes. */
void tn_import_variable(tn_mlir_importer *im, const tn_mlir_op *op);

/* symbols.c */

void tn_import_declare(tn_mlir_importer *im, tn_name_map *map, const tn_mlir_op *op,
                       const char *name, void *item);
/* What `symbol` names in the module of `user`, or else in one around that; NULL if nothing. */
void *tn_import_find(tn_mlir_importer *im, const tn_name_map *map, const tn_mlir_op *user,
                     const tn_mlir_attr *symbol);
/* "inner::name" for what a nested module declares. It lies in the module being built. */
const char *tn_import_full_name(tn_mlir_importer *im, const tn_mlir_op *op, const char *name);

/* import_operator.c */

/* An operation on its way to being a node. */
typedef struct tn_mlir_draft {
    const tn_mlir_op *op;
    tn_tosa_id id;
    tn_mlir_values operands;
    tn_attrs attrs;
} tn_mlir_draft;

/* Stores the attribute as one element. Returns false if it is no number of that type. */
bool tn_import_number(const tn_mlir_attr *attr, tn_dtype dtype, void *item);

/* Appends the node of an operator without regions, and fills `results`. */
void tn_import_operator(tn_mlir_importer *im, const tn_mlir_op *op, tn_tosa_id id,
                        tn_mlir_values operands, tn_mlir_values results);

/* import_old.c */

/* Gives the draft 1.0's operands, and those attributes that the text spells otherwise. */
void tn_upgrade_operands(tn_mlir_importer *im, tn_mlir_draft *d);
/* For a draft that has all its operands and attributes. */
void tn_upgrade_window(tn_mlir_importer *im, tn_mlir_draft *d);
void tn_import_fully_connected(tn_mlir_importer *im, const tn_mlir_op *op, tn_mlir_values operands,
                               tn_mlir_values results);

#endif
