/* Runs one job at a time on the calling thread and its helpers, each with scratch of its own. */
#ifndef TN_RUNTIME_TEAM_H
#define TN_RUNTIME_TEAM_H

#include "base/memory.h"
#include "base/stop.h"
#include "plan/steps.h"
#include "runtime/pool.h"

typedef struct tn_team {
    int threads;
    tn_pool *pool;
    char *seats; /* for each thread, a cache line for its count of slices, and then its scratch */
    size_t seat_bytes;
} tn_team;

/* The seats come from `memory`. */
tn_status tn_team_start(tn_team *team, int threads, size_t scratch_bytes, tn_arena *memory,
                        tn_error *err);
void tn_team_stop(tn_team *team);

static inline void *tn_callers_scratch(const tn_team *team)
{
    return team->seats + TN_CACHE_LINE;
}

/* Runs all of the step's job. Returns the kernel's result, or 1 if it was cancelled. */
int tn_team_share(const tn_team *team, const tn_step *step, void *const *operands,
                  const atomic_bool *cancelled);

#endif
