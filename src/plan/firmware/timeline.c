#include "plan/firmware/timeline.h"

#include "base/numbers.h"

static void clear_numbers(const tn_operand *operands, size_t count)
{
    for (size_t i = 0; i < count; i++)
        operands[i].slot->number = SIZE_MAX;
}

static void give_numbers(tn_timeline *t, const tn_operand *operands, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tn_slot *slot = operands[i].slot;
        if (slot->place != TN_IN_ARENA || slot->number != SIZE_MAX)
            continue;
        slot->number = t->life_count++;
        t->lives[slot->number] = (tn_life){tn_round_up(slot->bytes, t->alignment), INT64_MAX};
    }
}

/* Slots are numbered in the block's own order, so that all of its timelines agree. */
static void number_slots(tn_timeline *t)
{
    const tn_block *block = t->block;
    clear_numbers(block->ports, block->port_count);
    for (size_t s = 0; s < block->step_count; s++)
        clear_numbers(block->steps[s].operands, tn_operand_count(&block->steps[s]));
    give_numbers(t, block->ports, block->port_count);
    for (size_t s = 0; s < block->step_count; s++)
        give_numbers(t, block->steps[s].operands, tn_operand_count(&block->steps[s]));
}

static void extend_lives(tn_timeline *t, const tn_operand *operands, size_t count, int64_t step)
{
    for (size_t i = 0; i < count; i++) {
        if (operands[i].slot->place != TN_IN_ARENA)
            continue;
        tn_life *life = &t->lives[operands[i].slot->number];
        life->born = tn_min(life->born, step);
        life->dies = step;
    }
}

static void find_lives(tn_timeline *t)
{
    const tn_block *block = t->block;
    size_t inputs = tn_input_port_count(block);
    extend_lives(t, block->ports, inputs, -1);
    for (int64_t s = 0; s < t->step_count; s++)
        extend_lives(t, t->steps[s].operands, tn_operand_count(&t->steps[s]), s);
    for (size_t i = inputs; i < block->port_count; i++)
        extend_lives(t, &block->ports[i], 1, t->step_count);
    for (const tn_life *life = t->lives; life < t->lives + t->life_count; life++) {
        t->carried[life->born + 1] += life->bytes;
        t->carried[life->dies + 1] -= life->bytes;
    }
    for (int64_t s = 0; s < t->step_count; s++)
        t->carried[s + 1] += t->carried[s];
}

bool tn_timeline_create(const tn_block *block, const size_t *order, size_t alignment,
                        tn_arena *arena, tn_timeline *t)
{
    size_t count = block->step_count, operands = block->port_count;
    for (size_t s = 0; s < count; s++)
        operands += tn_operand_count(&block->steps[s]);
    *t = (tn_timeline){block,
                       alignment,
                       TN_NEW(arena, tn_step, count),
                       TN_NEW(arena, tn_row_rule, count),
                       (int64_t)count,
                       TN_NEW(arena, tn_life, operands),
                       .carried = TN_NEW(arena, size_t, count + 2)};
    if (!t->steps || !t->rules || !t->lives || !t->carried)
        return false;
    for (size_t s = 0; s < count; s++) {
        t->steps[s] = block->steps[order ? order[s] : s];
        t->rules[s] = tn_row_rule_of(&t->steps[s]);
    }
    number_slots(t);
    find_lives(t);
    return true;
}

size_t tn_passing_bytes(const tn_timeline *t, const tn_step *step)
{
    return tn_round_up(step->scratch_bytes, t->alignment) +
           (step->frame ? tn_round_up(step->frame->bytes, t->alignment) : 0);
}

bool tn_runs_in_place(const tn_timeline *t, int64_t index)
{
    const tn_step *step = &t->steps[index];
    if (!step->in_place)
        return false;
    const tn_operand *input = step->operands, *output = input + step->input_count;
    const tn_life *from = tn_life_of(t, input), *to = tn_life_of(t, output);
    if (!from || !to || from->dies != index || to->born != index || !tn_fills_slot(input) ||
        !tn_fills_slot(output) || input->slot->bytes != output->slot->bytes)
        return false;
    for (size_t i = 1; i < step->input_count; i++)
        if (input[i].slot == input->slot)
            return false;
    return true;
}
