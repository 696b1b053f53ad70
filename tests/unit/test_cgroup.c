/* Control groups, as copies of /proc and /sys in a temporary folder. */
#include "testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/file.h"

#define NO_LIMIT UINT64_MAX
#define GIB (UINT64_C(1) << 30)
#define V2 "sys/fs/cgroup/"

static const char *written[64];
static size_t written_count;

static void put(const char *path, const char *text)
{
    tn_error err;
    char folder[256];
    snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(path, '/') - path), path);
    assert_ok(tn_make_folder(folder, &err), &err);
    assert_ok(tn_file_write(path, &(tn_bytes){(const uint8_t *)text, strlen(text)}, 1, &err), &err);
    written[written_count++] = path;
}

static int empty_the_folder(__attribute__((unused)) void **state)
{
    while (written_count) {
        char path[256], *slash;
        snprintf(path, sizeof path, "%s", written[--written_count]);
        for (remove(path); (slash = strrchr(path, '/')); remove(path))
            *slash = '\0';
    }
    return 0;
}

static int enter_new_folder(void **state)
{
    static char folder[] = "/tmp/tenon-cgroup-XXXXXX";
    *state = mkdtemp(folder);
    return !*state || chdir(folder);
}

static int remove_folder(void **state)
{
    return rmdir(*state);
}

static void mount_version_2(const char *own_group)
{
    put("proc/self/mountinfo",
        "21 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "30 21 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
    put("proc/self/cgroup", own_group);
}

TEST(a_system_without_groups_has_no_limit)
{
    assert_true(tn_cpu_quota(".") == NO_LIMIT && tn_memory_quota(".") == NO_LIMIT);
}

TEST(a_container_sees_its_group_as_the_top)
{
    mount_version_2("0::/\n");
    put(V2 "cpu.max", "max 100000\n");
    put(V2 "memory.max", "max\n");
    assert_true(tn_cpu_quota(".") == NO_LIMIT && tn_memory_quota(".") == NO_LIMIT);
    put(V2 "cpu.max", "250000 100000\n");
    put(V2 "memory.max", "8589934592\n");
    assert_true(tn_cpu_quota(".") == 2 && tn_memory_quota(".") == 8 * GIB);
    put(V2 "cpu.max", "50000 100000\n");
    assert_true(tn_cpu_quota(".") == 1);
}

TEST(the_least_limit_from_the_own_group_up_counts)
{
    mount_version_2("0::/batch.slice/job 7/step:0\n");
    put(V2 "batch.slice/job 8/memory.max", "4096\n");
    put(V2 "batch.slice/job 7/step:0/memory.max", "max\n");
    assert_true(tn_memory_quota(".") == NO_LIMIT);
    put(V2 "batch.slice/memory.max", "8589934592\n");
    assert_true(tn_memory_quota(".") == 8 * GIB);
    put(V2 "batch.slice/job 7/step:0/memory.max", "2147483648\n");
    assert_true(tn_memory_quota(".") == 2 * GIB);
    put(V2 "batch.slice/job 7/memory.max", "1073741824\n");
    put(V2 "batch.slice/job 7/cpu.max", "300000 100000\n");
    assert_true(tn_memory_quota(".") == GIB && tn_cpu_quota(".") == 3);
}

TEST(version_1_has_a_hierarchy_for_each_controller)
{
    put("proc/self/mountinfo", "31 30 0:27 / /cg/unified rw - cgroup2 cgroup2 rw\n"
                               "32 30 0:28 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
                               "33 30 0:29 / /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
                               "34 30 0:30 / /cg/memory rw - cgroup cgroup rw,memory\n");
    put("proc/self/cgroup", "5:cpuset:/c\n4:memory:/a/b\n3:cpu,cpuacct:/d\n0::/e\n");
    put("cg/memory/a/b/memory.limit_in_bytes", "9223372036854771712\n");
    put("cg/memory/a/memory.limit_in_bytes", "1073741824\n");
    put("cg/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    put("cg/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    assert_true(tn_memory_quota(".") == GIB && tn_cpu_quota(".") == NO_LIMIT);
    put("cg/cpu,cpuacct/d/cpu.cfs_quota_us", "200000\n");
    put("cg/cpu,cpuacct/d/cpu.cfs_period_us", "50000\n");
    assert_true(tn_cpu_quota(".") == 4);
}

TEST(a_mount_may_start_below_the_top)
{
    put("proc/self/mountinfo", "33 30 0:30 /box/1 /other rw - cgroup cgroup rw,memory\n"
                               "34 30 0:30 /box/12 /cg rw - cgroup cgroup rw,memory\n");
    put("proc/self/cgroup", "4:memory:/box/12/inner\n");
    put("other/memory.limit_in_bytes", "4096\n");
    put("cg/memory.limit_in_bytes", "2147483648\n");
    assert_true(tn_memory_quota(".") == 2 * GIB);
    put("cg/inner/memory.limit_in_bytes", "1073741824\n");
    assert_true(tn_memory_quota(".") == GIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_system_without_groups_has_no_limit),
        cmocka_unit_test_teardown(a_container_sees_its_group_as_the_top, empty_the_folder),
        cmocka_unit_test_teardown(the_least_limit_from_the_own_group_up_counts, empty_the_folder),
        cmocka_unit_test_teardown(version_1_has_a_hierarchy_for_each_controller, empty_the_folder),
        cmocka_unit_test_teardown(a_mount_may_start_below_the_top, empty_the_folder),
    };
    return cmocka_run_group_tests(tests, enter_new_folder, remove_folder);
}
