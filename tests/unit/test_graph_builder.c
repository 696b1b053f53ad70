#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <tenon/builder.h>

#include "base/memory.h"
#include "testing.h"

#define SIZES(...) (int64_t[]){__VA_ARGS__}, TN_COUNT_OF(((int64_t[]){__VA_ARGS__}))
#define OPERANDS(...)                                                                              \
    (const tn_tensor *[]){__VA_ARGS__}, TN_COUNT_OF(((const tn_tensor *[]){__VA_ARGS__}))
#define APPLY(g, name, ...)                                                                        \
    tn_operator_result(tn_graph_add_operator(g, name, OPERANDS(__VA_ARGS__)), 0)
#define ONE(g, dtype, type, value)                                                                 \
    tn_graph_add_constant(g, dtype, SIZES(1), &(type){value}, sizeof(type))

static void expect(tn_status status, tn_status wanted, const char *words)
{
    if (status != wanted || !strstr(tn_last_error(), words))
        fail_msg("status %d (%s), wanted %d (%s)", status, tn_last_error(), wanted, words);
}

static tn_graph_builder *start(void)
{
    tn_graph_builder *g;
    expect(tn_graph_builder_create(&g), TN_OK, "");
    return g;
}

static tn_model *finish(tn_graph_builder *g, tn_status wanted, const char *words)
{
    tn_model *model;
    expect(tn_graph_builder_finish(g, &model), wanted, words);
    tn_graph_builder_free(g);
    return model;
}

/* Runs a model of one input and one output `runs` times on each engine. */
static void expect_output(const tn_model *model, const void *input, int runs, const void *wanted)
{
    for (int engine = TN_ENGINE_FAST; engine <= TN_ENGINE_REFERENCE; engine++) {
        tn_options *options;
        tn_program *program;
        tn_context *context;
        int64_t got[4];
        size_t size = tn_tensor_byte_size(tn_model_output(model, 0));
        expect(tn_options_create(&options), TN_OK, "");
        expect(tn_options_set_engine(options, (tn_engine)engine), TN_OK, "");
        expect(tn_model_compile(model, options, &program), TN_OK, "");
        expect(tn_context_create(program, &context), TN_OK, "");
        tn_context_bind_input(context, 0, input, tn_tensor_byte_size(tn_model_input(model, 0)));
        tn_context_bind_output(context, 0, got, sizeof got);
        for (int run = 0; run < runs; run++)
            expect(tn_context_run(context), TN_OK, "");
        assert_memory_equal(got, wanted, size);
        tn_context_free(context);
        tn_program_free(program);
        tn_options_free(options);
    }
}

/* clamp((x[i] + 10 x[i + 1] + 100) / 2) */
static void add_layer(tn_graph_builder *g)
{
    const tn_tensor *x = tn_graph_add_input(g, "x", TN_INT8, SIZES(1, 1, 3, 1));
    const tn_tensor *w = tn_graph_add_constant(g, TN_INT8, SIZES(1, 1, 2, 1), (int8_t[]){1, 10}, 2);
    const tn_tensor *zero = ONE(g, TN_INT8, int8_t, 0);
    tn_operator *op = tn_graph_add_operator(
        g, "CONV2D", OPERANDS(x, w, ONE(g, TN_INT32, int32_t, 100), zero, zero));
    tn_operator_set_ints(op, "pad", SIZES(0, 0, 0, 0));
    tn_operator_set_ints(op, "stride", SIZES(1, 1));
    tn_operator_set_ints(op, "dilation", SIZES(1, 1));
    tn_operator_set_int(op, "acc_type", TN_INT32);
    op = tn_graph_add_operator(
        g, "RESCALE",
        OPERANDS(tn_operator_result(op, 0), ONE(g, TN_INT32, int32_t, 1 << 30),
                 ONE(g, TN_INT8, int8_t, 31), ONE(g, TN_INT32, int32_t, 0), zero));
    tn_operator_set_int(op, "scale32", 1);
    tn_operator_set_text(op, "rounding_mode", "DOUBLE_ROUND");
    tn_operator_declare_result(op, TN_INT8, NULL, 0);
    op = tn_graph_add_operator(g, "CLAMP", OPERANDS(tn_operator_result(op, 0)));
    tn_operator_set_int(op, "min_val", 0);
    tn_operator_set_float(op, "max_val", 70);
    tn_graph_add_output(
        g, "y", APPLY(g, "RESHAPE", tn_operator_result(op, 0), tn_graph_add_shape(g, SIZES(2))));
}

TEST(a_layer_is_made_checked_run_and_saved)
{
    tn_graph_builder *g = start();
    add_layer(g);
    tn_model *model = finish(g, TN_OK, "");
    expect(tn_model_check_tosa(model, "1.0", "8k", "PRO-INT,EXT-DOUBLEROUND"), TN_OK, "");
    expect(tn_model_check_tosa(model, NULL, NULL, "PRO-INT"), TN_INVALID_MODEL, "DOUBLEROUND");
    expect(tn_model_check_tosa(model, "2", NULL, NULL), TN_BAD_ARGUMENT, "version");
    expect_output(model, (int8_t[]){2, 2, 8}, 1, (int8_t[]){61, 70});

    char path[] = "/tmp/tenon-builder-XXXXXX";
    close(mkstemp(path));
    expect(tn_model_save(model, path, NULL), TN_BAD_ARGUMENT, "extension");
    const char *const formats[] = {"tosa", "mlir", "mlir-custom"};
    for (size_t i = 0; i < TN_COUNT_OF(formats); i++) {
        tn_model *loaded;
        expect(tn_model_save(model, path, formats[i]), TN_OK, "");
        expect(tn_model_load(path, NULL, &loaded), TN_OK, "");
        assert_string_equal(tn_tensor_name(tn_model_output(loaded, 0)), "y");
        expect_output(loaded, (int8_t[]){2, 2, 8}, 1, (int8_t[]){61, 70});
        tn_model_free(loaded);
    }
    remove(path);
    tn_model_free(model);
}

TEST(saving_needs_the_open_sizes)
{
    static const char text[] =
        "func.func @f(%x: tensor<1x?xf32>) -> tensor<1x?xf32> { return %x : tensor<1x?xf32> }";
    char path[] = "/tmp/tenon-builder-XXXXXX";
    close(mkstemp(path));
    tn_model *model, *loaded;
    tn_options *options;
    expect(tn_model_load_memory(text, sizeof text - 1, NULL, &model), TN_OK, "");
    expect(tn_model_save(model, path, "tosa"), TN_BAD_ARGUMENT, "open size on axis 1");
    expect(tn_options_create(&options), TN_OK, "");
    expect(tn_options_set_input_shape(options, 0, (int64_t[]){1, 5}, 2), TN_OK, "");
    expect(tn_model_save_with(model, options, path, "tosa"), TN_OK, "");
    expect(tn_model_load(path, NULL, &loaded), TN_OK, "");
    assert_int_equal(tn_tensor_shape(tn_model_output(loaded, 0))[1], 5);
    remove(path);
    tn_options_free(options);
    tn_model_free(loaded);
    tn_model_free(model);
}

static const tn_tensor *number_input(tn_graph_builder *g)
{
    return tn_graph_add_input(g, NULL, TN_INT32, SIZES(1));
}

TEST(loops_and_variables)
{
    /* total += x, doubled until it is at least 100 */
    tn_graph_builder *g = start();
    const tn_tensor *total =
        tn_graph_add_variable(g, "total", TN_INT32, SIZES(1), &(int32_t){1}, 4);
    const tn_tensor *limit = ONE(g, TN_INT32, int32_t, 100);
    tn_operator *loop = tn_graph_add_operator(g, "WHILE_LOOP", OPERANDS(number_input(g)));
    tn_graph_builder *cond = tn_operator_add_graph(loop, "cond_graph");
    tn_graph_builder *body = tn_operator_add_graph(loop, "body_graph");
    tn_graph_add_output(cond, NULL, APPLY(cond, "GREATER", limit, number_input(cond)));
    const tn_tensor *x = number_input(body);
    tn_graph_add_output(body, NULL, APPLY(body, "ADD", x, x));
    x = tn_operator_result(loop, 0);
    x = APPLY(g, "ADD", x, APPLY(g, "VARIABLE_READ", total));
    tn_graph_add_output(g, NULL, x);
    tn_graph_add_operator(g, "VARIABLE_WRITE", OPERANDS(total, x));
    tn_model *model = finish(g, TN_OK, "");
    expect(tn_model_check_tosa(model, "1.0", NULL, NULL), TN_OK, "");
    expect_output(model, &(int32_t){7}, 2, &(int32_t){1 + 2 * 112});
    tn_model_free(model);
}

static tn_operator *start_argmax(tn_graph_builder **g)
{
    *g = start();
    return tn_graph_add_operator(*g, "ARGMAX",
                                 OPERANDS(tn_graph_add_input(*g, "x", TN_INT8, SIZES(2))));
}

TEST(the_first_mistake_is_reported_at_the_end)
{
    tn_graph_builder *g, *other = start();
    tn_operator *op = start_argmax(&g);
    tn_operator_set_int(op, "axes", 0);
    tn_operator_set_text(op, "nan_mode", "DROP");
    assert_null(tn_operator_result(op, 0));
    finish(g, TN_BAD_ARGUMENT, "(ARGMAX): it has no attribute \"axes\"");
    tn_operator_set_text(start_argmax(&g), "nan_mode", "DROP");
    finish(g, TN_BAD_ARGUMENT, "no value \"DROP\"");
    tn_operator_set_ints(start_argmax(&g), "axis", SIZES(0));
    finish(g, TN_BAD_ARGUMENT, "tn_operator_set_int");
    tn_operator_set_int(start_argmax(&g), "axis", 1);
    finish(g, TN_INVALID_MODEL, "axis");
    tn_operator_result(op = start_argmax(&g), 0);
    tn_operator_set_int(op, "axis", 0);
    finish(g, TN_BAD_ARGUMENT, "changed after");
    tn_operator_result(start_argmax(&g), 1);
    finish(g, TN_BAD_ARGUMENT, "no result 1");
    g = start();
    APPLY(g, "abs", number_input(g));
    finish(g, TN_BAD_ARGUMENT, "no operator \"abs\"");
    g = start();
    APPLY(g, "ABS", number_input(other));
    finish(g, TN_BAD_ARGUMENT, "another model");
    tn_graph_add_constant(other, TN_INT32, SIZES(2), &(int32_t){0}, 4);
    finish(other, TN_BAD_ARGUMENT, "takes 8");
    assert_null(APPLY(NULL, "ABS", NULL));
}

TEST(a_graph_with_stated_results_may_be_invalid)
{
    tn_graph_builder *g = start();
    tn_operator *op = tn_graph_add_operator(g, "ABS", OPERANDS(number_input(g)));
    tn_operator_declare_result(op, TN_INT32, SIZES(2));
    tn_graph_add_output(g, NULL, tn_operator_result(op, 0));
    tn_model *model, *again;
    expect(tn_graph_builder_finish(g, &model), TN_OK, "");
    assert_null(number_input(g));
    expect(tn_graph_builder_finish(g, &again), TN_BAD_ARGUMENT, "finished");
    tn_graph_builder_free(g);
    tn_program *program;
    expect(tn_model_check_tosa(model, NULL, NULL, NULL), TN_INVALID_MODEL, "[2]");
    expect(tn_model_compile(model, NULL, &program), TN_INVALID_MODEL, "[2]");
    tn_model_free(model);
}

TEST(any_allocation_may_fail)
{
    for (uint64_t i = 1;; i++) {
        tn_graph_builder *g;
        tn_model *model = NULL;
        tn_fail_allocation(i);
        tn_status status = tn_graph_builder_create(&g);
        add_layer(g);
        if (status == TN_OK)
            status = tn_graph_builder_finish(g, &model);
        tn_fail_allocation(0);
        tn_graph_builder_free(g);
        tn_model_free(model);
        if (status == TN_OK && i > 1)
            break;
        assert_int_equal(status, TN_NO_MEMORY);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_layer_is_made_checked_run_and_saved),
        cmocka_unit_test(saving_needs_the_open_sizes),
        cmocka_unit_test(loops_and_variables),
        cmocka_unit_test(the_first_mistake_is_reported_at_the_end),
        cmocka_unit_test(a_graph_with_stated_results_may_be_invalid),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
