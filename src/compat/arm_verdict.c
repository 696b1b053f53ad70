#include "compat/arm_verdict.h"

#include <string.h>

#include "tosa/check.h"

/* The specification calls these unpredictable. Arm's model calls them errors, and tests from its
 * generator expect that: a tensor that it cannot even make, always; too large a scale, if there is
 * an error as well. `held_back` keeps the latter until that is known. */
static void as_arm_does(void *held_back, tn_violation *violation)
{
    if (strcmp(violation->rule, "MAX_RANK") == 0 || strcmp(violation->rule, "empty") == 0) {
        violation->status = TN_INVALID_MODEL;
    } else if (strcmp(violation->rule, "MAX_SCALE") == 0) {
        tn_fail_at(held_back, violation->node, violation->status, "%s", violation->message);
        violation->status = TN_OK;
    }
}

tn_status tn_judge_as_arm_does(const tn_model *model, tn_tosa_level level, tn_error *err)
{
    tn_error held_back = {0};
    /* Arm's model applies the newest rules, whichever 1.x version a file states. */
    tn_check_options rules = {.spec = TN_SPEC_1_1, .level = level, .context = &held_back};
    if (model->tosa_version >= TN_V1_0 || model->tosa_version == TN_V_NONE) /* or a text form */
        rules.on_violation = as_arm_does;
    TN_TRY(tn_tosa_check(model->module, &rules, NULL, err));
    *err = held_back;
    return held_back.status;
}
