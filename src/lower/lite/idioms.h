/* Words that TOSA lacks, made from those of make.h and under its conventions. */
#ifndef TN_LOWER_LITE_IDIOMS_H
#define TN_LOWER_LITE_IDIOMS_H

#include "lower/lite/quantized.h"
#include "tosa/tenon_arrays.h"

/* Whether the node in hand has a uint8 input or output there, which the lowering sees as int8. */
bool tn_input_is_uint8(const tn_lowering *l, size_t input);
bool tn_output_is_uint8(const tn_lowering *l);
/* Input `input` as the numbers that the file stores. Integers narrower than 32 bits give int32. */
tn_value *tn_make_stored(tn_lowering *l, const tn_node *node, size_t input);
/* The same with bool as int32 too. */
tn_value *tn_make_numbers(tn_lowering *l, const tn_node *node, size_t input);
/* The reverse, for output 0: integers wrap to its type. */
tn_value *tn_make_wrapped(tn_lowering *l, const tn_node *node, tn_value *x);
/* A scalar of output 0's type whose stored bits are clear. */
tn_value *tn_make_stored_zero(tn_lowering *l, const tn_node *node);
/* The scalar that one of TOSA's reductions gives for no elements, as TFLite has it. */
tn_value *tn_make_neutral(tn_lowering *l, tn_tosa_id reducer, const tn_value *like);

tn_value *tn_make_is_negative(tn_lowering *l, tn_value *x);
tn_value *tn_make_is_nonzero(tn_lowering *l, tn_value *x);
/* Floats to whole floats. */
tn_value *tn_make_truncate(tn_lowering *l, tn_value *x);
tn_value *tn_make_round_to_even(tn_lowering *l, tn_value *x);

/* float32 x / y within a longer calculation. Unlike a product with the reciprocal, it keeps whole
 * quotients whole. The square root is likewise. */
tn_value *tn_make_ratio(tn_lowering *l, tn_value *x, tn_value *y);
tn_value *tn_make_root(tn_lowering *l, tn_value *x);
/* Of float32, along the axes in a mask. */
tn_value *tn_make_mean(tn_lowering *l, tn_value *x, uint32_t axes);

/* An activation on floats, TANH and SIGN_BIT included, as the recurrent layers apply it. */
tn_value *tn_make_float_activation(tn_lowering *l, tn_value *x, int64_t activation);

/* Floats over the root of their mean square along the axes in a mask, plus epsilon; `centred`
 * takes their mean off first. */
tn_value *tn_make_normalised(tn_lowering *l, tn_value *x, uint32_t axes, bool centred,
                             double epsilon);

/* TFLite's MultiplyByQuantizedMultiplier for int32 tensors: the Q0.31 product of x << left and
 * `multiplier`, divided by 2^right with halves away from zero. `right` may be past 31. */
tn_value *tn_make_scaled(tn_lowering *l, tn_value *x, tn_value *left, tn_value *multiplier,
                         tn_value *right);
/* TFLite's GetInvSqrtQuantizedMultiplierExp: 1 / sqrt(x) is the Q0.31 result over 2^*out_shift. */
tn_value *tn_make_inverse_sqrt(tn_lowering *l, tn_value *x, tn_value **out_shift);

/* A new value of x's elements, with the quantisation of `like`. */
tn_value *tn_make_like(tn_lowering *l, tn_value *x, const tn_shape *shape, const tn_value *like);
/* x as [outer, size of `axis`, inner]. */
tn_value *tn_make_around(tn_lowering *l, tn_value *x, int axis);
/* Indices of any type as int32. One that does not fit stays out of range. */
tn_value *tn_make_indices(tn_lowering *l, tn_value *indices);
/* NumPy's take, for int32 indices of rank 1. */
tn_value *tn_make_take(tn_lowering *l, tn_value *x, int axis, tn_value *indices);
/* Moves an axis's elements `step` apart, with `filler` between them. */
tn_value *tn_make_dilate(tn_lowering *l, tn_value *x, int axis, int64_t step, tn_value *filler);
/* Running sums along an axis, each with its own element. */
tn_value *tn_make_running_sum(tn_lowering *l, tn_value *x, int axis);
/* tosa/tenon_arrays.h defines these. The scatter's base is `start`, broadcast to `rows` rows. */
tn_value *tn_make_top_k(tn_lowering *l, tn_value *x, int64_t k);
tn_value *tn_make_scatter_reduce(tn_lowering *l, tn_combiner combiner, tn_value *start,
                                 int64_t rows, tn_value *indices, tn_value *updates);
tn_value *tn_make_bitcast(tn_lowering *l, tn_value *x, tn_dtype dtype);

/* complex64 as float32 [count, 2], and back. */
tn_value *tn_make_parts(tn_lowering *l, tn_value *x);
tn_value *tn_make_complex(tn_lowering *l, tn_value *real, tn_value *imaginary);

#endif
