/* TOSA computes on int32, so int8 is widened first. Kernels that take the bytes look past that. */
#ifndef TN_PLAN_MATCH_CENTRED_H
#define TN_PLAN_MATCH_CENTRED_H

#include "plan/planner.h"

/* An int8 less its zero point, as int32. */
typedef struct tn_centred {
    tn_value *wide, *bytes;
    int32_t zero_point;
} tn_centred;

/* By one constant 32-bit multiplier, between signed types, with no zero point for the int32. */
bool tn_is_plain_rescale(const tn_node *node, tn_dtype from, tn_dtype to);

bool tn_read_centred(const tn_planner *p, tn_value *wide, tn_centred *c);

/* Returns the bytes, and claims the widening if these `uses` were its last. */
tn_value *tn_take_bytes(tn_planner *p, const tn_centred *c, int uses);

#endif
