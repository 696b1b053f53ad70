#include "base/memory.h"
#include "base/numbers.h"
#include "kernels/portable/move.h"
#include "plan/stages.h"

/* Where a computed value could lie from the start, so that concatenating it takes no copy. */
typedef struct piece {
    const tn_value *computed; /* the step's output that this value is, or is a whole view of */
    const tn_value *within;
    size_t offset;
    bool has_pieces;
} piece;

typedef struct assigner {
    tn_planner *p;
    tn_plan *plan;
    tn_operand *homes; /* by value id */
    bool *done;        /* by graph id */
    const tn_slot_rules *rules;
    piece *pieces; /* by value id */
} assigner;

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
    a->homes[value->id] = (tn_operand){value, new_slot(a, model), 0, value};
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
        plan->state_bytes += tn_round_up(tn_value_bytes(value), a->rules->alignment);
    }
}

static bool holds_interface(const assigner *a, const tn_block *block)
{
    return block == a->plan->entry && a->rules->holds_interface;
}

/* The copy's layer, if the step moves all of its input to one dense stretch of its output. */
static const tn_copy_layer *dense_piece(const tn_step *step)
{
    const tn_copy_layer *copy = step->layer;
    return step->kind == TN_STEP_KERNEL && step->kernel == TN_KERNEL_COPY && copy->rank == 2 &&
                   copy->counts[0] == 1 && copy->counts[1] == 1 &&
                   (!step->job.flips[0] || *step->job.flips[0] == *step->job.flips[1]) &&
                   (size_t)copy->size == tn_value_bytes(step->operands[0].value)
               ? copy
               : NULL;
}

static void find_pieces(assigner *a, const tn_block *block)
{
    for (size_t s = 0; s < block->step_count; s++) {
        const tn_step *step = &block->steps[s];
        const tn_operand *outputs = step->operands + step->input_count;
        const tn_value *source =
            step->input_count ? a->pieces[step->operands[0].value->id].computed : NULL;
        for (size_t i = 0; i < step->output_count; i++) {
            const tn_value *value = outputs[i].value;
            if (step->kind != TN_STEP_VIEW)
                a->pieces[value->id].computed = value->is_variable ? NULL : value;
            else if (source && tn_value_bytes(source) == tn_value_bytes(value))
                a->pieces[value->id].computed = source;
        }
        const tn_copy_layer *copy = dense_piece(step);
        piece *candidate = copy && source ? &a->pieces[source->id] : NULL;
        if (candidate && !candidate->within && !candidate->has_pieces) {
            candidate->within = outputs->value;
            candidate->offset = (size_t)copy->to_start;
            a->pieces[outputs->value->id].has_pieces = true;
        }
    }
}

static void give_arena_home(assigner *a, const tn_value *value)
{
    const piece *place = &a->pieces[value->id];
    const tn_value *whole = place->within ? place->within : value;
    if (!a->homes[whole->id].slot)
        give_home(a, whole, (tn_slot){TN_IN_ARENA, .first_step = SIZE_MAX});
    if (place->within)
        a->homes[value->id] = (tn_operand){value, a->homes[whole->id].slot, place->offset, whole};
}

static bool copies_onto_itself(const assigner *a, const tn_step *step)
{
    const tn_copy_layer *copy = dense_piece(step);
    if (!copy)
        return false;
    const tn_operand *from = &a->homes[step->operands[0].value->id];
    const tn_operand *to = &a->homes[step->operands[1].value->id];
    return from->slot == to->slot && from->offset == to->offset + (size_t)copy->to_start;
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
            a->homes[outputs->value->id] = (tn_operand){
                outputs->value, home.slot, home.offset + step->view_offset, home.whole};
            continue;
        }
        for (size_t i = 0; i < step->output_count; i++)
            give_arena_home(a, outputs[i].value);
        made += step->output_count + 1;
        if (!copies_onto_itself(a, step))
            block->steps[kept++] = *step;
    }
    block->step_count = kept;
    return made;
}

static tn_operand copy_out(assigner *a, tn_value *value, tn_slot model)
{
    tn_planner *p = a->p;
    p->b.origin = value->producer ? value->producer->origin : (tn_origin){0, "output", ""};
    model.bytes = tn_value_bytes(value);
    tn_operand copy = {value, new_slot(a, model), 0, value};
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
    a->p->block = block;
    block->port_count = graph->input_count + graph->output_count;
    block->ports = tn_build_array(b, block->port_count, sizeof *block->ports);
    for (size_t i = 0; i < graph->input_count && b->status == TN_OK; i++)
        block->ports[i] = home_of(a, graph->inputs[i]);
    for (size_t i = 0; i < graph->output_count && b->status == TN_OK; i++) {
        tn_operand *port = &block->ports[graph->input_count + i];
        *port = home_of(a, graph->outputs[i]);
        if (b->status == TN_OK && port->slot->place != TN_IN_ARENA)
            *port = copy_out(a, graph->outputs[i], (tn_slot){TN_IN_ARENA, .first_step = SIZE_MAX});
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
        if (tn_owns_arena_slot(&home)) {
            home.slot->place = TN_IN_OUTPUT;
            home.slot->index = i;
        } else {
            copy_out(a, value, (tn_slot){TN_IN_OUTPUT, i});
        }
    }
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

static void resolve_operands(assigner *a, tn_block *block)
{
    for (size_t s = 0; s < block->step_count && a->p->b.status == TN_OK; s++) {
        tn_step *step = &block->steps[s];
        size_t count = tn_operand_count(step);
        size_t depth = count + (step->blocks[0] ? make_frame(a, step) : 0);
        block->operand_depth = tn_max(block->operand_depth, depth);
        for (size_t i = 0; i < count; i++)
            if (!step->operands[i].slot)
                step->operands[i] = home_of(a, step->operands[i].value);
    }
}

static void assign_block(assigner *a, tn_block *block)
{
    tn_builder *b = &a->p->b;
    if (a->done[block->graph->id])
        return;
    a->done[block->graph->id] = true;
    if (a->rules->joins_pieces)
        find_pieces(a, block);
    size_t slot_count = find_homes(a, block);
    if (b->status == TN_OK && holds_interface(a, block))
        keep_interface(a, block);
    else if (b->status == TN_OK)
        deliver_outputs(a, block);
    resolve_operands(a, block);
    if (b->status != TN_OK)
        return;
    tn_build_check(b, a->rules->place(a->p, a->plan, block, slot_count));
    if (holds_interface(a, block)) {
        a->plan->inputs = block->ports;
        a->plan->outputs = block->ports + block->graph->input_count;
    }
}

void tn_assign_slots(tn_planner *p, tn_plan *plan, const tn_slot_rules *rules)
{
    const tn_module *module = plan->module;
    assigner a = {p,
                  plan,
                  tn_alloc(module->value_count, sizeof *a.homes),
                  tn_alloc(module->graph_count, sizeof *a.done),
                  rules,
                  tn_alloc(module->value_count, sizeof *a.pieces)};
    if (a.homes && a.done && a.pieces) {
        place_variables(&a);
        assign_block(&a, plan->entry);
    } else {
        tn_build_check(&p->b, tn_fail_memory(p->b.err));
    }
    tn_free(a.homes);
    tn_free(a.done);
    tn_free(a.pieces);
}
