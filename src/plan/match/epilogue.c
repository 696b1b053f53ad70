#include "plan/match/epilogue.h"

#include "base/numbers.h"
#include "kernels/portable/kernel.h"

tn_node *tn_user_past_reshape(const tn_planner *p, tn_value *value)
{
    tn_node *user = tn_sole_user(p, value);
    if (tn_is_tosa(user, TN_TOSA_RESHAPE)) {
        value = user->outputs[0];
        user = tn_sole_user(p, value);
    }
    return user && user->inputs[0] == value ? user : NULL;
}

tn_value *tn_claim_user(tn_planner *p, const tn_value *value, const tn_node *user)
{
    if (user->inputs[0] != value)
        tn_claim(p, user->inputs[0]->producer);
    tn_claim(p, user);
    return user->outputs[0];
}

tn_value *tn_absorb_int_clamps(tn_planner *p, tn_value *value, int32_t *min, int32_t *max)
{
    const tn_node *clamp;
    while (tn_is_tosa(clamp = tn_user_past_reshape(p, value), TN_TOSA_CLAMP)) {
        int64_t low = tn_attr_int(&clamp->attrs, "min_val");
        int64_t high = tn_attr_int(&clamp->attrs, "max_val");
        *min = (int32_t)tn_clamp(*min, low, high);
        *max = (int32_t)tn_clamp(*max, low, high);
        value = tn_claim_user(p, value, clamp);
    }
    return value;
}

tn_value *tn_absorb_float_clamps(tn_planner *p, tn_value *value, float *min, float *max)
{
    const tn_node *clamp;
    while (tn_is_tosa(clamp = tn_user_past_reshape(p, value), TN_TOSA_CLAMP) &&
           tn_attr_int(&clamp->attrs, "nan_mode") != TN_NAN_IGNORE) {
        float low = (float)tn_attr_float(&clamp->attrs, "min_val");
        float high = (float)tn_attr_float(&clamp->attrs, "max_val");
        *min = tn_clamp_f32(*min, low, high);
        *max = tn_clamp_f32(*max, low, high);
        value = tn_claim_user(p, value, clamp);
    }
    return value;
}

bool tn_rescale_is_safe(int64_t magnitude, int64_t multiplier, int64_t shift)
{
    return multiplier >= 0 && multiplier <= INT32_MAX && shift >= 2 && shift <= 62 &&
           magnitude <= INT32_MAX && magnitude < INT64_C(1) << (shift - 1);
}

bool tn_constant_from(const tn_node *node, size_t first)
{
    for (size_t i = first; i < node->input_count; i++)
        if (!tn_value_is_constant(node->inputs[i]))
            return false;
    return true;
}
