#include "runtime/pool.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/machine.h"
#include "base/memory.h"
#include "runtime/contention.h"

enum {
    SPINS_BETWEEN_LOOKS = 256, /* at the clock: a few microseconds */
    SPINS_BEFORE_YIELDING = 20000
};

#define SECONDS_BEFORE_SLEEP 0.0005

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
    atomic_int callers_cpu;
    atomic_bool is_asleep, is_resting;
    _Atomic double rests_until, woken_at;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    char own_cache_lines[2 * TN_CACHE_LINE];
} worker;

struct tn_pool {
    worker *workers;
    int count, started;
    pid_t process;
    worker *gathered[]; /* by share, from share 1 */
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

/* Yields only where the caller may need this very CPU: a yield can cost a whole time slice, even to
 * a program of the lowest priority. */
static bool spin_until_wanted(worker *w, double deadline)
{
    for (int spin = 1; !is_wanted(w); spin++) {
        relax();
        if (spin % SPINS_BETWEEN_LOOKS)
            continue;
        if (tn_seconds_now() > deadline)
            return false;
        if (tn_current_cpu() == atomic_load_explicit(&w->callers_cpu, memory_order_relaxed))
            sched_yield();
    }
    return true;
}

/* Gives the time at which it was wanted again, which may be well before it had a CPU. */
static double sleep_until_wanted(worker *w)
{
    atomic_store(&w->woken_at, tn_seconds_now());
    pthread_mutex_lock(&w->mutex);
    atomic_store(&w->is_asleep, true);
    while (atomic_load(&w->is_asleep) && !is_wanted(w))
        pthread_cond_wait(&w->wake, &w->mutex);
    atomic_store(&w->is_asleep, false);
    pthread_mutex_unlock(&w->mutex);
    return atomic_load(&w->woken_at);
}

static void wake(worker *w)
{
    atomic_store(&w->woken_at, tn_seconds_now());
    pthread_mutex_lock(&w->mutex);
    pthread_cond_signal(&w->wake);
    pthread_mutex_unlock(&w->mutex);
}

static void *work(void *argument)
{
    worker *w = argument;
    fesetround(FE_TONEAREST); /* a thread starts in its creator's mode */
    tn_contention contention = {0};
    tn_contention_resume(&contention, tn_seconds_now(), tn_thread_seconds());
    while (atomic_load(&w->state) != STOPPING) {
        bool has_work = spin_until_wanted(w, tn_seconds_now() + SECONDS_BEFORE_SLEEP);
        take_share(w);
        double now = tn_seconds_now();
        if (has_work && !tn_contention_is_due(&contention, now))
            continue;
        double rest = tn_contention_review(&contention, now, tn_thread_seconds());
        if (rest > 0) {
            atomic_store(&w->rests_until, now + rest);
            atomic_store(&w->is_resting, true);
        }
        if (rest > 0 || !has_work) {
            double wanted_at = sleep_until_wanted(w);
            tn_contention_resume(&contention, wanted_at, tn_thread_seconds());
        }
    }
    return NULL;
}

tn_status tn_pool_create(int threads, tn_pool **out_pool, tn_error *err)
{
    size_t count = (size_t)threads - 1;
    tn_pool *pool = *out_pool = tn_alloc(1, sizeof *pool + count * sizeof(worker *));
    worker *workers = tn_alloc(count, sizeof *workers);
    if (!pool || !workers) {
        tn_free(pool);
        tn_free(workers);
        *out_pool = NULL;
        return tn_fail_memory(err);
    }
    *pool = (tn_pool){workers, threads - 1, .process = getpid()};
    for (int i = 0; i < pool->count; i++) {
        pool->gathered[i] = &workers[i];
        pthread_mutex_init(&workers[i].mutex, NULL);
        pthread_cond_init(&workers[i].wake, NULL);
    }

    /* Signals are for the host program's threads. A worker that cannot start is not missed. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool->started < pool->count &&
           pthread_create(&workers[pool->started].thread, NULL, work, &workers[pool->started]) == 0)
        pool->started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return TN_OK;
}

void tn_pool_free(tn_pool *pool)
{
    if (!pool)
        return;
    int count = pool->process == getpid() ? pool->count : 0;
    for (int i = 0; i < count; i++) {
        atomic_store(&pool->workers[i].state, STOPPING);
        wake(&pool->workers[i]);
    }
    for (int i = 0; i < count; i++) {
        if (i < pool->started)
            pthread_join(pool->workers[i].thread, NULL);
        pthread_mutex_destroy(&pool->workers[i].mutex);
        pthread_cond_destroy(&pool->workers[i].wake);
    }
    tn_free(pool->workers);
    tn_free(pool);
}

int tn_pool_gather(tn_pool *pool, int most_threads)
{
    int found = 0;
    for (worker *w = pool->workers; w < pool->workers + pool->count && found + 1 < most_threads;
         w++) {
        if (atomic_load(&w->is_resting)) {
            if (tn_seconds_now() < atomic_load(&w->rests_until))
                continue;
            atomic_store(&w->is_resting, false);
        }
        pool->gathered[found++] = w;
    }
    return found + 1;
}

static void offer(const tn_pool *pool, worker *w)
{
    atomic_store_explicit(&w->callers_cpu, tn_current_cpu(), memory_order_relaxed);
    atomic_store(&w->state, OFFERED);
    /* In a forked child the mutex may be held for ever. */
    if (atomic_load(&w->is_asleep) && atomic_exchange(&w->is_asleep, false) &&
        pool->process == getpid())
        wake(w);
}

static void wait_for(worker *w)
{
    for (int spin = 0; atomic_load(&w->state) != IDLE; spin += spin < SPINS_BEFORE_YIELDING) {
        if (spin < SPINS_BEFORE_YIELDING)
            relax();
        else
            sched_yield();
    }
}

void tn_pool_run(tn_pool *pool, int shares, tn_share_function *function, void *context)
{
    for (int share = 1; share < shares; share++) {
        worker *w = pool->gathered[share - 1];
        w->share = share;
        w->function = function;
        w->context = context;
        offer(pool, w);
    }
    function(context, 0);
    for (int i = 0; i < shares - 1; i++)
        take_share(pool->gathered[i]);
    for (int i = 0; i < shares - 1; i++)
        wait_for(pool->gathered[i]);
}
