/* Each thread starts on an equal share of a job, the same in every step, so that it mostly reads
 * what it wrote itself. A long job is cut into slices, and a thread that is done takes those that a
 * slower one has not reached. */
#include "runtime/team.h"

#include "base/numbers.h"

enum {
    LEAST_SLICES_PER_SHARE = 4 /* with fewer, whole slices would make the shares uneven */
};

typedef struct shared_job {
    const tn_team *team;
    const tn_job *job;
    void *const *operands;
    const atomic_bool *cancelled;
    int shares;
    int32_t slice, slices;
    atomic_int failed;
} shared_job;

tn_status tn_team_start(tn_team *team, int threads, size_t scratch_bytes, tn_arena *memory,
                        tn_error *err)
{
    size_t seat_bytes = tn_round_up(TN_CACHE_LINE + scratch_bytes + 1, 4 * (size_t)TN_CACHE_LINE);
    *team =
        (tn_team){threads, NULL, tn_arena_alloc(memory, (size_t)threads, seat_bytes), seat_bytes};
    if (!team->seats)
        return tn_fail_memory(err);
    return threads > 1 ? tn_pool_create(threads, &team->pool, err) : TN_OK;
}

void tn_team_stop(tn_team *team)
{
    tn_pool_free(team->pool);
}

static char *seat_of(const tn_team *team, int share)
{
    return team->seats + (size_t)share * team->seat_bytes;
}

static atomic_int *next_slice(const tn_team *team, int share)
{
    return (atomic_int *)(void *)seat_of(team, share);
}

static int32_t share_start(int32_t count, int share, int shares)
{
    return (int32_t)((int64_t)count * share / shares);
}

static void run_parts(shared_job *shared, int share, int32_t begin, int32_t end)
{
    tn_call call = {shared->operands, seat_of(shared->team, share) + TN_CACHE_LINE, begin, end};
    if (tn_is_cancelled(shared->cancelled) || shared->job->run(shared->job->layer, &call))
        atomic_store(&shared->failed, 1);
}

static void run_whole_share(void *context, int share)
{
    shared_job *shared = context;
    run_parts(shared, share, share_start(shared->job->parts, share, shared->shares),
              share_start(shared->job->parts, share + 1, shared->shares));
}

static void run_slices(void *context, int share)
{
    shared_job *shared = context;
    for (int turn = 0; turn < shared->shares; turn++) {
        int owner = (share + turn) % shared->shares;
        int32_t end = share_start(shared->slices, owner + 1, shared->shares), slice;
        while (!atomic_load(&shared->failed) &&
               (slice = atomic_fetch_add(next_slice(shared->team, owner), 1)) < end) {
            int32_t begin = slice * shared->slice;
            run_parts(shared, share, begin,
                      begin + tn_least(shared->slice, shared->job->parts - begin));
        }
    }
}

int tn_team_share(const tn_team *team, const tn_step *step, void *const *operands,
                  const atomic_bool *cancelled)
{
    int shares = team->pool ? tn_pool_gather(team->pool, step->most_threads) : 1;
    shared_job shared = {team, &step->job, operands, cancelled, shares, step->cancel_slice};
    if (shares > 1 && step->steal_slice &&
        step->job.parts / step->steal_slice >= LEAST_SLICES_PER_SHARE * shares)
        shared.slice = shared.slice ? tn_least(shared.slice, step->steal_slice) : step->steal_slice;
    if (shared.slice) {
        shared.slices = (int32_t)tn_divide_up(step->job.parts, shared.slice);
        for (int share = 0; share < shares; share++)
            atomic_store(next_slice(team, share), share_start(shared.slices, share, shares));
    }
    tn_share_function *run = shared.slice ? run_slices : run_whole_share;
    if (shares > 1)
        tn_pool_run(team->pool, shares, run, &shared);
    else
        run(&shared, 0);
    return atomic_load(&shared.failed);
}
