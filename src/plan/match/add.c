/* The composite quantized_add, where one operand has the output's shape and
 * the other repeats along its leading axes. */
#include "kernels/portable/add.h"

#include <stdio.h>

#include "plan/match/composites.h"
#include "plan/match/epilogue.h"

/* Shorter repeats leave the vectors empty. */
enum {
    SHORTEST_PERIOD = 8
};

static bool repeats_in(const tn_value *part, const tn_value *whole)
{
    int64_t period = tn_shape_count(&part->shape);
    int axis = 0;
    while (axis < part->shape.rank && part->shape.dims[axis] == 1)
        axis++;
    return part->shape.rank == whole->shape.rank &&
           period == tn_shape_span(&whole->shape, axis, whole->shape.rank) &&
           (period >= SHORTEST_PERIOD || period == tn_shape_count(&whole->shape));
}

/* Which input has the output's shape, if the other repeats in it; otherwise -1. */
static int full_operand(const tn_node *node)
{
    for (int i = 0; i < 2; i++)
        if (tn_shape_equal(&node->inputs[i]->shape, &node->outputs[0]->shape) &&
            repeats_in(node->inputs[1 - i], node->outputs[0]))
            return i;
    return -1;
}

static int32_t parameter(const tn_node *node, const char *term, const char *name)
{
    char key[32];
    snprintf(key, sizeof key, "%s%s", term, name);
    return (int32_t)tn_attr_int(&node->attrs, key);
}

static tn_add_term term_of(const tn_node *node, int input)
{
    const char *term = input ? "b_" : "a_";
    return (tn_add_term){parameter(node, term, "zero_point"), parameter(node, term, "multiplier"),
                         parameter(node, term, "shift"),
                         input && parameter(node, "", "subtract") ? -1 : 1};
}

static tn_add_s8_layer layer_of(const tn_node *node)
{
    int full = full_operand(node);
    return (tn_add_s8_layer){.period = (int32_t)tn_value_count(node->inputs[1 - full]),
                             .left_shift = parameter(node, "", "left_shift"),
                             .a = term_of(node, full),
                             .b = term_of(node, 1 - full),
                             .multiplier = parameter(node, "out_", "multiplier"),
                             .shift = parameter(node, "out_", "shift"),
                             .zero_point = parameter(node, "out_", "zero_point"),
                             .min = parameter(node, "", "min_val"),
                             .max = parameter(node, "", "max_val")};
}

bool tn_accepts_quantized_add(const tn_node *node)
{
    if (node->input_count != 2 || node->inputs[1]->dtype != TN_INT8 || full_operand(node) < 0)
        return false;
    tn_add_s8_layer add = layer_of(node);
    if (add.left_shift < 0 || add.left_shift > 21 || add.a.shift < 31 || add.b.shift < 31)
        return false;
    int64_t term = (int64_t)255 << add.left_shift; /* scaling by under 1 cannot enlarge it */
    return tn_rescale_is_safe(term, add.a.multiplier, add.a.shift) &&
           tn_rescale_is_safe(term, add.b.multiplier, add.b.shift) &&
           tn_rescale_is_safe(2 * term, add.multiplier, add.shift);
}

void tn_plan_quantized_add(tn_planner *p, const tn_node *node)
{
    tn_add_s8_layer add = layer_of(node);
    tn_value *output = tn_absorb_int_clamps(p, node->outputs[0], &add.min, &add.max);
    int full = full_operand(node);
    tn_add_kernel(p, TN_KERNEL_ADD_S8, &add, sizeof add, (int64_t)tn_value_count(output),
                  TN_VALUES(node->inputs[full], node->inputs[1 - full]), output)
        ->in_place = true;
}
