#include "base/budget.h"

#include <inttypes.h>
#include <math.h>
#include <sys/resource.h>

#include "base/machine.h"

enum {
    ANY_MACHINE_HAS = 16 << 20,
    SLIGHT_WORK = 1024 /* such as on shapes, which must be known before a run */
};

static _Thread_local struct {
    int64_t held;
    tn_budget *budget; /* the innermost */
    tn_memory_limit machine;
} thread;

static tn_memory_limit machine_limit(void)
{
    if (!thread.machine.name)
        thread.machine = tn_machine_memory();
    return thread.machine;
}

static bool allows(const tn_budget *budget, uint64_t needed)
{
    if (budget->limit)
        return needed <= budget->limit;
    return (!budget->allowance || needed <= budget->allowance) &&
           (needed <= ANY_MACHINE_HAS || needed <= machine_limit().bytes);
}

/* The budgets from the innermost to `last` learn of it. */
static void fail(const tn_budget *last, size_t more)
{
    for (tn_budget *budget = thread.budget; last; budget = budget->outer) {
        budget->needed = tn_budget_held(budget) + more;
        if (budget == last)
            break;
    }
}

bool tn_budget_admit(size_t more)
{
    for (const tn_budget *budget = thread.budget; budget; budget = budget->outer)
        if (!allows(budget, tn_budget_held(budget) + more)) {
            fail(budget, more);
            return false;
        }
    return true;
}

void tn_budget_note_failure(size_t more)
{
    fail(thread.budget, more);
}

void tn_budget_note_held(int64_t change)
{
    thread.held += change;
}

void tn_budget_open(tn_budget *budget, uint64_t limit, uint64_t already_held)
{
    *budget = (tn_budget){thread.budget, limit, .work_left = INFINITY,
                          .base = thread.held - (int64_t)already_held};
    thread.budget = budget;
}

uint64_t tn_budget_held(const tn_budget *budget)
{
    return thread.held > budget->base ? (uint64_t)(thread.held - budget->base) : 0;
}

static tn_status fail_past(const tn_budget *budget, tn_status status, const char *what,
                           uint64_t limit, const char *advice, tn_error *err)
{
    return tn_fail(err, status, "%s: needs at least %" PRIu64 " bytes, past %s of %" PRIu64 "%s",
                   err->message, budget->needed, what, limit, advice);
}

tn_status tn_budget_close(tn_budget *budget, tn_status status, tn_error *err)
{
    thread.budget = budget->outer;
    if (!budget->needed || status == TN_LIMIT)
        return status;
    if (status != TN_NO_MEMORY)
        tn_fail_memory(err);
    struct rlimit space;
    if (budget->limit && budget->needed > budget->limit)
        return fail_past(budget, TN_LIMIT, "the memory limit", budget->limit, "", err);
    if (!budget->limit && budget->allowance && budget->needed > budget->allowance)
        return fail_past(budget, TN_LIMIT, "this file's expansion limit", budget->allowance,
                         "; --max-memory sets another", err);
    if (!allows(budget, budget->needed))
        return fail_past(budget, TN_LIMIT, machine_limit().name, machine_limit().bytes, "", err);
    if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
        return fail_past(budget, TN_NO_MEMORY, "what is left of the process's memory limit",
                         space.rlim_cur, " (ulimit -v)", err);
    return TN_NO_MEMORY;
}

bool tn_budget_spend(double work)
{
    tn_budget *budget = thread.budget;
    if (!budget || work <= SLIGHT_WORK)
        return true;
    if (work > budget->work_left)
        return false;
    budget->work_left -= work;
    return true;
}

int64_t tn_held_bytes(void)
{
    return thread.held;
}
