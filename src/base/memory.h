/* The library's only way to the heap, so that it can be bounded, counted and made to fail. */
#ifndef TN_BASE_MEMORY_H
#define TN_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/budget.h"

enum {
    TN_CACHE_LINE = 64
};

/* Zeroed room for `count` items, or NULL when memory or size_t runs out. A count of 0 succeeds. */
void *tn_alloc(size_t count, size_t item_size);
/* As realloc: new bytes are not zeroed, and on failure `block` is untouched. */
void *tn_resize(void *block, size_t count, size_t item_size);
void tn_free(void *block);
/* For foreign code that cannot stop at once when an allocation fails. Not zeroed. */
void *tn_alloc_past_limits(size_t size);
/* For an allocator built on these, so that tests can fail each of its requests too. */
bool tn_count_allocation(void);

/* For tests, per thread: how many allocations were asked for, and which one to fail (0: none). */
uint64_t tn_allocation_count(void);
void tn_fail_allocation(uint64_t ordinal_from_now);

#endif
