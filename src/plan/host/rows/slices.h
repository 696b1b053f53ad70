/* Which steps can run on some rows of their tensors without the others. */
#ifndef TN_PLAN_HOST_ROWS_SLICES_H
#define TN_PLAN_HOST_ROWS_SLICES_H

#include "plan/steps.h"

/* Whether the step's parts follow its rows, and it cannot fail. */
bool tn_runs_by_rows(const tn_step *step);

/* For such a step, a number such that, with the parts and the operand both cut into that many equal
 * slices, each slice of the parts touches only its own slice of the operand. 1 always holds. */
int32_t tn_slices_of(const tn_step *step, size_t operand);

/* For such a step, whether its output may be the very buffer of this input. */
bool tn_may_write_over(const tn_step *step, size_t operand);

static inline bool tn_is_matmul(const tn_step *step)
{
    return step->kernel == TN_KERNEL_MATMUL_F32 || step->kernel == TN_KERNEL_MATMUL_S8;
}

#endif
