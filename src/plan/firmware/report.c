#include "plan/firmware/report.h"

#include "plan/steps.h"

static bool is_slide(const tn_step *step)
{
    return step->kind == TN_STEP_KERNEL && step->kernel == TN_KERNEL_SLIDE;
}

tn_memory_report tn_report_memory(const tn_plan *plan)
{
    const tn_block *block = plan->entry;
    size_t others = plan->state_bytes + TN_STACK_ALLOWANCE, peak = 0;
    for (size_t s = 1; s < block->step_count; s++)
        if (is_slide(&block->steps[peak]) ||
            block->steps[s].live_bytes > block->steps[peak].live_bytes)
            peak = s;
    return (tn_memory_report){.arena_bytes = block->frame_bytes,
                              .state_bytes = plan->state_bytes,
                              .ram_bytes = block->frame_bytes + others,
                              .least_ram_bytes = block->least_frame_bytes + others,
                              .lower_bound_bytes = block->live_bytes,
                              .step_count = block->step_count,
                              .peak_step = peak,
                              .slowdown = block->slowdown};
}

static const char *manner_of(const tn_step *step)
{
    if (step->stages || is_slide(step))
        return step->stages ? "by bands" : "move";
    if (!step->in_place)
        return "whole";
    const tn_slot *from = step->operands[0].slot, *to = step->operands[step->input_count].slot;
    bool in_arena = from->place == TN_IN_ARENA && to->place == TN_IN_ARENA;
    return in_arena && from->offset == to->offset ? "in place" : "whole";
}

tn_memory_step tn_report_memory_step(const tn_plan *plan, size_t index)
{
    const tn_step *step = &plan->entry->steps[index];
    const tn_step *last = step->stages ? &step->stages[step->stage_count - 1] : step;
    return (tn_memory_step){step->origin, last->origin, manner_of(step), step->live_bytes};
}

tn_status tn_check_ram_limit(const tn_plan *plan, size_t max_ram, tn_error *err)
{
    tn_memory_report report = tn_report_memory(plan);
    if (report.ram_bytes <= max_ram)
        return TN_OK;
    return tn_fail(err, TN_LIMIT,
                   "no plan fits in %zu bytes of RAM; the least that would do is %zu (arena %zu, "
                   "state %zu, stack %d)",
                   max_ram, report.ram_bytes, report.arena_bytes, report.state_bytes,
                   TN_STACK_ALLOWANCE);
}
