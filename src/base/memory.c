#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/checked.h"

/* Asking the allocator spares every block a header. */
#if defined(__APPLE__)
#include <malloc/malloc.h>
#define size_of_block malloc_size
#elif defined(__FreeBSD__)
#include <malloc_np.h>
#define size_of_block malloc_usable_size
#else
#include <malloc.h>
#define size_of_block malloc_usable_size
#endif

enum {
    ANY_MACHINE_HAS = 16 << 20,
    SLIGHT_WORK = 1024 /* such as on shapes, which must be known before a run */
};

static _Thread_local struct {
    uint64_t allocations, doomed_allocation, machine_bytes;
    int64_t held;
    tn_budget *budget;
} thread;

static uint64_t machine_bytes(void)
{
    if (!thread.machine_bytes) {
        long pages = sysconf(_SC_PHYS_PAGES), page = sysconf(_SC_PAGESIZE);
        thread.machine_bytes =
            pages > 0 && page > 0 ? (uint64_t)pages * (uint64_t)page : UINT64_MAX;
    }
    return thread.machine_bytes;
}

static bool allows(const tn_budget *budget, uint64_t needed)
{
    if (budget->limit)
        return needed <= budget->limit;
    return (!budget->allowance || needed <= budget->allowance) &&
           (needed <= ANY_MACHINE_HAS || needed <= machine_bytes());
}

/* The budgets from the innermost to `last` learn of it. */
static void *fail(const tn_budget *last, size_t more)
{
    for (tn_budget *budget = thread.budget; last; budget = budget->outer) {
        budget->needed = tn_budget_held(budget) + more;
        if (budget == last)
            break;
    }
    return NULL;
}

bool tn_count_allocation(void)
{
    if (++thread.allocations != thread.doomed_allocation)
        return true;
    fail(thread.budget, 1);
    return false;
}

static void *allocate(void *old, size_t count, size_t item_size, bool zeroed)
{
    size_t bytes, old_bytes = old ? size_of_block(old) : 0;
    if (!tn_mul_size(count, item_size, &bytes) || bytes > PTRDIFF_MAX)
        return fail(thread.budget, PTRDIFF_MAX);
    bytes += bytes == 0;
    size_t more = bytes > old_bytes ? bytes - old_bytes : 1;
    for (const tn_budget *budget = thread.budget; budget; budget = budget->outer)
        if (!allows(budget, tn_budget_held(budget) + more))
            return fail(budget, more);
    if (!tn_count_allocation())
        return NULL;
    void *block = zeroed ? calloc(bytes, 1) : realloc(old, bytes);
    if (!block)
        return fail(thread.budget, more);
    thread.held += (int64_t)size_of_block(block) - (int64_t)old_bytes;
    return block;
}

void *tn_alloc(size_t count, size_t item_size)
{
    return allocate(NULL, count, item_size, true);
}

void *tn_resize(void *block, size_t count, size_t item_size)
{
    return allocate(block, count, item_size, false);
}

void *tn_alloc_past_limits(size_t size)
{
    void *block = malloc(size);
    thread.held += block ? (int64_t)size_of_block(block) : 0;
    return block;
}

void tn_free(void *block)
{
    if (block)
        thread.held -= (int64_t)size_of_block(block);
    free(block);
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
        return fail_past(budget, TN_LIMIT, "this machine's memory limit", machine_bytes(), "", err);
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

uint64_t tn_allocation_count(void)
{
    return thread.allocations;
}

void tn_fail_allocation(uint64_t ordinal_from_now)
{
    thread.doomed_allocation = ordinal_from_now ? thread.allocations + ordinal_from_now : 0;
}
