/* The composite quantized_add. */
#include "kernels/portable/add.h"

#include <stdio.h>
#include <string.h>

#include "kernels/portable/element.h"
#include "plan/match/composites.h"
#include "plan/match/epilogue.h"
#include "plan/match/pairs.h"

/* In firmware, shorter repeats leave the vectors empty. */
enum {
    SHORTEST_PERIOD = 8
};

bool tn_is_quantized_add(const tn_node *node)
{
    return tn_is_tosa(node, TN_TOSA_COMPOSITE) &&
           strcmp(tn_attr_string(&node->attrs, "name"), "quantized_add") == 0;
}

/* Which input the kernel takes first. */
static int full_operand(const tn_node *node)
{
    return tn_value_count(node->inputs[0]) < tn_value_count(node->inputs[1]);
}

bool tn_firmware_takes_quantized_add(const tn_node *node)
{
    const tn_value *output = node->outputs[0], *part = node->inputs[!full_operand(node)];
    return tn_shape_equal(&node->inputs[full_operand(node)]->shape, &output->shape) &&
           tn_repeats_in(part, output) &&
           (tn_value_count(part) >= SHORTEST_PERIOD ||
            tn_value_count(part) == tn_value_count(output));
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
    if (node->input_count != 2 || node->inputs[1]->dtype != TN_INT8 ||
        node->inputs[0]->shape.rank != node->inputs[1]->shape.rank ||
        (node->outputs[0]->shape.rank > TN_KERNEL_RANK && !tn_firmware_takes_quantized_add(node)))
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
    tn_value *inputs[] = {node->inputs[full_operand(node)], node->inputs[!full_operand(node)]};
    add.period = tn_prepare_pair(p, inputs, node->outputs[0]);
    tn_add_kernel(p, TN_KERNEL_ADD_S8, &add, sizeof add, (int64_t)tn_value_count(output), inputs, 2,
                  output)
        ->in_place = true;
}

void tn_compute_quantized_add(const tn_node *node, const void *const *inputs, void *output)
{
    tn_add_s8_layer add = layer_of(node);
    int full = full_operand(node);
    void *operands[] = {(void *)inputs[full], (void *)inputs[!full], output};
    tn_add_s8(&add, &(tn_call){operands, NULL, 0, (int32_t)tn_value_count(node->inputs[full])});
}
