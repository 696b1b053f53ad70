/* The RESCALE that every raised pattern is made of. */
#include "passes/tosa/raise.h"

bool tn_read_scaling(const tn_value *value, tn_dtype from, tn_dtype to, tn_scaling *out_scaling)
{
    const tn_node *node = tn_made_by(value, TN_TOSA_RESCALE);
    if (!node || node->inputs[0]->dtype != from || value->dtype != to ||
        !tn_attr_int(&node->attrs, "scale32") || tn_attr_int(&node->attrs, "input_unsigned") ||
        tn_attr_int(&node->attrs, "output_unsigned"))
        return false;
    int64_t numbers[4];
    for (size_t i = 0; i < 4; i++) {
        const tn_value *parameter = node->inputs[1 + i];
        if (!tn_value_is_constant(parameter) || tn_value_count(parameter) != 1)
            return false;
        numbers[i] = tn_constant_int(parameter, 0);
    }
    *out_scaling = (tn_scaling){node->inputs[0], numbers[0], numbers[1], numbers[2], numbers[3]};
    /* Up to a shift of 31, rounding once and twice are the same. */
    int64_t rounding = tn_attr_int(&node->attrs, "rounding_mode");
    return (from != TN_INT32 || !numbers[2]) && (to != TN_INT32 || !numbers[3]) &&
           (rounding == TN_DOUBLE_ROUND || (rounding == TN_SINGLE_ROUND && numbers[1] <= 31));
}

int tn_scaling_left_shift(const tn_scaling *scaling)
{
    /* Below a shift of 9, a difference of 255 breaks a REQUIRE. */
    bool exact = scaling->multiplier == 1 << 30 && scaling->shift >= 9 && scaling->shift <= 30;
    return exact ? 30 - (int)scaling->shift : -1;
}
