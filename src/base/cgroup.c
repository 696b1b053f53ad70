#include "base/cgroup.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_LIMIT UINT64_MAX

enum {
    LINE_BYTES = 1024,
    PATH_BYTES = 3 * LINE_BYTES
};

typedef uint64_t limit_reader(const char *folder, bool is_version_1);

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_BYTES];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < PATH_BYTES ? fopen(path, "re") : NULL;
}

/* The first two numbers of a file. One that is absent, or is "max" or -1, gives 0. */
static uint64_t read_number(const char *folder, const char *name, uint64_t *second)
{
    char line[64] = "", *rest;
    FILE *file = open_in(folder, name);
    if (file && !fgets(line, sizeof line, file))
        line[0] = '\0';
    if (file)
        fclose(file);
    long long first = strtoll(line, &rest, 10);
    if (second)
        *second = strtoull(rest, NULL, 10);
    return first > 0 ? (uint64_t)first : 0;
}

static uint64_t read_cpus(const char *folder, bool is_version_1)
{
    uint64_t period,
        quota = read_number(folder, is_version_1 ? "cpu.cfs_quota_us" : "cpu.max", &period);
    if (quota && is_version_1)
        period = read_number(folder, "cpu.cfs_period_us", NULL);
    return !quota || !period ? NO_LIMIT : quota > period ? quota / period : 1;
}

static uint64_t read_memory(const char *folder, bool is_version_1)
{
    uint64_t bytes =
        read_number(folder, is_version_1 ? "memory.limit_in_bytes" : "memory.max", NULL);
    return bytes ? bytes : NO_LIMIT;
}

/* In a list with commas. */
static bool is_listed(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = list; (at = strstr(at, word)); at += length)
        if ((at == list || at[-1] == ',') && (at[length] == ',' || !at[length]))
            return true;
    return false;
}

/* A line is "number:controllers:group". Version 2 lists no controllers, and has those that no
 * hierarchy of version 1 has taken. Returns whether the controller is of version 1. */
static bool find_group(const char *root, const char *controller, char group[LINE_BYTES])
{
    FILE *file = open_in(root, "proc/self/cgroup");
    char line[LINE_BYTES], controllers[LINE_BYTES];
    bool is_version_1 = false;
    group[0] = '\0';
    while (file && !is_version_1 && fgets(line, sizeof line, file)) {
        if (sscanf(line, "0::%1023[^\n]", group) == 1)
            continue;
        if (sscanf(line, "%*[0-9]:%1023[^:]:", controllers) == 1 &&
            is_listed(controllers, controller))
            is_version_1 = sscanf(line, "%*[^:]:%*[^:]:%1023[^\n]", group) == 1;
    }
    if (file)
        fclose(file);
    return is_version_1;
}

/* A mount shows the groups from `top` down: in a container, often only its own. */
static uint64_t least_in_mount(const char *root, const char *mount, const char *top,
                               const char *group, bool is_version_1, limit_reader *read)
{
    size_t top_length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    if (strncmp(group, top, top_length) != 0 || (group[top_length] && group[top_length] != '/'))
        return NO_LIMIT;
    char folder[PATH_BYTES];
    if (snprintf(folder, sizeof folder, "%s%s%s", root, mount, group + top_length) >= PATH_BYTES)
        return NO_LIMIT;
    const char *below_mount = folder + strlen(root) + strlen(mount);
    for (uint64_t least = NO_LIMIT;;) {
        uint64_t limit = read(folder, is_version_1);
        least = limit < least ? limit : least;
        char *slash = strrchr(below_mount, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

static uint64_t least_limit(const char *root, const char *controller, limit_reader *read)
{
    char group[LINE_BYTES], line[LINE_BYTES];
    bool is_version_1 = find_group(root, controller, group);
    uint64_t least = NO_LIMIT;
    FILE *mounts = group[0] ? open_in(root, "proc/self/mountinfo") : NULL;
    while (mounts && fgets(line, sizeof line, mounts)) {
        char top[LINE_BYTES], mount[LINE_BYTES], options[LINE_BYTES];
        const char *type = strstr(line, is_version_1 ? " - cgroup " : " - cgroup2 ");
        if (!type || sscanf(line, "%*s %*s %*s %1023s %1023s", top, mount) != 2 ||
            sscanf(type, " - %*s %*s %1023s", options) != 1 ||
            (is_version_1 && !is_listed(options, controller)))
            continue;
        uint64_t limit = least_in_mount(root, mount, top, group, is_version_1, read);
        least = limit < least ? limit : least;
    }
    if (mounts)
        fclose(mounts);
    return least;
}

uint64_t tn_cpu_quota(const char *root)
{
    return least_limit(root, "cpu", read_cpus);
}

uint64_t tn_memory_quota(const char *root)
{
    return least_limit(root, "memory", read_memory);
}
