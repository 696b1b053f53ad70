/* Random graphs of more kinds than random_graph.h makes: whole quantised layers, float sums,
 * control flow and state, on narrow floats, scalars, empty tensors and sizes either side of a
 * vector's. */
#ifndef TN_FUZZ_WIDE_GRAPH_H
#define TN_FUZZ_WIDE_GRAPH_H

#include "graph_maker.h"

/* As random_graph. */
tn_module *wide_graph(test_random *random, bool wraps);

/* For wide_layers.c. A function that is given NULL, or whose node is not valid, returns NULL. */

int64_t awkward_size(maker *m);
tn_value *apply(maker *m, tn_tosa_id id, tn_value *const *inputs, size_t count, tn_dtype dtype);
/* A convolution, pool, resize or matrix product of an int8 or int16 tensor, with what follows it in
 * a network. */
tn_value *layer(maker *m, tn_value *x);

#endif
