#include "plan/memory/lifetimes.h"

#include "base/memory.h"
#include "plan/memory/offsets.h"

typedef struct slot_list {
    tn_slot **items;
    size_t count;
} slot_list;

static void touch(slot_list *slots, tn_slot *slot, size_t step)
{
    if (slot->place != TN_IN_ARENA)
        return;
    if (slot->first_step == SIZE_MAX) {
        slot->first_step = step;
        slots->items[slots->count++] = slot;
    }
    slot->last_step = step;
}

static void find_lifetimes(const tn_block *block, slot_list *slots)
{
    for (size_t s = 0; s < block->step_count; s++) {
        const tn_step *step = &block->steps[s];
        for (size_t i = 0; i < tn_operand_count(step); i++)
            touch(slots, step->operands[i].slot, s);
        if (step->frame)
            touch(slots, step->frame, s);
    }
}

static bool can_overwrite_input(const tn_step *step, size_t index)
{
    const tn_operand *input = step->operands, *output = input + step->input_count;
    if (!step->in_place || !tn_owns_arena_slot(input) || !tn_owns_arena_slot(output) ||
        input->slot->bytes != output->slot->bytes || input->slot->last_step != index ||
        output->slot->first_step != index)
        return false;
    for (size_t i = 1; i < step->input_count; i++)
        if (input[i].slot == input->slot)
            return false;
    return true;
}

/* Lets in-place steps write over an input that dies with them. */
static void join_in_place(tn_block *block)
{
    for (size_t s = 0; s < block->step_count; s++) {
        tn_step *step = &block->steps[s];
        for (size_t i = 0; i < step->input_count + step->output_count; i++)
            if (step->operands[i].slot->joined)
                step->operands[i].slot = step->operands[i].slot->joined;
        if (!can_overwrite_input(step, s))
            continue;
        tn_operand *output = &step->operands[step->input_count];
        tn_slot *kept = step->operands[0].slot;
        kept->last_step = output->slot->last_step;
        output->slot->joined = kept;
        output->slot->bytes = 0;
        output->slot = kept;
    }
}

tn_status tn_pack_block(tn_block *block, size_t most_slots, tn_error *err)
{
    slot_list slots = {tn_alloc(most_slots, sizeof *slots.items)};
    if (!slots.items)
        return tn_fail_memory(err);
    find_lifetimes(block, &slots);
    join_in_place(block);
    tn_status status =
        tn_choose_offsets(slots.items, slots.count, TN_CACHE_LINE, &block->frame_bytes, err);
    tn_free(slots.items);
    return status;
}
