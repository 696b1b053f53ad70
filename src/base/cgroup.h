/* The limits that Linux's control groups, of either version, put on this process. A group's limit
 * binds all below it, so the least counts, from the process's own group to the highest it sees. */
#ifndef TN_BASE_CGROUP_H
#define TN_BASE_CGROUP_H

#include <stdint.h>

/* Whole CPUs, at least 1, and bytes; UINT64_MAX for no limit. `root` goes before /proc and /sys,
 * and is "" except in tests. */
uint64_t tn_cpu_quota(const char *root);
uint64_t tn_memory_quota(const char *root);

#endif
