/* The parts of random_graph.c, for generators that build on it. */
#ifndef TN_TESTS_GRAPH_MAKER_H
#define TN_TESTS_GRAPH_MAKER_H

#include "random_graph.h"

#include "ir/builder.h"
#include "tosa/ops.h"

enum {
    MOST_VALUES = 64,
    MOST_ELEMENTS = 3000
};

typedef struct maker {
    tn_builder b;
    test_random *random;
    tn_value *inputs[MOST_VALUES], *values[MOST_VALUES];
    size_t input_count, value_count;
} maker;

int64_t between(maker *m, int64_t low, int64_t high);
#define ONE_OF(m, items) ((items)[between(m, 0, (int64_t)TN_COUNT_OF(items) - 1)])

tn_value *constant(maker *m, tn_dtype dtype, const tn_shape *shape);
tn_value *input(maker *m, tn_dtype dtype, const tn_shape *shape);
tn_value *partner(maker *m, const tn_value *x, tn_dtype dtype);
tn_value *scalar(maker *m, tn_dtype dtype, int64_t number);
tn_value *zero_point(maker *m, tn_dtype dtype);
/* A RESCALE with random zero points, and no rounding mode yet. */
tn_node *rescale_node(maker *m, tn_value *x, tn_dtype to, const int64_t *multipliers,
                      const int64_t *shifts, bool scale32, bool per_channel);
tn_value *shape_list(maker *m, const int64_t *items, int count);
tn_dtype sum_type(const tn_value *x);

/* Each appends a node, for settle(). */
tn_node *node(maker *m, tn_tosa_id id, tn_value *const *inputs, size_t count, tn_dtype dtype);
tn_node *on_axis(maker *m, tn_tosa_id id, tn_value *const *inputs, size_t count, tn_dtype dtype);
tn_node *binary(maker *m, tn_value *x);
tn_node *unary(maker *m, tn_value *x);
tn_node *clamp(maker *m, tn_value *x);
tn_node *rescale(maker *m, tn_value *x, tn_dtype to);
tn_value *settle(maker *m, tn_node *made);

/* Some operator's result on `x`, which has an axis and an element; or NULL. */
tn_value *grow(maker *m, tn_value *x);

#endif
