/* A short notation for TOSA nodes in tests.
 *
 * Tensors are separated by ";". Each is a type, a shape and elements: "int8[2,2] 1 2 3 4". One
 * element fills the tensor, and none leaves zeros. "blocks " before the type makes it
 * block-scaled, with the scales after the elements. "?" before that makes an input of the graph
 * rather than a constant. Attributes look like "axis=1 pad=[0,0,1,1] min_val=0.5 acc_type=int32".
 */
#ifndef TN_TESTS_TOSA_NOTATION_H
#define TN_TESTS_TOSA_NOTATION_H

#include "reference/reference.h"
#include "tosa/check.h"
#include "tosa/ops.h"

enum {
    SKETCH_OPERANDS = 10
};

typedef struct node_text {
    const char *op, *inputs, *attributes, *outputs;
} node_text;

/* A module in the making. It points into itself, so it is never copied. */
typedef struct sketch {
    tn_builder b;
    tn_error err;
    tn_node *node;                       /* the last one added */
    const void *feeds[SKETCH_OPERANDS];  /* the elements written for the graph's inputs */
    const void *wanted[SKETCH_OPERANDS]; /* and for the last node's outputs */
} sketch;

void sketch_begin(sketch *s);
void sketch_end(sketch *s);
/* A value that is neither constant nor defined. Its elements go to `out_data` unless NULL. */
tn_value *sketch_value(sketch *s, const char *text, const void **out_data);
tn_value *sketch_constant(sketch *s, const char *text);
/* Appends a node to s->b.graph, whose outputs become the node's. */
void sketch_node(sketch *s, const node_text *text);
/* Appends a node on existing values, and returns its one output, whose type is inferred. */
tn_value *sketch_apply(sketch *s, tn_tosa_id id, tn_value *const *inputs, size_t count);

#endif
