/* The last resort before the reference: kernels that take one node of any ordinary type. */
#ifndef TN_PLAN_MATCH_GENERAL_H
#define TN_PLAN_MATCH_GENERAL_H

#include "kernels/portable/integers.h"
#include "plan/match/elements.h"
#include "plan/matchers.h"

static inline bool tn_has_int_element(const tn_value *value)
{
    int element = tn_element_of(value->dtype);
    return element != TN_NO_ELEMENT && element != TN_F32;
}

/* The kernels wrap as a signed type does, so uint4 keeps all its byte's bits. */
static inline tn_int_type tn_int_type_of(const tn_value *value)
{
    bool is_short = value->dtype == TN_INT4 || value->dtype == TN_INT48;
    return (tn_int_type){tn_element_of(value->dtype), is_short ? tn_dtype_bits(value->dtype) : 64};
}

tn_matcher tn_match_any_conv, tn_match_any_matmul; /* general_products.c */
tn_matcher tn_match_any_gather, tn_match_scatter, tn_match_scatter_reduce, tn_match_any_top_k,
    tn_match_suppression;       /* general_indexing.c */
tn_matcher tn_match_any_resize; /* resize.c */

#endif
