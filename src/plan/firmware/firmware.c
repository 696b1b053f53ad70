#include "plan/firmware/firmware.h"

#include "plan/firmware/check.h"
#include "plan/firmware/minimise.h"
#include "plan/firmware/report.h"
#include "plan/stages.h"

/* A limit on RAM is met by the entry block alone. */
static size_t frame_limit(size_t max_ram, const tn_plan *plan, const tn_block *block)
{
    size_t others = plan->state_bytes + TN_STACK_ALLOWANCE;
    if (!max_ram || block != plan->entry)
        return TN_NO_LIMIT;
    return max_ram > others ? max_ram - others : 0;
}

static tn_status minimise(tn_planner *p, const tn_plan *plan, tn_block *block, size_t slot_count)
{
    (void)slot_count;
    return tn_minimise_block(block, frame_limit(p->options->firmware->max_ram, plan, block),
                             &p->b.module->arena, p->b.err);
}

/* Pieces are not joined, since a piece would make the whole live longer. */
static tn_status finish(tn_planner *p, tn_plan *plan)
{
    const tn_firmware *wanted = p->options->firmware;
    tn_slot_rules rules = {TN_FIRMWARE_ALIGNMENT, .holds_interface = !wanted->caller_buffers,
                           .place = minimise};
    tn_assign_slots(p, plan, &rules);
    TN_TRY(p->b.status);
    TN_TRY(tn_check_memory(plan, p->b.err));
    return wanted->max_ram ? tn_check_ram_limit(plan, wanted->max_ram, p->b.err) : TN_OK;
}

const tn_target tn_firmware_target = {
    .saves_space = true, .before_jobs = tn_fold_zero_points, .after_jobs = finish};
