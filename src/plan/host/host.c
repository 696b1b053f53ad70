#include "plan/host/host.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "plan/memory/lifetimes.h"
#include "plan/stages.h"

static tn_status pack(tn_planner *p, const tn_plan *plan, tn_block *block, size_t slot_count)
{
    (void)plan;
    return tn_pack_block(block, slot_count, p->b.err);
}

static tn_status finish(tn_planner *p, tn_plan *plan)
{
    tn_hand_over_flips(p);
    tn_fuse_rows(p, plan->isa);
    tn_provide_for_threads(p, plan);
    TN_TRY(p->b.status);
    tn_choose_layouts(p);
    TN_TRY(p->b.status);
    tn_assign_slots(p, plan, &(tn_slot_rules){TN_CACHE_LINE, .joins_pieces = true, .place = pack});
    return p->b.status;
}

const tn_target tn_host_target = {
    .has_reference = true, .before_jobs = tn_estimate_work, .after_jobs = finish};
