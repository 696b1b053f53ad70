/* What the planner makes of elementwise operators on int8. */
#include "net.h"

static tn_value *rescale(net *n, tn_value *x, int64_t multiplier, int64_t shift, tn_dtype to)
{
    tn_builder *b = &n->s.b;
    tn_attrs *attrs = start(n, TN_TOSA_RESCALE,
                            TN_VALUES(x, tn_build_int_list(b, TN_INT32, &multiplier, 1),
                                      tn_build_int_list(b, TN_INT8, &shift, 1),
                                      given(n, x->dtype == TN_INT8 ? "int8[1] -7" : "int32[1] 0"),
                                      given(n, to == TN_INT8 ? "int8[1] 5" : "int32[1] 0")),
                            to);
    tn_set_int(b, attrs, "scale32", true);
    tn_set_int(b, attrs, "rounding_mode", TN_DOUBLE_ROUND);
    return end(n);
}

static tn_value *centred(net *n, tn_value *x)
{
    return rescale(n, x, 1 << 30, 30, TN_INT32);
}

static tn_value *product(net *n, tn_value *a, tn_value *b)
{
    return rescale(n, multiply(n, a, b), 1518500250, 38, TN_INT8);
}

static tn_value *cast(net *n, tn_value *x, tn_dtype to)
{
    start(n, TN_TOSA_CAST, &x, 1, to);
    return end(n);
}

static tn_value *looked_up(net *n, tn_value *x)
{
    start(n, TN_TOSA_TABLE, TN_VALUES(x, drawn(n, "int8[256]")), TN_INT8);
    return end(n);
}

static tn_value *reversed(net *n, tn_value *x)
{
    tn_set_int(&n->s.b, start(n, TN_TOSA_REVERSE, &x, 1, x->dtype), "axis", 1);
    return end(n);
}

TEST(a_function_that_branches_and_joins_is_one_table)
{
    net n;
    begin(&n, "int8[1,9,9,24]");
    tn_value *x = looked_up(&n, n.input), *gate = centred(&n, looked_up(&n, x));
    looked_up(&n, product(&n, centred(&n, x), gate));
    expect_steps(&n, "lookup");
    finish(&n);
}

TEST(what_others_read_too_is_still_computed)
{
    for (int as_table = 0; as_table < 2; as_table++) {
        net n;
        begin(&n, "int8[1,9,9,24]");
        tn_value *wide = centred(&n, apply(&n, TN_TOSA_BITWISE_NOT, &n.input, 1));
        tn_value *other = as_table ? wide : centred(&n, reversed(&n, n.input));
        tn_value *bytes = reversed(&n, product(&n, wide, other));
        apply(&n, TN_TOSA_ADD, TN_VALUES(reversed(&n, wide), cast(&n, bytes, TN_INT32)));
        expect_steps(&n, as_table ? "map_int lookup copy copy map_int"
                                  : "lookup map_int copy mul_s8 copy copy map_int");
        finish(&n);
    }
}

TEST(products_broadcast_along_any_axes)
{
    static const char *const cases[][2] = {{"int8[2,5,7,24]", "mul_s8"},
                                           {"int8[1,1,1,24]", "mul_s8"},
                                           {"int8[1,5,7,1]", "copy mul_s8"},
                                           {"int8[2,1,1,24]", "copy mul_s8"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        net n;
        begin(&n, "int8[2,5,7,24]");
        tn_value *factors = centred(&n, drawn(&n, cases[i][0]));
        product(&n, factors, centred(&n, n.input));
        expect_steps(&n, cases[i][1]);
        finish(&n);
    }
}

TEST(prelu_is_one_step)
{
    net n;
    begin(&n, "int8[1,9,9,24]");
    tn_value *x = centred(&n, n.input), *slopes = centred(&n, drawn(&n, "int8[1,1,1,24]"));
    tn_value *below = product(&n, x, slopes), *above = rescale(&n, x, 1518500250, 31, TN_INT8);
    tn_value *negative = apply(&n, TN_TOSA_GREATER, TN_VALUES(given(&n, "int32[1,1,1,1] 0"), x));
    apply(&n, TN_TOSA_SELECT, TN_VALUES(negative, below, above));
    expect_steps(&n, "mul_s8");
    finish(&n);
}

TEST(extremes_stay_in_bytes)
{
    for (int least = 0; least < 2; least++) {
        net n;
        begin(&n, "int8[1,9,9,24]");
        tn_value *other = cast(&n, reversed(&n, n.input), TN_INT32);
        apply(&n, least ? TN_TOSA_MINIMUM : TN_TOSA_MAXIMUM,
              TN_VALUES(cast(&n, n.input, TN_INT32), other));
        cast(&n, n.last, TN_INT8);
        expect_steps(&n, "copy pair_min_max_s8");
        finish(&n);
    }
}

TEST(a_sum_reads_the_bytes)
{
    net n;
    begin(&n, "int8[2,9,9,24]");
    centred(&n, n.input);
    for (int axis = 1; axis <= 2; axis++) {
        tn_set_int(&n.s.b, start(&n, TN_TOSA_REDUCE_SUM, TN_VALUES(n.last), TN_INT32), "axis",
                   axis);
        end(&n);
    }
    expect_steps(&n, "sum_s8");
    finish(&n);
}

TEST(a_bilinear_resize_takes_in_its_rounding)
{
    for (int i = 0; i < 4; i++) {
        net n;
        begin(&n, "int8[1,5,5,24]");
        tn_attrs *attrs = start(&n, TN_TOSA_RESIZE,
                                TN_VALUES(n.input, given(&n, "shape[4] 4 1 4 1"),
                                          given(&n, "shape[2] 0 0"), given(&n, "shape[2] 0 0")),
                                TN_INT32);
        tn_set_int(&n.s.b, attrs, "mode", TN_RESIZE_BILINEAR);
        end(&n);
        if (i % 2)
            apply(&n, TN_TOSA_ADD, TN_VALUES(n.last, n.last));
        tn_node *rounding = rescale(&n, n.last, 1 << 30, 34 + i % 2, TN_INT8)->producer;
        rounding->inputs[4] = given(&n, "int8[1] 0");
        tn_set_int(&n.s.b, &rounding->attrs, "rounding_mode",
                   i / 2 ? TN_SINGLE_ROUND : TN_DOUBLE_ROUND);
        expect_steps(&n, "resize_rounded_s8");
        finish(&n);
    }
}

static tn_value *flipped(net *n, tn_value *x)
{
    return apply(n, TN_TOSA_BITWISE_XOR, TN_VALUES(x, given(n, "int8[1,1,1,1] -128")));
}

TEST(moves_flip_signs_on_the_way)
{
    for (int flips = 1; flips < 4; flips++) {
        net n;
        begin(&n, "int8[1,9,9,24]");
        tn_value *x = flips & 1 ? flipped(&n, n.input) : n.input;
        tn_value *pieces[] = {x, reversed(&n, x)};
        tn_set_int(&n.s.b, start(&n, TN_TOSA_CONCAT, pieces, 2, TN_INT8), "axis", 1);
        end(&n);
        if (flips & 2)
            flipped(&n, n.last);
        compare_with_reference(&n);
        for (size_t i = 0; n.plan->isa != TN_ISA_PORTABLE && i < n.plan->entry->step_count; i++)
            assert_int_equal(n.plan->entry->steps[i].kernel, TN_KERNEL_COPY);
        finish(&n);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_that_branches_and_joins_is_one_table),
        cmocka_unit_test(what_others_read_too_is_still_computed),
        cmocka_unit_test(products_broadcast_along_any_axes),
        cmocka_unit_test(prelu_is_one_step),
        cmocka_unit_test(extremes_stay_in_bytes),
        cmocka_unit_test(a_sum_reads_the_bytes),
        cmocka_unit_test(a_bilinear_resize_takes_in_its_rounding),
        cmocka_unit_test(moves_flip_signs_on_the_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
