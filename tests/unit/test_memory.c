/* Plans for firmware against the reference interpreter, and the checker against broken plans.
 * TENON_TEST_GRAPHS sets how many random graphs are tried. */
#include "random_graph.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "kernels/portable/bands.h"
#include "plan/firmware/check.h"
#include "plan/firmware/report.h"
#include "plan/steps.h"
#include "reference/reference.h"
#include "runtime/executor.h"
#include "tosa/check.h"
#include "tosa/ops.h"

enum {
    MOST_LAYERS = 14,
    MOST_PORTS = 64,
    PLENTY = 1 << 30
};

/* Networks of int8 layers on one tall image. */

typedef struct network {
    tn_builder b;
    tn_error err;
    test_random random;
    tn_value *input;
} network;

static int64_t between(network *n, int64_t low, int64_t high)
{
    return random_between(&n->random, low, high);
}

static void start_network(network *n, uint64_t seed, tn_shape shape)
{
    n->random = (test_random){seed};
    tn_builder_init(&n->b, tn_module_create(), &n->err);
    tn_build_graph(&n->b, "main");
    n->b.module->wraps = true;
    n->input = tn_build_value(&n->b, TN_INT8, &shape);
}

static tn_module *finish_network(network *n, tn_value *const *outputs, size_t count)
{
    tn_build_inputs(&n->b, &n->input, 1);
    tn_build_outputs(&n->b, outputs, count);
    assert_ok(n->b.status, &n->err);
    assert_ok(tn_tosa_check(n->b.module, NULL, NULL, &n->err), &n->err);
    return n->b.module;
}

static tn_value *noise(network *n, tn_shape shape)
{
    void *data;
    tn_value *value = tn_build_blank_constant(&n->b, TN_INT8, &shape, &data);
    random_bytes(&n->random, data, tn_value_bytes(value));
    return value;
}

static tn_value *scalar(network *n, tn_dtype dtype, int64_t number)
{
    return tn_build_int_list(&n->b, dtype, &number, 1);
}

static tn_node *node(network *n, tn_tosa_id id, tn_value *const *inputs, size_t count, tn_dtype to)
{
    tn_node *made = tn_build_op(&n->b, tn_tosa_op(id), inputs, count, to, &(tn_shape){0})->producer;
    tn_set_int(&n->b, &made->attrs, "nan_mode", TN_NAN_PROPAGATE);
    tn_set_int(&n->b, &made->attrs, "acc_type", TN_INT32);
    return made;
}

static tn_value *result(network *n, tn_node *made)
{
    tn_tosa_infer(&n->b, made);
    assert_ok(n->b.status, &n->err);
    return made->outputs[0];
}

typedef struct window {
    int64_t size, stride, dilation;
} window;

/* With a stride of 1, the image keeps its size. Only the height has strides. */
static void set_window(network *n, tn_node *made, window w, bool pools)
{
    int64_t span = (w.size - 1) * w.dilation, top = between(n, 0, span), bottom = span - top;
    int64_t spare = (made->inputs[0]->shape.dims[1] - 1) % w.stride;
    if (spare > bottom)
        w.stride = 1;
    else
        bottom -= spare;
    tn_set_ints(&n->b, &made->attrs, "stride", TN_INTS(w.stride, 1));
    tn_set_ints(&n->b, &made->attrs, "pad", TN_INTS(top, bottom, 0, 1));
    if (pools)
        tn_set_ints(&n->b, &made->attrs, "kernel", TN_INTS(w.size, 2));
    else
        tn_set_ints(&n->b, &made->attrs, "dilation", TN_INTS(w.dilation, 1));
}

/* With no channels it is depthwise. */
static tn_value *convolve(network *n, tn_value *x, window w, int64_t channels)
{
    int64_t depth = x->shape.dims[3];
    tn_value *weights = noise(n, channels ? TN_SHAPE_OF(channels, w.size, 2, depth)
                                          : TN_SHAPE_OF(w.size, 2, depth, 1));
    tn_node *conv = node(n, channels ? TN_TOSA_CONV2D : TN_TOSA_DEPTHWISE_CONV2D,
                         TN_VALUES(x, weights, scalar(n, TN_INT32, 100), scalar(n, TN_INT8, 3),
                                   scalar(n, TN_INT8, 0)),
                         TN_INT32);
    set_window(n, conv, w, false);
    tn_node *rescale = node(n, TN_TOSA_RESCALE,
                            TN_VALUES(result(n, conv), scalar(n, TN_INT32, 1 << 30),
                                      scalar(n, TN_INT8, channels ? 39 : 37),
                                      scalar(n, TN_INT32, 0), scalar(n, TN_INT8, -2)),
                            TN_INT8);
    tn_set_int(&n->b, &rescale->attrs, "scale32", true);
    tn_set_int(&n->b, &rescale->attrs, "rounding_mode", TN_DOUBLE_ROUND);
    return result(n, rescale);
}

static tn_value *pool(network *n, tn_value *x, window w)
{
    tn_value *zero = scalar(n, TN_INT8, 0);
    tn_node *made = between(n, 0, 1)
                        ? node(n, TN_TOSA_MAX_POOL2D, &x, 1, TN_INT8)
                        : node(n, TN_TOSA_AVG_POOL2D, TN_VALUES(x, zero, zero), TN_INT8);
    w.dilation = 1;
    set_window(n, made, w, true);
    return result(n, made);
}

static tn_value *mix(network *n, tn_value *x, tn_value *other)
{
    return result(n, node(n, TN_TOSA_BITWISE_XOR, TN_VALUES(x, other), TN_INT8));
}

static tn_value *random_layer(network *n, tn_value *x, tn_value *earlier)
{
    window w = {between(n, 1, 4), between(n, 0, 3) ? 1 : between(n, 2, 3), between(n, 1, 2)};
    tn_shape shape = x->shape;
    if (earlier != x && tn_shape_equal(&earlier->shape, &shape))
        return mix(n, x, earlier);
    switch (between(n, 0, 7)) {
    case 0: return pool(n, x, w);
    case 1:
        return result(n, node(n, TN_TOSA_TABLE, TN_VALUES(x, noise(n, TN_SHAPE_OF(256))), TN_INT8));
    case 2:
        for (int axis = 1; axis < shape.rank; axis++)
            shape.dims[axis] = between(n, 0, 1) ? shape.dims[axis] : 1;
        return mix(n, x, noise(n, shape));
    case 3: {
        tn_node *joined = node(n, TN_TOSA_CONCAT, TN_VALUES(x, x), TN_INT8);
        tn_set_int(&n->b, &joined->attrs, "axis", 3);
        return result(n, joined);
    }
    case 4:
    case 5: return convolve(n, x, w, 0);
    default: return convolve(n, x, w, 4 * between(n, 1, 3));
    }
}

static tn_module *random_network(uint64_t seed)
{
    network n;
    start_network(&n, seed, TN_SHAPE_OF(1, 5 + (int64_t)(seed % 29), 2 + (int64_t)(seed % 3), 4));
    tn_value *values[MOST_LAYERS + 1] = {n.input};
    int64_t count = between(&n, 1, MOST_LAYERS);
    for (int64_t i = 0; i < count; i++)
        values[i + 1] = random_layer(&n, values[between(&n, 0, 5) ? i : between(&n, 0, i)],
                                     values[between(&n, tn_max(0, i - 3), i)]);
    return finish_network(&n, (tn_value *[]){values[count], values[between(&n, 0, count)]},
                          between(&n, 0, 2) ? 1 : 2);
}

/* Comparing. */

typedef struct tally {
    int plans, with_buffers, with_slides;
} tally;

static tn_plan *plan_within(const tn_module *module, size_t max_ram, bool caller_buffers)
{
    tn_error err;
    tn_plan *plan;
    tn_plan_options options = {.firmware = &(tn_firmware){caller_buffers, max_ram}};
    assert_ok(tn_plan_create(module, &options, &plan, &err), &err);
    assert_true(!max_ram || tn_report_memory(plan).ram_bytes <= max_ram);
    return plan;
}

static tn_memory_report report_within(const tn_module *module, size_t max_ram)
{
    tn_plan *plan = plan_within(module, max_ram, false);
    tn_memory_report report = tn_report_memory(plan);
    tn_plan_free(plan);
    return report;
}

static tn_step *find_step(const tn_plan *plan, tn_kernel_id kernel, size_t least_stages)
{
    for (tn_step *step = plan->entry->steps; step < plan->entry->steps + plan->entry->step_count;
         step++)
        if (step->kind == TN_STEP_KERNEL && step->kernel == kernel &&
            step->stage_count >= least_stages)
            return step;
    return NULL;
}

/* Frees the plan. Floats are left out, since a NaN's bits are not fixed. */
static void expect_outputs(tn_plan *plan, void **inputs, void **wanted, uint64_t seed, tally *t)
{
    const tn_graph *graph = plan->entry->graph;
    void *got[MOST_PORTS];
    for (size_t i = 0; i < graph->output_count; i++)
        got[i] = malloc(tn_value_bytes(graph->outputs[i]));
    tn_error err;
    tn_executor *executor;
    assert_ok(tn_executor_create(plan, 1, &executor, &err), &err);
    assert_ok(tn_executor_run(executor, (const void *const *)inputs, got, NULL, &err), &err);
    for (size_t i = 0; i < graph->output_count; i++) {
        if (graph->outputs[i]->dtype != TN_FLOAT32 &&
            memcmp(got[i], wanted[i], tn_value_bytes(graph->outputs[i])) != 0)
            fail_msg("seed %d: output %zu differs", (int)seed, i);
        free(got[i]);
    }
    t->plans++;
    t->with_buffers += find_step(plan, TN_KERNEL_BANDS, 3) != NULL;
    t->with_slides += find_step(plan, TN_KERNEL_SLIDE, 0) != NULL;
    tn_executor_free(executor);
    tn_plan_free(plan);
}

/* Runs the default plan, the smallest, and one between that and the fastest. Frees the module. */
static void compare_plans(tn_module *module, uint64_t seed, tally *t)
{
    const tn_graph *graph = module->graphs[0];
    test_random random = {seed};
    void *inputs[MOST_PORTS], *wanted[MOST_PORTS];
    for (size_t i = 0; i < graph->input_count; i++) {
        inputs[i] = malloc(tn_value_bytes(graph->inputs[i]));
        random_contents(&random, graph->inputs[i], inputs[i]);
    }
    for (size_t i = 0; i < graph->output_count; i++)
        wanted[i] = malloc(tn_value_bytes(graph->outputs[i]));
    tn_error err;
    tn_interpreter *interpreter;
    assert_ok(tn_interpreter_create(module, NULL, &interpreter, &err), &err);
    if (tn_interpreter_run(interpreter, (const void *const *)inputs, wanted, &err) == TN_OK) {
        bool outside = seed % 4 == 0;
        tn_plan *plan = plan_within(module, 0, outside);
        size_t least = tn_report_memory(plan).least_ram_bytes;
        expect_outputs(plan, inputs, wanted, seed, t);
        expect_outputs(plan_within(module, least, outside), inputs, wanted, seed, t);
        expect_outputs(plan_within(module, least + seed % 500, outside), inputs, wanted, seed, t);
    }
    for (size_t i = 0; i < graph->input_count; i++)
        free(inputs[i]);
    for (size_t i = 0; i < graph->output_count; i++)
        free(wanted[i]);
    tn_interpreter_free(interpreter);
    tn_module_free(module);
}

static uint64_t graph_count(void)
{
    const char *asked = getenv("TENON_TEST_GRAPHS");
    return asked ? strtoull(asked, NULL, 10) : 400;
}

TEST(networks_run_by_bands_give_the_references_results)
{
    tally t = {0};
    for (uint64_t seed = 0; seed < graph_count(); seed++)
        compare_plans(random_network(seed), seed, &t);
    print_message("%d plans, %d with long bands, %d with slides\n", t.plans, t.with_buffers,
                  t.with_slides);
    assert_true(t.with_buffers > t.plans / 20 && t.with_slides > t.plans / 5);
}

TEST(any_graph_gives_the_references_results)
{
    tally t = {0};
    for (uint64_t seed = 0; seed < graph_count(); seed++)
        compare_plans(random_graph(&(test_random){seed}, true), seed, &t);
    compare_plans(random_graph(&(test_random){9097}, true), 9097, &t); /* rescales INT64_MAX */
    assert_true(t.plans > 2 * (int)graph_count());
}

/* Sizes. */

static const window three_rows = {3, 1, 1};

/* 1,024 bytes in and out, and 16 times that in between. */
static tn_module *bottleneck(void)
{
    network n;
    start_network(&n, 1, TN_SHAPE_OF(1, 64, 4, 4));
    tn_value *wide = convolve(&n, convolve(&n, n.input, three_rows, 64), three_rows, 0);
    return finish_network(&n, TN_VALUES(mix(&n, convolve(&n, wide, three_rows, 4), n.input)));
}

TEST(a_limit_is_met_as_cheaply_as_it_can_be_or_the_least_is_stated)
{
    tn_module *module = bottleneck();
    tn_memory_report fastest = report_within(module, PLENTY);
    tn_memory_report smallest = report_within(module, fastest.least_ram_bytes);
    tn_memory_report middle = report_within(module, 16384);
    assert_true(fastest.arena_bytes >= 2 * 16384 && fastest.slowdown == 0);
    assert_true(smallest.arena_bytes < 5000 && smallest.arena_bytes == smallest.lower_bound_bytes);
    assert_true(middle.slowdown > 0 && middle.slowdown < smallest.slowdown);
    assert_true(report_within(module, 0).slowdown <= 0.05);

    tn_error err;
    tn_plan *plan;
    char least[64];
    snprintf(least, sizeof least, "the least that would do is %zu ", smallest.ram_bytes);
    tn_plan_options options = {.firmware = &(tn_firmware){.max_ram = smallest.ram_bytes - 1}};
    assert_fails(tn_plan_create(module, &options, &plan, &err), &err, TN_LIMIT, least);
    tn_module_free(module);
}

TEST(a_branch_is_finished_before_the_next_is_begun)
{
    network n;
    start_network(&n, 1, TN_SHAPE_OF(1, 1, 16, 4));
    tn_value *wide[3], *sum = n.input;
    for (size_t i = 0; i < TN_COUNT_OF(wide); i++)
        wide[i] = convolve(&n, n.input, three_rows, 256);
    for (size_t i = 0; i < TN_COUNT_OF(wide); i++)
        sum = mix(&n, sum, convolve(&n, wide[i], (window){1, 1, 1}, 4));
    tn_module *module = finish_network(&n, &sum, 1);
    assert_true(report_within(module, 0).arena_bytes < 2 * tn_value_bytes(wide[0]));
    compare_plans(module, 1, &(tally){0});
}

TEST(planning_survives_any_failed_allocation)
{
    tn_module *module = bottleneck();
    tn_plan_options options = {.firmware = &(tn_firmware){.max_ram = 16384}};
    tn_error err;
    tn_plan *plan;
    uint64_t before = tn_allocation_count();
    assert_ok(tn_plan_create(module, &options, &plan, &err), &err);
    tn_plan_free(plan);
    for (uint64_t n = tn_allocation_count() - before; n > 0; n--) {
        tn_fail_allocation(n);
        assert_int_equal(tn_plan_create(module, &options, &plan, &err), TN_NO_MEMORY);
    }
    tn_module_free(module);
}

/* The checker. */

/* The plan must fail the check while `field` is `wrong`, and pass once it is put back. */
#define EXPECT_REJECTED(plan, type, field, wrong, words)                                           \
    expect_rejected(plan, (void *)&(field), &(type){wrong}, sizeof(type), words)

static void expect_rejected(const tn_plan *plan, void *field, const void *wrong, size_t size,
                            const char *words)
{
    tn_error err;
    uint64_t right;
    memcpy(&right, field, size);
    memcpy(field, wrong, size);
    assert_fails(tn_check_memory(plan, &err), &err, TN_UNSUPPORTED, words);
    memcpy(field, &right, size);
    assert_ok(tn_check_memory(plan, &err), &err);
}

TEST(the_checker_rejects_whole_steps_that_overlap)
{
    tn_module *module = bottleneck();
    tn_plan *plan = plan_within(module, PLENTY, false);
    tn_block *block = plan->entry;
    const tn_operand *depthwise = find_step(plan, TN_KERNEL_DEPTHWISE_S8, 0)->operands;
    const tn_step *last = find_step(plan, TN_KERNEL_MAP_INT, 0);
    EXPECT_REJECTED(plan, size_t, depthwise[1].slot->offset, depthwise[0].slot->offset,
                    "overwritten");
    /* The input is not an operand of that step, but is needed later. */
    EXPECT_REJECTED(plan, size_t, block->ports->slot->offset, depthwise[1].slot->offset,
                    "overwritten");
    EXPECT_REJECTED(plan, size_t, last->scratch->offset, last->operands->slot->offset,
                    "overwritten");
    EXPECT_REJECTED(plan, size_t, block->frame_bytes, block->frame_bytes - 1, "leaves the arena");
    tn_plan_free(plan);
    tn_module_free(module);
}

TEST(the_checker_rejects_bands_that_lose_rows)
{
    tn_module *module = bottleneck();
    tn_plan *plan = plan_within(module, report_within(module, 0).least_ram_bytes, false);
    const tn_step *step = find_step(plan, TN_KERNEL_BANDS, 3);
    const tn_bands_layer *layer = step->layer;
    const tn_band *band = layer->bands;
    while (band->first_kept == 0 || band->stage != 0)
        band++;
    size_t output = step->operands[step->input_count].slot->offset;
    assert_in_range(step->operands->slot->offset, output + 8, output + 1023);
    EXPECT_REJECTED(plan, size_t, step->operands->slot->offset, step->operands->slot->offset - 8,
                    "overwritten");
    EXPECT_REJECTED(plan, uint16_t, band->first_kept, band->first_kept + 1, "overwritten");
    EXPECT_REJECTED(plan, int32_t, layer->stages[1].buffer, layer->stages[1].buffer - 1,
                    "overwritten");
    EXPECT_REJECTED(plan, int32_t, layer->stages[0].buffer, 0, "overwritten");
    EXPECT_REJECTED(plan, int32_t, layer->band_count, layer->band_count - 1, "do not cover");
    tn_plan_free(plan);
    tn_module_free(module);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(networks_run_by_bands_give_the_references_results),
        cmocka_unit_test(any_graph_gives_the_references_results),
        cmocka_unit_test(a_limit_is_met_as_cheaply_as_it_can_be_or_the_least_is_stated),
        cmocka_unit_test(a_branch_is_finished_before_the_next_is_begun),
        cmocka_unit_test(planning_survives_any_failed_allocation),
        cmocka_unit_test(the_checker_rejects_whole_steps_that_overlap),
        cmocka_unit_test(the_checker_rejects_bands_that_lose_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
