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
/* For foreign code that cannot stop at once when an allocation fails. Not zeroed. */
void *tn_alloc_past_limits(size_t size);
/* For an allocator built on these, so that tests can fail each of its requests too. */
bool tn_count_allocation(void);

/* While a budget is open, the calling thread's allocations fail once they would take it past its
 * limit. Budgets nest, and all the open ones apply. */
typedef struct tn_budget {
    struct tn_budget *outer;
    uint64_t limit;     /* the user's; 0 stands for the machine's memory and the allowance */
    uint64_t allowance; /* what the file in hand may expand to; 0 for any amount */
    double work_left;
    int64_t base;
    uint64_t needed; /* in all, by an allocation that failed; else 0 */
} tn_budget;

/* `already_held` counts towards the limit. */
void tn_budget_open(tn_budget *budget, uint64_t limit, uint64_t already_held);
/* Returns `status` if no allocation has failed. Otherwise the work is void, however it ended: this
 * gives TN_LIMIT if a limit was the cause, or else TN_NO_MEMORY. */
tn_status tn_budget_close(tn_budget *budget, tn_status status, tn_error *err);
/* Whether work that could also wait for a run, such as folding a constant, may be done now. */
bool tn_budget_spend(double work);
uint64_t tn_budget_held(const tn_budget *budget);

/* For tests, per thread: bytes allocated less bytes freed, how many allocations were asked for,
 * and which one to fail (0: none). */
int64_t tn_held_bytes(void);
uint64_t tn_allocation_count(void);
void tn_fail_allocation(uint64_t ordinal_from_now);

#endif
