/* Proves that a plan for firmware never writes over bytes that it still needs. */
#ifndef TN_PLAN_FIRMWARE_CHECK_H
#define TN_PLAN_FIRMWARE_CHECK_H

#include "plan/steps.h"

/* The error names the first step that would read the wrong bytes, or leave its arena. */
tn_status tn_check_memory(const tn_plan *plan, tn_error *err);

#endif
