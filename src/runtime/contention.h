/* Tells a worker when to step aside. Every step waits for its slowest thread, so a worker that
 * shares its CPU with another program slows both. It finds that out from the time in which it was
 * awake and had no CPU, and then rests, for longer each time, while the others do its part. */
#ifndef TN_RUNTIME_CONTENTION_H
#define TN_RUNTIME_CONTENTION_H

#include <stdbool.h>

/* All in seconds. Start it zeroed, and resume it. */
typedef struct tn_contention {
    double since, cpu_since;
    double lost;      /* lately, beyond what a second thread makes up for */
    double last_rest; /* it fades while the worker has its CPU */
} tn_contention;

/* `now` is by tn_seconds_now, and `cpu` by tn_thread_seconds. Resume after a sleep. */
void tn_contention_resume(tn_contention *c, double now, double cpu);
/* Reading `cpu` is a system call, so a busy worker is reviewed only now and then. */
bool tn_contention_is_due(const tn_contention *c, double now);
/* How long to rest; 0 to go on. */
double tn_contention_review(tn_contention *c, double now, double cpu);

#endif
