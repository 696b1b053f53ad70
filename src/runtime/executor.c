#include "runtime/executor.h"

#include <string.h>

#include "base/clock.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "plan/steps.h"
#include "reference/reference.h"
#include "runtime/team.h"

/* Beyond this, one inference rarely gains, and the machine has other work. */
enum {
    MOST_DEFAULT_THREADS = 8
};

struct tn_executor {
    const tn_plan *plan;
    tn_arena memory;
    char *arena, *state;
    bool *written;    /* by variable */
    void **addresses; /* a stack of the running steps' operands */
    uint64_t iterations;
    const atomic_bool *cancelled;
    tn_team team;
};

/* One run of a block. */
typedef struct frame {
    char *arena;
    const void *const *inputs;
    void *const *outputs;
    void **addresses;
} frame;

tn_status tn_executor_create(const tn_plan *plan, int threads, tn_executor **out_executor,
                             tn_error *err)
{
    tn_executor *e = *out_executor = tn_alloc(1, sizeof *e);
    if (!e)
        return tn_fail_memory(err);
    e->plan = plan;
    if (threads == 0 && plan->most_threads > 1)
        threads = tn_least(tn_cpu_count(), MOST_DEFAULT_THREADS);
    threads = tn_most(tn_least(threads, plan->most_threads), 1);
    e->arena = tn_arena_alloc(&e->memory, plan->entry->frame_bytes, 1);
    e->state = tn_arena_alloc(&e->memory, plan->state_bytes, 1);
    e->written = TN_NEW(&e->memory, bool, plan->variable_count);
    e->addresses = TN_NEW(&e->memory, void *, plan->entry->operand_depth);
    tn_status status = TN_OK;
    if (!e->arena || !e->state || !e->written || !e->addresses)
        status = tn_fail(err, TN_NO_MEMORY, "out of memory for a run's arena of %zu bytes",
                         tn_plan_summarise(plan).arena_bytes);
    else
        status = tn_team_start(&e->team, threads, plan->scratch_bytes, &e->memory, err);
    if (status == TN_OK) {
        tn_executor_reset(e);
    } else {
        tn_executor_free(e);
        *out_executor = NULL;
    }
    return status;
}

void tn_executor_free(tn_executor *e)
{
    if (!e)
        return;
    tn_team_stop(&e->team);
    tn_arena_free(&e->memory);
    tn_free(e);
}

void tn_executor_watch(tn_executor *e, const atomic_bool *cancelled)
{
    e->cancelled = cancelled;
}

void tn_executor_reset(tn_executor *e)
{
    for (size_t i = 0; i < e->plan->variable_count; i++) {
        const tn_operand *variable = &e->plan->variables[i];
        char *contents = e->state + variable->slot->offset;
        if (variable->value->data)
            memcpy(contents, variable->value->data, variable->slot->bytes);
        else
            memset(contents, 0, variable->slot->bytes);
        e->written[i] = variable->value->data || e->plan->module->wraps;
    }
}

void *tn_executor_variable(tn_executor *e, const tn_value *variable)
{
    for (size_t i = 0; i < e->plan->variable_count; i++) {
        if (e->plan->variables[i].value->id == variable->id) {
            e->written[i] = true;
            return e->state + e->plan->variables[i].slot->offset;
        }
    }
    return NULL;
}

static void *address_of(const tn_executor *e, const frame *f, const tn_operand *operand)
{
    const tn_slot *slot = operand->slot;
    char *start = NULL;
    switch (slot->place) {
    case TN_IN_ARENA: start = f->arena + slot->offset; break;
    case TN_IN_CONSTANT: start = (char *)slot->data; break;
    case TN_IN_INPUT: start = (char *)f->inputs[slot->index]; break;
    case TN_IN_OUTPUT: start = f->outputs[slot->index]; break;
    case TN_IN_STATE: start = e->state + slot->offset; break;
    }
    return operand->offset ? start + operand->offset : start; /* an empty tensor may be at NULL */
}

static tn_status run_kernel(tn_executor *e, const frame *f, const tn_step *step, void **operands,
                            tn_error *err)
{
    bool alone = !step->cancel_slice && (step->most_threads <= 1 || e->team.threads == 1);
    tn_call call = {operands,
                    step->scratch ? f->arena + step->scratch->offset : tn_callers_scratch(&e->team),
                    0, step->job.parts};
    if (!(alone ? step->job.run(step->job.layer, &call)
                : tn_team_share(&e->team, step, operands, e->cancelled)))
        return TN_OK;
    TN_TRY(tn_check_cancelled(e->cancelled, err));
    tn_fail(err, TN_UNPREDICTABLE, "an index is out of range, or a divisor is 0");
    return tn_error_at(err, &step->origin);
}

static void copy_operand(const tn_operand *operand, void *to, const void *from)
{
    size_t bytes = tn_value_bytes(operand->value);
    if (bytes && to != from)
        memmove(to, from, bytes);
}

static tn_status run_copy(tn_executor *e, const tn_step *step, void **operands, tn_error *err)
{
    const tn_operand *from = &step->operands[0], *to = &step->operands[1];
    if (from->slot->place == TN_IN_STATE && !e->written[from->slot->index]) {
        tn_fail(err, TN_UNPREDICTABLE, "variable \"%s\" is read before anything is written to it",
                from->value->name);
        return tn_error_at(err, &step->origin);
    }
    if (to->slot->place == TN_IN_STATE)
        e->written[to->slot->index] = true;
    copy_operand(to, operands[1], operands[0]);
    return TN_OK;
}

static tn_status run_block(tn_executor *e, const tn_block *block, const frame *f, double *seconds,
                           tn_error *err);

static tn_status call_block(tn_executor *e, const frame *caller, const tn_step *step, int which,
                            void *const *inputs, void *const *outputs, tn_error *err)
{
    bool only_tests = step->kind == TN_STEP_WHILE && which == 0;
    if (!only_tests && tn_count_iteration(&e->iterations, e->plan->iteration_limit, err) != TN_OK)
        return tn_error_at(err, &step->origin);
    frame f = {caller->arena + step->frame->offset, (const void *const *)inputs, outputs,
               caller->addresses + step->input_count + step->output_count};
    return run_block(e, step->blocks[which], &f, NULL, err);
}

/* The body writes the outputs and the spare ones by turns. A value that it only passes on is never
 * copied: both of those point to the loop's input. */
static tn_status run_while(tn_executor *e, const frame *f, const tn_step *step, tn_error *err)
{
    size_t count = step->input_count;
    void **current = f->addresses, **outputs = current + count, **flag = outputs + 2 * count;
    void **next = outputs;
    const tn_graph *body = step->blocks[1]->graph;
    for (size_t i = 0; i < count; i++)
        if (body->outputs[i] == body->inputs[i])
            outputs[i] = outputs[count + i] = current[i];
    for (;;) {
        TN_TRY(call_block(e, f, step, 0, current, flag, err));
        if (!*(const uint8_t *)*flag)
            break;
        TN_TRY(call_block(e, f, step, 1, current, next, err));
        current = next;
        next = next == outputs ? outputs + count : outputs;
    }
    for (size_t i = 0; i < count; i++)
        copy_operand(&step->operands[i], address_of(e, f, &step->operands[count + i]), current[i]);
    return TN_OK;
}

static tn_status run_step(tn_executor *e, const frame *f, const tn_step *step, tn_error *err)
{
    void **operands = f->addresses, **outputs = operands + step->input_count;
    for (size_t i = 0; i < step->input_count + step->output_count; i++)
        operands[i] = address_of(e, f, &step->operands[i]);
    switch (step->kind) {
    case TN_STEP_KERNEL: return run_kernel(e, f, step, operands, err);
    case TN_STEP_COPY: return run_copy(e, step, operands, err);
    case TN_STEP_IF:
        return call_block(e, f, step, *(const uint8_t *)operands[0] ? 0 : 1, operands + 1, outputs,
                          err);
    case TN_STEP_WHILE: return run_while(e, f, step, err);
    default:
        return tn_reference_step(step->node, (const void *const *)operands, outputs,
                                 e->plan->module->wraps, e->cancelled, err);
    }
}

static tn_status run_block(tn_executor *e, const tn_block *block, const frame *f, double *seconds,
                           tn_error *err)
{
    double before = seconds ? tn_seconds_now() : 0;
    for (size_t s = 0;; s++) {
        TN_TRY(tn_check_cancelled(e->cancelled, err));
        if (s == block->step_count)
            return TN_OK;
        TN_TRY(run_step(e, f, &block->steps[s], err));
        if (seconds) {
            double after = tn_seconds_now();
            seconds[s] += after - before;
            before = after;
        }
    }
}

tn_status tn_executor_run(tn_executor *executor, const void *const *inputs, void *const *outputs,
                          double *step_seconds, tn_error *err)
{
    frame f = {executor->arena, inputs, outputs, executor->addresses};
    executor->iterations = 0;
    const tn_plan *plan = executor->plan;
    for (size_t i = 0; plan->inputs && i < plan->entry->graph->input_count; i++)
        copy_operand(&plan->inputs[i], address_of(executor, &f, &plan->inputs[i]), inputs[i]);
    TN_TRY(run_block(executor, plan->entry, &f, step_seconds, err));
    for (size_t i = 0; plan->outputs && i < plan->entry->graph->output_count; i++)
        copy_operand(&plan->outputs[i], outputs[i], address_of(executor, &f, &plan->outputs[i]));
    return TN_OK;
}
