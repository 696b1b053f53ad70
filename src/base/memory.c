#include "base/memory.h"

#include <stdlib.h>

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

static _Thread_local struct {
    uint64_t allocations, doomed_allocation;
} thread;

bool tn_count_allocation(void)
{
    if (++thread.allocations != thread.doomed_allocation)
        return true;
    tn_budget_note_failure(1);
    return false;
}

static void *allocate(void *old, size_t count, size_t item_size, bool zeroed)
{
    size_t bytes, old_bytes = old ? size_of_block(old) : 0;
    if (!tn_mul_size(count, item_size, &bytes) || bytes > PTRDIFF_MAX) {
        tn_budget_note_failure(PTRDIFF_MAX);
        return NULL;
    }
    bytes += bytes == 0;
    size_t more = bytes > old_bytes ? bytes - old_bytes : 1;
    if (!tn_budget_admit(more) || !tn_count_allocation())
        return NULL;
    void *block = zeroed ? calloc(bytes, 1) : realloc(old, bytes);
    if (block)
        tn_budget_note_held((int64_t)size_of_block(block) - (int64_t)old_bytes);
    else
        tn_budget_note_failure(more);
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
    if (block)
        tn_budget_note_held((int64_t)size_of_block(block));
    return block;
}

void tn_free(void *block)
{
    if (block)
        tn_budget_note_held(-(int64_t)size_of_block(block));
    free(block);
}

uint64_t tn_allocation_count(void)
{
    return thread.allocations;
}

void tn_fail_allocation(uint64_t ordinal_from_now)
{
    thread.doomed_allocation = ordinal_from_now ? thread.allocations + ordinal_from_now : 0;
}
