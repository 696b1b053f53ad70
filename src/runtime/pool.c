#include "runtime/pool.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include "base/memory.h"

enum {
    SPINS_BEFORE_SLEEP = 20000
}; /* under a millisecond */

enum {
    IDLE,
    OFFERED, /* its share is waiting for whoever takes it first */
    TAKEN,
    STOPPING
};

/* All that passes between the caller and one worker lies together, apart from the other workers':
 * each cache line that crosses between cores can cost a fifth of a microsecond. */
typedef struct worker {
    atomic_int state;
    int share;
    tn_share_function *function;
    void *context;
    tn_pool *pool;
    pthread_t thread;
    char own_cache_lines[2 * TN_CACHE_LINE];
} worker;

struct tn_pool {
    worker *workers;
    int started;
    pid_t process;
    atomic_int sleepers;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
};

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static void take_share(worker *w)
{
    int offered = OFFERED;
    if (atomic_load(&w->state) == OFFERED &&
        atomic_compare_exchange_strong(&w->state, &offered, TAKEN)) {
        w->function(w->context, w->share);
        atomic_store_explicit(&w->state, IDLE, memory_order_release);
    }
}

static bool is_wanted(worker *w)
{
    int state = atomic_load(&w->state);
    return state == OFFERED || state == STOPPING;
}

static void *work(void *argument)
{
    worker *w = argument;
    tn_pool *pool = w->pool;
    fesetround(FE_TONEAREST); /* a thread starts in its creator's mode */
    while (atomic_load(&w->state) != STOPPING) {
        for (int spin = 0; spin < SPINS_BEFORE_SLEEP && !is_wanted(w); spin++)
            relax();
        if (is_wanted(w)) {
            take_share(w);
            continue;
        }
        /* Any wake-up goes back to spinning, even if the caller has taken the share meanwhile. */
        pthread_mutex_lock(&pool->mutex);
        atomic_fetch_add(&pool->sleepers, 1);
        if (!is_wanted(w))
            pthread_cond_wait(&pool->wake, &pool->mutex);
        atomic_fetch_sub(&pool->sleepers, 1);
        pthread_mutex_unlock(&pool->mutex);
    }
    return NULL;
}

static void wake_all(tn_pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->mutex);
}

tn_status tn_pool_create(int threads, tn_pool **out_pool, tn_error *err)
{
    tn_pool *pool = *out_pool = tn_alloc(1, sizeof *pool);
    worker *workers = tn_alloc((size_t)threads - 1, sizeof *workers);
    if (!pool || !workers) {
        tn_free(pool);
        tn_free(workers);
        *out_pool = NULL;
        return tn_fail_memory(err);
    }
    pool->workers = workers;
    pool->process = getpid();
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->wake, NULL);
    for (int i = 0; i < threads - 1; i++) {
        workers[i].pool = pool;
        workers[i].share = i + 1;
    }

    /* Signals are for the host program's threads. A worker that cannot start is not missed. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool->started < threads - 1 &&
           pthread_create(&workers[pool->started].thread, NULL, work, &workers[pool->started]) == 0)
        pool->started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return TN_OK;
}

void tn_pool_free(tn_pool *pool)
{
    if (!pool)
        return;
    if (pool->process == getpid()) {
        for (int i = 0; i < pool->started; i++)
            atomic_store(&pool->workers[i].state, STOPPING);
        wake_all(pool);
        for (int i = 0; i < pool->started; i++)
            pthread_join(pool->workers[i].thread, NULL);
        pthread_mutex_destroy(&pool->mutex);
        pthread_cond_destroy(&pool->wake);
    }
    tn_free(pool->workers);
    tn_free(pool);
}

static void wait_for(worker *w)
{
    for (int spin = 0; atomic_load(&w->state) != IDLE; spin += spin < SPINS_BEFORE_SLEEP) {
        if (spin < SPINS_BEFORE_SLEEP)
            relax();
        else
            sched_yield();
    }
}

void tn_pool_run(tn_pool *pool, int shares, tn_share_function *function, void *context)
{
    worker *end = pool->workers + shares - 1;
    for (worker *w = pool->workers; w < end; w++) {
        w->function = function;
        w->context = context;
        atomic_store(&w->state, OFFERED);
    }
    /* In a forked child the mutex may be held for ever. */
    if (atomic_load(&pool->sleepers) && pool->process == getpid())
        wake_all(pool);
    function(context, 0);
    for (worker *w = pool->workers; w < end; w++)
        take_share(w);
    for (worker *w = pool->workers; w < end; w++)
        wait_for(w);
}
