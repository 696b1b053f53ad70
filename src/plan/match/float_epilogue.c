#include "plan/match/float_epilogue.h"

#include <float.h>
#include <math.h>

#include "plan/match/epilogue.h"

/* Fewer pixels than this run as a matrix-vector product, whose kernel has no residual. */
enum {
    LEAST_PIXELS = 3
};

enum {
    LONGEST_HALF = 6 /* in nodes */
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

/* On the host, a dense layer's epilogue may lie beyond reshapes. */
static tn_value *past_reshapes(const tn_planner *p, tn_value *value)
{
    const tn_node *user;
    while (!p->target->saves_space && tn_is_tosa(user = tn_sole_user(p, value), TN_TOSA_RESHAPE))
        value = user->outputs[0];
    return value;
}

static void claim_between(tn_planner *p, const tn_value *first, const tn_value *last)
{
    for (; last != first; last = last->producer->inputs[0])
        tn_claim(p, last->producer);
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
    for (const tn_node *next; !p->checked; value = next->outputs[0]) {
        tn_value *finite = past_reshapes(p, past_saturation(p, value));
        next = tn_sole_user(p, finite);
        bool multiplies = tn_is_tosa(next, TN_TOSA_MUL);
        bool saturates = past_saturation(p, value) != value;
        const tn_value *constant =
            other_operand(next, multiplies ? TN_TOSA_MUL : TN_TOSA_ADD, finite);
        if (!is_per_channel(constant, channels) || (saturates && multiplies && has_zero(constant)))
            break;
        const float *numbers = tn_per_channel_floats(p, constant, channels);
        float *bias = tn_build_array(&p->b, 2 * (size_t)channels, sizeof *bias);
        if (!bias)
            break;
        bool is_finite = true, cancels = false;
        for (int32_t i = 0; i < channels; i++) {
            bias[i] = multiplies ? conv->bias[i] * numbers[i] : conv->bias[i] + numbers[i];
            bias[channels + i] = (conv->scales ? conv->scales[i] : 1) * numbers[i];
            is_finite &= isfinite(bias[i]) && (!multiplies || isfinite(bias[channels + i]));
            cancels |= !multiplies && fabsf(conv->bias[i]) > 64 * (fabsf(bias[i]) + 1);
        }
        /* One infinity could meet the other, and a large bias rounds away what a small one keeps.
         */
        if (!is_finite || cancels)
            break;
        conv->bias = bias;
        conv->scales = multiplies ? bias + channels : conv->scales;
        if (saturates) {
            conv->min = -FLT_MAX;
            conv->max = FLT_MAX;
        }
        claim_between(p, value, finite);
        tn_claim(p, next);
    }
    return value;
}

static bool is_zero(const tn_value *value)
{
    return tn_value_is_constant(value) && tn_value_count(value) == 1 &&
           *(const float *)value->data == 0;
}

/* Any saturation of `value` then comes after the slopes. */
static void take_slopes(tn_planner *p, tn_value *value, const tn_value *slopes,
                        tn_conv_f32_layer *conv)
{
    const tn_value *x = past_saturation(p, value);
    if (x != value) {
        tn_claim(p, x->producer);
        conv->afterwards.min = -FLT_MAX;
        conv->afterwards.max = FLT_MAX;
    }
    conv->afterwards.slopes = tn_per_channel_floats(p, slopes, conv->window.out_channels);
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
    take_slopes(p, value, slopes, conv);
    tn_claim(p, test);
    tn_claim(p, product);
    tn_claim(p, select);
    return select->outputs[0];
}

static bool is_half_line(const tn_node *node, tn_tosa_id extreme)
{
    if (!node || tn_attr_int(&node->attrs, "nan_mode") == TN_NAN_IGNORE)
        return false;
    if (!tn_is_tosa(node, TN_TOSA_CLAMP))
        return tn_is_tosa(node, extreme) && is_zero(node->inputs[1]);
    double low = tn_attr_float(&node->attrs, "min_val"),
           high = tn_attr_float(&node->attrs, "max_val");
    return extreme == TN_TOSA_MAXIMUM ? low == 0 && high >= FLT_MAX : high == 0 && low <= -FLT_MAX;
}

/* One term of a PRELU that is spelt as a sum: `sign` * `slopes` * one half of x. */
typedef struct half {
    const tn_node *nodes[LONGEST_HALF];
    int count, side; /* 1 for the positive half, and -1 for the negative */
    float sign;
    const tn_value *slopes; /* or NULL */
} half;

static bool read_half(const tn_planner *p, const tn_value *value, const tn_value *x, half *h)
{
    *h = (half){.sign = 1};
    while (value != x && h->count < LONGEST_HALF) {
        const tn_node *node = h->nodes[h->count++] = tn_sole_producer(p, value);
        if (!node || node->input_count == 0)
            return false;
        tn_value *next = node->inputs[0];
        if (tn_is_tosa(node, TN_TOSA_NEGATE)) {
            h->sign = -h->sign;
            h->side = -h->side;
        } else if (!h->side && tn_is_tosa(node, TN_TOSA_MUL) && !h->slopes) {
            h->slopes = node->inputs[!tn_value_is_constant(next)];
            next = node->inputs[tn_value_is_constant(next)];
        } else if (!h->side &&
                   (is_half_line(node, TN_TOSA_MAXIMUM) || is_half_line(node, TN_TOSA_MINIMUM))) {
            h->side = is_half_line(node, TN_TOSA_MAXIMUM) ? 1 : -1;
        } else if (h->side || past_saturation(p, next) != value) {
            return false;
        }
        value = next;
    }
    return value == x && h->side;
}

/* ADD(RELU(x), slopes * MINIMUM(x, 0)), with any negations, where x is finite already. */
static tn_value *absorb_halves(tn_planner *p, tn_value *x, tn_conv_f32_layer *conv)
{
    const int32_t channels = conv->window.out_channels;
    const tn_node *add = tn_last_user(p, x);
    for (int i = 0; i < LONGEST_HALF && add && !tn_is_tosa(add, TN_TOSA_ADD); i++)
        add = tn_sole_user(p, add->outputs[0]);
    half h[2];
    if (!tn_is_tosa(add, TN_TOSA_ADD) || !tn_shape_equal(&add->outputs[0]->shape, &x->shape) ||
        !read_half(p, add->inputs[0], x, &h[0]) || !read_half(p, add->inputs[1], x, &h[1]))
        return x;
    const half *above = &h[h[0].side < 0], *below = &h[h[0].side > 0];
    if (above->side == below->side || above->slopes || above->sign < 0 ||
        !is_per_channel(below->slopes, channels) ||
        past_saturation(p, add->outputs[0]) == add->outputs[0])
        return x;
    const float *given = tn_per_channel_floats(p, below->slopes, channels);
    float *slopes = tn_build_array(&p->b, (size_t)channels, sizeof *slopes);
    for (int32_t i = 0; slopes && i < channels; i++) {
        if (!isfinite(given[i]))
            return x;
        slopes[i] = below->sign * given[i];
    }
    conv->afterwards.slopes = slopes;
    for (int i = 0; i < 2; i++)
        while (h[i].count)
            tn_claim(p, h[i].nodes[--h[i].count]);
    tn_claim(p, add);
    return add->outputs[0];
}

/* MAXIMUM(x, MUL(x, slope)), where x is `value`, perhaps saturated. */
static tn_value *absorb_leak(tn_planner *p, tn_value *value, tn_conv_f32_layer *conv)
{
    tn_value *x = past_saturation(p, value);
    const tn_node *larger = tn_last_user(p, x);
    const tn_value *leak = other_operand(larger, TN_TOSA_MAXIMUM, x);
    const tn_node *product = leak ? tn_sole_producer(p, leak) : NULL;
    const tn_value *slope = other_operand(product, TN_TOSA_MUL, x);
    if (tn_use_count(p, x) != 2 || !is_per_channel(slope, 1) ||
        tn_attr_int(&larger->attrs, "nan_mode") == TN_NAN_IGNORE ||
        !(*(const float *)slope->data > 0 && *(const float *)slope->data <= 1))
        return value;
    take_slopes(p, value, slope, conv);
    tn_claim(p, product);
    tn_claim(p, larger);
    return larger->outputs[0];
}

tn_value *tn_absorb_float_epilogue(tn_planner *p, tn_value *value, tn_conv_f32_layer *conv,
                                   tn_value **residual)
{
    value = tn_absorb_float_clamps(p, absorb_affine(p, value, conv), &conv->min, &conv->max);
    if (tn_value_count(value) < LEAST_PIXELS * (size_t)conv->window.out_channels)
        return value;
    const tn_value *before = value;
    tn_value *reshaped = past_reshapes(p, value);
    const tn_node *add = tn_sole_user(p, reshaped);
    tn_value *other = other_operand(add, TN_TOSA_ADD, reshaped);
    if (other && tn_shape_equal(&other->shape, &reshaped->shape)) {
        claim_between(p, value, reshaped);
        *residual = other;
        conv->afterwards.has_residual = true;
        tn_claim(p, add);
        value = add->outputs[0];
    }
    conv->afterwards.min = -INFINITY;
    conv->afterwards.max = INFINITY;
    value = absorb_slopes(p, value, conv);
    /* Firmware would have to store these slopes for each channel. */
    if (!conv->afterwards.slopes && !p->target->saves_space)
        value = absorb_leak(p, value, conv);
    if (!conv->afterwards.slopes && !p->target->saves_space && !p->checked && value == before &&
        isfinite(conv->min) && isfinite(conv->max) && tn_use_count(p, value) == 2)
        value = absorb_halves(p, value, conv);
    conv->afterwards.wanted = value != before;
    return conv->afterwards.wanted
               ? tn_absorb_float_clamps(p, value, &conv->afterwards.min, &conv->afterwards.max)
               : value;
}
