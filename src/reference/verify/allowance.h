/* The error that each element-wise rule allows, and the values that then pass. */
#ifndef TN_REFERENCE_VERIFY_ALLOWANCE_H
#define TN_REFERENCE_VERIFY_ALLOWANCE_H

#include "reference/verify/verify.h"

typedef struct tn_allowance {
    double low, high; /* low > high when no number passes */
    bool zero, nan;   /* these pass too */
    double infinity;  /* and so does this, unless it is 0 */
} tn_allowance;

/* For a float type and any mode but DOT_PRODUCT and RESCALE_INEXACT. */
tn_allowance tn_allowance_for(const tn_precision_rule *rule, tn_dtype dtype, double reference,
                              double bound);
bool tn_allows(const tn_allowance *allowance, double actual);

/* The specification's normal_min and normal_frac. */
double tn_normal_min(tn_dtype dtype);
int tn_normal_frac(tn_dtype dtype);

#endif
