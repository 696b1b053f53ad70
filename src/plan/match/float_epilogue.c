#include "plan/match/float_epilogue.h"

#include <float.h>
#include <math.h>

#include "plan/match/epilogue.h"

/* Fewer pixels than this run as a matrix-vector product, whose kernel has no residual. */
enum {
    LEAST_PIXELS = 3
};

const float *tn_per_channel_floats(tn_planner *p, const tn_value *constant, int32_t channels)
{
    if (tn_value_count(constant) == (size_t)channels)
        return constant->data;
    float *repeated = tn_build_array(&p->b, (size_t)channels, sizeof *repeated);
    for (int32_t i = 0; repeated && i < channels; i++)
        repeated[i] = *(const float *)constant->data;
    return repeated;
}

/* The other operand of a binary node that reads `value` and keeps its shape. */
static tn_value *other_operand(const tn_node *node, tn_tosa_id id, const tn_value *value)
{
    if (!tn_is_tosa(node, id) || !tn_shape_equal(&node->outputs[0]->shape, &value->shape))
        return NULL;
    return node->inputs[0] == value   ? node->inputs[1]
           : node->inputs[1] == value ? node->inputs[0]
                                      : NULL;
}

static bool is_per_channel(const tn_value *constant, int32_t channels)
{
    if (!constant || !tn_value_is_constant(constant))
        return false;
    const tn_shape *shape = &constant->shape;
    size_t count = tn_value_count(constant);
    return count == 1 || (count == (size_t)channels && shape->dims[shape->rank - 1] == channels);
}

/* The result of the CLAMP that reads `value`, if all it does is to saturate; otherwise `value`. */
static tn_value *past_saturation(const tn_planner *p, tn_value *value)
{
    const tn_node *clamp = tn_sole_user(p, value);
    bool saturates = tn_is_tosa(clamp, TN_TOSA_CLAMP) &&
                     tn_attr_int(&clamp->attrs, "nan_mode") != TN_NAN_IGNORE &&
                     tn_attr_float(&clamp->attrs, "min_val") == -FLT_MAX &&
                     tn_attr_float(&clamp->attrs, "max_val") == FLT_MAX;
    return saturates && !p->checked ? clamp->outputs[0] : value;
}

/* Saturating after a product is as good as before it, unless a factor of 0 makes NaN first. */
static bool has_zero(const tn_value *constant)
{
    for (size_t i = 0; i < tn_value_count(constant); i++)
        if (((const float *)constant->data)[i] == 0)
            return true;
    return false;
}

/* A batch norm that the converter left standing. Folding it rounds differently, which a checked
 * plan may not, and saturates only at the end. */
static tn_value *absorb_affine(tn_planner *p, tn_value *value, tn_conv_f32_layer *conv)
{
    int32_t channels = conv->window.out_channels;
    for (const tn_node *next; !p->checked && (next = tn_sole_user(p, past_saturation(p, value)));
         value = next->outputs[0]) {
        tn_value *finite = past_saturation(p, value);
        bool multiplies = tn_is_tosa(next, TN_TOSA_MUL), saturates = finite != value;
        const tn_value *constant =
            other_operand(next, multiplies ? TN_TOSA_MUL : TN_TOSA_ADD, finite);
        if (!is_per_channel(constant, channels) || (saturates && multiplies && has_zero(constant)))
            break;
        const float *numbers = tn_per_channel_floats(p, constant, channels);
        float *bias = tn_build_array(&p->b, 2 * (size_t)channels, sizeof *bias);
        if (!bias)
            break;
        for (int32_t i = 0; i < channels; i++) {
            bias[i] = multiplies ? conv->bias[i] * numbers[i] : conv->bias[i] + numbers[i];
            bias[channels + i] = (conv->scales ? conv->scales[i] : 1) * numbers[i];
        }
        conv->bias = bias;
        conv->scales = multiplies ? bias + channels : conv->scales;
        if (saturates) {
            tn_claim(p, finite->producer);
            conv->min = -FLT_MAX;
            conv->max = FLT_MAX;
        }
        tn_claim(p, next);
    }
    return value;
}

static bool is_zero(const tn_value *value)
{
    return tn_value_is_constant(value) && tn_value_count(value) == 1 &&
           *(const float *)value->data == 0;
}

/* SELECT(GREATER(0, x), MUL(x, slopes), x), where x is `value`, perhaps saturated. */
static tn_value *absorb_slopes(tn_planner *p, tn_value *value, tn_conv_f32_layer *conv)
{
    tn_value *x = past_saturation(p, value);
    const tn_node *select = tn_last_user(p, x);
    if (tn_use_count(p, x) != 3 || !tn_is_tosa(select, TN_TOSA_SELECT) || select->inputs[2] != x)
        return value;
    const tn_node *test = tn_sole_producer(p, select->inputs[0]);
    const tn_node *product = tn_sole_producer(p, select->inputs[1]);
    const tn_value *slopes = other_operand(product, TN_TOSA_MUL, x);
    if (!tn_is_tosa(test, TN_TOSA_GREATER) || !is_zero(test->inputs[0]) || test->inputs[1] != x ||
        !is_per_channel(slopes, conv->window.out_channels) || (x != value && has_zero(slopes)))
        return value;
    if (x != value) {
        tn_claim(p, x->producer);
        conv->afterwards.min = -FLT_MAX;
        conv->afterwards.max = FLT_MAX;
    }
    conv->afterwards.slopes = tn_per_channel_floats(p, slopes, conv->window.out_channels);
    tn_claim(p, test);
    tn_claim(p, product);
    tn_claim(p, select);
    return select->outputs[0];
}

tn_value *tn_absorb_float_epilogue(tn_planner *p, tn_value *value, tn_conv_f32_layer *conv,
                                   tn_value **residual)
{
    value = tn_absorb_float_clamps(p, absorb_affine(p, value, conv), &conv->min, &conv->max);
    if (tn_value_count(value) < LEAST_PIXELS * (size_t)conv->window.out_channels)
        return value;
    const tn_value *before = value;
    const tn_node *add = tn_sole_user(p, value);
    tn_value *other = other_operand(add, TN_TOSA_ADD, value);
    if (other && tn_shape_equal(&other->shape, &value->shape)) {
        *residual = other;
        conv->afterwards.has_residual = true;
        tn_claim(p, add);
        value = add->outputs[0];
    }
    conv->afterwards.min = -INFINITY;
    conv->afterwards.max = INFINITY;
    value = absorb_slopes(p, value, conv);
    conv->afterwards.wanted = value != before;
    return conv->afterwards.wanted
               ? tn_absorb_float_clamps(p, value, &conv->afterwards.min, &conv->afterwards.max)
               : value;
}
