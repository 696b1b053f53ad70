#define _GNU_SOURCE /* sched_getaffinity, sched_getcpu */
#include "base/machine.h"

#include <sched.h>
#include <unistd.h>

#include "base/cgroup.h"

int tn_cpu_count(void)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        count = CPU_COUNT(&allowed);
    uint64_t quota = count > 1 ? tn_cpu_quota("") : 1;
    count = quota < (uint64_t)count ? (long)quota : count;
#endif
    return count > 1 ? (int)count : 1;
}

int tn_current_cpu(void)
{
#ifdef __linux__
    return sched_getcpu();
#else
    return 0;
#endif
}

tn_memory_limit tn_machine_memory(void)
{
    long pages = sysconf(_SC_PHYS_PAGES), page = sysconf(_SC_PAGESIZE);
    uint64_t ram = pages > 0 && page > 0 ? (uint64_t)pages * (uint64_t)page : UINT64_MAX;
    uint64_t quota = tn_memory_quota("");
    return quota < ram ? (tn_memory_limit){quota, "this container's memory limit"}
                       : (tn_memory_limit){ram, "this machine's memory limit"};
}
