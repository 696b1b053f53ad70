/* A TOSA graph's verdict before it runs, as Arm's reference model would give it. */
#ifndef TN_COMPAT_ARM_VERDICT_H
#define TN_COMPAT_ARM_VERDICT_H

#include "model/model.h"
#include "tosa/features.h"

/* TN_OK, TN_UNPREDICTABLE or TN_INVALID_MODEL, by the rules of the file's own version. */
tn_status tn_judge_as_arm_does(const tn_model *model, tn_tosa_level level, tn_error *err);

#endif
