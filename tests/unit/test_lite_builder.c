/* The lite builder, the versions that it leads to, and the cutting of a part from its graphs. */
#include "testing.h"

#include "base/memory.h"
#include "builders/lite/make.h"
#include "formats/lite/read.h"
#include "formats/lite/write.h"
#include "ir/part.h"
#include "lite/versions.h"
#include "lower/lite/lower.h"
#include "reference/reference.h"
#include "tosa/check.h"

static tn_error err;

static tn_value *begin(tn_builder *b, tn_dtype dtype, const tn_shape *shape)
{
    tn_builder_init(b, tn_module_create(), &err);
    tn_build_graph(b, "main");
    tn_value *x = tn_lite_value(b, dtype, shape);
    tn_build_inputs(b, &x, 1);
    return x;
}

static void run(const tn_module *lite, const tn_shape *shape, const float *input, float *output)
{
    tn_module *tosa;
    tn_interpreter *interpreter;
    assert_ok(tn_lower_lite(lite, &(tn_lower_options){.input_shapes = &shape}, &tosa, NULL, &err),
              &err);
    assert_ok(tn_tosa_check(tosa, NULL, NULL, &err), &err);
    assert_ok(tn_interpreter_create(tosa, NULL, &interpreter, &err), &err);
    assert_ok(tn_interpreter_run(interpreter, (const void *[]){input}, (void *[]){output}, &err),
              &err);
    tn_interpreter_free(interpreter);
    tn_module_free(tosa);
}

/* RELU(x * W + 1) for any number of rows. W comes as integers that are cast and transposed. */
static void build_layer(tn_builder *b)
{
    tn_value *x = begin(b, TN_FLOAT32, &TN_SHAPE_OF(-1, 3));
    tn_value *stored =
        tn_lite_ints(b, TN_INT32, &TN_SHAPE_OF(3, 2), (int64_t[]){1, -4, 2, -5, 3, 6});
    tn_node *cast = tn_lite_start(b, TN_LITE_CAST, &stored, 1, 1);
    cast->outputs[0]->dtype = TN_FLOAT32;
    tn_value *weights = tn_lite_transpose(b, tn_lite_finish(b, cast), &TN_SHAPE_OF(1, 0));
    tn_value *y = tn_lite_make(b, TN_LITE_FULLY_CONNECTED, TN_VALUES(x, weights));
    y = tn_lite_make(b, TN_LITE_ADD, TN_VALUES(y, tn_lite_filled(b, &TN_SHAPE_OF(1), 1)));
    y = tn_lite_make(b, TN_LITE_RELU, &y, 1);
    tn_build_outputs(b, &y, 1);
}

static const float rows[] = {1, 1, 1, 0, 0, 2}, wanted[] = {7, 0, 7, 13};

TEST(a_graph_is_built_run_and_exported_without_an_output_shape)
{
    tn_builder b;
    build_layer(&b);
    assert_ok(b.status, &err);
    assert_int_equal(b.graph->node_count, 3);
    float built[4], loaded[4];
    run(b.module, &TN_SHAPE_OF(2, 3), rows, built);
    assert_memory_equal(built, wanted, sizeof wanted);

    tn_buffer file = {0};
    tn_module *read;
    assert_ok(tn_write_lite(b.module, TN_LITE_FORMAT_TFLITE, false, &file, &err), &err);
    assert_ok(tn_read_lite(tn_buffer_bytes(&file), &read, &err), &err);
    run(read, &TN_SHAPE_OF(2, 3), rows, loaded);
    assert_memory_equal(loaded, wanted, sizeof wanted);
    tn_ints signature = tn_lite_tensor_of(read->graphs[0]->outputs[0])->shape_signature;
    assert_int_equal(signature.count, 2);
    assert_memory_equal(signature.items, ((int64_t[]){-1, 2}), 2 * sizeof(int64_t));
    /* A dense layer needs version 6 to go without a bias. */
    assert_int_equal(tn_attr_int(&read->graphs[0]->nodes[0]->attrs, "op_version"), 6);
    tn_module_free(read);
    tn_buffer_free(&file);
    tn_module_free(b.module);
}

TEST(any_allocation_may_fail)
{
    tn_builder b;
    uint64_t start = tn_allocation_count();
    build_layer(&b);
    tn_module_free(b.module);
    for (uint64_t i = 1, count = tn_allocation_count() - start; i <= count; i++) {
        tn_fail_allocation(i);
        build_layer(&b);
        assert_int_equal(b.status, TN_NO_MEMORY);
        tn_module_free(b.module);
    }
    tn_fail_allocation(0);
}

static tn_value *shape_of(tn_builder *b, tn_value *x)
{
    tn_node *shape = tn_lite_start(b, TN_LITE_SHAPE, &x, 1, 1);
    shape->outputs[0]->dtype = TN_INT32;
    return tn_lite_finish(b, shape);
}

TEST(only_a_fixed_shape_folds)
{
    tn_builder b;
    tn_value *x = begin(&b, TN_FLOAT32, &TN_SHAPE_OF(-1, 4, 5));
    assert_false(tn_value_is_constant(shape_of(&b, x)));
    x = tn_lite_make(&b, TN_LITE_SUM, TN_VALUES(x, tn_lite_int32_list(&b, TN_INTS(0))));
    tn_value *shape = shape_of(&b, x);
    assert_ok(b.status, &err);
    assert_true(tn_value_is_constant(shape));
    assert_memory_equal(shape->data, ((int32_t[]){4, 5}), 2 * sizeof(int32_t));
    tn_module_free(b.module);
}

TEST(a_large_or_random_result_stays_a_node)
{
    tn_builder b;
    begin(&b, TN_FLOAT32, &TN_SHAPE_OF(1));
    tn_value *one = tn_lite_filled(&b, &(tn_shape){0}, 1);
    tn_value *few = tn_lite_int32_list(&b, TN_INTS(8)),
             *many = tn_lite_int32_list(&b, TN_INTS(1 << 20));
    assert_true(tn_value_is_constant(tn_lite_make(&b, TN_LITE_FILL, TN_VALUES(few, one))));
    assert_false(tn_value_is_constant(tn_lite_make(&b, TN_LITE_FILL, TN_VALUES(many, one))));
    tn_node *random = tn_lite_start(&b, TN_LITE_RANDOM_UNIFORM, &few, 1, 1);
    random->outputs[0]->dtype = TN_FLOAT32;
    assert_false(tn_value_is_constant(tn_lite_finish(&b, random)));
    assert_ok(b.status, &err);
    tn_module_free(b.module);
}

TEST(a_node_that_breaks_its_rule_fails_the_builder)
{
    tn_builder b;
    tn_value *x = begin(&b, TN_FLOAT32, &TN_SHAPE_OF(3));
    tn_lite_make(&b, TN_LITE_ADD, TN_VALUES(x, tn_lite_filled(&b, &TN_SHAPE_OF(2), 1)));
    assert_int_equal(b.status, TN_INVALID_MODEL);
    tn_module_free(b.module);

    x = begin(&b, TN_FLOAT32, &TN_SHAPE_OF(3));
    tn_lite_make(&b, TN_LITE_CAST, &x, 1);
    assert_string_equal(err.message, "output 0 must be given a type");
    tn_module_free(b.module);
}

TEST(a_move_keeps_its_scale_and_has_the_version_of_its_type_and_rank)
{
    static const struct {
        tn_dtype dtype;
        int rank, version;
    } cases[] = {{TN_FLOAT32, 2, 1}, {TN_INT8, 2, 2},  {TN_BOOL, 2, 3},
                 {TN_INT8, 5, 4},    {TN_INT16, 5, 5}, {TN_INT16, 6, 6}};
    for (size_t i = 0; i < TN_COUNT_OF(cases); i++) {
        tn_builder b;
        tn_value *x = begin(&b, cases[i].dtype, &(tn_shape){cases[i].rank, {2, 3, 1, 1, 1, 1}});
        x->quant = (tn_quant){1, (float[]){0.5f}, (int64_t[]){0}};
        tn_value *y = tn_lite_transpose(&b, x, &(tn_shape){cases[i].rank, {1, 0, 2, 3, 4, 5}});
        assert_ok(b.status, &err);
        assert_ptr_equal(y->quant.scales, x->quant.scales);
        assert_int_equal(tn_lite_version_of(y->producer), cases[i].version);
        tn_module_free(b.module);
    }
}

TEST(a_part_becomes_a_model_of_its_own)
{
    tn_builder b, cut;
    build_layer(&b);
    tn_node *members[3], **nodes = b.graph->nodes;
    tn_graph part = {.name = "tail",
                     .outputs = b.graph->outputs,
                     .output_count = 1,
                     .nodes = members,
                     .node_capacity = 3};
    assert_false(tn_find_part(&b, nodes, 3, &part)); /* it needs the graph's input */
    part.inputs = nodes[0]->outputs;
    part.input_count = 1;
    assert_true(tn_find_part(&b, nodes, 3, &part));
    assert_int_equal(part.node_count, 2);

    tn_builder_init(&cut, tn_module_create(), &err);
    tn_extract_part(&cut, &part);
    assert_ok(cut.status, &err);
    float results[2];
    run(cut.module, &TN_SHAPE_OF(1, 2), (float[]){-3, 4}, results);
    assert_memory_equal(results, ((float[]){0, 5}), sizeof results);
    tn_module_free(cut.module);
    tn_module_free(b.module);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_is_built_run_and_exported_without_an_output_shape),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(only_a_fixed_shape_folds),
        cmocka_unit_test(a_large_or_random_result_stays_a_node),
        cmocka_unit_test(a_node_that_breaks_its_rule_fails_the_builder),
        cmocka_unit_test(a_move_keeps_its_scale_and_has_the_version_of_its_type_and_rank),
        cmocka_unit_test(a_part_becomes_a_model_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
