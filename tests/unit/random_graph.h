/* Seeded random TOSA graphs that pass the checker, for comparing ways to run them. */
#ifndef TN_TESTS_RANDOM_GRAPH_H
#define TN_TESTS_RANDOM_GRAPH_H

#include "testing.h"

#include "ir/graph.h"

/* Floats go only through operators that every engine computes to the same bits. The caller frees
 * the module. */
tn_module *random_graph(test_random *random, bool wraps);

/* Mostly small values, with the type's extremes among them. */
void random_contents(test_random *random, const tn_value *value, void *data);

#endif
