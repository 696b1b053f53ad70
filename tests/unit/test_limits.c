/* The limits that no small file can reach. test_limits.py has the others. */
#include "testing.h"

#include "ir/builder.h"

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
        cmocka_unit_test(a_graph_has_a_limit_on_nodes),
        cmocka_unit_test(a_model_has_a_limit_on_tensors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
