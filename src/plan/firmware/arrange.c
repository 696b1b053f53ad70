/* What gets packed are rooms. A tensor has a slot in one room at a time, and shares it with the
 * tensor that is written over it. An output that overtakes its input has to start lower, so a chain
 * of such steps would creep down the arena. Instead the input first slides to the top of a room of
 * its own, and the output slides out if that room is too large to keep. */
#include "plan/firmware/arrange.h"

#include "base/numbers.h"
#include "kernels/portable/slide.h"
#include "plan/firmware/band_step.h"
#include "plan/firmware/tighten.h"
#include "plan/memory/offsets.h"

typedef struct arranger {
    const tn_timeline *timeline;
    tn_arena *arena;
    tn_block *block;
    tn_slot **homes; /* by the number of a timeline's slot: where that tensor is now */
    tn_slot *slots, **rooms;
    size_t slot_count, room_count;
    const tn_operand *lodger; /* an output in a room that is too large */
    tn_error *err;
} arranger;

static tn_slot *new_room(arranger *a, size_t bytes, size_t first_step)
{
    tn_slot *room = a->rooms[a->room_count++] = &a->slots[a->slot_count++];
    *room = (tn_slot){TN_IN_ARENA, .bytes = tn_round_up(bytes, a->timeline->alignment),
                      .first_step = first_step, .last_step = first_step};
    return room;
}

static void settle(arranger *a, const tn_operand *tensor, tn_slot *room, size_t offset)
{
    tn_slot *slot = a->homes[tensor->slot->number] = &a->slots[a->slot_count++];
    *slot = (tn_slot){TN_IN_ARENA, .offset = offset, .bytes = tensor->slot->bytes, .joined = room};
}

/* The operand in its present home, which then lasts until the step at hand. */
static tn_operand at_home(arranger *a, const tn_operand *operand)
{
    tn_operand moved = *operand;
    if (operand->slot->place != TN_IN_ARENA)
        return moved;
    size_t now = a->block->step_count;
    if (!a->homes[operand->slot->number])
        settle(a, operand, new_room(a, operand->slot->bytes, now), 0);
    moved.slot = a->homes[operand->slot->number];
    moved.slot->joined->last_step = tn_max(moved.slot->joined->last_step, now);
    return moved;
}

static tn_status make_job(arranger *a, tn_step *step)
{
    tn_tuning tuning = {TN_ISA_PORTABLE, .arena = a->arena};
    return tn_job_create(step->kernel, step->layer, step->parts, &tuning, &step->job, a->err);
}

/* The new room's life starts after the slide, so it may overlap the old one. */
static tn_status add_slide(arranger *a, const tn_operand *tensor, size_t room_bytes, size_t offset,
                           tn_origin origin)
{
    tn_operand *operands = TN_NEW(a->arena, tn_operand, 2);
    tn_slide_layer *slide = TN_NEW(a->arena, tn_slide_layer, 1);
    if (!operands || !slide)
        return tn_fail_memory(a->err);
    tn_operand whole = {tensor->whole, tensor->slot, 0, tensor->whole};
    slide->bytes = (int32_t)tensor->slot->bytes;
    operands[0] = at_home(a, &whole);
    settle(a, tensor, new_room(a, room_bytes, a->block->step_count + 1), offset);
    operands[1] = at_home(a, &whole);
    tn_step *step = &a->block->steps[a->block->step_count++];
    *step = (tn_step){TN_STEP_KERNEL,
                      origin,
                      .operands = operands,
                      .input_count = 1,
                      .output_count = 1,
                      .kernel = TN_KERNEL_SLIDE,
                      .layer = slide,
                      .layer_size = sizeof *slide,
                      .parts = 1};
    return make_job(a, step);
}

/* `model` has the timeline's slots. */
static tn_status add_step(arranger *a, const tn_step *model)
{
    size_t now = a->block->step_count, count = tn_operand_count(model);
    tn_step *step = &a->block->steps[now];
    *step = *model;
    step->operands = TN_NEW(a->arena, tn_operand, count);
    if (!step->operands)
        return tn_fail_memory(a->err);
    for (size_t i = 0; i < count; i++)
        step->operands[i] = at_home(a, &model->operands[i]);
    step->scratch = model->scratch_bytes ? new_room(a, model->scratch_bytes, now) : NULL;
    step->frame = model->frame ? new_room(a, model->frame->bytes, now) : NULL;
    a->block->operand_depth = tn_max(a->block->operand_depth, count);
    a->block->step_count++;
    return TN_OK;
}

static tn_slot *room_of(const arranger *a, const tn_operand *tensor)
{
    return a->homes[tensor->slot->number]->joined;
}

/* There is no need if the tensor is about to slide anyway. */
static tn_status evict_lodger(arranger *a, const tn_operand *sliding)
{
    const tn_operand *lodger = a->lodger;
    a->lodger = NULL;
    if (!lodger || (sliding && sliding->slot == lodger->slot))
        return TN_OK;
    const tn_step *maker = &a->block->steps[a->block->step_count - 1];
    return add_slide(a, lodger, lodger->slot->bytes, 0,
                     maker->stages[maker->stage_count - 1].origin);
}

static tn_status add_whole(arranger *a, int64_t index)
{
    const tn_step *step = &a->timeline->steps[index];
    TN_TRY(evict_lodger(a, NULL));
    if (tn_runs_in_place(a->timeline, index))
        settle(a, &step->operands[step->input_count], room_of(a, step->operands), 0);
    return add_step(a, step);
}

static tn_status add_bands(arranger *a, const tn_group *group)
{
    const tn_timeline *t = a->timeline;
    tn_schedule schedule;
    tn_step step;
    tn_schedule_bands(t, group->first, group->last, group->height, NULL, &schedule);
    if (!tn_make_band_step(t, group, &schedule, a->arena, &step))
        return tn_fail_memory(a->err);
    TN_TRY(make_job(a, &step));
    TN_TRY(evict_lodger(a, group->overtakes ? schedule.consumed : NULL));
    if (group->overtakes) {
        TN_TRY(add_slide(a, schedule.consumed, schedule.region_bytes, schedule.lead, step.origin));
        settle(a, schedule.produced, room_of(a, schedule.consumed), 0);
        if (schedule.region_bytes > tn_life_of(t, schedule.produced)->bytes)
            a->lodger = schedule.produced;
    }
    return add_step(a, &step);
}

/* Sets each step's live bytes, and returns the most. */
static size_t count_live_bytes(const arranger *a)
{
    tn_step *steps = a->block->steps; /* with two to spare */
    for (size_t i = 0; i < a->room_count; i++) {
        steps[a->rooms[i]->first_step].live_bytes += a->rooms[i]->bytes;
        steps[a->rooms[i]->last_step + 1].live_bytes -= a->rooms[i]->bytes;
    }
    size_t most = 0;
    for (size_t s = 0; s <= a->block->step_count; s++) {
        most = tn_max(most, steps[s].live_bytes);
        steps[s + 1].live_bytes += steps[s].live_bytes;
    }
    return most;
}

static tn_status pack_rooms(arranger *a)
{
    size_t alignment = a->timeline->alignment, *total = &a->block->frame_bytes;
    TN_TRY(tn_choose_offsets(a->rooms, a->room_count, alignment, total, a->err));
    a->block->live_bytes = count_live_bytes(a);
    TN_TRY(tn_tighten_offsets(a->rooms, a->room_count, alignment, a->block->live_bytes, total,
                              a->err));
    for (tn_slot *slot = a->slots; slot < a->slots + a->slot_count; slot++) {
        slot->offset += slot->joined ? slot->joined->offset : 0;
        slot->joined = NULL;
    }
    return TN_OK;
}

tn_status tn_arrange_block(const tn_timeline *t, const tn_choice *choice, tn_arena *arena,
                           tn_block *arranged, tn_error *err)
{
    /* A group adds at most two slides, and a scratch or a frame. */
    size_t most_rooms = t->life_count + 4 * choice->count, most_steps = choice->count + 2;
    for (size_t g = 0; g < choice->count; g++)
        most_steps += choice->groups[g]->overtakes ? 2 : 0;
    const tn_block *source = t->block;
    *arranged = *source;
    arranged->steps = TN_NEW(arena, tn_step, most_steps);
    arranged->step_count = 0;
    arranged->step_capacity = most_steps;
    arranged->ports = TN_NEW(arena, tn_operand, source->port_count);
    arranger a = {t,
                  arena,
                  arranged,
                  TN_NEW(arena, tn_slot *, t->life_count),
                  TN_NEW(arena, tn_slot, 2 * most_rooms),
                  TN_NEW(arena, tn_slot *, most_rooms),
                  .err = err};
    if (!arranged->steps || !arranged->ports || !a.homes || !a.slots || !a.rooms)
        return tn_fail_memory(err);
    size_t inputs = tn_input_port_count(source);
    for (size_t i = 0; i < inputs; i++)
        arranged->ports[i] = at_home(&a, &source->ports[i]);
    for (size_t g = 0; g < choice->count; g++) {
        const tn_group *group = choice->groups[g];
        TN_TRY(group->height ? add_bands(&a, group) : add_whole(&a, group->first));
    }
    for (size_t i = inputs; i < source->port_count; i++)
        arranged->ports[i] = at_home(&a, &source->ports[i]);
    return pack_rooms(&a);
}
