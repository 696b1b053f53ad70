#include <string.h>

#include "base/numbers.h"
#include "ir/rewrite.h"
#include "plan/firmware/firmware.h"
#include "plan/host/host.h"
#include "plan/stages.h"

enum {
    RELEASE_INTERVAL = 1 << 19, /* bytes packed between giving back the source file's pages */
    SHARING_DISTANCE = 64
};

/* The steps of an unrolled recurrent layer share their weights, and so can share a job. */
static bool share_job(tn_step *step, const tn_step *first)
{
    for (const tn_step *old = step; old > first && step - old < SHARING_DISTANCE;) {
        old--;
        if (old->kind == TN_STEP_KERNEL && old->kernel == step->kernel &&
            old->local_bound == step->local_bound && old->job.packed_bytes &&
            !old->job.layouts[0] && !old->job.layouts[1] &&
            memcmp(old->layer, step->layer, step->layer_size) == 0) {
            step->job = old->job;
            return true;
        }
    }
    return false;
}

static void create_job(tn_planner *p, tn_plan *plan, tn_step *step)
{
    tn_tuning tuning = {plan->isa, p->checked || step->local_bound, &plan->module->arena,
                        .bf16 = p->bf16 && !step->local_bound,
                        .spare_adders = tn_cpu_has_spare_adders()};
    tn_build_check(&p->b, tn_job_create(step->kernel, step->layer, step->parts, &tuning, &step->job,
                                        p->b.err));
}

static void create_jobs(tn_planner *p, tn_plan *plan, const tn_plan_options *options)
{
    size_t released_at = 0;
    for (size_t g = 0; g < plan->module->graph_count; g++) {
        for (size_t s = 0; p->blocks[g] && s < p->blocks[g]->step_count; s++) {
            tn_step *step = &p->blocks[g]->steps[s];
            tn_copy_constant_operands(p, options->source, step);
            if (step->kind != TN_STEP_KERNEL)
                continue;
            if (share_job(step, p->blocks[g]->steps))
                continue;
            create_job(p, plan, step);
            if (!step->job.packed_bytes && tn_copy_filter(p, options->source, step))
                create_job(p, plan, step);
            if (p->b.status != TN_OK)
                return;
            plan->packed_bytes += step->job.packed_bytes;
            if (plan->packed_bytes - released_at >= RELEASE_INTERVAL) {
                tn_mapping_release_pages(options->source);
                released_at = plan->packed_bytes;
            }
        }
    }
}

tn_status tn_plan_in_place(tn_module *module, const tn_plan_options *options, tn_plan **out_plan,
                           tn_error *err)
{
    tn_planner p = {.checked = options->checked && !module->wraps, .options = options};
    p.target = options->firmware ? &tn_firmware_target : &tn_host_target;
    p.bf16 = options->bf16 && !options->checked;
    tn_builder_init(&p.b, module, err);
    tn_plan *plan = tn_build_array(&p.b, 1, sizeof *plan);
    if (!plan)
        return p.b.status;
    plan->module = module;
    plan->iteration_limit = options->iteration_limit;
    plan->for_firmware = options->firmware != NULL;
    plan->isa = TN_ISA_PORTABLE;
    if (!plan->for_firmware)
        TN_TRY(tn_isa_allowed(&plan->isa, err));
    p.has_vectors = plan->isa != TN_ISA_PORTABLE;
    tn_simplify_module(&p);
    tn_copy_plain_constants(&p, options->source, plan->isa);
    tn_cover_module(&p);
    TN_TRY(p.b.status);
    plan->entry = p.blocks[0];
    tn_remove_constant_channels(&p);
    TN_TRY(p.b.status);
    p.target->before_jobs(&p);
    TN_TRY(p.b.status);
    create_jobs(&p, plan, options);
    TN_TRY(p.b.status);
    TN_TRY(p.target->after_jobs(&p, plan));
    *out_plan = plan;
    return TN_OK;
}

tn_status tn_plan_create(const tn_module *module, const tn_plan_options *options,
                         tn_plan **out_plan, tn_error *err)
{
    static const tn_plan_options defaults;
    tn_module *copy;
    *out_plan = NULL;
    TN_TRY(tn_module_clone(module, &copy, err));
    tn_status status = tn_plan_in_place(copy, options ? options : &defaults, out_plan, err);
    if (status == TN_OK)
        (*out_plan)->owns_module = true;
    else
        tn_module_free(copy);
    return status;
}

void tn_plan_free(tn_plan *plan)
{
    if (plan && plan->owns_module)
        tn_module_free(plan->module);
}

tn_plan_summary tn_plan_summarise(const tn_plan *plan)
{
    size_t arena_bytes = plan->entry->frame_bytes + plan->state_bytes + plan->scratch_bytes;
    return (tn_plan_summary){tn_isa_name(plan->isa), arena_bytes, plan->packed_bytes,
                             plan->entry->step_count};
}

tn_step_summary tn_plan_summarise_step(const tn_plan *plan, size_t index)
{
    static const char *const names[] = {[TN_STEP_REFERENCE] = "reference",
                                        [TN_STEP_COPY] = "copy",
                                        [TN_STEP_IF] = "if",
                                        [TN_STEP_WHILE] = "while"};
    const tn_step *step = &plan->entry->steps[index];
    const char *kernel = step->kind == TN_STEP_KERNEL ? step->job.name : names[step->kind];
    bool floats = step->multiply_adds && tn_dtype_is_float(step->operands[0].value->dtype);
    return (tn_step_summary){step->origin, kernel, step->multiply_adds, floats};
}
