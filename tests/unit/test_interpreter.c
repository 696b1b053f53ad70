/* Graphs of several nodes: control flow, variables, memory and the interpreter's options. */
#include "base/memory.h"
#include "testing.h"
#include "tosa_notation.h"

static tn_interpreter *start(sketch *s, tn_interpreter_options options)
{
    tn_interpreter *interpreter;
    assert_ok(s->b.status, &s->err);
    assert_ok(tn_tosa_check(s->b.module, NULL, NULL, &s->err), &s->err);
    assert_ok(tn_interpreter_create(s->b.module, &options, &interpreter, &s->err), &s->err);
    return interpreter;
}

static void stop(sketch *s, tn_interpreter *interpreter)
{
    tn_interpreter_free(interpreter);
    sketch_end(s);
}

static tn_value *scalar(sketch *s)
{
    return sketch_value(s, "int32[]", NULL);
}

/* For a graph from one int32 to another. */
static int32_t run_on(sketch *s, tn_interpreter *interpreter, int32_t input)
{
    int32_t output = 0;
    uint64_t allocations = tn_allocation_count();
    assert_ok(
        tn_interpreter_run(interpreter, (const void *[]){&input}, (void *[]){&output}, &s->err),
        &s->err);
    assert_int_equal(tn_allocation_count(), allocations);
    return output;
}

static tn_value *const *begin_graph(sketch *s, size_t input_count)
{
    tn_graph *graph = tn_build_graph(&s->b, "inner");
    tn_build_inputs(&s->b, (tn_value *[]){scalar(s), scalar(s), scalar(s)}, input_count);
    return graph->inputs;
}

/* Fibonacci numbers. The body returns one of its inputs in another's place, and adds through a
 * composite. */
static void sketch_fibonacci(sketch *s)
{
    sketch_begin(s);
    tn_graph *entry = s->b.graph;
    tn_value *zero = sketch_constant(s, "int32[] 0"), *one = sketch_constant(s, "int32[] 1");

    tn_value *const *in = begin_graph(s, 2);
    tn_graph *adder = s->b.graph;
    tn_build_outputs(&s->b, TN_VALUES(sketch_apply(s, TN_TOSA_ADD, in, 2)));

    in = begin_graph(s, 3);
    tn_graph *test = s->b.graph;
    tn_build_outputs(&s->b, TN_VALUES(sketch_apply(s, TN_TOSA_GREATER, TN_VALUES(in[0], zero))));

    in = begin_graph(s, 3);
    tn_graph *body = s->b.graph;
    tn_value *left = sketch_apply(s, TN_TOSA_SUB, TN_VALUES(in[0], one));
    tn_value *sum =
        tn_build_op(&s->b, tn_tosa_op(TN_TOSA_COMPOSITE), in + 1, 2, TN_INT32, &zero->shape);
    tn_set_graph(&s->b, &sum->producer->attrs, "body", adder);
    tn_build_outputs(&s->b, TN_VALUES(left, sum, in[1]));

    s->b.graph = entry;
    tn_build_inputs(&s->b, TN_VALUES(scalar(s)));
    tn_node *loop =
        tn_build_node(&s->b, tn_tosa_op(TN_TOSA_WHILE_LOOP), TN_VALUES(entry->inputs[0], one, zero),
                      TN_VALUES(scalar(s), scalar(s), scalar(s)));
    tn_set_graph(&s->b, &loop->attrs, "cond_graph", test);
    tn_set_graph(&s->b, &loop->attrs, "body_graph", body);
    tn_build_outputs(&s->b, &loop->outputs[2], 1);
}

TEST(a_loop_carries_its_state_up_to_its_limit)
{
    for (int keeps = 0; keeps < 2; keeps++) {
        sketch s;
        sketch_fibonacci(&s);
        tn_interpreter *it =
            start(&s, (tn_interpreter_options){.keep_intermediates = keeps, .iteration_limit = 20});
        assert_int_equal(run_on(&s, it, 0), 0);
        assert_int_equal(run_on(&s, it, 10), 55);
        assert_int_equal(run_on(&s, it, 20), 6765);
        int32_t number = 21;
        assert_fails(tn_interpreter_run(it, (const void *[]){&number}, (void *[]){&number}, &s.err),
                     &s.err, TN_LIMIT, "20 loop iterations");
        stop(&s, it);
    }
}

TEST(creation_survives_each_failed_allocation)
{
    sketch s;
    sketch_fibonacci(&s);
    tn_interpreter *it = NULL;
    uint64_t failing = 0;
    while (!it) {
        tn_fail_allocation(++failing);
        tn_status status = tn_interpreter_create(s.b.module, NULL, &it, &s.err);
        assert_int_equal(status, it ? TN_OK : TN_NO_MEMORY);
    }
    tn_fail_allocation(0);
    assert_true(failing > 1);
    assert_int_equal(run_on(&s, it, 7), 13);
    stop(&s, it);
}

TEST(only_the_chosen_branch_runs)
{
    sketch s;
    sketch_begin(&s);
    tn_value *x = scalar(&s), *result = scalar(&s);
    tn_build_inputs(&s.b, TN_VALUES(x));
    tn_build_outputs(&s.b, TN_VALUES(result));
    tn_value *is_zero =
        sketch_apply(&s, TN_TOSA_EQUAL, TN_VALUES(x, sketch_constant(&s, "int32[]")));
    tn_node *branch =
        tn_build_node(&s.b, tn_tosa_op(TN_TOSA_COND_IF), TN_VALUES(is_zero, x), TN_VALUES(result));
    begin_graph(&s, 1);
    tn_build_outputs(&s.b, TN_VALUES(sketch_constant(&s, "int32[] -1")));
    tn_set_graph(&s.b, &branch->attrs, "then_graph", s.b.graph);
    tn_value *divisor = begin_graph(&s, 1)[0], *dividend = sketch_constant(&s, "int32[] 100");
    tn_build_outputs(&s.b,
                     TN_VALUES(sketch_apply(&s, TN_TOSA_INTDIV, TN_VALUES(dividend, divisor))));
    tn_set_graph(&s.b, &branch->attrs, "else_graph", s.b.graph);
    tn_interpreter *it = start(&s, (tn_interpreter_options){0});
    assert_int_equal(run_on(&s, it, 0), -1);
    assert_int_equal(run_on(&s, it, 7), 14);
    stop(&s, it);
}

/* Adds the input to a variable, and returns what that held before. */
static tn_value *sketch_counter(sketch *s)
{
    sketch_begin(s);
    tn_value *x = scalar(s), *variable = sketch_constant(s, "int32[] 10");
    variable->is_variable = true;
    tn_value *before = sketch_apply(s, TN_TOSA_VARIABLE_READ, TN_VALUES(variable));
    tn_value *after = sketch_apply(s, TN_TOSA_ADD, TN_VALUES(before, x));
    tn_build_node(&s->b, tn_tosa_op(TN_TOSA_VARIABLE_WRITE), TN_VALUES(variable, after), NULL, 0);
    tn_build_inputs(&s->b, TN_VALUES(x));
    tn_build_outputs(&s->b, TN_VALUES(before));
    return variable;
}

TEST(a_variable_lasts_until_reset)
{
    sketch s;
    sketch_counter(&s);
    tn_interpreter *it = start(&s, (tn_interpreter_options){0});
    assert_int_equal(run_on(&s, it, 5), 10);
    assert_int_equal(run_on(&s, it, 5), 15);
    tn_interpreter_reset(it);
    assert_int_equal(run_on(&s, it, 5), 10);
    stop(&s, it);
}

TEST(a_variable_must_be_written_before_it_is_read)
{
    sketch s;
    tn_value *variable = sketch_counter(&s);
    variable->data = NULL;
    tn_interpreter *it = start(&s, (tn_interpreter_options){0});
    int32_t number = 0;
    assert_fails(tn_interpreter_run(it, (const void *[]){&number}, (void *[]){&number}, &s.err),
                 &s.err, TN_UNPREDICTABLE, "read before");
    *(int32_t *)tn_interpreter_value(it, variable) = 3;
    assert_int_equal(run_on(&s, it, 1), 3);
    stop(&s, it);
}

/* Each node adds two earlier values, so lifetimes overlap in every way, and in great numbers. */
TEST(values_keep_their_room_while_needed)
{
    enum {
        COUNT = 1500
    };
    static tn_value *values[COUNT];
    static uint32_t wanted[COUNT] = {3};
    for (int keeps = 0; keeps < 2; keeps++) {
        sketch s;
        test_random random = {1};
        sketch_begin(&s);
        s.b.module->wraps = true;
        values[0] = scalar(&s);
        for (int i = 1; i < COUNT; i++) {
            int64_t other = random_between(&random, 0, i - 1);
            values[i] = sketch_apply(&s, TN_TOSA_ADD, TN_VALUES(values[i - 1], values[other]));
            wanted[i] = wanted[i - 1] + wanted[other];
        }
        tn_build_inputs(&s.b, values, 1);
        tn_build_outputs(&s.b, &values[COUNT - 1], 1);
        tn_interpreter *it = start(&s, (tn_interpreter_options){.keep_intermediates = keeps});
        assert_int_equal((uint32_t)run_on(&s, it, 3), wanted[COUNT - 1]);
        for (int i = 1; i < COUNT; i++) {
            const uint32_t *kept = tn_interpreter_value(it, values[i]);
            assert_true(keeps ? *kept == wanted[i] : !kept);
        }
        stop(&s, it);
    }
}

TEST(precise_mode_keeps_what_float16_loses_and_bounds_take_magnitudes)
{
    for (int bounds = 0; bounds < 2; bounds++) {
        sketch s;
        sketch_begin(&s);
        sketch_node(&s,
                    &(node_text){"MATMUL",
                                 "?float16[1,1,2]; float16[1,2,1] 2048 -1; float16[1]; float16[1]",
                                 "", "float16[1,1,1]"});
        tn_interpreter *it = start(&s, (tn_interpreter_options){.precise = true, .bounds = bounds});
        assert_int_equal(tn_interpreter_bytes(it, s.node->inputs[0]), 2 * sizeof(double));
        double input[] = {2, 0.25}, output = 0;
        assert_ok(tn_interpreter_run(it, (const void *[]){input}, (void *[]){&output}, &s.err),
                  &s.err);
        assert_true(output == (bounds ? 4096.25 : 4095.75));
        stop(&s, it);
    }
}

TEST(a_parameter_that_comes_at_run_time_is_checked_then)
{
    sketch s;
    sketch_begin(&s);
    sketch_node(&s, &(node_text){"SLICE", "int32[3] 4 5 6; ?shape[1]; shape[1] 1", "", "int32[1]"});
    tn_interpreter *it = start(&s, (tn_interpreter_options){0});
    int64_t first = 2;
    int32_t output = 0;
    assert_ok(tn_interpreter_run(it, (const void *[]){&first}, (void *[]){&output}, &s.err),
              &s.err);
    assert_int_equal(output, 6);
    first = 3;
    assert_fails(tn_interpreter_run(it, (const void *[]){&first}, (void *[]){&output}, &s.err),
                 &s.err, TN_INVALID_MODEL, "from [3] lies outside");
    stop(&s, it);
}

TEST(a_custom_operator_is_valid_but_refused_by_name)
{
    sketch s;
    tn_interpreter *it;
    sketch_begin(&s);
    sketch_node(&s, &(node_text){"CUSTOM", "int8[1]", "", "int8[2]"});
    tn_set_string(&s.b, &s.node->attrs, "operator_name", "Twice");
    assert_ok(tn_tosa_check(s.b.module, &(tn_check_options){TN_SPEC_1_0}, NULL, &s.err), &s.err);
    assert_fails(tn_interpreter_create(s.b.module, NULL, &it, &s.err), &s.err, TN_UNSUPPORTED,
                 "Twice");
    sketch_end(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_carries_its_state_up_to_its_limit),
        cmocka_unit_test(creation_survives_each_failed_allocation),
        cmocka_unit_test(only_the_chosen_branch_runs),
        cmocka_unit_test(a_variable_lasts_until_reset),
        cmocka_unit_test(a_variable_must_be_written_before_it_is_read),
        cmocka_unit_test(values_keep_their_room_while_needed),
        cmocka_unit_test(precise_mode_keeps_what_float16_loses_and_bounds_take_magnitudes),
        cmocka_unit_test(a_parameter_that_comes_at_run_time_is_checked_then),
        cmocka_unit_test(a_custom_operator_is_valid_but_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
