#include "base/memory.h"
#include "base/numbers.h"
#include "plan/offsets.h"
#include "plan/stages.h"

typedef struct assigner {
    tn_planner *p;
    tn_plan *plan;
    tn_operand *homes; /* by value id */
    bool *done;        /* by graph id */
    size_t alignment;
} assigner;

/* The slots of the block at hand that start out in the arena. */
typedef struct slot_list {
    tn_slot **items;
    size_t count;
} slot_list;

static tn_slot *new_slot(assigner *a, tn_slot model)
{
    tn_slot *slot = tn_build_array(&a->p->b, 1, sizeof *slot);
    if (slot)
        *slot = model;
    return slot;
}

static void give_home(assigner *a, const tn_value *value, tn_slot model)
{
    model.bytes = tn_value_bytes(value);
    a->homes[value->id] = (tn_operand){value, new_slot(a, model)};
}

static tn_operand home_of(assigner *a, const tn_value *value)
{
    if (!a->homes[value->id].slot)
        give_home(a, value, (tn_slot){TN_IN_CONSTANT, .data = value->data});
    return a->homes[value->id];
}

static void place_variables(assigner *a)
{
    const tn_module *module = a->plan->module;
    size_t count = 0;
    for (size_t i = 0; i < module->value_count; i++)
        count += module->values[i]->is_variable;
    tn_plan *plan = a->plan;
    plan->variables = tn_build_array(&a->p->b, count, sizeof *plan->variables);
    for (size_t i = 0; plan->variables && i < module->value_count; i++) {
        const tn_value *value = module->values[i];
        if (!value->is_variable)
            continue;
        give_home(a, value, (tn_slot){TN_IN_STATE, plan->variable_count, plan->state_bytes});
        plan->variables[plan->variable_count++] = a->homes[i];
        plan->state_bytes += tn_round_up(tn_value_bytes(value), a->alignment);
    }
}

static bool holds_interface(const assigner *a, const tn_block *block)
{
    return block == a->plan->entry && a->p->firmware && !a->p->firmware->caller_buffers;
}

/* Finds each value's home, following views, and returns the number of slots made. */
static size_t find_homes(assigner *a, tn_block *block)
{
    const tn_graph *graph = block->graph;
    size_t kept = 0, made = graph->input_count + graph->output_count;
    for (size_t i = 0; i < graph->input_count; i++)
        give_home(a, graph->inputs[i],
                  holds_interface(a, block) ? (tn_slot){TN_IN_ARENA, .first_step = SIZE_MAX}
                                            : (tn_slot){TN_IN_INPUT, i});
    for (size_t s = 0; s < block->step_count; s++) {
        const tn_step *step = &block->steps[s];
        const tn_operand *outputs = step->operands + step->input_count;
        if (step->kind == TN_STEP_VIEW) {
            tn_operand home = home_of(a, step->operands[0].value);
            a->homes[outputs->value->id] =
                (tn_operand){outputs->value, home.slot, home.offset + step->view_offset};
            continue;
        }
        for (size_t i = 0; i < step->output_count; i++)
            if (!a->homes[outputs[i].value->id].slot)
                give_home(a, outputs[i].value, (tn_slot){TN_IN_ARENA, .first_step = SIZE_MAX});
        made += step->output_count + 1;
        block->steps[kept++] = *step;
    }
    block->step_count = kept;
    return made;
}

static bool owns_whole_slot(const tn_operand *operand)
{
    return operand->slot->place == TN_IN_ARENA &&
           operand->slot->bytes == tn_value_bytes(operand->value);
}

static tn_operand copy_out(assigner *a, tn_value *value, tn_slot model)
{
    tn_planner *p = a->p;
    p->b.origin = value->producer ? value->producer->origin : (tn_origin){0, "output", ""};
    model.bytes = tn_value_bytes(value);
    tn_operand copy = {value, new_slot(a, model)};
    tn_step *step = tn_add_step(p, TN_STEP_COPY, &value, 1, &value, 1);
    if (p->b.status == TN_OK)
        step->operands[1] = copy;
    return copy;
}

/* Results stay where they are computed, unless that is outside the arena. */
static void keep_interface(assigner *a, tn_block *block)
{
    const tn_graph *graph = block->graph;
    tn_builder *b = &a->p->b;
    tn_plan *plan = a->plan;
    a->p->block = block;
    plan->inputs = tn_build_array(b, graph->input_count + graph->output_count, sizeof(tn_operand));
    if (!plan->inputs)
        return;
    plan->outputs = plan->inputs + graph->input_count;
    for (size_t i = 0; i < graph->input_count; i++)
        plan->inputs[i] = home_of(a, graph->inputs[i]);
    for (size_t i = 0; i < graph->output_count && b->status == TN_OK; i++) {
        plan->outputs[i] = home_of(a, graph->outputs[i]);
        if (b->status == TN_OK && plan->outputs[i].slot->place != TN_IN_ARENA)
            plan->outputs[i] =
                copy_out(a, graph->outputs[i], (tn_slot){TN_IN_ARENA, .first_step = SIZE_MAX});
    }
}

/* A result is computed straight into the caller's buffer where it can be, and copied otherwise. */
static void deliver_outputs(assigner *a, tn_block *block)
{
    tn_planner *p = a->p;
    p->block = block;
    for (size_t i = 0; i < block->graph->output_count; i++) {
        tn_value *value = block->graph->outputs[i];
        tn_operand home = home_of(a, value);
        if (p->b.status != TN_OK)
            return;
        if (owns_whole_slot(&home)) {
            home.slot->place = TN_IN_OUTPUT;
            home.slot->index = i;
        } else {
            copy_out(a, value, (tn_slot){TN_IN_OUTPUT, i});
        }
    }
}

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

static void assign_block(assigner *a, tn_block *block);

/* Returns how many operand addresses the step's blocks need. */
static size_t make_frame(assigner *a, tn_step *step)
{
    size_t bytes = 0, depth = 0;
    for (int i = 0; i < 2; i++) {
        assign_block(a, step->blocks[i]);
        bytes = tn_max(bytes, step->blocks[i]->frame_bytes);
        depth = tn_max(depth, step->blocks[i]->operand_depth);
    }
    step->frame = new_slot(a, (tn_slot){TN_IN_ARENA, .bytes = bytes, .first_step = SIZE_MAX});
    return depth;
}

static void find_lifetimes(assigner *a, tn_block *block, slot_list *slots)
{
    bool holds = holds_interface(a, block);
    for (size_t i = 0; holds && i < block->graph->input_count; i++)
        touch(slots, a->plan->inputs[i].slot, 0);
    for (size_t s = 0; s < block->step_count; s++) {
        tn_step *step = &block->steps[s];
        if (a->p->firmware && step->scratch_bytes)
            step->scratch = new_slot(
                a, (tn_slot){TN_IN_ARENA, .bytes = step->scratch_bytes, .first_step = SIZE_MAX});
        size_t count = step->input_count + step->output_count;
        size_t depth = count + (step->blocks[0] ? make_frame(a, step) : 0);
        block->operand_depth = tn_max(block->operand_depth, depth);
        for (size_t i = 0; i < count; i++)
            if (!step->operands[i].slot)
                step->operands[i] = home_of(a, step->operands[i].value);
        if (a->p->b.status != TN_OK)
            return;
        for (size_t i = 0; i < count; i++)
            touch(slots, step->operands[i].slot, s);
        if (step->frame)
            touch(slots, step->frame, s);
        if (step->scratch)
            touch(slots, step->scratch, s);
    }
    for (size_t i = 0; holds && i < block->graph->output_count; i++)
        touch(slots, a->plan->outputs[i].slot, block->step_count);
}

static bool can_overwrite_input(const tn_step *step, size_t index)
{
    const tn_operand *input = step->operands, *output = input + step->input_count;
    if (!step->in_place || !owns_whole_slot(input) || !owns_whole_slot(output) ||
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

static void assign_block(assigner *a, tn_block *block)
{
    tn_builder *b = &a->p->b;
    if (a->done[block->graph->id])
        return;
    a->done[block->graph->id] = true;
    slot_list slots = {tn_build_array(b, find_homes(a, block), sizeof *slots.items)};
    if (b->status == TN_OK && holds_interface(a, block))
        keep_interface(a, block);
    else if (b->status == TN_OK)
        deliver_outputs(a, block);
    if (b->status == TN_OK)
        find_lifetimes(a, block, &slots);
    if (b->status != TN_OK)
        return;
    join_in_place(block);
    for (size_t i = 0; holds_interface(a, block) && i < block->graph->output_count; i++)
        if (a->plan->outputs[i].slot->joined)
            a->plan->outputs[i].slot = a->plan->outputs[i].slot->joined;
    tn_build_check(
        b, tn_choose_offsets(slots.items, slots.count, a->alignment, &block->frame_bytes, b->err));
}

void tn_assign_slots(tn_planner *p, tn_plan *plan)
{
    const tn_module *module = plan->module;
    assigner a = {p, plan, tn_alloc(module->value_count, sizeof *a.homes),
                  tn_alloc(module->graph_count, sizeof *a.done),
                  p->firmware ? TN_FIRMWARE_ALIGNMENT : TN_CACHE_LINE};
    if (a.homes && a.done) {
        place_variables(&a);
        assign_block(&a, plan->entry);
    } else {
        tn_build_check(&p->b, tn_fail_memory(p->b.err));
    }
    tn_free(a.homes);
    tn_free(a.done);
}
