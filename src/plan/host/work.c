/* A rough cost of each step, which decides how many threads are worth waking for it. */
#include "base/numbers.h"
#include "kernels/portable/map.h"
#include "plan/host/host.h"

enum {
    PER_BYTE = 2,
    PER_INSTRUCTION = 2, /* for each element */
    PER_FUNCTION = 20,
    PER_SOFTMAX = 30,
    DEPTHWISE_FACTOR = 3
};

enum {
    WORK_PER_THREAD = 64000,
    LEAST_SHARED_WORK = 5000000, /* of a whole plan; a shorter run is over before a worker wakes */
    WORK_PER_SLICE = 2000000,
    ASSUMED_ITERATIONS = 8,
    MOST_SLICES = 32
};

static const tn_work_kind kinds[] = {
#define TN_KERNEL(id, name, layer, work, ...) TN_WORK_##work,
#include "kernels/kernels.def"
#undef TN_KERNEL
};

static uint64_t per_element(const tn_step *step)
{
    if (kinds[step->kernel] == TN_WORK_SOFTMAX)
        return PER_SOFTMAX;
    if (kinds[step->kernel] != TN_WORK_PROGRAM)
        return 0;
    const tn_map_layer *map = step->layer;
    uint64_t work = 0;
    for (int32_t i = 0; i < map->length; i++)
        work += map->program[i].op >= TN_MAP_RECIPROCAL ? PER_FUNCTION : PER_INSTRUCTION;
    return work;
}

/* In multiply-adds of a large layer. */
static uint64_t work_of(const tn_step *step)
{
    const tn_value *output = step->operands[step->input_count].value;
    tn_work_kind kind = kinds[step->kernel];
    size_t bytes = tn_value_bytes(kind == TN_WORK_INPUT ? step->operands[0].value : output);
    return step->multiply_adds * (kind == TN_WORK_DEPTHWISE ? DEPTHWISE_FACTOR : 1) +
           tn_value_count(output) * per_element(step) + PER_BYTE * (uint64_t)bytes;
}

void tn_estimate_work(tn_planner *p)
{
    for (size_t g = 0; g < p->b.module->graph_count; g++) {
        for (size_t s = 0; p->blocks[g] && s < p->blocks[g]->step_count; s++) {
            tn_step *step = &p->blocks[g]->steps[s];
            if (step->kind == TN_STEP_KERNEL)
                step->work = work_of(step);
        }
    }
}

/* About a tenth of a second, if the kernel suits the layer. Beyond the size of any real layer, that
 * cannot be assumed. */
static int32_t cancel_slice(const tn_step *step)
{
    double work = (double)step->work + (step->multiply_adds ? 0 : step->visits);
    double slices = work / (work > 0x1p37 ? 0x1p24 : step->job.packed_bytes ? 0x1p32 : 0x1p27);
    return slices >= 2 ? tn_most((int32_t)(step->job.parts / slices), 1) : 0;
}

static int32_t steal_slice(const tn_step *step)
{
    int64_t slices = tn_clamp((int64_t)(step->work / WORK_PER_SLICE), 1, MOST_SLICES);
    int64_t grain = tn_most(step->job.grain, 1);
    return (int32_t)(tn_divide_up(step->job.parts, slices * grain) * grain);
}

void tn_provide_for_threads(const tn_planner *p, tn_plan *plan)
{
    uint64_t shared_work = 0;
    for (size_t g = 0; g < plan->module->graph_count; g++) {
        for (size_t s = 0; p->blocks[g] && s < p->blocks[g]->step_count; s++) {
            tn_step *step = &p->blocks[g]->steps[s];
            if (step->kind != TN_STEP_KERNEL)
                continue;
            step->most_threads =
                (int32_t)tn_clamp((int64_t)(step->work / WORK_PER_THREAD), 1, step->job.parts);
            step->cancel_slice = cancel_slice(step);
            step->steal_slice = steal_slice(step);
            plan->most_threads = tn_most(plan->most_threads, step->most_threads);
            plan->scratch_bytes =
                tn_max(plan->scratch_bytes, tn_max(step->scratch_bytes, step->job.scratch_bytes));
            if (step->most_threads > 1) /* another graph may be a loop's body */
                shared_work += step->work * (g ? ASSUMED_ITERATIONS : 1);
        }
    }
    if (shared_work < LEAST_SHARED_WORK)
        plan->most_threads = 1;
}
