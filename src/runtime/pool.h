/* Worker threads for one executor.
 *
 * Steps last microseconds, so workers spin briefly before they sleep. The caller runs any share
 * that no worker has started, so a busy machine only costs speed, and a forked child, which has
 * no workers, still gets its results. */
#ifndef TN_RUNTIME_POOL_H
#define TN_RUNTIME_POOL_H

#include "base/error.h"

typedef struct tn_pool tn_pool;
typedef void tn_share_function(void *context, int share);

/* A pool of `threads`, the caller included. */
tn_status tn_pool_create(int threads, tn_pool **out_pool, tn_error *err);
void tn_pool_free(tn_pool *pool);

/* Chooses the workers for the next run, and gives the number of threads with the caller. It leaves
 * out those that rest: see runtime/contention.h. In a new pool all are chosen. */
int tn_pool_gather(tn_pool *pool, int most_threads);
/* Calls `function` for shares 0 to shares - 1, at most the threads chosen, and waits for all. */
void tn_pool_run(tn_pool *pool, int shares, tn_share_function *function, void *context);

#endif
