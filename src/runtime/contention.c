#include "runtime/contention.h"

#include <math.h>

#define REVIEW_SECONDS 0.001
#define BEARABLE_LOSS 0.25 /* for each second on the CPU */
#define MOST_LOST 0.004    /* more than one of another thread's time slices */
#define LEAST_REST 0.016
#define MOST_REST 0.5
#define REST_GROWTH 4
#define FADING 4 /* seconds of rest forgotten for each second on the CPU */

void tn_contention_resume(tn_contention *c, double now, double cpu)
{
    c->since = now;
    c->cpu_since = cpu;
}

bool tn_contention_is_due(const tn_contention *c, double now)
{
    return now - c->since >= REVIEW_SECONDS;
}

double tn_contention_review(tn_contention *c, double now, double cpu)
{
    double ran = cpu - c->cpu_since, waited = now - c->since - ran;
    tn_contention_resume(c, now, cpu);
    c->lost = fmax(c->lost + waited - BEARABLE_LOSS * ran, 0);
    if (c->lost < MOST_LOST) {
        c->last_rest = fmax(c->last_rest - FADING * ran, 0);
        return 0;
    }
    c->lost = MOST_LOST / 2; /* one more lost slice shows that the CPU is still wanted */
    return c->last_rest = fmin(fmax(REST_GROWTH * c->last_rest, LEAST_REST), MOST_REST);
}
