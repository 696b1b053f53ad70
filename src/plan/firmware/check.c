/* Plays the plan on a ledger in place of an arena. It takes only what a run takes, the addresses
 * and the tables of bands, and none of the planner's lifetimes or sizes. A call's inputs must hold
 * the right bytes of the right tensors even after its outputs and its scratch are written, since a
 * kernel may read and write in any order. */
#include "plan/firmware/check.h"

#include "base/memory.h"
#include "kernels/portable/bands.h"
#include "plan/firmware/ledger.h"

typedef struct checker {
    size_t frame_bytes;
    tn_ledger ledger;
    bool *begun; /* by value id: some step has written to it */
    tn_status status;
    tn_error *err;
} checker;

static const tn_extent nowhere;

static void object(checker *c, const char *fault, tn_extent extent)
{
    if (c->status == TN_OK)
        c->status = tn_fail(c->err, TN_UNSUPPORTED,
                            "the memory plan is unsafe, which is a bug in Tenon: %s (%zu bytes at "
                            "%zu)",
                            fault, extent.bytes, extent.address);
}

static void write_extent(checker *c, tn_extent extent)
{
    if (extent.bytes > c->frame_bytes || extent.address > c->frame_bytes - extent.bytes)
        object(c, "a write leaves the arena", extent);
    if (c->status == TN_OK && !tn_ledger_write(&c->ledger, extent))
        c->status = tn_fail_memory(c->err);
}

static void expect(checker *c, tn_extent extent)
{
    if (!tn_ledger_holds(&c->ledger, extent))
        object(c, "a tensor is overwritten or missing", extent);
}

static tn_extent extent_of(const tn_operand *operand)
{
    if (operand->slot->place != TN_IN_ARENA)
        return nowhere;
    return (tn_extent){operand->slot->offset + operand->offset, tn_value_bytes(operand->value),
                       operand->whole, operand->offset};
}

static void spoil(checker *c, const tn_slot *slot, size_t bytes)
{
    if (bytes && !slot)
        object(c, "a step has no scratch", nowhere);
    else if (bytes)
        write_extent(c, (tn_extent){slot->offset, bytes});
}

static void check_whole_step(checker *c, const tn_step *step)
{
    const tn_operand *outputs = step->operands + step->input_count;
    size_t count = step->input_count + step->output_count;
    for (size_t i = 0; i < step->input_count; i++)
        expect(c, extent_of(&step->operands[i]));
    for (size_t i = 0; i < step->output_count; i++) {
        if (outputs[i].slot->place != TN_IN_ARENA)
            continue;
        /* Several steps may each write a part, and the earlier parts must have lasted. */
        if (c->begun[outputs[i].whole->id] && step->kind == TN_STEP_KERNEL)
            expect(c, extent_of(&outputs[i]));
        c->begun[outputs[i].whole->id] = true;
        write_extent(c, extent_of(&outputs[i]));
    }
    for (size_t i = 0; i < 2 && step->blocks[i]; i++)
        spoil(c, step->frame, step->blocks[i]->frame_bytes);
    spoil(c, step->scratch, step->scratch_bytes);
    bool in_place = false;
    if (step->in_place) {
        tn_extent from = extent_of(step->operands), to = extent_of(outputs);
        in_place = from.address == to.address && from.bytes == to.bytes;
    }
    for (size_t i = in_place; i < count; i++)
        expect(c, extent_of(&step->operands[i]));
}

static void check_slide(checker *c, tn_extent from, size_t to)
{
    expect(c, from);
    from.address = to;
    write_extent(c, from);
}

/* A run of tn_bands. */
typedef struct replay {
    const tn_step *step;
    const tn_bands_layer *layer;
    tn_rows held[TN_MOST_STAGES];
} replay;

/* Where the kernel will be sent for these rows of a stage's operand, and what it expects there. */
static tn_extent extent_of_rows(const replay *r, int stage, int32_t index, tn_rows rows)
{
    const tn_stage_operand *use = &r->layer->stages[stage].operands[index];
    const tn_operand *wanted = &r->step->stages[stage].operands[index];
    size_t row_bytes = (size_t)use->row_bytes, skipped = (size_t)rows.begin * row_bytes;
    tn_extent extent = {0, row_bytes * (size_t)(rows.end - rows.begin), wanted->whole,
                        wanted->offset + skipped};
    if (row_bytes == 0)
        extent.bytes = tn_value_bytes(wanted->value);
    if (use->source >= 0) {
        tn_extent given = extent_of(&r->step->operands[use->source]);
        extent.address = given.address + skipped;
        return given.tensor ? extent : nowhere;
    }
    int32_t owner = -1 - use->source;
    extent.address = r->step->scratch->offset + (size_t)r->layer->stages[owner].buffer + skipped -
                     (size_t)r->held[owner].begin * row_bytes;
    return extent;
}

static void check_band(checker *c, replay *r, const tn_band *band)
{
    const tn_stage *stage = &r->layer->stages[band->stage];
    int32_t output = stage->operand_count - 1;
    tn_rows *held = &r->held[band->stage], rows = {held->end, held->end + band->rows};
    if (band->first_kept > held->begin) {
        tn_rows kept = {band->first_kept, held->end};
        tn_extent from = extent_of_rows(r, band->stage, output, kept);
        held->begin = kept.begin;
        check_slide(c, from, extent_of_rows(r, band->stage, output, kept).address);
    }
    write_extent(c, extent_of_rows(r, band->stage, output, rows));
    spoil(c, r->step->scratch, r->step->stages[band->stage].scratch_bytes);
    for (int32_t i = 0; i <= output; i++) {
        const tn_window *window = i == 0 && stage->layer_size ? stage->layer : NULL;
        expect(c,
               extent_of_rows(r, band->stage, i, window ? tn_rows_under(&window->y, rows) : rows));
    }
    held->end = rows.end;
}

static void check_bands(checker *c, const tn_step *step)
{
    replay r = {step, step->layer};
    for (int32_t i = 0; i < r.layer->band_count && c->status == TN_OK; i++)
        check_band(c, &r, &r.layer->bands[i]);
    for (int32_t n = 0; n < r.layer->stage_count; n++)
        if (r.held[n].end * r.layer->stages[n].row_parts != step->stages[n].parts)
            object(c, "a layer's bands do not cover it", nowhere);
}

static void check_step(checker *c, const tn_step *step)
{
    if (step->stages)
        check_bands(c, step);
    else if (step->kind == TN_STEP_KERNEL && step->kernel == TN_KERNEL_SLIDE)
        check_slide(c, extent_of(step->operands), extent_of(step->operands + 1).address);
    else
        check_whole_step(c, step);
    if (c->status != TN_OK)
        tn_error_at(c->err, &step->origin);
}

static tn_status check_block(const tn_block *block, bool *seen, bool *begun, tn_error *err)
{
    if (seen[block->graph->id])
        return TN_OK;
    seen[block->graph->id] = true;
    checker c = {block->frame_bytes, .begun = begun, .err = err};
    size_t inputs = tn_input_port_count(block);
    for (size_t i = 0; i < inputs; i++)
        write_extent(&c, extent_of(&block->ports[i]));
    for (size_t i = 0; i < inputs; i++)
        expect(&c, extent_of(&block->ports[i]));
    for (size_t s = 0; s < block->step_count && c.status == TN_OK; s++) {
        const tn_step *step = &block->steps[s];
        check_step(&c, step);
        for (int i = 0; i < 2 && step->blocks[i] && c.status == TN_OK; i++)
            c.status = check_block(step->blocks[i], seen, begun, err);
    }
    for (size_t i = inputs; i < block->port_count; i++)
        expect(&c, extent_of(&block->ports[i]));
    tn_arena_free(&c.ledger.memory);
    return c.status;
}

tn_status tn_check_memory(const tn_plan *plan, tn_error *err)
{
    bool *seen = tn_alloc(plan->module->graph_count, sizeof *seen);
    bool *begun = tn_alloc(plan->module->value_count, sizeof *begun);
    tn_status status =
        seen && begun ? check_block(plan->entry, seen, begun, err) : tn_fail_memory(err);
    tn_free(seen);
    tn_free(begun);
    return status;
}
