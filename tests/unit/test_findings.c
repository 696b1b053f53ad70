/* The kinds of input that the fuzzers have found faults with. */
#include "testing.h"
#include "tosa_notation.h"

#include <stdlib.h>

#include "base/memory.h"
#include "runtime/executor.h"

enum {
    MOST_BYTES = 8 << 20
};

static void run_planned(sketch *s, const tn_plan_options *options, void *output)
{
    tn_plan *plan;
    tn_executor *executor;
    assert_ok(tn_plan_create(s->b.module, options, &plan, &s->err), &s->err);
    assert_ok(tn_executor_create(plan, 1, &executor, &s->err), &s->err);
    assert_ok(tn_executor_run(executor, s->feeds, &output, NULL, &s->err), &s->err);
    tn_executor_free(executor);
    tn_plan_free(plan);
}

/* Plans for the host and for firmware give the output that is written, in little memory. */
static void expect_output(const node_text *text)
{
    sketch s;
    tn_budget budget;
    tn_budget_open(&budget, MOST_BYTES, 0);
    sketch_begin(&s);
    sketch_node(&s, text);
    assert_ok(tn_tosa_check(s.b.module, NULL, NULL, &s.err), &s.err);
    size_t bytes = tn_value_bytes(s.node->outputs[0]);
    for (int for_firmware = 0; for_firmware < 2; for_firmware++) {
        void *output = calloc(bytes, 1);
        run_planned(&s, &(tn_plan_options){.firmware = for_firmware ? &(tn_firmware){0} : NULL},
                    output);
        assert_memory_equal(output, s.wanted[0], bytes);
        free(output);
    }
    sketch_end(&s);
    assert_ok(tn_budget_close(&budget, TN_OK, &s.err), &s.err);
}

/* clang-format off */
TEST(windows_over_vast_padding_neither_overflow_nor_copy_it)
{
    static const node_text cases[] = {
        {"CONV2D", "?int8[1,1,1,32] 2; int8[1,1,2,32] 3; int32[1] 1; int8[1]; int8[1]",
         "pad=[0,0,100000000,0] stride=[1,1] dilation=[1,100000000] acc_type=int32", "int32[1,1,1,1] 193"},
        {"CONV2D", "?float32[1,1,1,8] 2; float32[1,1,1,8] 3; float32[1] 1; float32[1]; float32[1]",
         "pad=[3000,0,3000,0] stride=[3000,3000] dilation=[1,1] acc_type=float32", "float32[1,2,2,1] 1 1 1 49"},
        {"DEPTHWISE_CONV2D", "?int8[1,1,1,32] 2; int8[1,1,32,1] 3; int32[1] 1; int8[1]; int8[1]",
         "pad=[0,0,0,0] stride=[200000000,200000000] dilation=[200000000,200000000] acc_type=int32", "int32[1,1,1,32] 7"},
        {"CONV3D", "?int8[1,1,1,1,4] 2; int8[1,2,1,1,4] 3; int32[1] 1; int8[1]; int8[1]",
         "pad=[20000000,0,0,0,0,0] stride=[1,1,1] dilation=[20000000,1,1] acc_type=int32", "int32[1,1,1,1,1] 25"},
        {"TRANSPOSE_CONV2D", "?int8[1,1,1,1] 2; int8[1,1,1,1] 3; int32[1] 1; int8[1]; int8[1]",
         "out_pad=[0,0,0,0] stride=[4000,4000] acc_type=int32", "int32[1,1,1,1] 7"},
    };
    for (size_t i = 0; i < TN_COUNT_OF(cases); i++)
        expect_output(&cases[i]);
}
/* clang-format on */

TEST(bytes_are_not_read_as_a_type_that_has_spare_bits)
{
    static const char *const outputs[] = {"int4[8]", "int48[1]", "fp4e2m1[8]"};
    for (size_t i = 0; i < TN_COUNT_OF(outputs); i++) {
        sketch s;
        sketch_begin(&s);
        sketch_node(&s, &(node_text){"tenon.bitcast", "?int8[8]", "", outputs[i]});
        assert_fails(tn_tosa_check(s.b.module, NULL, NULL, &s.err), &s.err, TN_INVALID_MODEL,
                     "not every pattern of bytes");
        sketch_end(&s);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_over_vast_padding_neither_overflow_nor_copy_it),
        cmocka_unit_test(bytes_are_not_read_as_a_type_that_has_spare_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
