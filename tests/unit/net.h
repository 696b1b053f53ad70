/* Builds a TOSA graph of one input, node by node, and tries its plan. `last` is its output. */
#ifndef TESTS_UNIT_NET_H
#define TESTS_UNIT_NET_H

#include "random_graph.h"
#include "tosa_notation.h"

#include "plan/steps.h"
#include "runtime/executor.h"

typedef struct net {
    sketch s;
    test_random random;
    tn_value *input, *last;
    tn_plan *plan;
    void *feed, *wanted, *got;
} net;

void fill(net *n, const tn_value *value, void *data);
void begin(net *n, const char *input);
tn_value *given(net *n, const char *text);
tn_value *drawn(net *n, const char *text);
tn_attrs *start(net *n, tn_tosa_id id, tn_value *const *inputs, size_t count, tn_dtype dtype);
tn_value *end(net *n);
tn_value *apply(net *n, tn_tosa_id id, tn_value *const *inputs, size_t count);
tn_value *multiply(net *n, tn_value *a, tn_value *b);
tn_value *transpose(net *n, tn_value *x, const int64_t *perms, size_t rank);
/* With as much padding at each side, and the same stride along each axis. */
tn_value *convolve(net *n, tn_tosa_id id, const char *filter, int64_t pad, int64_t stride);
/* Only every `live`th channel has a multiplier other than 0. */
tn_value *rescale_channels(net *n, int64_t live);
bool runs_right(net *n, tn_executor *executor);
/* Plans the net, and runs it on three threads. One thread must give the same bits. */
void compare_with_reference(net *n);
/* That, and checks its steps' kernels. */
void expect_steps(net *n, const char *kernels);
void finish(net *n);

#endif
