/* Each operator's results and REQUIREs, and that no node which passes the checker takes the
 * interpreter out of bounds. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/floats.h"
#include "testing.h"
#include "tosa_notation.h"

static const struct example {
    bool wraps;
    node_text text;
} examples[] = {
#define STANDARD(...) {false, {__VA_ARGS__}},
#define WRAPPING(...) {true, {__VA_ARGS__}},
#include "tosa_examples.def"
};

static void begin_example(sketch *s, const struct example *example)
{
    sketch_begin(s);
    s->b.module->wraps = example->wraps;
    sketch_node(s, &example->text);
}

/* Checks the module, and runs it into buffers of just the right size, which the caller frees. */
static tn_status run(sketch *s, const tn_check_options *options, void **results)
{
    TN_TRY(tn_tosa_check(s->b.module, options, NULL, &s->err));
    for (size_t i = 0; i < s->node->output_count; i++)
        results[i] = malloc(tn_value_bytes(s->node->outputs[i]));
    tn_interpreter *interpreter;
    assert_ok(tn_interpreter_create(s->b.module, NULL, &interpreter, &s->err), &s->err);
    tn_status status = tn_interpreter_run(interpreter, s->feeds, results, &s->err);
    tn_interpreter_free(interpreter);
    return status;
}

static void free_all(void **buffers)
{
    for (size_t i = 0; i < SKETCH_OPERANDS; i++)
        free(buffers[i]);
}

static void expect_elements(const node_text *text, const tn_value *value, const void *got,
                            const void *wanted)
{
    bool is_fourier = strstr(text->op, "FFT"); /* where the sine of pi leaves a trace */
    for (size_t i = 0; i < tn_value_bytes(value) / tn_dtype_size(value->dtype); i++) {
        tn_dtype dtype = i < tn_value_count(value) ? value->dtype : TN_FP8UE8M0;
        double a = tn_load_float(dtype, got, i), b = tn_load_float(dtype, wanted, i);
        bool same = tn_dtype_is_float(dtype)
                        ? a == b || (isnan(a) && isnan(b)) || (is_fourier && fabs(a - b) < 1e-12)
                        : tn_load_int(dtype, got, i) == tn_load_int(dtype, wanted, i);
        if (!same)
            fail_msg("%s of %s: element %zu is %.17g, not %.17g", text->op, text->inputs, i, a, b);
    }
}

TEST(examples_give_their_worked_results)
{
    for (const struct example *e = examples; e < examples + TN_COUNT_OF(examples); e++) {
        sketch s;
        void *results[SKETCH_OPERANDS] = {0};
        begin_example(&s, e);
        tn_check_options options = {e->wraps ? TN_SPEC_SUPERSET : TN_SPEC_1_1, TN_LEVEL_8K};
        assert_ok(run(&s, &options, results), &s.err);
        for (size_t i = 0; i < s.node->output_count; i++)
            expect_elements(&e->text, s.node->outputs[i], results[i], s.wanted[i]);
        free_all(results);
        sketch_end(&s);
    }
}

TEST(every_operator_that_computes_has_an_example)
{
    for (int id = 0; tn_tosa_is_standard(id); id++) {
        const tn_tosa_info *info = tn_tosa_info_of(id);
        bool covered = info->input_count == 0 || id == TN_TOSA_CUSTOM ||
                       (info->traits & (TN_HOLDS_GRAPH | TN_USES_VARIABLE));
        for (size_t i = 0; i < TN_COUNT_OF(examples); i++)
            covered |= strcmp(examples[i].text.op, info->op.name) == 0;
        if (!covered)
            fail_msg("%s has no example", info->op.name);
    }
}

TEST(inference_gives_the_examples_their_shapes)
{
    for (const struct example *e = examples; e < examples + TN_COUNT_OF(examples); e++) {
        sketch s;
        begin_example(&s, e);
        if (s.node->output_count && !strchr(e->text.inputs, '?')) {
            tn_value *output = s.node->outputs[s.node->output_count - 1];
            tn_shape wanted = output->shape;
            output->shape = TN_SHAPE_OF(9, 9);
            tn_tosa_infer(&s.b, s.node);
            assert_ok(s.b.status, &s.err);
            assert_true(tn_shape_equal(&output->shape, &wanted));
        }
        sketch_end(&s);
    }
}

TEST(a_failed_require_is_unpredictable_and_says_why)
{
    /* clang-format off */
    static const struct {
        node_text text;
        const char *words;
    } cases[] = {
        {{"ADD", "int32[2] 1 2147483647; int32[1] 1", "", "int32[2]"}, "element 1, of int32 [2147483647, 1]"},
        {{"ADD", "int64[1] 0x7fffffffffffffff; int64[1] 1", "", "int64[1]"}, "overflows"},
        {{"SUB", "int32[1] -2147483648; int32[1] 1", "", "int32[1]"}, "overflows"},
        {{"ABS", "int32[1] -2147483648", "", "int32[1]"}, "overflows"},
        {{"NEGATE", "int32[1] -2147483648; int32[1]; int32[1]", "", "int32[1]"}, "overflows"},
        {{"MUL", "int32[1] 65536; int32[1] 65536; int8[1] 1", "", "int32[1]"}, "overflows"},
        {{"MUL", "int8[1]; int8[1]; ?int8[1] 1", "", "int32[1]"}, "must be 0 for int8"},
        {{"INTDIV", "int32[1] 1; int32[1] 0", "", "int32[1]"}, "must not be 0"},
        {{"INTDIV", "int32[1] -2147483648; int32[1] -1", "", "int32[1]"}, "must fit"},
        {{"LOGICAL_LEFT_SHIFT", "int8[1] 1; int8[1] 8", "", "int8[1]"}, "the shift"},
        {{"ARITHMETIC_RIGHT_SHIFT", "int32[1] 1; int32[1] -1", "", "int32[1]"}, "the shift"},
        {{"POW", "float32[1] -1; float32[1] 2", "", "float32[1]"}, "not defined"},
        {{"POW", "float32[1] 0; float32[1] 0", "", "float32[1]"}, "not defined"},
        {{"CAST", "float32[1] nan", "", "int32[1]"}, "NaN"},
        {{"TABLE", "int16[1] -32768; int16[513] -32768 0*512", "", "int32[1]"}, "differ by 32768"},
        {{"REDUCE_SUM", "int32[3] 2147483647 1 -5", "axis=0", "int32[1]"}, "leaves the range"},
        {{"MATMUL", "int8[1,1,33026] -128; int8[1,33026,1] -128; int8[1] 127; int8[1] 127", "", "int32[1,1,1]"}, "overflows int32"},
        {{"CONV2D", "int8[1,1,1,1] 1; int8[1,1,1,1] 1; int32[1] 2147483647; int8[1]; int8[1]", UNIT_WINDOW, "int32[1,1,1,1]"}, "overflows int32"},
        {{"RESCALE", "int32[1] 512; int32[1] 1; int8[1] 10; int32[1]; int8[1]", "scale32=1", "int8[1]"}, "from -512 to 511"},
        {{"RESCALE", "int48[1] 0x200000000; int16[1] 1; int8[1] 2; int48[1]; int8[1]", "", "int8[1]"}, "overflows int32"},
        {{"RESCALE", "int32[1]; int32[1] 1; ?int8[1] 63; int32[1]; int8[1]", "scale32=1", "int8[1]"}, "from 2 to 62"},
        {{"GATHER", "int8[1,2,1]; int32[1,1] 2", "", "int8[1,1,1]"}, "from 0 to 1"},
        {{"ROW_GATHER", "int8[1,3,1]; int32[1,1] 2; int32[1] 2", "", "int8[1,2,1]"}, "from 0 to 1"},
        {{"SCATTER", "int8[1,2,1]; int32[1,1] -1; int8[1,1,1]", "", "int8[1,2,1]"}, "is -1"},
        {{"SCATTER", "int8[1,2,1]; int32[1,2] 1 1; int8[1,2,1]", "", "int8[1,2,1]"}, "earlier"},
        {{"MOD_SHAPE", "shape[1] 1; ?shape[1] 0", "", "shape[1]"}, "[1, 0]"},
    };
    /* clang-format on */
    for (size_t i = 0; i < TN_COUNT_OF(cases); i++) {
        sketch s;
        void *results[SKETCH_OPERANDS] = {0};
        begin_example(&s, &(struct example){false, cases[i].text});
        assert_fails(run(&s, NULL, results), &s.err, TN_UNPREDICTABLE, cases[i].words);
        assert_non_null(strstr(s.err.message, cases[i].text.op));
        free_all(results);
        sketch_end(&s);
    }
}

static int64_t awkward_number(test_random *random)
{
    static const int64_t extremes[] = {32,        63,        64,        INT16_MIN,    INT32_MAX,
                                       INT32_MIN, INT64_MAX, INT64_MIN, INT64_MAX / 2};
    if (random_between(random, 0, 4))
        return random_between(random, -1, 4);
    return extremes[random_between(random, 0, TN_COUNT_OF(extremes) - 1)];
}

/* Gives a constant other contents, type or shape. */
static void disturb_value(sketch *s, tn_value *value, test_random *random)
{
    tn_value old = *value;
    tn_shape *shape = &value->shape;
    switch (random_between(random, 0, 7)) {
    case 0: value->dtype = random_between(random, 1, TN_DTYPE_COUNT - 1); break;
    case 1: shape->dims[shape->rank++] = 1; break;
    case 2: shape->rank -= shape->rank > 0; break;
    case 3: value->block_size ^= TN_BLOCK_SIZE; break;
    case 4:
    case 5: shape->dims[random_between(random, 0, shape->rank)] = random_between(random, 0, 3);
    default: break;
    }
    if (!old.data)
        return;
    size_t bytes = tn_value_bytes(value), old_bytes = tn_value_bytes(&old);
    void *data = tn_build_array(&s->b, bytes, 1);
    memcpy(data, old.data, bytes < old_bytes ? bytes : old_bytes);
    if (tn_value_count(value) > 0)
        tn_store_int(value->dtype, data, random_bits(random) % tn_value_count(value),
                     awkward_number(random));
    value->data = data;
}

static void disturb_attribute(tn_attr *attr, test_random *random)
{
    if (attr->kind == TN_ATTR_INT)
        attr->integer = awkward_number(random);
    else if (attr->kind == TN_ATTR_INTS && attr->count > 0 && random_between(random, 0, 5))
        ((int64_t *)attr->integers)[random_bits(random) % attr->count] = awkward_number(random);
    else
        attr->count /= 2;
}

static void disturb(sketch *s, test_random *random)
{
    tn_node *node = s->node;
    int64_t choice = random_between(random, 0, 19);
    if (choice == 0 && node->input_count > 1)
        node->input_count--;
    else if (choice <= 2 && node->output_count > 0)
        disturb_value(s, node->outputs[random_bits(random) % node->output_count], random);
    else if (choice <= 8 && node->attrs.count > 0)
        disturb_attribute(&node->attrs.items[random_bits(random) % node->attrs.count], random);
    else if (choice <= 10) {
        tn_dtype from = node->inputs[0]->dtype, to = random_between(random, 1, TN_SHAPE);
        for (size_t id = 0; id < s->b.module->value_count; id++) {
            tn_value *value = s->b.module->values[id];
            if (value->dtype != from)
                continue;
            value->dtype = to;
            if (value->data) {
                value->data = tn_build_array(&s->b, tn_value_bytes(value), 1);
                random_bytes(random, (void *)value->data, tn_value_bytes(value));
            }
        }
    } else
        disturb_value(s, node->inputs[random_bits(random) % node->input_count], random);
}

/* Each input gets a buffer of its own, for the sanitizer to guard. Some are hidden from the
 * checker, so that only the run sees them. */
static bool check_and_compute(sketch *s, test_random *random)
{
    const tn_node *node = s->node;
    void *inputs[SKETCH_OPERANDS] = {0}, *outputs[SKETCH_OPERANDS] = {0};
    tn_value *hidden[SKETCH_OPERANDS];
    size_t hidden_count = 0, output_bytes = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        tn_value *value = node->inputs[i];
        inputs[i] = memcpy(malloc(tn_value_bytes(value)), value->data, tn_value_bytes(value));
        value->data = random_between(random, 0, 3) ? inputs[i] : NULL;
        if (!value->data)
            hidden[hidden_count++] = value;
    }
    s->b.graph->inputs = hidden;
    s->b.graph->input_count = hidden_count;
    for (size_t i = 0; i < node->output_count; i++)
        output_bytes += tn_value_bytes(node->outputs[i]);
    bool passed = tn_tosa_check(s->b.module, NULL, NULL, &s->err) == TN_OK && output_bytes < 65536;
    for (size_t i = 0; passed && i < node->output_count; i++)
        outputs[i] = malloc(tn_value_bytes(node->outputs[i]));
    if (passed)
        assert_in_range(
            tn_reference_node(node, (const void **)inputs, outputs, s->b.module->wraps, &s->err),
            TN_OK, TN_INVALID_MODEL);
    else
        tn_tosa_check(s->b.module, &(tn_check_options){TN_SPEC_1_0, TN_LEVEL_8K}, NULL, &s->err);
    s->b.graph->inputs = NULL;
    free_all(inputs);
    free_all(outputs);
    return passed;
}

/* TENON_TEST_ROUNDS lengthens this test. */
TEST(a_disturbed_node_is_refused_or_stays_in_bounds)
{
    const char *setting = getenv("TENON_TEST_ROUNDS");
    long rounds = setting ? strtol(setting, NULL, 10) : 100, passed = 0;
    test_random random = {7};
    for (long round = 0; round < rounds; round++)
        for (const struct example *e = examples; e < examples + TN_COUNT_OF(examples); e++) {
            sketch s;
            begin_example(&s, e);
            s.b.module->wraps = random_bits(&random) % 2;
            for (size_t i = 0; i < s.b.graph->input_count; i++)
                s.b.graph->inputs[i]->data = s.feeds[i];
            for (int64_t times = random_between(&random, 1, 3); times > 0; times--)
                disturb(&s, &random);
            if (random_between(&random, 0, 3))
                tn_tosa_infer(&s.b, s.node); /* so that more of them pass */
            passed += check_and_compute(&s, &random);
            sketch_end(&s);
        }
    long total = rounds * (long)TN_COUNT_OF(examples);
    assert_in_range(passed, total / 10, total * 9 / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(examples_give_their_worked_results),
        cmocka_unit_test(every_operator_that_computes_has_an_example),
        cmocka_unit_test(inference_gives_the_examples_their_shapes),
        cmocka_unit_test(a_failed_require_is_unpredictable_and_says_why),
        cmocka_unit_test(a_disturbed_node_is_refused_or_stays_in_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
