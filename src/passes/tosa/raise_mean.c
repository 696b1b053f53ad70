/* rescale([reshape](reduce_sum(...reduce_sum(rescale(x)))))  =>  quantized_mean(x)
 *
 * The first RESCALE must only widen x and take its zero point off. Integer sums do not depend on
 * their order, so the result is the same. */
#include "passes/tosa/raise.h"

bool tn_find_quantized_mean(tn_builder *b, const tn_node *last, tn_pattern *found)
{
    tn_scaling in, out;
    if (!tn_read_scaling(last->outputs[0], TN_INT32, TN_INT8, &out))
        return false;
    const tn_node *node = tn_made_by(out.input, TN_TOSA_RESHAPE);
    const tn_value *value = node ? node->inputs[0] : out.input;
    bool summed[TN_MAX_RANK] = {0};
    for (int i = 0; i < TN_MAX_RANK && (node = tn_made_by(value, TN_TOSA_REDUCE_SUM)); i++) {
        summed[tn_attr_int(&node->attrs, "axis")] = true;
        value = node->inputs[0];
    }
    int64_t axes[TN_MAX_RANK];
    size_t count = 0;
    for (int axis = 0; axis < TN_MAX_RANK; axis++)
        if (summed[axis])
            axes[count++] = axis;
    if (!count || !tn_read_scaling(value, TN_INT8, TN_INT32, &in) || tn_scaling_left_shift(&in))
        return false;

    *found = (tn_pattern){"quantized_mean", {in.input}, 1};
    tn_set_ints(b, &found->parameters, "axes", axes, count);
    tn_set_int(b, &found->parameters, "in_zero_point", in.input_zero_point);
    tn_set_int(b, &found->parameters, "multiplier", out.multiplier);
    tn_set_int(b, &found->parameters, "shift", out.shift);
    tn_set_int(b, &found->parameters, "out_zero_point", out.output_zero_point);
    return true;
}
