#include "plan/host/rows/chain.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "kernels/tuned/rows.h"
#include "plan/host/rows/slices.h"
#include "plan/match/map_program.h"

_Static_assert((int)TN_MAP_MOST_INPUTS < (int)TN_MOST_STAGE_OPERANDS, "a map must fit a stage");

enum {
    BLOCK_BYTES = 8 * 1024, /* of the widest tensor, so that a few fit the first-level cache */
    BLOCKS_PER_PACKING = 5,
    MATMUL_ROWS = 24 /* whole tiles, and enough of them to pay for fetching a panel */
};

typedef struct assembly {
    tn_planner *p;
    const tn_chain *chain;
    tn_step step;
    tn_row_stage_operand results[TN_MOST_LINKS]; /* by maker */
    size_t scratch_bytes;
} assembly;

const tn_link *tn_link_giving(const tn_chain *chain, const tn_value *value)
{
    for (size_t i = 0; i < chain->count; i++)
        if (tn_output_of(chain->links[i].step) == value)
            return &chain->links[i];
    return NULL;
}

static size_t row_bytes_of(const tn_chain *chain, const tn_step *step)
{
    return tn_value_bytes(tn_output_of(step)) / (size_t)chain->rows;
}

static int32_t rows_in_block(const tn_chain *chain)
{
    size_t widest = 1;
    int32_t multiple = 1;
    for (size_t i = 0; i < chain->count; i++) {
        const tn_step *step = chain->links[i].step;
        widest = tn_max(widest, row_bytes_of(chain, step));
        if (chain->links[i].maker == i && tn_is_matmul(step))
            multiple = (int32_t)tn_divide_up(MATMUL_ROWS, step->parts / chain->rows);
    }
    return multiple * (int32_t)tn_divide_up(BLOCK_BYTES, (int64_t)widest * multiple);
}

static size_t take_scratch(assembly *a, size_t bytes)
{
    size_t offset = a->scratch_bytes;
    a->scratch_bytes += tn_round_up(bytes + 1, TN_CACHE_LINE);
    return offset;
}

/* Adds an operand to the chain's step, unless it has it. */
static tn_row_stage_operand outer_operand(assembly *a, const tn_value *value)
{
    size_t index = 0, count = tn_operand_count(&a->step);
    while (index < count && a->step.operands[index].value != value)
        index++;
    if (index == count) {
        a->step.operands[index].value = value;
        ++*(tn_link_giving(a->chain, value) ? &a->step.output_count : &a->step.input_count);
    }
    return (tn_row_stage_operand){(int32_t)index};
}

static bool is_read_after(const tn_chain *chain, size_t maker, size_t index)
{
    for (const tn_link *link = chain->links + index + 1; link < chain->links + chain->count; link++)
        for (size_t i = 0; i < link->step->input_count; i++) {
            const tn_link *giver = tn_link_giving(chain, link->step->operands[i].value);
            if (giver && giver->maker == maker)
                return true;
        }
    return false;
}

/* A stage writes over a block that nothing needs any more, if it can. That spares the cache. */
static tn_row_stage_operand block_for(assembly *a, size_t index, int32_t block_rows)
{
    const tn_step *step = a->chain->links[index].step;
    for (size_t i = 0; i < step->input_count; i++) {
        const tn_link *giver = tn_link_giving(a->chain, step->operands[i].value);
        if (giver && a->results[giver->maker].operand < 0 && tn_may_write_over(step, i) &&
            !is_read_after(a->chain, giver->maker, index))
            return a->results[giver->maker];
    }
    size_t row_bytes = row_bytes_of(a->chain, step);
    return (tn_row_stage_operand){-1, take_scratch(a, row_bytes * (size_t)block_rows), row_bytes};
}

/* The step takes all its inputs first, then its outputs. */
static void place_tensors(assembly *a, int32_t block_rows)
{
    const tn_chain *chain = a->chain;
    for (const tn_link *link = chain->links; link < chain->links + chain->count; link++)
        for (size_t i = 0; i < link->step->input_count; i++)
            if (!tn_link_giving(chain, link->step->operands[i].value))
                outer_operand(a, link->step->operands[i].value);
    for (size_t i = 0; i < chain->count; i++) {
        const tn_link *link = &chain->links[i];
        if (link->maker == i && link->escapes)
            a->results[i] = outer_operand(a, tn_output_of(link->step));
        else if (link->maker == i)
            a->results[i] = block_for(a, i, block_rows);
    }
}

static tn_row_stage make_stage(assembly *a, const tn_step *step, tn_isa isa)
{
    tn_builder *b = &a->p->b;
    size_t count = tn_operand_count(step);
    tn_row_stage_operand *operands = tn_build_array(b, count, sizeof *operands);
    tn_row_stage stage = {step->job, step->parts / a->chain->rows, operands, count};
    for (size_t i = 0; operands && i < count; i++) {
        const tn_link *link = tn_link_giving(a->chain, step->operands[i].value);
        operands[i] = link ? a->results[link->maker] : outer_operand(a, step->operands[i].value);
    }
    tn_tuning tuning = {isa, .arena = &b->module->arena, .as_row_stage = true, .bf16 = a->p->bf16};
    if (tn_is_matmul(step) && b->status == TN_OK)
        tn_build_check(
            b, tn_job_create(step->kernel, step->layer, step->parts, &tuning, &stage.job, b->err));
    stage.scratch_offset = take_scratch(a, tn_max(step->scratch_bytes, stage.job.scratch_bytes));
    a->step.multiply_adds += step->multiply_adds;
    a->step.work += step->work;
    return stage;
}

/* A profile shows the step under the name of its costliest stage. */
static const tn_step *costliest(const tn_chain *chain)
{
    const tn_step *found = chain->links[0].step;
    for (size_t i = 1; i < chain->count; i++)
        if (chain->links[i].step->work > found->work)
            found = chain->links[i].step;
    return found;
}

tn_step tn_chain_step(tn_planner *p, const tn_chain *chain, tn_isa isa)
{
    size_t most_operands = 0;
    for (size_t i = 0; i < chain->count; i++)
        most_operands += tn_operand_count(chain->links[i].step);
    assembly a = {p, chain, {TN_STEP_KERNEL, costliest(chain)->origin, .kernel = TN_KERNEL_BANDS}};
    a.step.operands = tn_build_array(&p->b, most_operands, sizeof *a.step.operands);
    tn_row_stage *stages = tn_build_array(&p->b, chain->count, sizeof *stages);
    tn_row_chain *layer = tn_build_array(&p->b, 1, sizeof *layer);
    if (p->b.status != TN_OK)
        return a.step;
    *layer = (tn_row_chain){stages, 0, tn_least(rows_in_block(chain), chain->rows)};
    place_tensors(&a, layer->block_rows);
    for (size_t i = 0; i < chain->count; i++)
        if (chain->links[i].maker == i)
            stages[layer->stage_count++] = make_stage(&a, chain->links[i].step, isa);
    const char *name = a.step.multiply_adds ? "rows_with_matmul" : "rows";
    a.step.job = (tn_job){name, tn_run_rows, layer, chain->rows, a.scratch_bytes};
    a.step.job.grain = layer->block_rows * (a.step.multiply_adds ? BLOCKS_PER_PACKING : 1);
    return a.step;
}
