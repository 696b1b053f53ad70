/* The library's only way to the heap, so that it can be bounded, counted and made to fail. */
#ifndef TN_BASE_MEMORY_H
#define TN_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum {
    TN_CACHE_LINE = 64
};

/* Zeroed room for `count` items, or NULL when memory or size_t runs out. A count of 0 succeeds. */
void *tn_alloc(size_t count, size_t item_size);
/* As realloc: new bytes are not zeroed, and on failure `block` is untouched. */
void *tn_resize(void *block, size_t count, size_t item_size);
void tn_free(void *block);

/* While a budget is open, the calling thread's allocations fail once they would take it past its
 * limit. Budgets nest, and all the open ones apply. */
typedef struct tn_budget {
    struct tn_budget *outer;
    uint64_t limit;
    int64_t base;
    uint64_t needed; /* by the allocation that it refused; else 0 */
    bool is_the_machine;
} tn_budget;

/* A limit of 0 stands for the machine's memory. `already_held` counts towards it. */
void tn_budget_open(tn_budget *budget, uint64_t limit, uint64_t already_held);
/* Returns `status`, except that TN_NO_MEMORY of the budget's own making becomes TN_LIMIT. */
tn_status tn_budget_close(tn_budget *budget, tn_status status, tn_error *err);
uint64_t tn_budget_held(const tn_budget *budget);

/* For tests, per thread: bytes allocated less bytes freed, how many allocations were asked for,
 * and which one to fail (0: none). */
int64_t tn_held_bytes(void);
uint64_t tn_allocation_count(void);
void tn_fail_allocation(uint64_t ordinal_from_now);

#endif
