/* Finds runs of steps that treat each row on its own: a layer norm however it is spelt, or
 * attention from the scores through the mask and the softmax to the weighted sum. As one step they
 * read memory once, threads meet once, and the tensors between them are never whole. */
#include "base/memory.h"
#include "plan/host/host.h"
#include "plan/host/rows/chain.h"
#include "plan/host/rows/slices.h"

enum {
    LEAST_BYTES = 32 * 1024, /* smaller tensors stay in the first-level cache as it is */
    MOST_ROW_BYTES = 32 * 1024,
    MOST_SCORE_BYTES = 1 << 20, /* in a row of a chain that starts with a product */
    LEAST_ROWS = 8,             /* for threads to share */
    REACH = 2 * TN_MOST_LINKS   /* how many steps on from its first a chain is looked for */
};

static int32_t common_divisor(int32_t a, int32_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

static bool reads_chain(const tn_chain *chain, const tn_step *step)
{
    for (size_t i = 0; i < step->input_count; i++)
        if (tn_link_giving(chain, step->operands[i].value))
            return true;
    return false;
}

static size_t largest_output(const tn_chain *chain)
{
    size_t largest = 0;
    for (size_t i = 0; i < chain->count; i++)
        if (tn_value_bytes(tn_output_of(chain->links[i].step)) > largest)
            largest = tn_value_bytes(tn_output_of(chain->links[i].step));
    return largest;
}

static bool add_stage(tn_chain *chain, const tn_step *step)
{
    if (!tn_runs_by_rows(step))
        return false;
    int32_t rows = common_divisor(step->parts, chain->rows);
    for (size_t i = 0; i < step->input_count; i++) {
        const tn_link *link = tn_link_giving(chain, step->operands[i].value);
        if (!link)
            continue;
        const tn_step *maker = chain->links[link->maker].step;
        rows = common_divisor(rows, tn_slices_of(step, i));
        rows = common_divisor(rows, tn_slices_of(maker, maker->input_count));
    }
    chain->links[chain->count] = (tn_link){step, chain->count};
    chain->count++;
    size_t most_bytes = tn_is_matmul(chain->links[0].step) ? MOST_SCORE_BYTES : MOST_ROW_BYTES;
    if (rows < LEAST_ROWS || largest_output(chain) / (size_t)rows > most_bytes) {
        chain->count--;
        return false;
    }
    chain->rows = rows;
    return true;
}

static bool add_view(tn_chain *chain, const tn_step *step)
{
    const tn_value *whole = step->operands[0].value;
    if (tn_value_bytes(tn_output_of(step)) != tn_value_bytes(whole))
        return false;
    size_t maker = tn_link_giving(chain, whole)->maker;
    chain->links[chain->count++] = (tn_link){step, maker};
    return true;
}

/* Grows a chain from `first`. Steps in between that do not read it will run before it. Returns the
 * number of stages. */
static size_t grow(tn_chain *chain, const tn_step *first, const tn_step *end)
{
    size_t stages = add_stage(chain, first);
    for (const tn_step *step = first + 1;
         stages && step < end && step < first + REACH && chain->count < TN_MOST_LINKS; step++) {
        bool view = step->kind == TN_STEP_VIEW;
        if (!view && step->kind != TN_STEP_KERNEL)
            break;
        if (!reads_chain(chain, step))
            continue;
        if (!(view ? add_view(chain, step) : add_stage(chain, step)))
            break;
        stages += !view;
    }
    while (chain->count && chain->links[chain->count - 1].step->kind == TN_STEP_VIEW)
        chain->count--;
    return stages;
}

static void find_escapes(tn_chain *chain, const uint32_t *reads)
{
    uint32_t within[TN_MOST_LINKS] = {0};
    for (const tn_link *link = chain->links; link < chain->links + chain->count; link++) {
        for (size_t i = 0; i < link->step->input_count; i++) {
            const tn_link *giver = tn_link_giving(chain, link->step->operands[i].value);
            if (giver)
                within[giver - chain->links]++;
        }
    }
    for (size_t i = 0; i < chain->count; i++)
        if (!within[i] || within[i] < reads[tn_output_of(chain->links[i].step)->id])
            chain->links[chain->links[i].maker].escapes = true;
}

/* Writes the steps that the chain spans to `to`, in their new order. Returns how many are left. */
static size_t rewrite_span(tn_planner *p, const tn_chain *chain, tn_isa isa, tn_step *to)
{
    tn_step fused = tn_chain_step(p, chain, isa), views[TN_MOST_LINKS];
    size_t count = 0, view_count = 0;
    const tn_link *link = chain->links;
    for (const tn_step *step = link->step; link < chain->links + chain->count; step++) {
        if (step != link->step) {
            to[count++] = *step;
            continue;
        }
        if (step->kind == TN_STEP_VIEW && chain->links[link->maker].escapes)
            views[view_count++] = *step;
        link++;
    }
    to[count++] = fused;
    for (size_t i = 0; i < view_count; i++)
        to[count++] = views[i];
    return count;
}

static void fuse_block(tn_planner *p, tn_block *block, tn_isa isa, uint32_t *reads)
{
    const tn_step *end = block->steps + block->step_count;
    for (size_t i = 0; i < block->graph->output_count; i++)
        reads[block->graph->outputs[i]->id]++;
    for (const tn_step *step = block->steps; step < end; step++)
        for (size_t i = 0; i < step->input_count; i++)
            reads[step->operands[i].value->id]++;
    size_t kept = 0;
    for (const tn_step *step = block->steps; step < end; step++) {
        tn_chain chain = {.count = 0};
        if (grow(&chain, step, end) < 2 || largest_output(&chain) < LEAST_BYTES) {
            block->steps[kept++] = *step;
            continue;
        }
        find_escapes(&chain, reads);
        kept += rewrite_span(p, &chain, isa, block->steps + kept);
        step = chain.links[chain.count - 1].step;
    }
    block->step_count = kept;
}

void tn_fuse_rows(tn_planner *p, tn_isa isa)
{
    const tn_module *module = p->b.module;
    uint32_t *reads = tn_alloc(module->value_count, sizeof *reads);
    if (!reads)
        tn_build_check(&p->b, tn_fail_memory(p->b.err));
    for (size_t g = 0; g < module->graph_count && p->b.status == TN_OK; g++)
        if (p->blocks[g])
            fuse_block(p, p->blocks[g], isa, reads);
    tn_free(reads);
}
