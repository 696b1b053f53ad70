#include "kernels/peak.h"

#include "base/clock.h"
#include "kernels/vector/loops.h"

enum {
    LANES = 48, /* enough sums to hide the latency, and few enough for registers */
    REPEATS = 20000
};

#define SECONDS 0.01

/* The volatiles keep the compiler from working the answer out, or from dropping it. */
static int64_t plain_floats(int32_t repeats)
{
    volatile float unknown = 0.5f;
    float factor = unknown, sums[LANES];
    for (int i = 0; i < LANES; i++)
        sums[i] = unknown;
    for (int32_t repeat = 0; repeat < repeats; repeat++)
        for (int i = 0; i < LANES; i++)
            sums[i] = sums[i] * factor + factor;
    for (int i = 0; i < LANES; i++)
        unknown = sums[i];
    return (int64_t)repeats * LANES;
}

static int64_t plain_integers(int32_t repeats)
{
    volatile int16_t unknown = 3;
    int16_t weights[LANES];
    uint32_t sums[LANES] = {0};
    for (int i = 0; i < LANES; i++)
        weights[i] = unknown;
    for (int32_t repeat = 0; repeat < repeats; repeat++) {
        int16_t value = unknown;
        for (int i = 0; i < LANES; i++)
            sums[i] += (uint32_t)(value * weights[i]);
    }
    for (int i = 0; i < LANES; i++)
        unknown = (int16_t)(sums[i] >> 17);
    return (int64_t)repeats * LANES;
}

/* The best of many short bursts, since an interruption can only slow one. */
static double best_rate(tn_peak_floats_loop *loop)
{
    double best = 0, start = tn_seconds_now(), end = start + SECONDS;
    while (start < end) {
        double done = (double)loop(REPEATS), finish = tn_seconds_now();
        if (finish > start && done / (finish - start) > best)
            best = done / (finish - start);
        start = finish;
    }
    return best;
}

tn_peak tn_peak_measure(tn_isa isa)
{
    if (isa != TN_ISA_PORTABLE) {
        const tn_loops *set = tn_loops_for(isa);
        return (tn_peak){best_rate(set->peak_floats), best_rate(set->peak_integers)};
    }
    return (tn_peak){best_rate(plain_floats), best_rate(plain_integers)};
}
