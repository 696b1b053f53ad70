/* Blocked tensors let a depthwise kernel stream through one block of channels at a time, and a
 * GEMM write one panel at a time. A value that anything else touches stays dense, so choosing
 * never costs a copy. */
#include "plan/host/host.h"

enum {
    UNSEEN,
    COULD_BLOCK,
    MUST_BE_DENSE
};

/* A step that has taken in a RESHAPE may count other channels than its readers do. */
static tn_layout *choice_of(const tn_step *step, size_t operand)
{
    if (step->kind != TN_STEP_KERNEL || operand >= 2 || !step->job.layouts[operand])
        return NULL;
    const tn_shape *shape = &step->operands[operand].value->shape;
    return shape->dims[shape->rank - 1] == step->job.layout_channels[operand]
               ? step->job.layouts[operand]
               : NULL;
}

static void choose_in_block(const tn_block *block, uint8_t *verdicts)
{
    for (size_t i = 0; i < block->graph->output_count; i++)
        verdicts[block->graph->outputs[i]->id] = MUST_BE_DENSE;
    for (size_t s = 0; s < block->step_count; s++) {
        const tn_step *step = &block->steps[s];
        for (size_t i = 0; i < step->input_count + step->output_count; i++) {
            uint8_t *verdict = &verdicts[step->operands[i].value->id];
            if (!choice_of(step, i))
                *verdict = MUST_BE_DENSE;
            else if (*verdict == UNSEEN)
                *verdict = i < step->input_count ? MUST_BE_DENSE : COULD_BLOCK;
        }
    }
    for (size_t s = 0; s < block->step_count; s++) {
        const tn_step *step = &block->steps[s];
        for (size_t i = 0; i < 2; i++)
            if (choice_of(step, i) && verdicts[step->operands[i].value->id] == COULD_BLOCK)
                *choice_of(step, i) = TN_LAYOUT_BLOCKED;
    }
}

void tn_choose_layouts(tn_planner *p)
{
    const tn_module *module = p->b.module;
    uint8_t *verdicts = tn_build_array(&p->b, module->value_count, 1);
    for (size_t g = 0; verdicts && g < module->graph_count; g++)
        if (p->blocks[g])
            choose_in_block(p->blocks[g], verdicts);
}
