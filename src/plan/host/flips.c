/* A uint8 tensor enters and leaves the graph by a step that flips its top bits. Where all who read
 * its result, or all who write its input, can do that on the way, the step becomes a view. */
#include "base/numbers.h"
#include "plan/host/host.h"

enum {
    TOP_BIT = 0x80,
    MOST_STEPS = 512 /* the search is slow in a longer block, where one step matters little */
};

static uint8_t *flip_of(const tn_step *step, size_t operand)
{
    return step->kind == TN_STEP_KERNEL && operand < TN_COUNT_OF(step->job.flips)
               ? step->job.flips[operand]
               : NULL;
}

static bool is_among(const tn_value *value, tn_value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] == value)
            return true;
    return false;
}

/* Whether all steps but `flip` that touch the value, or a view of it, can flip it. They are told to
 * by `bits`. */
static bool offer(const tn_block *block, const tn_step *flip, const tn_value *value, bool written,
                  uint8_t bits)
{
    const tn_graph *graph = block->graph;
    if (tn_value_is_constant(value) || value->is_variable ||
        is_among(value, graph->inputs, graph->input_count) ||
        is_among(value, graph->outputs, graph->output_count))
        return false;
    for (const tn_step *step = block->steps; step < block->steps + block->step_count; step++) {
        for (size_t i = 0; step != flip && i < tn_operand_count(step); i++) {
            if (step->operands[i].value != value)
                continue;
            if (step->kind == TN_STEP_VIEW && (i == 0 || written)) {
                if (!offer(block, step, step->operands[1 - i].value, i == 1, bits))
                    return false;
            } else if (flip_of(step, i)) {
                *flip_of(step, i) ^= bits;
            } else {
                return false;
            }
        }
    }
    return true;
}

static bool hand_over(const tn_block *block, tn_step *flip, size_t operand)
{
    const tn_value *value = flip->operands[operand].value;
    if (!offer(block, flip, value, operand == 0, 0))
        return false;
    offer(block, flip, value, operand == 0, TOP_BIT);
    flip->kind = TN_STEP_VIEW;
    return true;
}

void tn_hand_over_flips(tn_planner *p)
{
    for (size_t g = 0; g < p->b.module->graph_count && p->b.status == TN_OK; g++) {
        const tn_block *block = p->blocks[g];
        for (size_t s = 0; block && block->step_count <= MOST_STEPS && s < block->step_count; s++) {
            tn_step *step = &block->steps[s];
            if (step->kind != TN_STEP_KERNEL || step->kernel != TN_KERNEL_FLIP_SIGN ||
                !flip_of(step, 0))
                continue;
            if (*flip_of(step, 0) != *flip_of(step, 1))
                step->kind = TN_STEP_VIEW;
            else if (!hand_over(block, step, 1))
                hand_over(block, step, 0);
        }
    }
}
