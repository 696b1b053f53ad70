/* The checker's verdicts, its reports, and what it says a graph needs. */
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "testing.h"
#include "tosa_notation.h"

#define POOL(lists) "MAX_POOL2D", "int8[1,4,4,1]", lists
#define CONV_INPUTS(bias) "int8[1,3,3,2]; int8[4,2,2,2]; " bias "; int8[1]; int8[1]"
#define WINDOW "pad=[0,0,0,0] stride=[1,1] dilation=[1,1] "

static void list_rule(void *context, tn_violation *violation)
{
    tn_buffer *list = context;
    tn_buffer_printf(list, "%s%s", list->size ? " " : "", violation->rule);
}

static void expect_verdict(sketch *s, tn_check_options options, tn_status status, const char *rules)
{
    tn_buffer found = {0};
    options.on_violation = list_rule;
    options.context = &found;
    tn_status verdict = tn_tosa_check(s->b.module, &options, NULL, &s->err);
    assert_string_equal(tn_buffer_text(&found), rules);
    assert_int_equal(verdict, status);
    tn_buffer_free(&found);
}

static const tn_check_options superset = {TN_SPEC_SUPERSET}, strict = {TN_SPEC_1_0, TN_LEVEL_8K};

typedef struct verdict {
    node_text text;
    const char *rules;
} verdict;

static void expect_all(const verdict *cases, size_t count, tn_status status, bool superset_too)
{
    for (size_t i = 0; i < count; i++) {
        sketch s;
        sketch_begin(&s);
        sketch_node(&s, &cases[i].text);
        expect_verdict(&s, strict, status, cases[i].rules);
        assert_int_equal(tn_tosa_check(s.b.module, NULL, NULL, &s.err),
                         superset_too ? status : TN_OK);
        sketch_end(&s);
    }
}

/* clang-format off */
static const verdict errors[] = {
    {{"ADD", "int32[2]", "", "int32[2]"}, "operands"},
    {{"ADD", "int32[2]; float32[3]", "", "int32[2]"}, "types broadcast"},
    {{"ADD", "int32[2]; int32[1,2]", "", "int32[1,2]"}, "broadcast"},
    {{"ADD", "int32[1]; int32[1]", "", "int32[2]"}, "output-shape"},
    {{"EXP", "int32[1]", "", "int32[1]"}, "types"},
    {{"CLAMP", "int8[1]", "min_val=2 max_val=1", "int8[1]"}, "attribute"},
    {{"CLAMP", "float32[1]", "min_val=nan max_val=1.0", "float32[1]"}, "attribute"},
    {{"CONV2D", CONV_INPUTS("int32[3]"), WINDOW, "int32[1,2,2,5]"}, "bias output-shape"},
    {{"CONV2D", CONV_INPUTS("int32[1]"), "pad=[-1,0,0,0] stride=[0,1] dilation=[1]", "int32[1,2,2,4]"}, "pad stride attribute"},
    {{"CONV2D", CONV_INPUTS("int32[4]"), "pad=[0,0,0,1] stride=[2,2] dilation=[1,1]", "int32[1,1,2,4]"}, "exact-division"},
    {{POOL("kernel=[2,2] stride=[1,1] pad=[2,0,0,0]"), "int8[1,5,3,1]"}, "pad"},
    {{"MATMUL", "float32[1,2,3]; float32[1,2,3]; float32[1] 1; float32[1]", "", "float32[1,2,3]"}, "zero-point shape"},
    {{"RFFT2D", "float32[1,3,2]", "", "float32[1,3,2]; float32[1,3,2]"}, "kernel"},
    {{"REDUCE_SUM", "int32[2]", "axis=1", "int32[1]"}, "axis"},
    {{"TRANSPOSE", "int8[2,2]", "perms=[1,1]", "int8[2,2]"}, "axis"},
    {{"RESHAPE", "int8[6]; shape[2] 2 2", "", "int8[2,2]"}, "shape"},
    {{"SLICE", "int8[4]; shape[1] 3; shape[1] 2", "", "int8[2]"}, "shape"},
    {{"TILE", "int8[4]; shape[1] 0x4000000000000001", "", "int8[4]"}, "output-shape"},
    {{"PAD", "int8[4]; shape[2] -1 1; int8[1]", "", "int8[4]"}, "pad"},
    {{"PAD", "int8[4]; shape[2] 0x7fffffffffffffff 0; int8[1]", "", "int8[4]"}, "output-shape"},
    {{"CONCAT", "int8[1,2]; int8[1,3]", "axis=0", "int8[2,2]"}, "shape"},
    {{"RESCALE", "int32[2]; int16[1]; int8[1] 9; int32[1]; int8[1]", "rounding_mode=3 per_channel=1", "int8[2]"}, "attribute shape shape"},
    {{"IDENTITY", "blocks fp4e2m1[31]", "", "int8[31]"}, "block"},
    {{"CONST", "", "", "int8[1]"}, "structure"},
};

static const verdict only_in_superset[] = {
    {{"ADD", "int8[1]; int8[1]", "", "int8[1]"}, "types"},
    {{"ADD", "int64[1]; int64[1]", "", "int64[1]"}, "version"},
    {{"ARGMIN", "int8[1]", "axis=0", "int32[]"}, "version"},
    {{"NEGATE", "int16[1]; int16[1] 1; int16[1]", "", "int16[1]"}, "zero-point"},
    {{"MAXIMUM", "float32[1]; float32[1]", "nan_mode=0", "float32[1]"}, "nan-mode"},
    {{"MATMUL", "int8[2,1,1]; int8[1,1,1]; int8[1]; int8[1]", "", "int32[2,1,1]"}, "version"},
    {{"CONV2D", CONV_INPUTS("int32[4]"), WINDOW "acc_type=int48", "int32[1,2,2,4]"}, "types"},
    {{"CONV2D", "int8[1,1,1,2]; int8[2,1,1,1]; int32[1]; int8[1]; int8[1]", WINDOW "groups=2", "int32[1,1,1,2]"}, "not-standard"},
    {{"RESCALE", "int8[1]; int16[1]; int8[1] 9; int8[1]; int32[1]", "input_unsigned=1", "int32[1]"}, "signedness"},
    {{"RESIZE", "int8[1,17,1,1]; shape[4] 1 16 1 1; shape[2]; shape[2]", "mode=1", "int8[1,2,1,1]"}, "scale"},
};

static const verdict past_level_8k[] = {
    {{"ABS", "?int32[1,1,1,1,1,1,1]", "", "int32[1,1,1,1,1,1,1]"}, "MAX_RANK MAX_RANK"},
    {{POOL("kernel=[4,4] stride=[8193,1] pad=[0,0,0,0]"), "int8[1,1,1,1]"}, "MAX_STRIDE"},
    {{POOL("kernel=[4,8193] stride=[1,1] pad=[0,0,8189,0]"), "int8[1,1,1,1]"}, "MAX_KERNEL"},
    {{"RESIZE", "int8[1,2,1,1]; shape[4] 257 1 1 1; shape[2]; shape[2]", "mode=1", "int8[1,258,1,1]"}, "MAX_SCALE"},
    {{"RESHAPE", "int8[0]; shape[2] 0 1", "", "int8[0,1]"}, "empty empty"},
};

static const verdict unpredictable[] = {
    {{"TABLE", "int8[1]; int8[255]", "", "int8[1]"}, "table"},
    {{"MUL", "int32[2]; int32[3]; int8[1] 64", "", "int32[2]"}, "broadcast scale"}, /* it prevails */
    {{"RESCALE", "int32[1]; int32[1] -1; int8[1] 1; int32[1]; int8[1]", "scale32=1", "int8[1]"}, "scale scale"},
};
/* clang-format on */

TEST(each_violation_is_reported_by_its_rule)
{
    expect_all(errors, TN_COUNT_OF(errors), TN_INVALID_MODEL, true);
    expect_all(only_in_superset, TN_COUNT_OF(only_in_superset), TN_INVALID_MODEL, false);
    expect_all(past_level_8k, TN_COUNT_OF(past_level_8k), TN_UNPREDICTABLE, false);
    expect_all(unpredictable, TN_COUNT_OF(unpredictable), TN_UNPREDICTABLE, true);
}

TEST(the_size_limit_counts_bytes)
{
    for (int64_t size = (1 << 30) - 1; size <= 1 << 30 && SIZE_MAX > UINT32_MAX; size++) {
        sketch s;
        sketch_begin(&s);
        tn_build_inputs(&s.b, TN_VALUES(tn_build_value(&s.b, TN_INT32, &TN_SHAPE_OF(size))));
        expect_verdict(&s, strict, size >> 30 ? TN_UNPREDICTABLE : TN_OK,
                       size >> 30 ? "MAX_LOG2_SIZE" : "");
        sketch_end(&s);
    }
}

static void waive(void *context, tn_violation *violation)
{
    if (strcmp(violation->rule, context) == 0)
        violation->status = TN_OK;
}

TEST(the_message_names_the_node_and_values_of_the_first_violation_not_waived)
{
    sketch s;
    sketch_begin(&s);
    sketch_node(&s, &(node_text){"ADD", "int8[1]; int8[1]", "", "int8[1]"});
    sketch_node(&s, &(node_text){"CONV2D", CONV_INPUTS("int32[3]"), WINDOW, "int32[1,2,2,4]"});
    tn_check_options options = strict;
    assert_fails(tn_tosa_check(s.b.module, &options, NULL, &s.err), &s.err, TN_INVALID_MODEL,
                 "node 0 (ADD \"layer\"): ADD of int8 to int8 is not");
    options.on_violation = waive;
    options.context = "types";
    assert_fails(tn_tosa_check(s.b.module, &options, NULL, &s.err), &s.err, TN_INVALID_MODEL,
                 "node 1 (CONV2D \"layer\"): the bias has 3 values");
    sketch_end(&s);
}

TEST(needs_are_the_least_that_will_do)
{
    /* clang-format off */
    static const struct {
        node_text text;
        tn_tosa_spec spec;
        const char *features;
    } cases[] = {
        {{"ADD", "int32[1]; int32[1]", "", "int32[1]"}, TN_SPEC_1_0, ""},
        {{"CLAMP", "int16[1]", "min_val=0 max_val=1", "int16[1]"}, TN_SPEC_1_0, "PRO-INT, EXT-INT16"},
        {{"CAST", "bfloat16[1]", "", "fp8e5m2[1]"}, TN_SPEC_1_0, "PRO-FP, EXT-BF16, EXT-FP8E5M2"},
        {{"RESCALE", "int32[1]; ?int32[1]; int8[1] 9; int32[1]; int8[1]", "scale32=1 rounding_mode=3", "int8[1]"},
         TN_SPEC_1_0, "PRO-INT, EXT-DYNAMIC, EXT-DOUBLEROUND"},
        {{"CAST", "float32[32]", "", "blocks fp8e4m3[32]"}, TN_SPEC_1_1, "PRO-FP, EXT-MX-COMMON, EXT-MX-FP8E4M3"},
        {{"ADD_SHAPE", "shape[1]; shape[1]", "", "shape[1]"}, TN_SPEC_1_1, "EXT-SHAPE"},
        {{"ADD", "uint8[1]; uint8[1]", "", "uint8[1]"}, TN_SPEC_SUPERSET, ""},
    };
    /* clang-format on */
    for (size_t i = 0; i < TN_COUNT_OF(cases); i++) {
        sketch s;
        tn_tosa_needs needs;
        sketch_begin(&s);
        sketch_node(&s, &cases[i].text);
        assert_ok(tn_tosa_check(s.b.module, NULL, &needs, &s.err), &s.err);
        assert_int_equal(needs.spec, cases[i].spec);
        assert_int_equal(needs.level, TN_LEVEL_8K);
        assert_string_equal(tn_tosa_features_text(needs.features).text, cases[i].features);
        tn_check_options offer = {needs.spec, needs.level, needs.features};
        expect_verdict(&s, offer, TN_OK, "");
        for (int bit = 0; bit < TN_FEATURE_COUNT; bit++) {
            offer.features = TN_ALL_FEATURES & ~(1u << bit);
            bool needed = needs.features >> bit & 1;
            expect_verdict(&s, offer, needed ? TN_INVALID_MODEL : TN_OK, needed ? "feature" : "");
        }
        sketch_end(&s);
    }
}

TEST(features_are_found_by_name)
{
    assert_int_equal(tn_tosa_feature_named("ext_int16,x", 9), TN_EXT_INT16);
    assert_int_equal(tn_tosa_feature_named("FP", 2), TN_PRO_FP);
    assert_int_equal(tn_tosa_feature_named("EXT-INT", 7), 0);
}

TEST(values_are_defined_once_and_before_use)
{
    sketch s;
    sketch_begin(&s);
    tn_value *x = sketch_value(&s, "int32[1]", NULL), *y = sketch_value(&s, "int32[1]", NULL);
    tn_build_node(&s.b, tn_tosa_op(TN_TOSA_ABS), TN_VALUES(x), TN_VALUES(y));
    tn_build_node(&s.b, tn_tosa_op(TN_TOSA_ABS), TN_VALUES(y), TN_VALUES(x));
    expect_verdict(&s, superset, TN_INVALID_MODEL, "structure");
    assert_non_null(strstr(s.err.message, "before"));
    tn_build_inputs(&s.b, TN_VALUES(x));
    expect_verdict(&s, superset, TN_INVALID_MODEL, "structure");
    assert_non_null(strstr(s.err.message, "more than once"));
    s.b.graph->node_count--;
    expect_verdict(&s, superset, TN_OK, "");
    tn_build_graph(&s.b, "other");
    tn_build_outputs(&s.b, TN_VALUES(y));
    expect_verdict(&s, superset, TN_INVALID_MODEL, "structure");
    sketch_end(&s);
}

/* Each graph is a COND_IF into the next. */
static void nest(sketch *s, int depth)
{
    sketch_begin(s);
    tn_value *condition = sketch_constant(s, "bool[] 1");
    for (int i = 0; i < depth; i++) {
        s->node = tn_build_node(&s->b, tn_tosa_op(TN_TOSA_COND_IF), TN_VALUES(condition), NULL, 0);
        tn_graph *inner = tn_build_graph(&s->b, "inner");
        tn_set_graph(&s->b, &s->node->attrs, "then_graph", inner);
        tn_set_graph(&s->b, &s->node->attrs, "else_graph", inner);
    }
}

TEST(nesting_is_bounded_and_has_no_cycles)
{
    static const int depths[] = {6, 7, TN_MAX_NESTING, TN_MAX_NESTING + 1, 5000};
    sketch s;
    for (size_t i = 0; i < TN_COUNT_OF(depths); i++) {
        nest(&s, depths[i]);
        bool deep = depths[i] > 6, too_deep = depths[i] > TN_MAX_NESTING;
        expect_verdict(&s, strict, deep ? TN_UNPREDICTABLE : TN_OK, deep ? "MAX_NESTING" : "");
        expect_verdict(&s, superset, too_deep ? TN_UNPREDICTABLE : TN_OK,
                       too_deep ? "MAX_NESTING" : "");
        sketch_end(&s);
    }
    nest(&s, 3);
    tn_set_graph(&s.b, &s.node->attrs, "else_graph", s.b.module->graphs[1]);
    expect_verdict(&s, superset, TN_INVALID_MODEL, "structure");
    sketch_end(&s);
}

TEST(a_branch_must_fit_its_node)
{
    sketch s;
    nest(&s, 1);
    tn_build_outputs(&s.b, TN_VALUES(sketch_constant(&s, "int8[1]")));
    expect_verdict(&s, strict, TN_INVALID_MODEL, "operands operands");
    sketch_end(&s);
}

TEST(computed_shapes_are_judged_before_the_run)
{
    sketch s;
    sketch_begin(&s);
    tn_value *two = sketch_constant(&s, "shape[1] 2"), *tiled = sketch_value(&s, "int8[4]", NULL);
    tn_value *four = sketch_apply(&s, TN_TOSA_ADD_SHAPE, TN_VALUES(two, two));
    tn_build_node(&s.b, tn_tosa_op(TN_TOSA_TILE), TN_VALUES(sketch_constant(&s, "int8[1]"), four),
                  TN_VALUES(tiled));
    tn_check_options options = {TN_SPEC_1_1, TN_LEVEL_8K, TN_PRO_INT | TN_EXT_SHAPE};
    expect_verdict(&s, options, TN_OK, "");
    tiled->shape.dims[0] = 5;
    expect_verdict(&s, options, TN_INVALID_MODEL, "output-shape");
    tn_status status = TN_NO_MEMORY;
    for (uint64_t failing = 1; status == TN_NO_MEMORY; failing++) {
        tn_fail_allocation(failing);
        status = tn_tosa_check(s.b.module, NULL, NULL, &s.err);
    }
    tn_fail_allocation(0);
    assert_int_equal(status, TN_INVALID_MODEL);
    sketch_end(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_violation_is_reported_by_its_rule),
        cmocka_unit_test(the_size_limit_counts_bytes),
        cmocka_unit_test(the_message_names_the_node_and_values_of_the_first_violation_not_waived),
        cmocka_unit_test(needs_are_the_least_that_will_do),
        cmocka_unit_test(features_are_found_by_name),
        cmocka_unit_test(values_are_defined_once_and_before_use),
        cmocka_unit_test(nesting_is_bounded_and_has_no_cycles),
        cmocka_unit_test(a_branch_must_fit_its_node),
        cmocka_unit_test(computed_shapes_are_judged_before_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
