#include "plan/planner.h"

#include <string.h>

#include "base/numbers.h"
#include "plan/value_facts.h"

static bool fit_kernels(tn_value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const tn_value *value = values[i];
        size_t bytes = tn_value_bytes(value);
        if (bytes == 0 || bytes > INT32_MAX / 2 || value->is_variable || value->block_size > 1)
            return false;
    }
    return true;
}

bool tn_node_fits_kernels(const tn_node *node)
{
    return fit_kernels(node->inputs, node->input_count) &&
           fit_kernels(node->outputs, node->output_count);
}

tn_node *tn_last_user(const tn_planner *p, const tn_value *value)
{
    tn_node *user = p->facts[value->id].last_user;
    return tn_is_unclaimed(p, user) ? user : NULL;
}

tn_node *tn_sole_user(const tn_planner *p, const tn_value *value)
{
    return tn_use_count(p, value) == 1 ? tn_last_user(p, value) : NULL;
}

size_t tn_use_count(const tn_planner *p, const tn_value *value)
{
    return p->facts[value->id].uses;
}

void tn_add_uses(tn_planner *p, const tn_value *value, int count)
{
    p->facts[value->id].uses += (uint32_t)count;
}

tn_node *tn_open_producer(const tn_planner *p, const tn_value *value)
{
    return tn_is_unclaimed(p, value->producer) ? value->producer : NULL;
}

tn_node *tn_sole_producer(const tn_planner *p, const tn_value *value)
{
    return tn_use_count(p, value) == 1 ? tn_open_producer(p, value) : NULL;
}

size_t tn_nodes_up_to(const tn_planner *p, const tn_value *value)
{
    return value->producer ? tn_node_facts(p, value->producer)->position + 1 : 0;
}

void tn_claim(tn_planner *p, const tn_node *node)
{
    struct tn_value_facts *facts = tn_node_facts(p, node);
    facts->claimed = true;
    if (facts->position > p->position)
        p->position = facts->position;
}

tn_step *tn_add_step(tn_planner *p, tn_step_kind kind, tn_value *const *inputs, size_t input_count,
                     tn_value *const *outputs, size_t output_count)
{
    tn_block *block = p->block;
    tn_operand *operands = tn_build_array(&p->b, input_count + output_count, sizeof *operands);
    if (operands && !tn_arena_reserve(&p->b.module->arena, &block->steps, block->step_count,
                                      &block->step_capacity, sizeof *block->steps))
        tn_build_check(&p->b, tn_fail_memory(p->b.err));
    if (p->b.status != TN_OK)
        return &p->stand_in;
    for (size_t i = 0; i < input_count + output_count; i++)
        operands[i].value = i < input_count ? inputs[i] : outputs[i - input_count];
    tn_step *step = &block->steps[block->step_count++];
    *step = (tn_step){kind, p->b.origin, p->position, operands, input_count, output_count};
    return step;
}

void tn_set_kernel(tn_planner *p, tn_step *step, tn_kernel_id kernel, const void *layer,
                   size_t layer_size, int64_t parts)
{
    void *copy = tn_build_array(&p->b, 1, layer_size);
    step->kernel = kernel;
    step->layer = copy && layer ? memcpy(copy, layer, layer_size) : NULL;
    step->layer_size = layer_size;
    step->parts = (int32_t)parts;
    step->visits = p->visits;
}

tn_step *tn_add_kernel(tn_planner *p, tn_kernel_id kernel, const void *layer, size_t layer_size,
                       int64_t parts, tn_value *const *inputs, size_t input_count, tn_value *output)
{
    tn_step *step = tn_add_step(p, TN_STEP_KERNEL, inputs, input_count, &output, 1);
    tn_set_kernel(p, step, kernel, layer, layer_size, parts);
    return step;
}

tn_step *tn_add_node_kernel(tn_planner *p, const tn_node *node, tn_kernel_id kernel,
                            const void *layer, size_t layer_size, int64_t parts)
{
    tn_step *step = tn_add_step(p, TN_STEP_KERNEL, node->inputs, node->input_count, node->outputs,
                                node->output_count);
    tn_set_kernel(p, step, kernel, layer, layer_size, parts);
    return step;
}
