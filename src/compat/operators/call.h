/* One call of include/tenon/tosa/operators.h: a graph that is built, run once and freed.
 * Failure is the graph builder's, so it is sticky, and tn_opcall_run reports it. */
#ifndef TN_COMPAT_OPERATORS_CALL_H
#define TN_COMPAT_OPERATORS_CALL_H

#include <tenon/tosa/operators.h>

#include "api/graph_builder.h"

typedef struct tn_opcall {
    tn_graph_builder *graph;
    tosa_level_t level;
    const char *beyond_level; /* the name of a limit that is passed */
    int64_t excess;
    tosa_tensor_t input; /* the first operand; the others become constants */
} tn_opcall;

/* A list of operands as two arguments. */
#define TN_OPERANDS(...)                                                                           \
    (const tn_tensor *[]){__VA_ARGS__}, sizeof((const tn_tensor *[]){__VA_ARGS__}) / sizeof(void *)

/* Records an error unless `holds`, and returns that. */
#define TN_OPCALL_EXPECT(call, holds, ...)                                                         \
    ((holds) || (tn_graph_builder_fail((call)->graph, TN_INVALID_MODEL, __VA_ARGS__), false))

/* Makes the call unpredictable if `value` is over a limit of the level. */
#define TN_OPCALL_LEVEL(call, limit, value)                                                        \
    tn_opcall_level(call, #limit, (call)->level.limit, value)
void tn_opcall_level(tn_opcall *call, const char *name, int32_t limit, int64_t value);

/* Starts a call, and gives its first operand. */
const tn_tensor *tn_opcall_start(tn_opcall *call, tosa_context_t context, tosa_tensor_t input);
const tn_tensor *tn_opcall_operand(tn_opcall *call, tosa_tensor_t tensor);

/* TN_DTYPE_NONE for what is not a tosa_datatype_t. */
tn_dtype tn_opcall_dtype(tosa_datatype_t type);
/* Each is false, after an error, for a description or a buffer that cannot be right. */
bool tn_opcall_shape(tn_opcall *call, tosa_tensor_t tensor, tn_shape *out_shape);

/* A rank-1 constant, which must hold each value exactly if its type is an integer. */
const tn_tensor *tn_opcall_numbers(tn_opcall *call, const char *role, tn_dtype dtype,
                                   const int32_t *values, int32_t count);
const tn_tensor *tn_opcall_zero_point(tn_opcall *call, const tn_tensor *of, int32_t value);
/* The `count` values of a shape that is passed as a tensor, which v0.80.1 reads as `usual`. */
tn_shape tn_opcall_sizes(tn_opcall *call, const char *role, tosa_tensor_t tensor, tn_dtype usual,
                         int count);
const tn_tensor *tn_opcall_shape_operand(tn_opcall *call, tn_shape sizes);
void tn_opcall_set_list(tn_opcall *call, tn_operator *op, const char *attribute,
                        const int32_t *values, int32_t count);

/* Gives `op` the result that `output` describes, checks the graph, runs it and ends the call. */
tosa_status_t tn_opcall_run(tn_opcall *call, tn_operator *op, tosa_tensor_t output);

#endif
