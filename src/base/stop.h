/* What ends a run early, in either engine. */
#ifndef TN_BASE_STOP_H
#define TN_BASE_STOP_H

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/error.h"

/* `cancelled` may be NULL. Any thread, or a signal handler, may set it. */
static inline bool tn_is_cancelled(const atomic_bool *cancelled)
{
    return cancelled && atomic_load_explicit(cancelled, memory_order_relaxed);
}

static inline tn_status tn_check_cancelled(const atomic_bool *cancelled, tn_error *err)
{
    return tn_is_cancelled(cancelled) ? tn_fail(err, TN_CANCELLED, "the run was cancelled") : TN_OK;
}

/* Counts one turn of a loop, or one branch. A limit of 0 is none. */
static inline tn_status tn_count_iteration(uint64_t *count, uint64_t limit, tn_error *err)
{
    if (!limit || ++*count <= limit)
        return TN_OK;
    return tn_fail(err, TN_LIMIT,
                   "the run has passed the loop limit of %" PRIu64 " loop iterations and branches",
                   limit);
}

#endif
