/* A model of time on a microcontroller, for weighing one plan against another. Its unit is about
 * half an instruction of a Cortex-M4. */
#ifndef TN_PLAN_FIRMWARE_COST_H
#define TN_PLAN_FIRMWARE_COST_H

#include "plan/steps.h"

enum {
    TN_COST_OF_MULTIPLY_ADD = 3,
    TN_COST_OF_RESULT = 24,
    TN_COST_OF_MOVED_BYTE = 2,
    TN_COST_OF_CALL = 600
};

static inline uint64_t tn_cost_of_step(const tn_step *step)
{
    uint64_t results =
        step->output_count ? tn_value_count(step->operands[step->input_count].value) : 0;
    return TN_COST_OF_CALL + TN_COST_OF_MULTIPLY_ADD * step->multiply_adds +
           TN_COST_OF_RESULT * results;
}

#endif
