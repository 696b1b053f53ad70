/* Steps that combine two int8 tensors element by element. Their kernels take a first operand of the
 * output's size, and a second that repeats. */
#ifndef TN_PLAN_MATCH_PAIRS_H
#define TN_PLAN_MATCH_PAIRS_H

#include "plan/matchers.h"

/* Whether `part` is broadcast only along the leading axes of `whole`. */
bool tn_repeats_in(const tn_value *part, const tn_value *whole);

/* Adds the steps that broadcast either operand as far as such a kernel needs, and replaces them
 * with the results. Returns the period. */
int32_t tn_prepare_pair(tn_planner *p, tn_value *pair[2], const tn_value *output);

#endif
