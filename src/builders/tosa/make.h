/* The TOSA builder. Each function appends its nodes to b->graph and derives their shapes, or gives
 * a constant when the operands are constant (builders/fold.h). One that would change nothing
 * returns its operand, so never write to a result. Results carry no quantisation. A node that
 * breaks a rule of the dialect fails the builder. */
#ifndef TN_BUILDERS_TOSA_MAKE_H
#define TN_BUILDERS_TOSA_MAKE_H

#include "base/numbers.h"
#include "ir/builder.h"
#include "tosa/ops.h"

/* Any operator: start it, set its attributes, and finish it. `dtype` is that of the outputs, and
 * may be TN_DTYPE_NONE where there is no choice. Finishing returns output 0. */
tn_node *tn_start_op(tn_builder *b, tn_tosa_id id, tn_value *const *inputs, size_t input_count,
                     tn_dtype dtype);
tn_value *tn_finish_op(tn_builder *b, tn_node *node);
/* Both calls, for a node with no attributes, or with only an axis. */
tn_value *tn_make_op(tn_builder *b, tn_tosa_id id, tn_value *const *inputs, size_t input_count);
tn_value *tn_make_along(tn_builder *b, tn_tosa_id id, tn_value *const *inputs, size_t input_count,
                        int axis);
/* A node like `model`, on other inputs and with this shape. It is neither checked nor folded. */
tn_value *tn_repeat_op(tn_builder *b, const tn_node *model, tn_value *const *inputs,
                       const tn_shape *shape);
/* Ends a rewrite: the existing value `output` comes to hold `result`, which nothing reads yet. */
void tn_define_as(tn_builder *b, tn_value *output, tn_value *result);

/* Constants. The first two are scalars, and the last is int32 0, 1, ... count - 1. */
tn_value *tn_make_int(tn_builder *b, tn_dtype dtype, int64_t value);
tn_value *tn_make_float(tn_builder *b, double value); /* float32 */
tn_value *tn_make_filled(tn_builder *b, tn_dtype dtype, const tn_shape *shape, double value);
tn_value *tn_make_zero_point(tn_builder *b, tn_dtype dtype, int64_t value);
tn_value *tn_make_shape(tn_builder *b, const int64_t *items, size_t count);
tn_value *tn_make_iota(tn_builder *b, int64_t count);
/* One element, in a tensor of `rank` axes. An integer wraps to the type's bits. */
tn_value *tn_make_ranked_int(tn_builder *b, tn_dtype dtype, int rank, int64_t value);
tn_value *tn_make_ranked_float(tn_builder *b, tn_dtype dtype, int rank, double value);
tn_shape tn_shape_of_ones(int rank);

/* Elementwise. Operands of different ranks broadcast as in NumPy. */
tn_value *tn_make_unary(tn_builder *b, tn_tosa_id id, tn_value *x);
tn_value *tn_make_binary(tn_builder *b, tn_tosa_id id, tn_value *x, tn_value *y);
/* With a scalar of x's type on the right. */
tn_value *tn_make_with(tn_builder *b, tn_tosa_id id, tn_value *x, double y);
tn_value *tn_make_add(tn_builder *b, tn_value *x, tn_value *y);
tn_value *tn_make_sub(tn_builder *b, tn_value *x, tn_value *y);
/* Narrow integers give int32. */
tn_value *tn_make_mul(tn_builder *b, tn_value *x, tn_value *y);
/* (x * y) >> shift for int32, rounding halves up. A shift of 31 is the Q0.31 product. */
tn_value *tn_make_mul_shifted(tn_builder *b, tn_value *x, tn_value *y, int shift);
/* Arithmetic; `round` rounds halves up. */
tn_value *tn_make_shift_right(tn_builder *b, tn_value *x, tn_value *amount, bool round);
tn_value *tn_make_select(tn_builder *b, tn_value *condition, tn_value *yes, tn_value *no);
tn_value *tn_make_cast(tn_builder *b, tn_value *x, tn_dtype dtype);
/* For integers and floats. The bounds may be infinite. */
tn_value *tn_make_clamp(tn_builder *b, tn_value *x, double low, double high);
/* Saturates int32 `x` to the range of the type `range`, and gives it the type `dtype`. */
tn_value *tn_make_saturate(tn_builder *b, tn_value *x, tn_dtype range, tn_dtype dtype);
/* Entry 0 is for -128. */
tn_value *tn_make_table(tn_builder *b, tn_value *x, const int8_t table[256]);

/* Reduces each axis whose bit is set in `axes` to size 1. */
tn_value *tn_make_reduce(tn_builder *b, tn_tosa_id id, tn_value *x, uint32_t axes);
/* [N, H, C] by [N, C, W]. */
tn_value *tn_make_matmul(tn_builder *b, tn_value *x, tn_value *y, int64_t x_zero_point,
                         int64_t y_zero_point);

/* Moving elements. */
tn_value *tn_make_reshape(tn_builder *b, tn_value *x, const tn_shape *shape);
/* As tn_make_reshape, but always a new value. */
tn_value *tn_make_view(tn_builder *b, tn_value *x, const tn_shape *shape);
/* Puts axes of size 1 in front. */
tn_value *tn_make_rank(tn_builder *b, tn_value *x, int rank);
tn_value *tn_make_transpose(tn_builder *b, tn_value *x, const int64_t *perms, size_t count);
tn_value *tn_make_slice(tn_builder *b, tn_value *x, const int64_t *start, const tn_shape *size);
tn_value *tn_make_slice_axis(tn_builder *b, tn_value *x, int axis, int64_t start, int64_t size);
tn_value *tn_make_concat(tn_builder *b, tn_value *const *parts, size_t count, int axis);
/* `amounts` has a pair for each axis; `filler` has one element. */
tn_value *tn_make_pad(tn_builder *b, tn_value *x, const int64_t *amounts, tn_value *filler);
tn_value *tn_make_reverse(tn_builder *b, tn_value *x, int axis);
tn_value *tn_make_tile(tn_builder *b, tn_value *x, const int64_t *multiples);
tn_value *tn_make_broadcast(tn_builder *b, tn_value *x, const tn_shape *shape);
/* [N, K, C] at int32 [N, W] gives [N, W, C]. */
tn_value *tn_make_gather(tn_builder *b, tn_value *values, tn_value *indices);
/* `values` [N, K, C] with the rows at int32 [N, W] replaced by `rows` [N, W, C]. */
tn_value *tn_make_scatter(tn_builder *b, tn_value *values, tn_value *indices, tn_value *rows);

/* With the type, shape and quantisation of `like`, and every element `start` after a reset. */
tn_value *tn_make_variable(tn_builder *b, const char *name, const tn_value *like, double start);
/* The result has the variable's quantisation. */
tn_value *tn_make_variable_read(tn_builder *b, tn_value *variable);
void tn_make_variable_write(tn_builder *b, tn_value *variable, tn_value *contents);

/* Between these two calls, nodes go into a graph of their own, which reads the values returned by
 * the first: one like each of `operands`. The first returns NULL after a failure. */
tn_value **tn_begin_graph(tn_builder *b, const char *name, tn_value *const *operands, size_t count,
                          tn_graph **out_outer);
tn_graph *tn_end_graph(tn_builder *b, tn_graph *outer, tn_value *const *results, size_t count);

/* A composite of one or two operands: begin it, set its parameters, build its body from `inputs`,
 * and end it. With constant operands there is no node, and the result is constant. */
typedef struct tn_composite {
    tn_value *inputs[2];
    tn_attrs parameters;
    tn_value *operands[2];
    size_t operand_count;
    tn_graph *outer;
} tn_composite;

tn_composite tn_begin_composite(tn_builder *b, const char *name, tn_value *const *operands,
                                size_t count);
tn_value *tn_end_composite(tn_builder *b, const tn_composite *composite, tn_value *result);
/* For several results. Each of the body's is replaced by the composite's. */
void tn_end_composite_list(tn_builder *b, const tn_composite *composite, tn_value **results,
                           size_t count);

#endif
