/* The workers, and when they step aside. The times here are made up, not measured. */
#include <unistd.h>

#include "runtime/contention.h"
#include "runtime/pool.h"
#include "testing.h"

typedef struct worker {
    tn_contention contention;
    double now, cpu;
} worker;

/* Awake for `seconds`, with `share` of a CPU. Gives the first rest that it is told to take. */
static double work_for(worker *w, double seconds, double share)
{
    const double slice = 0.003;
    for (double end = w->now + seconds; w->now < end;) {
        w->now += slice / share;
        w->cpu += slice;
        assert_true(tn_contention_is_due(&w->contention, w->now));
        double rest = tn_contention_review(&w->contention, w->now, w->cpu);
        if (rest > 0) {
            w->now += rest;
            tn_contention_resume(&w->contention, w->now, w->cpu);
            return rest;
        }
    }
    return 0;
}

TEST(a_worker_with_most_of_a_cpu_never_rests)
{
    worker w = {0};
    for (int round = 0; round < 100; round++) {
        assert_true(work_for(&w, 0.1, 0.9) == 0);
        assert_true(work_for(&w, 0.001, 0.5) == 0); /* one lost slice */
    }
}

TEST(a_worker_that_shares_its_cpu_rests_for_longer_each_time_and_then_forgets)
{
    worker w = {0};
    double first = work_for(&w, 0.02, 0.5), last = first;
    assert_true(first > 0 && first < 0.05);
    for (int round = 0; round < 20; round++) {
        double rest = work_for(&w, 0.01, 0.5);
        assert_true(rest >= last && rest < 1);
        last = rest;
    }
    assert_true(last > 0.25);
    assert_true(work_for(&w, 1, 1) == 0);
    assert_true(work_for(&w, 0.02, 0.5) == first);
}

enum {
    THREADS = 9
};

/* Time off the CPU is what makes a worker rest. */
static void count_slowly(void *counts, int share)
{
    usleep(3000);
    ((int *)counts)[share]++;
}

TEST(each_share_runs_once_while_workers_come_and_go)
{
    tn_pool *pool;
    tn_error err;
    assert_ok(tn_pool_create(THREADS, &pool, &err), &err);
    for (int round = 0; round < 40; round++) {
        int most = round % 3 ? THREADS : 2, counts[THREADS] = {0};
        int shares = tn_pool_gather(pool, most);
        assert_in_range(shares, 1, most);
        tn_pool_run(pool, shares, count_slowly, counts);
        for (int share = 0; share < THREADS; share++)
            assert_int_equal(counts[share], share < shares);
    }
    tn_pool_free(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worker_with_most_of_a_cpu_never_rests),
        cmocka_unit_test(a_worker_that_shares_its_cpu_rests_for_longer_each_time_and_then_forgets),
        cmocka_unit_test(each_share_runs_once_while_workers_come_and_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
