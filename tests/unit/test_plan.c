/* The planned engine against the reference interpreter, on seeded random graphs.
 * TENON_TEST_GRAPHS sets how many. */
#include "random_graph.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "plan/memory/offsets.h"
#include "reference/reference.h"
#include "runtime/executor.h"

enum {
    MOST_OPERANDS = 64
};

typedef struct tally {
    int compared, refused;
    size_t kernel_steps, reference_steps;
} tally;

static bool same_elements(const tn_value *value, const void *left, const void *right)
{
    if (value->dtype != TN_FLOAT32)
        return memcmp(left, right, tn_value_bytes(value)) == 0;
    const float *a = left, *b = right;
    for (size_t i = 0; i < tn_value_count(value); i++)
        if (a[i] != b[i] && !(isnan(a[i]) && isnan(b[i])))
            return false;
    return true;
}

static tn_status run_planned(const tn_module *module, const void *const *inputs,
                             void *const *outputs, tally *t)
{
    tn_error err;
    tn_plan *plan;
    tn_executor *executor;
    assert_ok(tn_plan_create(module, &(tn_plan_options){.checked = true}, &plan, &err), &err);
    assert_ok(tn_executor_create(plan, 1, &executor, &err), &err);
    uint64_t allocations = tn_allocation_count();
    tn_status status = tn_executor_run(executor, inputs, outputs, NULL, &err);
    assert_int_equal(tn_allocation_count(), allocations);
    for (size_t i = 0; i < plan->entry->step_count; i++) {
        t->kernel_steps += plan->entry->steps[i].kind == TN_STEP_KERNEL;
        t->reference_steps += plan->entry->steps[i].kind == TN_STEP_REFERENCE;
    }
    tn_executor_free(executor);
    tn_plan_free(plan);
    return status;
}

static void compare_engines(uint64_t seed, bool wraps, tally *t)
{
    test_random random = {seed};
    tn_module *module = random_graph(&random, wraps);
    const tn_graph *graph = module->graphs[0];
    void *inputs[MOST_OPERANDS], *wanted[MOST_OPERANDS], *got[MOST_OPERANDS];
    for (size_t i = 0; i < graph->input_count; i++) {
        inputs[i] = malloc(tn_value_bytes(graph->inputs[i]));
        random_contents(&random, graph->inputs[i], inputs[i]);
    }
    for (size_t i = 0; i < graph->output_count; i++) {
        wanted[i] = malloc(tn_value_bytes(graph->outputs[i]));
        got[i] = malloc(tn_value_bytes(graph->outputs[i]));
    }
    tn_error err;
    tn_interpreter *interpreter;
    assert_ok(tn_interpreter_create(module, NULL, &interpreter, &err), &err);
    tn_status verdict = tn_interpreter_run(interpreter, (const void *const *)inputs, wanted, &err);
    tn_status status = run_planned(module, (const void *const *)inputs, got, t);
    /* Where overflow wraps, the plan drops unused nodes, and their faults with them. */
    if (status != verdict && !(wraps && status == TN_OK))
        fail_msg("seed %d: status %d, but the reference gave %d", (int)seed, status, verdict);
    t->compared += verdict == TN_OK;
    t->refused += verdict != TN_OK;
    for (size_t i = 0; i < graph->output_count; i++) {
        if (verdict == TN_OK && !same_elements(graph->outputs[i], wanted[i], got[i]))
            fail_msg("seed %d: output %zu differs", (int)seed, i);
        free(wanted[i]);
        free(got[i]);
    }
    for (size_t i = 0; i < graph->input_count; i++)
        free(inputs[i]);
    tn_interpreter_free(interpreter);
    tn_module_free(module);
}

static tally compare_many(bool wraps)
{
    const char *asked = getenv("TENON_TEST_GRAPHS");
    uint64_t count = asked ? strtoull(asked, NULL, 10) : 1500;
    tally t = {0};
    for (uint64_t seed = 0; seed < count; seed++) {
        setenv("TENON_ISA", seed % 4 ? "" : "portable", 1);
        compare_engines(2 * seed + wraps, wraps, &t);
    }
    print_message("%d graphs gave equal results, and %d were unpredictable\n", t.compared,
                  t.refused);
    return t;
}

TEST(graphs_that_wrap_give_the_references_results)
{
    tally t = compare_many(true);
    assert_true(t.compared > 3 * t.refused);
    assert_true(t.kernel_steps > 10 * t.reference_steps);
}

TEST(checked_plans_give_the_references_verdicts)
{
    tally t = compare_many(false);
    assert_true(t.compared > t.refused && t.refused > 0);
}

TEST(living_buffers_never_overlap)
{
    enum {
        SLOTS = 200
    };
    test_random random = {1};
    tn_slot slots[SLOTS], *list[SLOTS];
    size_t sum = 0, total;
    for (size_t i = 0; i < SLOTS; i++) {
        slots[i] =
            (tn_slot){.bytes = (size_t)random_between(&random, 0, 5000),
                      .first_step = i / 2,
                      .last_step = i / 2 + (size_t)random_between(&random, 0, i % 9 ? 3 : 50)};
        list[i] = &slots[i];
        sum += slots[i].bytes;
    }
    tn_error err;
    assert_ok(tn_choose_offsets(list, SLOTS, 16, &total, &err), &err);
    assert_true(total < sum / 5);
    for (const tn_slot *a = slots; a < slots + SLOTS; a++) {
        assert_true(a->offset % 16 == 0 && a->offset + a->bytes <= total);
        for (const tn_slot *b = a + 1; b < slots + SLOTS && b->first_step <= a->last_step; b++)
            assert_true(a->offset + a->bytes <= b->offset || b->offset + b->bytes <= a->offset);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(graphs_that_wrap_give_the_references_results),
        cmocka_unit_test(checked_plans_give_the_references_verdicts),
        cmocka_unit_test(living_buffers_never_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
