#define _GNU_SOURCE /* sched_getaffinity, sched_getcpu */
#include "base/machine.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/numbers.h"

#define CGROUP_FOLDER "/sys/fs/cgroup"

/* The first line of a small file; "" if there is none. */
static const char *first_line(const char *folder, const char *name, char line[64])
{
    char path[512];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, 64, file))
        line[0] = '\0';
    if (file)
        fclose(file);
    return line;
}

int tn_cpu_quota(const char *cgroup_folder)
{
    char line[64], *rest;
    long long quota = strtoll(first_line(cgroup_folder, "cpu.max", line), &rest, 10);
    long long period = strtoll(rest, NULL, 10);
    if (!line[0]) { /* version 1 */
        quota = strtoll(first_line(cgroup_folder, "cpu/cpu.cfs_quota_us", line), NULL, 10);
        period = strtoll(first_line(cgroup_folder, "cpu/cpu.cfs_period_us", line), NULL, 10);
    }
    return quota > 0 && period > 0 ? (int)tn_clamp(quota / period, 1, 1 << 20) : 0;
}

int tn_cpu_count(void)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        count = CPU_COUNT(&allowed);
    int quota = tn_cpu_quota(CGROUP_FOLDER);
    count = quota && quota < count ? quota : count;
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

uint64_t tn_memory_quota(const char *cgroup_folder)
{
    char line[64];
    if (!first_line(cgroup_folder, "memory.max", line)[0]) /* version 1 */
        first_line(cgroup_folder, "memory/memory.limit_in_bytes", line);
    return strtoull(line, NULL, 10);
}

tn_memory_limit tn_machine_memory(void)
{
    long pages = sysconf(_SC_PHYS_PAGES), page = sysconf(_SC_PAGESIZE);
    uint64_t ram = pages > 0 && page > 0 ? (uint64_t)pages * (uint64_t)page : UINT64_MAX;
    uint64_t quota = tn_memory_quota(CGROUP_FOLDER);
    return quota && quota < ram ? (tn_memory_limit){quota, "this container's memory limit"}
                                : (tn_memory_limit){ram, "this machine's memory limit"};
}
