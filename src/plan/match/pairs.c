/* RESCALE(centred a * centred b) [CLAMP], PRELU's SELECT on that, and the larger or the smaller of
 * two int8  =>  one step. Firmware has these as programs, whose kernel it needs anyway. */
#include "plan/match/pairs.h"

#include "base/numbers.h"
#include "kernels/portable/element.h"
#include "kernels/portable/pairs.h"
#include "plan/match/centred.h"
#include "plan/match/epilogue.h"

bool tn_repeats_in(const tn_value *part, const tn_value *whole)
{
    int axis = 0;
    while (axis < part->shape.rank && part->shape.dims[axis] == 1)
        axis++;
    return part->shape.rank == whole->shape.rank &&
           tn_shape_count(&part->shape) == tn_shape_span(&whole->shape, axis, whole->shape.rank);
}

int32_t tn_prepare_pair(tn_planner *p, tn_value *pair[2], const tn_value *output)
{
    if (tn_value_count(pair[0]) < tn_value_count(output))
        pair[0] = tn_add_broadcast(p, pair[0], &output->shape);
    if (!tn_repeats_in(pair[1], output)) {
        tn_shape shape = output->shape;
        for (int axis = 0; axis < shape.rank && pair[1]->shape.dims[axis] == 1; axis++)
            shape.dims[axis] = 1;
        pair[1] = tn_add_broadcast(p, pair[1], &shape);
    }
    return (int32_t)tn_value_count(pair[1]);
}

static int32_t parameter(const tn_node *node, size_t index)
{
    return (int32_t)tn_constant_int(node->inputs[index], 0);
}

/* The larger operand goes first. */
static bool read_pair(const tn_planner *p, const tn_node *node, tn_centred pair[2])
{
    bool swaps = tn_value_count(node->inputs[0]) < tn_value_count(node->inputs[1]);
    return node->outputs[0]->shape.rank <= TN_KERNEL_RANK &&
           tn_read_centred(p, node->inputs[swaps], &pair[0]) &&
           tn_read_centred(p, node->inputs[!swaps], &pair[1]);
}

static bool read_rescale(const tn_node *node, int64_t magnitude, tn_mul_s8_layer *mul)
{
    if (!tn_is_plain_rescale(node, TN_INT32, TN_INT8))
        return false;
    mul->multiplier = parameter(node, 1);
    mul->shift = parameter(node, 2);
    mul->round_twice = tn_attr_int(&node->attrs, "rounding_mode") == TN_DOUBLE_ROUND;
    mul->zero_point = parameter(node, 4);
    return tn_rescale_is_safe(magnitude, mul->multiplier, mul->shift);
}

/* Claims SELECT(0 > x, below, RESCALE(x)), and returns that RESCALE's table; or NULL. */
static const uint8_t *absorb_prelu(tn_planner *p, const tn_centred *x, tn_value **below)
{
    const tn_node *select = tn_sole_user(p, *below);
    if (!tn_is_tosa(select, TN_TOSA_SELECT) || select->inputs[1] != *below)
        return NULL;
    const tn_node *test = tn_sole_producer(p, select->inputs[0]);
    const tn_node *rescale = tn_sole_producer(p, select->inputs[2]);
    tn_mul_s8_layer above;
    if (!tn_is_tosa(test, TN_TOSA_GREATER) || test->inputs[1] != x->wide ||
        !tn_value_is_constant(test->inputs[0]) || tn_value_count(test->inputs[0]) != 1 ||
        parameter(test, 0) != 0 || !read_rescale(rescale, UINT8_MAX, &above) ||
        rescale->inputs[0] != x->wide)
        return NULL;
    uint8_t *table = tn_build_array(&p->b, 256, 1);
    for (int32_t value = x->zero_point; table && value <= INT8_MAX; value++) {
        int32_t scaled =
            tn_rescale(value - x->zero_point, above.multiplier, above.shift, above.round_twice);
        table[(uint8_t)value] = (uint8_t)tn_min(scaled + above.zero_point, INT8_MAX);
    }
    tn_claim(p, test);
    tn_claim(p, rescale);
    tn_claim(p, select);
    *below = select->outputs[0];
    return table;
}

static bool match_product(tn_planner *p, const tn_node *rescale)
{
    const tn_node *product = tn_sole_producer(p, rescale->inputs[0]);
    tn_mul_s8_layer mul = {.min = INT8_MIN, .max = INT8_MAX};
    tn_centred pair[2];
    if (!tn_is_tosa(product, TN_TOSA_MUL) || !tn_constant_from(product, 2) ||
        parameter(product, 2) != 0 || !read_rescale(rescale, UINT8_MAX * UINT8_MAX, &mul) ||
        !read_pair(p, product, pair))
        return false;
    tn_claim(p, product);
    tn_value *output = rescale->outputs[0];
    mul.above = absorb_prelu(p, &pair[0], &output);
    tn_value *inputs[] = {tn_take_bytes(p, &pair[0], mul.above ? 3 : 1),
                          tn_take_bytes(p, &pair[1], 1)};
    if (!mul.above)
        output = tn_absorb_int_clamps(p, output, &mul.min, &mul.max);
    mul.a_zero_point = pair[0].zero_point;
    mul.b_zero_point = pair[1].zero_point;
    mul.period = tn_prepare_pair(p, inputs, product->outputs[0]);
    tn_add_kernel(p, TN_KERNEL_MUL_S8, &mul, sizeof mul, (int64_t)tn_value_count(output), inputs, 2,
                  output)
        ->in_place = true;
    return true;
}

static bool match_extreme(tn_planner *p, const tn_node *cast)
{
    const tn_node *choice = tn_sole_producer(p, cast->inputs[0]);
    tn_pair_min_max_s8_layer extreme = {.least = tn_is_tosa(choice, TN_TOSA_MINIMUM)};
    tn_centred pair[2];
    if ((!extreme.least && !tn_is_tosa(choice, TN_TOSA_MAXIMUM)) || !read_pair(p, choice, pair) ||
        pair[0].zero_point || pair[1].zero_point)
        return false;
    tn_claim(p, choice);
    tn_value *output = cast->outputs[0];
    tn_value *inputs[] = {tn_take_bytes(p, &pair[0], 1), tn_take_bytes(p, &pair[1], 1)};
    extreme.period = tn_prepare_pair(p, inputs, output);
    tn_add_kernel(p, TN_KERNEL_PAIR_MIN_MAX_S8, &extreme, sizeof extreme,
                  (int64_t)tn_value_count(output), inputs, 2, output)
        ->in_place = true;
    return true;
}

bool tn_match_pair(tn_planner *p, const tn_node *node)
{
    if (p->target->saves_space || node->outputs[0]->dtype != TN_INT8)
        return false;
    return tn_is_tosa(node, TN_TOSA_RESCALE)
               ? match_product(p, node)
               : tn_is_tosa(node, TN_TOSA_CAST) && match_extreme(p, node);
}
