/* How much of the machine this process may use. */
#ifndef TN_BASE_MACHINE_H
#define TN_BASE_MACHINE_H

#include <stdint.h>

/* The CPUs that it may run on, or fewer under a container's quota. At least 1. */
int tn_cpu_count(void);
/* The CPU that this thread is on; 0 where the system does not say. */
int tn_current_cpu(void);

typedef struct tn_memory_limit {
    uint64_t bytes;
    const char *name; /* for a message */
} tn_memory_limit;

/* The RAM, or less under a container's limit, past which the system would kill the process. */
tn_memory_limit tn_machine_memory(void);

#endif
