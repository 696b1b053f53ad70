/* Plans for firmware against the reference interpreter, and what the emitter makes of them.
 * tests/emit/test_emit.py compiles and runs its output. */
#include "random_graph.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/floats.h"
#include "emit/emit.h"
#include "emit/fields.h"
#include "runtime/executor.h"
#include "tosa_notation.h"

enum {
    MOST_OPERANDS = 64
};

static void expect_equal(const char *what, const tn_value *value, const void *got,
                         const void *wanted, double tolerance)
{
    for (size_t i = 0; i < tn_value_count(value); i++) {
        double a = tn_load_float(value->dtype, got, i), b = tn_load_float(value->dtype, wanted, i);
        bool same = tn_dtype_is_float(value->dtype)
                        ? a == b || (isnan(a) && isnan(b)) || fabs(a - b) <= tolerance
                        : tn_load_int(value->dtype, got, i) == tn_load_int(value->dtype, wanted, i);
        if (!same)
            fail_msg("%s: element %zu is %.17g, not %.17g", what, i, a, b);
    }
}

static void compare_runs(const char *what, const tn_module *module, const tn_plan *plan,
                         const void *const *inputs, double tolerance)
{
    const tn_graph *graph = module->graphs[0];
    void *wanted[MOST_OPERANDS], *got[MOST_OPERANDS];
    for (size_t i = 0; i < graph->output_count; i++) {
        wanted[i] = calloc(tn_value_bytes(graph->outputs[i]), 1);
        got[i] = calloc(tn_value_bytes(graph->outputs[i]), 1);
    }
    tn_error err;
    tn_interpreter *interpreter;
    tn_executor *executor;
    assert_ok(tn_interpreter_create(module, NULL, &interpreter, &err), &err);
    assert_ok(tn_executor_create(plan, 1, &executor, &err), &err);
    bool valid = tn_interpreter_run(interpreter, inputs, wanted, &err) == TN_OK;
    tn_status status = tn_executor_run(executor, inputs, got, NULL, &err);
    if (valid)
        assert_ok(status, &err);
    for (size_t i = 0; i < graph->output_count; i++) {
        bool is_workspace = i == 3 && tn_is_tosa(graph->nodes[0], TN_TOSA_NON_MAX_SUPPRESSION);
        if (valid && !is_workspace)
            expect_equal(what, graph->outputs[i], got[i], wanted[i], tolerance);
        free(wanted[i]);
        free(got[i]);
    }
    tn_executor_free(executor);
    tn_interpreter_free(interpreter);
}

/* Returns the emitter's status. */
static tn_status try_firmware(const char *what, const tn_module *module, const void *const *inputs,
                              tn_firmware firmware, double tolerance, tn_error *err)
{
    tn_plan *plan;
    tn_emitted emitted;
    assert_ok(tn_plan_create(module, &(tn_plan_options){.firmware = &firmware}, &plan, err), err);
    tn_status status =
        tn_emit_plan(plan, &(tn_emit_options){"m", what, module->graphs[0], true}, &emitted, err);
    if (status == TN_OK)
        compare_runs(what, module, plan, inputs, tolerance);
    tn_emitted_free(&emitted);
    tn_plan_free(plan);
    return status;
}

TEST(every_random_graph_has_kernels_that_give_the_references_results)
{
    const char *asked = getenv("TENON_TEST_GRAPHS");
    for (uint64_t seed = 0; seed < (asked ? strtoull(asked, NULL, 10) : 600); seed++) {
        test_random random = {seed};
        tn_module *module = random_graph(&random, true);
        const tn_graph *graph = module->graphs[0];
        void *inputs[MOST_OPERANDS];
        for (size_t i = 0; i < graph->input_count; i++) {
            inputs[i] = malloc(tn_value_bytes(graph->inputs[i]));
            random_contents(&random, graph->inputs[i], inputs[i]);
        }
        char what[32];
        snprintf(what, sizeof what, "seed %d", (int)seed);
        tn_error err;
        if (try_firmware(what, module, (const void *const *)inputs,
                         (tn_firmware){.caller_buffers = seed % 2}, 0, &err) != TN_OK)
            fail_msg("%s: %s", what, err.message);
        for (size_t i = 0; i < graph->input_count; i++)
            free(inputs[i]);
        tn_module_free(module);
    }
}

static const struct example {
    bool wraps;
    node_text text;
} examples[] = {
#define STANDARD(...) {false, {__VA_ARGS__}},
#define WRAPPING(...) {true, {__VA_ARGS__}},
#include "tosa_examples.def"
};

/* What docs/microcontrollers.md lists as having no kernels. */
static bool is_exotic(const node_text *text)
{
    static const char *const words[] = {"blocks", "fp8ue8m0", "fp6",       "fp4",   "mxint8",
                                        "uint64", "float64",  "complex64", "?shape"};
    for (size_t i = 0; i < TN_COUNT_OF(words); i++)
        if (strstr(text->inputs, words[i]) || strstr(text->outputs, words[i]))
            return true;
    return false;
}

/* Makes the node's operands inputs of the graph, apart from its last `kept`, and shapes. */
static void feed_operands(sketch *s, size_t kept)
{
    const tn_node *node = s->node;
    tn_value *fed[SKETCH_OPERANDS];
    size_t count = s->b.graph->input_count;
    for (size_t i = 0; i < count; i++)
        fed[i] = s->b.graph->inputs[i];
    for (size_t i = 0; i + kept < node->input_count; i++) {
        tn_value *input = node->inputs[i];
        if (!input->data || input->dtype == TN_SHAPE)
            continue;
        s->feeds[count] = input->data;
        input->data = NULL;
        fed[count++] = input;
    }
    tn_build_inputs(&s->b, fed, count);
}

static void try_example(const struct example *e, bool feeds_parameters)
{
    sketch s;
    sketch_begin(&s);
    s.b.module->wraps = e->wraps;
    sketch_node(&s, &e->text);
    bool needs_constants =
        tn_tosa_has(s.node, TN_SHAPE_OPERATOR) ||
        (tn_is_tosa(s.node, TN_TOSA_TABLE) && s.node->inputs[0]->dtype != TN_INT16);
    size_t parameters = (size_t)tn_tosa_info_of((tn_tosa_id)s.node->op->id)->parameter_count;
    feed_operands(&s, feeds_parameters && !needs_constants ? 0 : parameters);
    assert_ok(tn_tosa_check(s.b.module, NULL, NULL, &s.err), &s.err);
    if (try_firmware(e->text.op, s.b.module, s.feeds, (tn_firmware){0}, 1e-6, &s.err) != TN_OK &&
        !is_exotic(&e->text))
        fail_msg("%s", s.err.message);
    sketch_end(&s);
}

TEST(worked_examples_have_kernels_for_operands_known_only_at_run_time)
{
    for (size_t i = 0; i < 2 * TN_COUNT_OF(examples); i++)
        try_example(&examples[i / 2], i % 2);
}

/* One node on an input, for which `contents` stands in. */
static void try_node(const node_text *text, const void *contents)
{
    sketch s;
    sketch_begin(&s);
    s.b.module->wraps = true;
    sketch_node(&s, text);
    assert_ok(tn_tosa_check(s.b.module, NULL, NULL, &s.err), &s.err);
    assert_ok(try_firmware(text->outputs, s.b.module, &contents, (tn_firmware){0}, 0, &s.err),
              &s.err);
    sketch_end(&s);
}

TEST(narrow_floats_widen_exactly_and_narrow_to_the_nearest)
{
    static const char *const types[] = {"float16", "bfloat16", "fp8e4m3", "fp8e5m2"};
    static uint16_t patterns[65536];
    static uint32_t floats[65536];
    test_random random = {1};
    for (uint32_t i = 0; i < 65536; i++) {
        patterns[i] = (uint16_t)i;
        /* Ties, their neighbours and anything else, at every exponent. */
        uint32_t low[] = {0, 1, 0x1000, 0x3000, 0x8000, (uint16_t)random_bits(&random)};
        floats[i] = i << 16 | low[random_between(&random, 0, 5)];
    }
    for (size_t t = 0; t < TN_COUNT_OF(types); t++) {
        char narrow[32];
        snprintf(narrow, sizeof narrow, "?%s[65536]", types[t]);
        try_node(&(node_text){"CAST", narrow, "", "float32[65536]"}, patterns);
        try_node(&(node_text){"CAST", "?float32[65536]", "", narrow + 1}, floats);
    }
}

TEST(rescaling_by_a_real_rounds_as_float64_does)
{
    static int32_t values[4000][8];
    test_random random = {2};
    for (int32_t row = 0; row < 4000; row++)
        for (int column = 0; column < 8; column++)
            values[row][column] =
                row < 2000 ? 5 * (row - 1000) : (int32_t)random_bits(&random) >> row % 31;
    /* 0.1 and 0.3 lie either side of a tenth's multiple, and float64 rounds both to ties. */
    try_node(&(node_text){"tenon.rescale_real",
                          "?int32[4000,8]; float64[8] 0.1 0.3 -0.7 0.5 0 1e-300 3e18 0.00123457",
                          "zero_point=-3", "int32[4000,8]"},
             values);
}

TEST(what_has_no_kernel_is_named)
{
    sketch s;
    sketch_begin(&s);
    s.b.module->wraps = true;
    sketch_node(&s, &(node_text){"CAST", "?float64[2]", "", "int8[2]"});
    assert_fails(try_firmware("", s.b.module, s.feeds, (tn_firmware){0}, 0, &s.err), &s.err,
                 TN_UNSUPPORTED, "no C kernel for CAST of float64 to int8 (node 0)");
    sketch_end(&s);
}

TEST(descriptions_list_every_field)
{
    for (int kernel = 0; kernel < TN_KERNEL_COUNT; kernel++) {
        const tn_struct *description = tn_layer_struct((tn_kernel_id)kernel);
        if (description && !tn_struct_is_whole(description))
            fail_msg("%s has a member that its DESCRIBE lacks", description->name);
    }
    tn_struct shortened = *tn_layer_struct(TN_KERNEL_GATHER);
    shortened.field_count--;
    assert_false(tn_struct_is_whole(&shortened));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_random_graph_has_kernels_that_give_the_references_results),
        cmocka_unit_test(worked_examples_have_kernels_for_operands_known_only_at_run_time),
        cmocka_unit_test(narrow_floats_widen_exactly_and_narrow_to_the_nearest),
        cmocka_unit_test(rescaling_by_a_real_rounds_as_float64_does),
        cmocka_unit_test(what_has_no_kernel_is_named),
        cmocka_unit_test(descriptions_list_every_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
