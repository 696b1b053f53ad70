/* Which steps can run a band of rows at a time, and what each band touches. */
#ifndef TN_PLAN_FIRMWARE_ROWS_H
#define TN_PLAN_FIRMWARE_ROWS_H

#include "kernels/portable/bands.h"
#include "plan/steps.h"

typedef struct tn_row_rule {
    int32_t rows; /* of the output; 0 if the step must run whole */
    int32_t row_parts;
    const tn_window *window;                   /* over the first operand; NULL if elementwise */
    int32_t row_bytes[TN_MOST_STAGE_OPERANDS]; /* 0 for an operand that every band reads whole */
} tn_row_rule;

tn_row_rule tn_row_rule_of(const tn_step *step);

/* The rows of an operand that the given rows of the output need. */
static inline tn_rows tn_rows_needed(const tn_row_rule *rule, size_t operand, tn_rows output)
{
    return operand == 0 && rule->window ? tn_rows_under(&rule->window->y, output) : output;
}

#endif
