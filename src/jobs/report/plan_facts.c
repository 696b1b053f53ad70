#include <stdlib.h>
#include <string.h>

#include "jobs/report/facts.h"
#include "plan/firmware/report.h"
#include "plan/steps.h"

/* A step's use of a buffer. */
typedef struct use {
    const tn_slot *slot;
    size_t step, order;
    const char *name; /* NULL for a kernel's own memory */
} use;

typedef struct use_list {
    use *items;
    size_t count;
} use_list;

static void add_use(use_list *uses, const tn_slot *slot, size_t step, const char *name)
{
    if (slot && slot->place == TN_IN_ARENA && slot->bytes) {
        uses->items[uses->count] = (use){slot, step, uses->count, name};
        uses->count++;
    }
}

static void add_operand(use_list *uses, const tn_operand *operand, size_t step)
{
    add_use(uses, operand->slot, step, (operand->whole ? operand->whole : operand->value)->name);
}

static void find_uses(const tn_block *block, use_list *uses)
{
    size_t inputs = tn_input_port_count(block);
    for (size_t i = 0; i < inputs; i++)
        add_operand(uses, &block->ports[i], 0);
    for (size_t s = 0; s < block->step_count; s++) {
        const tn_step *step = &block->steps[s];
        for (size_t i = 0; i < tn_operand_count(step); i++)
            add_operand(uses, &step->operands[i], s);
        add_use(uses, step->scratch, s, NULL);
        add_use(uses, step->frame, s, NULL);
    }
    for (size_t i = inputs; i < block->port_count; i++)
        add_operand(uses, &block->ports[i], block->step_count ? block->step_count - 1 : 0);
}

static int by_slot_and_order(const void *a, const void *b)
{
    const use *x = a, *y = b;
    if (x->slot != y->slot)
        return (uintptr_t)x->slot < (uintptr_t)y->slot ? -1 : 1;
    return (x->order > y->order) - (x->order < y->order);
}

static json_t *buffers_json(const tn_block *block)
{
    size_t most = block->port_count;
    for (size_t s = 0; s < block->step_count; s++)
        most += tn_operand_count(&block->steps[s]) + 2;
    tn_arena arena = {0};
    use_list uses = {TN_NEW(&arena, use, most)};
    if (!uses.items)
        return NULL;
    find_uses(block, &uses);
    qsort(uses.items, uses.count, sizeof *uses.items, by_slot_and_order);
    json_t *list = json_array();
    for (const use *first = uses.items, *end = first + uses.count, *last; first < end;
         first = last + 1) {
        for (last = first; last + 1 < end && last[1].slot == first->slot;)
            last++;
        /* clang-format off */
        list = tn_json_push(list, json_pack("{sI sI sI sI so}",
            "offset", (json_int_t)first->slot->offset,
            "bytes", (json_int_t)first->slot->bytes,
            "first", (json_int_t)first->step,
            "last", (json_int_t)last->step,
            "name", first->name ? tn_json_text(first->name) : json_null()));
        /* clang-format on */
    }
    tn_arena_free(&arena);
    return list;
}

static bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

/* A step of an inlined subgraph has the number of a node there, which is not the entry's. */
static json_t *node_json(const tn_origin *origin, const tn_graph *source, bool is_lite)
{
    size_t index = (size_t)origin->index;
    const tn_origin *own =
        is_lite && index < source->node_count ? &source->nodes[index]->origin : NULL;
    bool is_own = is_lite ? own && same_text(own->op_name, origin->op_name) &&
                                same_text(own->layer_name, origin->layer_name)
                          : origin->op_name && strcmp(origin->op_name, "output") != 0;
    return is_own ? json_integer(origin->index) : json_null();
}

static json_t *step_json(const tn_plan *plan, size_t index, const double *seconds,
                         const tn_graph *source)
{
    bool is_lite = source->node_count && source->nodes[0]->op->dialect == TN_DIALECT_LITE;
    tn_memory_step step = tn_report_memory_step(plan, index);
    /* clang-format off */
    return json_pack("{so so so ss ss so}",
        "node", node_json(&step.first, source, is_lite),
        "last_node", node_json(&step.last, source, is_lite),
        "operator", tn_json_text(step.first.op_name ? step.first.op_name : ""),
        "kernel", tn_plan_summarise_step(plan, index).kernel,
        "manner", step.manner,
        "seconds", seconds ? tn_json_number(seconds[index]) : json_null());
    /* clang-format on */
}

json_t *tn_plan_facts(const tn_plan *plan, const double *seconds, const tn_graph *source)
{
    json_t *steps = json_array();
    for (size_t s = 0; s < plan->entry->step_count; s++)
        steps = tn_json_push(steps, step_json(plan, s, seconds, source));
    size_t total =
        plan->for_firmware ? tn_report_memory(plan).ram_bytes : tn_plan_summarise(plan).arena_bytes;
    /* clang-format off */
    return json_pack("{sI sI sI so so}",
        "frame_bytes", (json_int_t)plan->entry->frame_bytes,
        "state_bytes", (json_int_t)plan->state_bytes,
        "total_bytes", (json_int_t)total,
        "steps", steps,
        "buffers", buffers_json(plan->entry));
    /* clang-format on */
}
