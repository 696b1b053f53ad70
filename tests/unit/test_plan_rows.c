/* Steps that run together by blocks of rows, and threads that take over each other's slices. */
#include "net.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static tn_value *reduce(net *n, tn_tosa_id id, tn_value *x, int64_t axis)
{
    tn_set_int(&n->s.b, start(n, id, &x, 1, x->dtype), "axis", axis);
    return end(n);
}

static tn_value *reshape(net *n, tn_value *x, const int64_t *dims, size_t rank)
{
    return apply(n, TN_TOSA_RESHAPE,
                 TN_VALUES(x, tn_build_int_list(&n->s.b, TN_SHAPE, dims, rank)));
}

static tn_value *product(net *n, tn_value *a, tn_value *b)
{
    tn_value *zero = given(n, a->dtype == TN_INT8 ? "int8[1] 5" : "float32[1] 0");
    start(n, TN_TOSA_MATMUL, TN_VALUES(a, b, zero, zero),
          a->dtype == TN_INT8 ? TN_INT32 : TN_FLOAT32);
    return end(n);
}

static tn_value *mean(net *n, tn_value *x)
{
    return multiply(n, reduce(n, TN_TOSA_REDUCE_SUM, x, 2), given(n, "float32[1,1,1] 0.01"));
}

TEST(a_layer_norm_is_one_step)
{
    net n;
    begin(&n, "float32[2,67,100]");
    tn_value *centred = apply(&n, TN_TOSA_SUB, TN_VALUES(n.input, mean(&n, n.input)));
    mean(&n, multiply(&n, centred, centred));
    multiply(&n, centred, apply(&n, TN_TOSA_RSQRT, &n.last, 1));
    multiply(&n, n.last, drawn(&n, "float32[1,1,100]"));
    expect_steps(&n, "bands");
    assert_int_equal(n.plan->entry->frame_bytes, 0);
    finish(&n);
}

TEST(attention_never_holds_all_its_scores)
{
    net n;
    begin(&n, "float32[211,3,20]");
    tn_value *queries = transpose(&n, n.input, TN_INTS(1, 0, 2));
    product(&n, queries, transpose(&n, n.input, TN_INTS(1, 2, 0)));
    apply(&n, TN_TOSA_ADD, TN_VALUES(n.last, drawn(&n, "float32[1,211,211]")));
    tn_value *powers = apply(&n, TN_TOSA_EXP, &n.last, 1);
    reduce(&n, TN_TOSA_REDUCE_SUM, powers, 2);
    tn_value *weights = multiply(&n, powers, apply(&n, TN_TOSA_RECIPROCAL, &n.last, 1));
    product(&n, weights, transpose(&n, n.input, TN_INTS(1, 0, 2)));
    transpose(&n, n.last, TN_INTS(1, 0, 2));
    expect_steps(&n, "bands");
    assert_true(tn_plan_summarise(n.plan).arena_bytes < tn_value_bytes(powers) / 4);
    finish(&n);
}

TEST(nor_does_it_with_many_keys)
{
    net n;
    begin(&n, "float32[2,20,8]");
    product(&n, n.input, drawn(&n, "float32[2,8,9000]"));
    product(&n, apply(&n, TN_TOSA_TANH, &n.last, 1), drawn(&n, "float32[2,9000,8]"));
    multiply(&n, n.last, given(&n, "float32[1,1,1] 0.01"));
    expect_steps(&n, "bands");
    finish(&n);
}

TEST(one_query_for_each_head_is_a_chain_too)
{
    net n;
    begin(&n, "float32[12,1,24]");
    product(&n, n.input, drawn(&n, "float32[12,24,700]"));
    product(&n, apply(&n, TN_TOSA_TANH, &n.last, 1), drawn(&n, "float32[12,700,24]"));
    multiply(&n, n.last, given(&n, "float32[1,1,1] 0.05"));
    expect_steps(&n, "bands");
    finish(&n);
}

TEST(integer_attention_is_exact)
{
    net n;
    begin(&n, "int8[5,61,23]");
    product(&n, n.input, transpose(&n, n.input, TN_INTS(0, 2, 1)));
    product(&n, rescale_channels(&n, 1), n.input);
    expect_steps(&n, "bands");
    finish(&n);

    begin(&n, "int8[5,61,23]");
    product(&n, n.input, transpose(&n, n.input, TN_INTS(0, 2, 1)));
    tn_attrs *rescale =
        start(&n, TN_TOSA_RESCALE,
              TN_VALUES(n.last, given(&n, "int32[1] 1500000000"), given(&n, "int8[1] 40"),
                        given(&n, "int32[1] 0"), given(&n, "int8[1] -3")),
              TN_INT8);
    tn_set_int(&n.s.b, rescale, "scale32", true);
    tn_set_int(&n.s.b, rescale, "rounding_mode", TN_DOUBLE_ROUND);
    product(&n, end(&n), n.input);
    expect_steps(&n, "bands");
    finish(&n);
}

/* All shapes here broadcast to the input's, and values stay near 1. */
static tn_value *random_node(net *n, tn_value *x, tn_value *y)
{
    const int64_t *dims = n->input->shape.dims;
    switch (random_between(&n->random, 0, 7)) {
    case 0: return multiply(n, x, y);
    case 1: return apply(n, TN_TOSA_MAXIMUM, TN_VALUES(x, y));
    case 2: return reduce(n, TN_TOSA_REDUCE_MAX, x, random_between(&n->random, 0, 2));
    case 3: return mean(n, x);
    case 4:
        reshape(n, x, TN_INTS((int64_t)tn_value_count(x)));
        return reshape(n, apply(n, TN_TOSA_TANH, &n->last, 1), x->shape.dims, 3);
    case 5:
        x = apply(n, TN_TOSA_SUB, TN_VALUES(x, n->input));
        y = apply(n, TN_TOSA_ADD, TN_VALUES(y, n->input));
        product(n, x, transpose(n, y, TN_INTS(0, 2, 1)));
        product(n, multiply(n, n->last, given(n, "float32[1,1,1] 0.002")), y);
        return reshape(n, apply(n, TN_TOSA_TANH, &n->last, 1), dims, 3);
    default: return apply(n, TN_TOSA_SUB, TN_VALUES(x, y));
    }
}

TEST(random_chains_give_the_references_results)
{
    enum {
        NODES = 7
    };
    const char *percent = getenv("TENON_TEST_PERCENT");
    int trials = percent ? 6 : 100, fused = 0;
    for (int seed = 0; seed < trials; seed++) {
        setenv("TENON_ISA", seed % 4 ? "" : "portable", 1);
        char shape[32];
        snprintf(shape, sizeof shape, "float32[%d,%d,%d]", 6 + seed % 3, 33 + seed % 7,
                 45 + seed % 11);
        net n;
        begin(&n, shape);
        n.random = (test_random){(uint64_t)seed};
        tn_value *values[NODES + 1] = {n.input};
        for (int i = 1; i <= NODES; i++)
            values[i] = random_node(&n, values[i - 1], values[random_between(&n.random, 0, i - 1)]);
        apply(&n, TN_TOSA_ADD, TN_VALUES(n.last, values[random_between(&n.random, 0, NODES)]));
        apply(&n, TN_TOSA_ADD, TN_VALUES(n.last, n.input));
        compare_with_reference(&n);
        for (size_t i = 0; i < n.plan->entry->step_count; i++)
            fused += n.plan->entry->steps[i].kernel == TN_KERNEL_BANDS;
        finish(&n);
    }
    unsetenv("TENON_ISA");
    assert_true(fused > trials / 2);
}

TEST(slices_cover_each_part_once)
{
    net n;
    begin(&n, "int8[1,80,80,32]");
    convolve(&n, TN_TOSA_CONV2D, "int8[16,1,1,32]", 0, 1);
    rescale_channels(&n, 1);
    convolve(&n, TN_TOSA_CONV2D, "int8[16,3,3,16]", 1, 1);
    compare_with_reference(&n);
    tn_error err;
    tn_executor *executor;
    assert_ok(tn_executor_create(n.plan, 3, &executor, &err), &err);
    for (int32_t slice = 1; slice < 8; slice++) {
        for (size_t i = 0; i < n.plan->entry->step_count; i++) {
            n.plan->entry->steps[i].steal_slice = slice;
            n.plan->entry->steps[i].cancel_slice = slice % 3 ? 0 : 2 * slice;
        }
        assert_true(runs_right(&n, executor));
    }
    tn_executor_free(executor);
    finish(&n);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_layer_norm_is_one_step),
        cmocka_unit_test(attention_never_holds_all_its_scores),
        cmocka_unit_test(nor_does_it_with_many_keys),
        cmocka_unit_test(one_query_for_each_head_is_a_chain_too),
        cmocka_unit_test(integer_attention_is_exact),
        cmocka_unit_test(random_chains_give_the_references_results),
        cmocka_unit_test(slices_cover_each_part_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
