/* Bounds on the memory that a thread may take, and on the work that it may do before a run. */
#ifndef TN_BASE_BUDGET_H
#define TN_BASE_BUDGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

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

/* For the allocator: it asks before it takes `more` bytes, and then says what came of it. */
bool tn_budget_admit(size_t more);
void tn_budget_note_held(int64_t change);
void tn_budget_note_failure(size_t more);

/* For tests: the bytes that this thread has allocated, less those that it has freed. */
int64_t tn_held_bytes(void);

#endif
