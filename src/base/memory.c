#include "base/memory.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/checked.h"

static _Thread_local uint64_t allocations;
static _Thread_local uint64_t doomed_allocation;

static bool admit(size_t count, size_t item_size, size_t *bytes)
{
    if (++allocations == doomed_allocation || !tn_mul_size(count, item_size, bytes))
        return false;
    *bytes += *bytes == 0;
    return *bytes <= PTRDIFF_MAX;
}

void *tn_alloc(size_t count, size_t item_size)
{
    size_t bytes;
    return admit(count, item_size, &bytes) ? calloc(bytes, 1) : NULL;
}

void *tn_resize(void *block, size_t count, size_t item_size)
{
    size_t bytes;
    return admit(count, item_size, &bytes) ? realloc(block, bytes) : NULL;
}

void tn_free(void *block)
{
    free(block);
}

uint64_t tn_allocation_count(void)
{
    return allocations;
}

void tn_fail_allocation(uint64_t ordinal_from_now)
{
    doomed_allocation = ordinal_from_now ? allocations + ordinal_from_now : 0;
}
