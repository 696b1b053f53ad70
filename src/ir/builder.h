/* Makes graphs, values and nodes.
 *
 * Failure is sticky: the first one is kept in `status` and `err`, and from then on every call
 * returns a harmless stand-in (never NULL) and changes nothing. So a caller writes a whole
 * sequence without checks, and looks at `status` once. Only tn_build_array and
 * tn_build_blank_constant, which hand out memory, can give NULL. */
#ifndef TN_IR_BUILDER_H
#define TN_IR_BUILDER_H

#include "ir/graph.h"

/* What the dialects' builders (builders/) do with a node whose result is known already. */
typedef enum tn_fold_mode {
    TN_FOLD_WITHIN_LIMITS, /* of builders/fold.h */
    TN_FOLD_SPARINGLY, /* leaves large results to the planner, which keeps a saved graph small */
    TN_FOLD_ANY_SIZE,
    TN_FOLD_NOTHING /* nor is a reshape or a transpose left out for doing nothing */
} tn_fold_mode;

typedef struct tn_builder {
    tn_module *module;
    tn_graph *graph;  /* where nodes are appended; assign it to build another graph */
    tn_origin origin; /* given to new nodes, and named in errors */
    tn_status status;
    tn_error *err;
    tn_fold_mode folding;
    tn_rounding rounding; /* whose integers a lite node gives, when it is lowered or folded */
    bool merges_reshapes; /* leaves the first of two dead, for the caller to remove */
    size_t first_new;     /* values from this id on belong to the rewrite in hand */
    struct {
        tn_value value, *values[1];
        tn_node node;
        tn_graph graph;
    } stand_in;
} tn_builder;

/* A list of values as two arguments: tn_build_op(b, op, TN_VALUES(x, y), dtype, &shape). */
#define TN_VALUES(...)                                                                             \
    (tn_value *[]){__VA_ARGS__}, sizeof((tn_value *[]){__VA_ARGS__}) / sizeof(tn_value *)
/* The same for integers: tn_set_ints(b, &node->attrs, "stride", TN_INTS(2, 2)). */
#define TN_INTS(...) (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)

/* A NULL module, as from a failed tn_module_create, starts the builder off failed. */
void tn_builder_init(tn_builder *b, tn_module *module, tn_error *err);

/* Records a failure at the current origin, unless one is recorded. Returns the stand-in value. */
tn_value *tn_build_fail(tn_builder *b, tn_status status, const char *format, ...) TN_PRINTF(3, 4);
/* Records the status of a call that has filled b->err itself. Returns whether all is well. */
bool tn_build_check(tn_builder *b, tn_status status);

/* Zeroed memory in the module's arena, or NULL after a failure. */
void *tn_build_array(tn_builder *b, size_t count, size_t item_size);
/* A copy in the module's arena, or "" after a failure. */
const char *tn_build_string(tn_builder *b, const char *text, size_t length);

/* Adds a graph to the module and makes it b->graph. `name` is borrowed. */
tn_graph *tn_build_graph(tn_builder *b, const char *name);
/* Sets b->graph's inputs or outputs, copying the list. */
void tn_build_inputs(tn_builder *b, tn_value *const *values, size_t count);
void tn_build_outputs(tn_builder *b, tn_value *const *values, size_t count);

/* A value with no name and no producer yet. A negative size is TN_INVALID_MODEL; more than
 * TN_MAX_TENSOR_BYTES is TN_LIMIT. */
tn_value *tn_build_value(tn_builder *b, tn_dtype dtype, const tn_shape *shape);
/* A new value with all of `model`'s properties but its producer. */
tn_value *tn_build_value_like(tn_builder *b, const tn_value *model);
/* Changes a value's type and shape, under tn_build_value's checks. */
void tn_build_retype(tn_builder *b, tn_value *value, tn_dtype dtype, const tn_shape *shape);
/* A constant that borrows `data`, or copies it if it is not aligned for its type. */
tn_value *tn_build_constant(tn_builder *b, tn_dtype dtype, const tn_shape *shape, const void *data);
/* A zeroed constant for the caller to fill through *data, which is NULL after a failure. */
tn_value *tn_build_blank_constant(tn_builder *b, tn_dtype dtype, const tn_shape *shape,
                                  void **data);
/* A rank-1 constant of an integer type, TN_SHAPE included. */
tn_value *tn_build_int_list(tn_builder *b, tn_dtype dtype, const int64_t *items, size_t count);

/* Appends a node, copying both lists, and becomes the producer of its outputs. */
tn_node *tn_build_node(tn_builder *b, const tn_op *op, tn_value *const *inputs, size_t input_count,
                       tn_value *const *outputs, size_t output_count);
/* Appends a node with one new output, and returns that. Its attributes are
 * &result->producer->attrs, also on the stand-in. */
tn_value *tn_build_op(tn_builder *b, const tn_op *op, tn_value *const *inputs, size_t input_count,
                      tn_dtype dtype, const tn_shape *shape);
/* Appends a node that exists already: how a pass keeps a node while it rebuilds a graph. */
void tn_build_append(tn_builder *b, tn_node *node);

/* Each adds or replaces an attribute. Lists, bytes and strings are copied. */
void tn_set_attr(tn_builder *b, tn_attrs *attrs, tn_attr attr); /* borrows what it points to */
void tn_set_int(tn_builder *b, tn_attrs *attrs, const char *name, int64_t value);
void tn_set_float(tn_builder *b, tn_attrs *attrs, const char *name, double value);
void tn_set_ints(tn_builder *b, tn_attrs *attrs, const char *name, const int64_t *items,
                 size_t count);
void tn_set_bytes(tn_builder *b, tn_attrs *attrs, const char *name, tn_bytes bytes);
void tn_set_string(tn_builder *b, tn_attrs *attrs, const char *name, const char *text);
void tn_set_graph(tn_builder *b, tn_attrs *attrs, const char *name, tn_graph *graph);
void tn_copy_attrs(tn_builder *b, tn_attrs *to, const tn_attrs *from);

#endif
