/* The limits that no small file can reach. test_limits.py has the others. */
#include "testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/machine.h"
#include "ir/builder.h"

static void put(const char *path, const char *line)
{
    tn_error err;
    assert_ok(tn_file_write(path, &(tn_bytes){(const uint8_t *)line, strlen(line)}, 1, &err), &err);
}

static int enter_empty_folder(void **state)
{
    static char folder[] = "/tmp/tenon-cgroup-XXXXXX";
    *state = mkdtemp(folder);
    return !*state || chdir(folder);
}

static int remove_folder(void **state)
{
    const char *paths[] = {"cpu.max", "memory.max", "memory/memory.limit_in_bytes", "memory"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        remove(paths[i]);
    return rmdir(*state);
}

TEST(a_containers_cpu_quota_is_read)
{
    assert_int_equal(tn_cpu_quota("."), 0);
    put("cpu.max", "max 100000\n");
    assert_int_equal(tn_cpu_quota("."), 0);
    put("cpu.max", "250000 100000\n");
    assert_int_equal(tn_cpu_quota("."), 2);
    put("cpu.max", "50000 100000\n");
    assert_int_equal(tn_cpu_quota("."), 1);
}

TEST(a_containers_memory_limit_is_read)
{
    tn_error err;
    assert_int_equal(tn_memory_quota("."), 0);
    assert_ok(tn_make_folder("memory", &err), &err);
    put("memory/memory.limit_in_bytes", "536870912\n");
    assert_int_equal(tn_memory_quota("."), 1 << 29);
    put("memory.max", "max\n");
    assert_int_equal(tn_memory_quota("."), 0);
    put("memory.max", "8589934592\n");
    assert_true(tn_memory_quota(".") == UINT64_C(1) << 33);
}

TEST(a_graph_has_a_limit_on_nodes)
{
    tn_error err;
    tn_builder b;
    tn_node node = {0};
    tn_builder_init(&b, tn_module_create(), &err);
    tn_build_graph(&b, "main");
    for (int i = 0; i < TN_MAX_NODES; i++)
        tn_build_append(&b, &node);
    assert_ok(b.status, &err);
    tn_build_append(&b, &node);
    assert_fails(b.status, &err, TN_LIMIT, "past the limit of 2097152 nodes");
    tn_module_free(b.module);
}

/* So many real tensors would take over a gigabyte, so all but the last two are only counted. */
TEST(a_model_has_a_limit_on_tensors)
{
    tn_error err;
    tn_builder b;
    tn_builder_init(&b, tn_module_create(), &err);
    b.module->values = tn_build_array(&b, TN_MAX_VALUES, sizeof(tn_value *));
    b.module->value_capacity = TN_MAX_VALUES;
    b.module->value_count = TN_MAX_VALUES - 1;
    tn_build_value(&b, TN_INT8, &TN_SHAPE_OF(1));
    assert_ok(b.status, &err);
    tn_build_value(&b, TN_INT8, &TN_SHAPE_OF(1));
    assert_fails(b.status, &err, TN_LIMIT, "past the limit of 4194304 tensors");
    tn_module_free(b.module);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_containers_cpu_quota_is_read),
        cmocka_unit_test(a_containers_memory_limit_is_read),
        cmocka_unit_test(a_graph_has_a_limit_on_nodes),
        cmocka_unit_test(a_model_has_a_limit_on_tensors),
    };
    return cmocka_run_group_tests(tests, enter_empty_folder, remove_folder);
}
