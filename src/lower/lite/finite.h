/* TFLite's arithmetic clamps its results to the finite floats. A clamp after every node would part
 * those that the planner fuses, so it is kept where models lean on it: in the scores that reach a
 * softmax. An attention mask of -infinity may cover a whole row, which would otherwise give NaN. */
#ifndef TN_LOWER_LITE_FINITE_H
#define TN_LOWER_LITE_FINITE_H

#include "lower/lite/lowering.h"

/* Fills l->is_score for the graphs of l->lite. */
void tn_mark_scores(tn_lowering *l);
/* The result of the node in hand, clamped if it is arithmetic that gives scores. */
tn_value *tn_keep_scores_finite(tn_lowering *l, tn_value *result);

#endif
