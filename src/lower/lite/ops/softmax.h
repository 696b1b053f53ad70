/* What SOFTMAX and LOG_SOFTMAX share. Both work along the last axis. */
#ifndef TN_LOWER_LITE_OPS_SOFTMAX_H
#define TN_LOWER_LITE_OPS_SOFTMAX_H

#include "lower/lite/lowering.h"

/* Of float32. */
tn_value *tn_make_softmax(tn_lowering *l, tn_value *input, double beta);

/* How far each integer lies below its row's largest, as int32. */
tn_value *tn_make_distances(tn_lowering *l, tn_value *x);

/* For each distance between int8 values `step` apart: its negated real value in Q5.26, and e to
 * that power in Q0.31. One too far for Q5.26 has INT32_MIN and 0. */
typedef struct tn_exp_tables {
    int64_t exponents[256], powers[256];
} tn_exp_tables;
void tn_fill_exp_tables(double step, tn_exp_tables *tables);

/* Each row's sum of powers, in Q12.19. */
tn_value *tn_make_sum_of_powers(tn_lowering *l, tn_value *powers);

#endif
