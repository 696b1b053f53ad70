/* TFLite's arithmetic and layers clamp their results to the finite floats, and models lean on it:
 * in softplus, in 0 * log 0, and in a row that an attention mask covers wholly. So each is lowered
 * with a CLAMP, which the planner makes part of the step before it. */
#ifndef TN_LOWER_LITE_FINITE_H
#define TN_LOWER_LITE_FINITE_H

#include "ir/graph.h"

/* Removes those of the CLAMPs that can change no result. */
tn_status tn_drop_idle_saturation(tn_module *tosa, tn_error *err);

#endif
