/* How many threads this process can keep busy. */
#ifndef TN_BASE_CPU_COUNT_H
#define TN_BASE_CPU_COUNT_H

/* The CPUs that it may run on, or fewer under a container's quota. At least 1. */
int tn_cpu_count(void);

/* Whole CPUs that the control group mounted at this folder allows, at least 1; 0 for no limit. */
int tn_cpu_quota(const char *cgroup_folder);

#endif
