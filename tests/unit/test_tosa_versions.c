/* Random graphs go down to each writable version and back, and must give the same results. */
#include <math.h>
#include <string.h>

#include "base/floats.h"
#include "base/memory.h"
#include "builders/tosa/make.h"
#include "formats/tosa/writer.h"
#include "ir/rewrite.h"
#include "model/formats/tosa.h"
#include "testing.h"
#include "tosa/versions/version.h"

enum {
    GRAPHS = 150,
    STEPS = 5
};

/* Each step takes an int8 or float tensor of rank 4, and gives another of the same type. */
typedef struct maker {
    tn_builder b;
    test_random random;
} maker;

static int64_t pick(maker *m, int64_t low, int64_t high)
{
    return random_between(&m->random, low, high);
}

static void fill(test_random *random, const tn_value *like, void *data)
{
    for (size_t i = 0; i < tn_value_count(like); i++)
        tn_store_float(like->dtype, data, i,
                       tn_dtype_is_float(like->dtype) ? random_float(random, -1, 1)
                                                      : (double)random_between(random, -128, 127));
}

static tn_value *constant(maker *m, tn_dtype dtype, const tn_shape *shape)
{
    void *data;
    tn_value *value = tn_build_blank_constant(&m->b, dtype, shape, &data);
    assert_ok(m->b.status, m->b.err);
    fill(&m->random, value, data);
    return value;
}

static tn_value *zero_point(maker *m, tn_dtype dtype)
{
    return tn_make_ranked_int(&m->b, dtype, 1, dtype == TN_INT8 ? pick(m, -128, 127) : 0);
}

static tn_value *rescale(maker *m, tn_value *x, tn_dtype dtype, int shift, const char *flag)
{
    tn_builder *b = &m->b;
    bool per_channel = pick(m, 0, 1);
    int64_t multipliers[64], shifts[64], count = per_channel ? x->shape.dims[x->shape.rank - 1] : 1;
    for (int64_t c = 0; c < count; c++) {
        multipliers[c] = pick(m, 1 << 30, INT32_MAX);
        shifts[c] = shift + pick(m, 0, 1);
    }
    tn_node *node =
        tn_start_op(b, TN_TOSA_RESCALE,
                    TN_VALUES(x, tn_build_int_list(b, TN_INT32, multipliers, (size_t)count),
                              tn_build_int_list(b, TN_INT8, shifts, (size_t)count),
                              zero_point(m, x->dtype), zero_point(m, dtype)),
                    dtype);
    tn_set_int(b, &node->attrs, "scale32", true);
    tn_set_int(b, &node->attrs, "per_channel", per_channel);
    tn_set_int(b, &node->attrs, "rounding_mode", pick(m, 0, 1) ? TN_DOUBLE_ROUND : TN_SINGLE_ROUND);
    if (flag)
        tn_set_int(b, &node->attrs, flag, true);
    return tn_finish_op(b, node);
}

static tn_value *narrow(maker *m, tn_value *x, int shift)
{
    return x->dtype == TN_INT32 ? rescale(m, x, TN_INT8, shift, NULL) : x;
}

static tn_value *convolve(maker *m, tn_value *x)
{
    static const tn_tosa_id ids[] = {TN_TOSA_CONV2D, TN_TOSA_DEPTHWISE_CONV2D,
                                     TN_TOSA_TRANSPOSE_CONV2D};
    tn_builder *b = &m->b;
    tn_tosa_id id = ids[pick(m, 0, 2)];
    int64_t k = pick(m, 1, 3), channels = x->shape.dims[3], outputs = pick(m, 1, 4);
    tn_shape shape = TN_SHAPE_OF(outputs, k, k, channels);
    if (id == TN_TOSA_DEPTHWISE_CONV2D)
        shape = TN_SHAPE_OF(k, k, outputs = channels, 1);
    tn_dtype sum = x->dtype == TN_INT8 ? TN_INT32 : x->dtype;
    tn_value *weight = constant(m, x->dtype, &shape);
    tn_value *bias = constant(m, sum, &TN_SHAPE_OF(pick(m, 0, 3) ? outputs : 1));
    tn_node *node = tn_start_op(
        b, id, TN_VALUES(x, weight, bias, zero_point(m, x->dtype), zero_point(m, x->dtype)), sum);
    tn_set_int(b, &node->attrs, "acc_type", sum == TN_INT32 ? sum : TN_FLOAT32);
    if (id == TN_TOSA_TRANSPOSE_CONV2D) {
        tn_set_ints(b, &node->attrs, "stride", TN_INTS(pick(m, 1, 2), pick(m, 1, 2)));
        tn_set_ints(b, &node->attrs, "out_pad",
                    TN_INTS(pick(m, 1 - k, 2), pick(m, 0, 3), pick(m, 0, 1), pick(m, 1 - k, 1)));
    } else {
        int64_t dilation = pick(m, 1, 2), reach = (k - 1) * dilation;
        tn_set_ints(b, &node->attrs, "stride", TN_INTS(1, 1));
        tn_set_ints(b, &node->attrs, "dilation", TN_INTS(dilation, 1));
        tn_set_ints(b, &node->attrs, "pad", TN_INTS(reach, pick(m, 0, 1), pick(m, 0, 1), k - 1));
    }
    return narrow(m, tn_finish_op(b, node), 39);
}

static tn_value *pool(maker *m, tn_value *x)
{
    tn_builder *b = &m->b;
    tn_node *node =
        pick(m, 0, 1)
            ? tn_start_op(b, TN_TOSA_MAX_POOL2D, &x, 1, x->dtype)
            : tn_start_op(b, TN_TOSA_AVG_POOL2D,
                          TN_VALUES(x, zero_point(m, x->dtype), zero_point(m, x->dtype)), x->dtype);
    tn_set_ints(b, &node->attrs, "kernel", TN_INTS(2, 3));
    tn_set_ints(b, &node->attrs, "stride", TN_INTS(1, 1));
    tn_set_ints(b, &node->attrs, "pad", TN_INTS(1, pick(m, 0, 1), pick(m, 0, 2), 2));
    return tn_finish_op(b, node);
}

static tn_value *resize(maker *m, tn_value *x)
{
    tn_builder *b = &m->b;
    bool is_nearest = pick(m, 0, 1), widens = !is_nearest && x->dtype == TN_INT8;
    int64_t n = widens ? 4 : pick(m, 2, 6), scale[4], offsets[2], borders[2];
    for (size_t axis = 0; axis < 2; axis++) {
        int64_t d = pick(m, n / 2 + 1, n), end = (x->shape.dims[axis + 1] - 1) * n;
        scale[2 * axis] = n;
        scale[2 * axis + 1] = d;
        offsets[axis] = pick(m, -n / 2, 0);
        borders[axis] = -((end - offsets[axis]) % d);
    }
    tn_node *node =
        tn_start_op(b, TN_TOSA_RESIZE,
                    TN_VALUES(x, tn_make_shape(b, scale, 4), tn_make_shape(b, offsets, 2),
                              tn_make_shape(b, borders, 2)),
                    TN_DTYPE_NONE);
    tn_set_int(b, &node->attrs, "mode", is_nearest ? TN_RESIZE_NEAREST : TN_RESIZE_BILINEAR);
    return narrow(m, tn_finish_op(b, node), 35);
}

static tn_value *clamp(maker *m, tn_value *x)
{
    tn_node *node = tn_start_op(&m->b, TN_TOSA_CLAMP, &x, 1, x->dtype);
    if (x->dtype == TN_INT8) {
        tn_set_int(&m->b, &node->attrs, "min_val", pick(m, -128, -50));
        tn_set_int(&m->b, &node->attrs, "max_val", pick(m, 50, 127));
    } else {
        tn_set_float(&m->b, &node->attrs, "min_val", -0.5);
        tn_set_float(&m->b, &node->attrs, "max_val", 0.75);
    }
    return tn_finish_op(&m->b, node);
}

static tn_value *arithmetic(maker *m, tn_value *x)
{
    tn_builder *b = &m->b;
    x = tn_make_op(b, TN_TOSA_NEGATE,
                   TN_VALUES(x, zero_point(m, x->dtype), zero_point(m, x->dtype)));
    x = tn_make_mul(b, x, constant(m, x->dtype, &TN_SHAPE_OF(1, 1, 1, x->shape.dims[3])));
    if (x->dtype != TN_INT32)
        return x;
    x = tn_make_op(b, TN_TOSA_MUL,
                   TN_VALUES(x, x, tn_make_ranked_int(b, TN_INT8, 1, pick(m, 12, 14))));
    return tn_make_op(b, TN_TOSA_TABLE,
                      TN_VALUES(narrow(m, x, 38), constant(m, TN_INT8, &TN_SHAPE_OF(256))));
}

static tn_value *change_sign(maker *m, tn_value *x)
{
    if (x->dtype != TN_INT8)
        return tn_make_op(&m->b, TN_TOSA_TANH, &x, 1);
    return rescale(m, rescale(m, x, TN_INT8, 31, "output_unsigned"), TN_INT8, 31, "input_unsigned");
}

static tn_value *move(maker *m, tn_value *x)
{
    tn_builder *b = &m->b;
    tn_value *padding = tn_make_shape(b, TN_INTS(0, 0, pick(m, 0, 2), 1, 0, pick(m, 0, 1), 0, 0));
    x = tn_make_op(b, TN_TOSA_PAD, TN_VALUES(x, padding, constant(m, x->dtype, &TN_SHAPE_OF(1))));
    x = tn_make_op(b, TN_TOSA_TILE,
                   TN_VALUES(x, tn_make_shape(b, TN_INTS(1, 1, pick(m, 1, 2), 1))));
    tn_node *node = tn_start_op(b, TN_TOSA_TRANSPOSE, &x, 1, x->dtype);
    tn_set_ints(b, &node->attrs, "perms", TN_INTS(0, 2, 1, 3));
    return tn_finish_op(b, node);
}

/* 0.30 has these operators for four dimensions at most. */
static tn_value *go_through_rank_6(maker *m, tn_value *x)
{
    tn_builder *b = &m->b;
    tn_shape shape = x->shape;
    x = tn_make_reshape(
        b, x, &TN_SHAPE_OF(shape.dims[0], 1, 1, shape.dims[1], shape.dims[2], shape.dims[3]));
    tn_value *backwards = tn_make_along(b, TN_TOSA_REVERSE, &x, 1, 4);
    x = tn_make_along(b, TN_TOSA_CONCAT, TN_VALUES(x, backwards, x), 2);
    x = tn_make_slice_axis(b, x, 2, pick(m, 0, 1), 2);
    x = tn_make_along(b, pick(m, 0, 1) ? TN_TOSA_REDUCE_MAX : TN_TOSA_REDUCE_MIN, &x, 1, 2);
    return tn_make_reshape(b, x->dtype == TN_INT8 ? rescale(m, x, TN_INT8, 31, NULL) : x, &shape);
}

static tn_value *multiply_matrices(maker *m, tn_value *x)
{
    tn_builder *b = &m->b;
    tn_shape shape = x->shape;
    tn_value *rows =
        tn_make_reshape(b, x, &TN_SHAPE_OF(1, tn_shape_span(&shape, 0, 3), shape.dims[3]));
    tn_value *weight = constant(m, x->dtype, &TN_SHAPE_OF(1, shape.dims[3], shape.dims[3]));
    tn_node *node =
        tn_start_op(b, TN_TOSA_MATMUL,
                    TN_VALUES(rows, weight, zero_point(m, x->dtype), zero_point(m, x->dtype)),
                    x->dtype == TN_INT8 ? TN_INT32 : x->dtype);
    return tn_make_reshape(b, narrow(m, tn_finish_op(b, node), 38), &shape);
}

static tn_value *branch(maker *m, tn_value *x)
{
    tn_builder *b = &m->b;
    tn_graph *outer = b->graph, *arms[2];
    for (int i = 0; i < 2; i++) {
        arms[i] = tn_build_graph(b, "arm");
        tn_value *input = tn_build_value(b, x->dtype, &x->shape);
        tn_build_inputs(b, &input, 1);
        tn_build_outputs(b, TN_VALUES(i ? input : arithmetic(m, input)));
    }
    b->graph = outer;
    tn_value *condition = tn_make_ranked_int(b, TN_BOOL, (int)pick(m, 0, 2), pick(m, 0, 1));
    tn_value *result =
        tn_build_op(b, tn_tosa_op(TN_TOSA_COND_IF), TN_VALUES(condition, x), x->dtype, &x->shape);
    tn_set_graph(b, &result->producer->attrs, "then_graph", arms[0]);
    tn_set_graph(b, &result->producer->attrs, "else_graph", arms[1]);
    return result;
}

static tn_model *random_model(uint64_t seed, tn_dtype dtype)
{
    static tn_value *(*const steps[])(maker *, tn_value *) = {
        convolve,          convolve,          pool,  resize, clamp, arithmetic, change_sign, move,
        go_through_rank_6, multiply_matrices, branch};
    tn_error err;
    maker m = {.random = {seed}};
    tn_builder_init(&m.b, tn_module_create(), &err);
    tn_build_graph(&m.b, "main");
    tn_value *x = tn_build_value(&m.b, dtype,
                                 &TN_SHAPE_OF(pick(&m, 1, 2), pick(&m, 2, 4), 3, pick(&m, 1, 4)));
    tn_value *outputs[STEPS];
    tn_build_inputs(&m.b, &x, 1);
    for (int i = 0; i < STEPS; i++) {
        outputs[i] = x = steps[pick(&m, 0, TN_COUNT_OF(steps) - 1)](&m, x);
        assert_ok(m.b.status, &err);
    }
    tn_build_outputs(&m.b, outputs, STEPS);
    tn_model *model;
    assert_ok(tn_model_adopt(m.b.module, &model, &err), &err);
    return model;
}

static void run(const tn_model *model, const void *input, tn_arena *arena, void *outputs[STEPS])
{
    tn_error err;
    tn_program *program;
    tn_context *context;
    const tn_graph *graph = tn_model_graph(model);
    assert_int_equal(graph->output_count, STEPS);
    for (int i = 0; i < STEPS; i++)
        outputs[i] = tn_arena_alloc(arena, tn_value_bytes(graph->outputs[i]), 1);
    assert_ok(
        tn_program_compile(model, &(tn_options){.engine = TN_ENGINE_REFERENCE}, &program, &err),
        &err);
    assert_ok(tn_context_open(program, &context, &err), &err);
    assert_ok(tn_context_execute(context, &input, outputs, NULL, &err), &err);
    tn_context_free(context);
    tn_program_free(program);
}

/* Floats may differ where RESIZE steps in float32, and where a sum is rounded once less. */
static void assert_same_results(const tn_model *model, tn_bytes file, uint64_t seed)
{
    tn_error err;
    tn_model *back;
    assert_ok(tn_model_open_bytes(file, NULL, NULL, &back, &err), &err);
    const tn_graph *graph = tn_model_graph(model);
    tn_arena arena = {0};
    void *input = tn_arena_alloc(&arena, tn_value_bytes(graph->inputs[0]), 1), *want[STEPS],
         *got[STEPS];
    fill(&(test_random){seed}, graph->inputs[0], input);
    run(model, input, &arena, want);
    run(back, input, &arena, got);
    for (int k = 0; k < STEPS; k++) {
        const tn_value *output = graph->outputs[k], *twin = tn_model_graph(back)->outputs[k];
        assert_true(twin->dtype == output->dtype && tn_shape_equal(&twin->shape, &output->shape));
        double tolerance = output->dtype == TN_FLOAT32   ? 1e-5
                           : output->dtype == TN_FLOAT16 ? 1e-2
                                                         : 0;
        for (size_t i = 0; i < tn_value_count(output); i++) {
            double a = tn_load_float(output->dtype, got[k], i),
                   b = tn_load_float(output->dtype, want[k], i);
            if (!(fabs(a - b) <= tolerance * (1 + fabs(b))))
                fail_msg("seed %d, as %s: element %zu of output %d is %g, wanted %g", (int)seed,
                         back->version, i, k, a, b);
        }
    }
    tn_arena_free(&arena);
    tn_model_free(back);
}

static tn_status write_as(const char *format, const tn_model *model, tn_buffer *file, tn_error *err)
{
    return tn_write_tosa_model(&(tn_format){format}, model, &(tn_write_options){.exact = true},
                               file, err);
}

static void round_trips(const char *format, bool has_float16)
{
    static const tn_dtype dtypes[] = {TN_INT8, TN_FLOAT32, TN_INT8, TN_FLOAT16};
    for (uint64_t seed = 0; seed < GRAPHS; seed++) {
        tn_error err;
        tn_buffer file = {0};
        tn_model *model = random_model(seed, dtypes[seed % (has_float16 ? 4 : 3)]);
        assert_ok(write_as(format, model, &file, &err), &err);
        assert_same_results(model, tn_buffer_bytes(&file), seed);
        tn_buffer_free(&file);
        tn_model_free(model);
    }
}

TEST(down_to_0_30_and_back)
{
    round_trips("tosa-0.30", false);
}

TEST(down_to_0_80_and_back)
{
    round_trips("tosa-0.80", true);
}

TEST(through_1_0_and_1_1)
{
    round_trips("tosa", true);
    round_trips("tosa-1.1", true);
}

TEST(a_type_that_the_version_lacks_is_refused_at_its_node)
{
    tn_error err;
    tn_buffer file = {0};
    tn_model *model = random_model(1, TN_FLOAT16);
    assert_fails(write_as("tosa-0.30", model, &file, &err), &err, TN_UNSUPPORTED,
                 "TOSA 0.30 has no type float16");
    tn_buffer_free(&file);
    tn_model_free(model);
}

TEST(large_constants_go_beyond_the_flatbuffer)
{
    tn_error err;
    maker m = {.random = {7}};
    tn_builder_init(&m.b, tn_module_create(), &err);
    tn_build_graph(&m.b, "main");
    tn_value *constants[] = {constant(&m, TN_INT48, &TN_SHAPE_OF(301)),
                             constant(&m, TN_INT8, &TN_SHAPE_OF(3)),
                             constant(&m, TN_FLOAT32, &TN_SHAPE_OF(500))};
    tn_build_outputs(&m.b, constants, TN_COUNT_OF(constants));
    tn_buffer file = {0};
    assert_ok(
        tn_write_tosa(m.b.module, &(tn_tosa_write_options){TN_V1_0, .most_inline = 1}, &file, &err),
        &err);
    assert_memory_equal(file.data + file.size - 2000, constants[2]->data, 2000);

    tn_model *back;
    assert_ok(tn_model_open_bytes(tn_buffer_bytes(&file), NULL, NULL, &back, &err), &err);
    for (size_t i = 0; i < TN_COUNT_OF(constants); i++)
        assert_memory_equal(tn_model_graph(back)->outputs[i]->data, constants[i]->data,
                            tn_value_bytes(constants[i]));
    tn_model_free(back);
    file.size--;
    assert_fails(tn_model_open_bytes(tn_buffer_bytes(&file), NULL, NULL, &back, &err), &err,
                 TN_BAD_FILE, "truncated");
    tn_buffer_free(&file);
    tn_module_free(m.b.module);
}

static tn_status write_and_read(const tn_model *model, tn_error *err)
{
    tn_buffer file = {0};
    tn_model *back = NULL;
    tn_status status = write_as("tosa-0.30", model, &file, err);
    if (status == TN_OK)
        status = tn_model_open_bytes(tn_buffer_bytes(&file), NULL, NULL, &back, err);
    tn_model_free(back);
    tn_buffer_free(&file);
    return status;
}

TEST(every_failed_allocation_is_an_error)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        tn_error err;
        tn_model *model = random_model(seed, TN_INT8);
        uint64_t before = tn_allocation_count();
        assert_ok(write_and_read(model, &err), &err);
        for (uint64_t n = tn_allocation_count() - before; n > 0; n--) {
            tn_fail_allocation(n);
            assert_int_equal(write_and_read(model, &err), TN_NO_MEMORY);
        }
        tn_model_free(model);
    }
}

/* The sanitizers are the judge. What opens goes on to be checked and written again. */
TEST(damaged_files_of_each_version_end_in_a_status)
{
    static const char *const formats[] = {"tosa-0.30", "tosa-0.80", "tosa"};
    size_t opened = 0, refused = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        tn_error err;
        tn_buffer file = {0};
        test_random random = {seed};
        tn_model *model = random_model(seed, seed % 2 ? TN_INT8 : TN_FLOAT32), *back;
        assert_ok(write_as(formats[seed % 3], model, &file, &err), &err);
        for (int round = 0; round < 100; round++) {
            char *byte = file.data + random_between(&random, 0, (int64_t)file.size - 1),
                 old = *byte;
            *byte =
                (char)(round % 2 ? random_between(&random, -128, 127) : old ^ 1 << round / 2 % 3);
            tn_buffer again = {0};
            if (tn_model_open_bytes(tn_buffer_bytes(&file), NULL, NULL, &back, &err) == TN_OK &&
                write_as(formats[round % 3], back, &again, &err) == TN_OK)
                opened++;
            else
                refused += err.message[0] != '\0';
            tn_model_free(back);
            tn_buffer_free(&again);
            *byte = old;
        }
        tn_buffer_free(&file);
        tn_model_free(model);
    }
    assert_true(opened > 0 && refused > 0);
    assert_int_equal(opened + refused, 6000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(down_to_0_30_and_back),
        cmocka_unit_test(down_to_0_80_and_back),
        cmocka_unit_test(through_1_0_and_1_1),
        cmocka_unit_test(a_type_that_the_version_lacks_is_refused_at_its_node),
        cmocka_unit_test(large_constants_go_beyond_the_flatbuffer),
        cmocka_unit_test(every_failed_allocation_is_an_error),
        cmocka_unit_test(damaged_files_of_each_version_end_in_a_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
