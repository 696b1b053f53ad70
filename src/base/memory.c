#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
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
    ANY_MACHINE_HAS = 16 << 20
};

static _Thread_local struct {
    uint64_t allocations, doomed_allocation;
    int64_t held;
    tn_budget *budget;
} thread;

static uint64_t machine_bytes(void)
{
    long pages = sysconf(_SC_PHYS_PAGES), page_bytes = sysconf(_SC_PAGESIZE);
    return pages > 0 && page_bytes > 0 ? (uint64_t)pages * (uint64_t)page_bytes : UINT64_MAX;
}

static bool allows(tn_budget *budget, size_t more)
{
    uint64_t needed = tn_budget_held(budget) + more;
    if (!budget->limit && needed > ANY_MACHINE_HAS) {
        budget->limit = machine_bytes();
        budget->is_the_machine = true;
    }
    if (!budget->limit || needed <= budget->limit)
        return true;
    budget->needed = needed;
    return false;
}

static bool admit(size_t count, size_t item_size, size_t old_bytes, size_t *bytes)
{
    if (++thread.allocations == thread.doomed_allocation || !tn_mul_size(count, item_size, bytes))
        return false;
    *bytes += *bytes == 0;
    if (*bytes > PTRDIFF_MAX)
        return false;
    for (tn_budget *budget = thread.budget; budget && *bytes > old_bytes; budget = budget->outer)
        if (!allows(budget, *bytes - old_bytes))
            return false;
    return true;
}

static void *account(void *block, size_t old_bytes)
{
    if (block)
        thread.held += (int64_t)size_of_block(block) - (int64_t)old_bytes;
    return block;
}

void *tn_alloc(size_t count, size_t item_size)
{
    size_t bytes;
    return admit(count, item_size, 0, &bytes) ? account(calloc(bytes, 1), 0) : NULL;
}

void *tn_resize(void *block, size_t count, size_t item_size)
{
    size_t bytes, old_bytes = block ? size_of_block(block) : 0;
    if (!admit(count, item_size, old_bytes, &bytes))
        return NULL;
    return account(realloc(block, bytes), old_bytes);
}

void tn_free(void *block)
{
    if (block)
        thread.held -= (int64_t)size_of_block(block);
    free(block);
}

void tn_budget_open(tn_budget *budget, uint64_t limit, uint64_t already_held)
{
    *budget = (tn_budget){thread.budget, limit, thread.held - (int64_t)already_held};
    thread.budget = budget;
}

uint64_t tn_budget_held(const tn_budget *budget)
{
    return thread.held > budget->base ? (uint64_t)(thread.held - budget->base) : 0;
}

tn_status tn_budget_close(tn_budget *budget, tn_status status, tn_error *err)
{
    thread.budget = budget->outer;
    if (status != TN_NO_MEMORY || !budget->needed)
        return status;
    return tn_fail(err, TN_LIMIT,
                   "%s: needs at least %" PRIu64 " bytes, past the memory limit of %" PRIu64 "%s",
                   err->message, budget->needed, budget->limit,
                   budget->is_the_machine ? ", which is all that this machine has" : "");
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
