/* What the rules of several families of operators share. */
#ifndef TN_TOSA_RULES_FAMILIES_H
#define TN_TOSA_RULES_FAMILIES_H

#include "tosa/rule.h"

/* Inputs 0 and 1 are the factors of a sum of products, with their zero points at `zero_points`
 * and after it. `names` are those of these four. */
void tn_expect_factors(tn_judge *j, size_t zero_points, const char *const names[4]);
/* States the output of such a sum. */
bool tn_expect_sum_output(tn_judge *j, const tn_shape *shape);

/* The attribute block_size must be 32, or 1 for an operand that comes without scales. */
bool tn_expect_block_size(tn_judge *j, bool has_scales);
/* The shape of the scales for elements of `shape`, whose last axis must hold whole blocks. */
bool tn_expect_whole_blocks(tn_judge *j, const tn_shape *shape, tn_shape *out_scales);
/* Input `input` holds the elements of an MX format, and the next one their scales. */
bool tn_expect_scaled_pair(tn_judge *j, size_t input, const char *role);

#endif
