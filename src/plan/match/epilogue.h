/* The operators that follow a layer, and that its kernel can apply as it stores. */
#ifndef TN_PLAN_MATCH_EPILOGUE_H
#define TN_PLAN_MATCH_EPILOGUE_H

#include "plan/planner.h"

/* The one user of `value`, looking through a RESHAPE that has one user itself. */
tn_node *tn_user_past_reshape(const tn_planner *p, tn_value *value);
/* Claims what tn_user_past_reshape found, with that RESHAPE, and returns its output. */
tn_value *tn_claim_user(tn_planner *p, const tn_value *value, const tn_node *user);

/* Each claims the CLAMPs that follow `value`, narrows the range by them, and returns the last
 * value of the chain. */
tn_value *tn_absorb_int_clamps(tn_planner *p, tn_value *value, int32_t *min, int32_t *max);
tn_value *tn_absorb_float_clamps(tn_planner *p, tn_value *value, float *min, float *max);

/* Whether apply_scale_32's REQUIREs hold for every value of at most this magnitude. */
bool tn_rescale_is_safe(int64_t magnitude, int64_t multiplier, int64_t shift);

/* Whether all inputs of the node from `first` on are constants. */
bool tn_constant_from(const tn_node *node, size_t first);

#endif
