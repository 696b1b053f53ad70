/* Every function of the per-operator interface, on values small enough to work out on paper. */
#include <math.h>
#include <string.h>

#include <tenon/tenon.h>
#include <tenon/tosa/operators.h>

#include "base/floats.h"
#include "base/memory.h"
#include "compat/operators/call.h"
#include "testing.h"

#define BOOL tosa_datatype_bool_t
#define I4 tosa_datatype_int4_t
#define I8 tosa_datatype_int8_t
#define U8 tosa_datatype_uint8_t
#define I16 tosa_datatype_int16_t
#define U16 tosa_datatype_uint16_t
#define I32 tosa_datatype_int32_t
#define I48 tosa_datatype_int48_t
#define F16 tosa_datatype_fp16_t
#define F32 tosa_datatype_fp32_t

#define LIST(...) ((int32_t[]){__VA_ARGS__})
#define DIMS(...) LIST(__VA_ARGS__), (int32_t)TN_COUNT_OF(LIST(__VA_ARGS__))
#define NUMBERS(...) (double[]){__VA_ARGS__}, TN_COUNT_OF(((double[]){__VA_ARGS__}))
#define TENSOR(type, dims, ...) tensor(type, dims, NUMBERS(__VA_ARGS__))
#define VECTOR(type, ...) vector(type, NUMBERS(__VA_ARGS__))
/* The output of the call in progress, and what it must hold afterwards. */
#define OUT(type, dims) (out = tensor(type, dims, NULL, 0))
#define GIVES(call, ...) gives(call, NUMBERS(__VA_ARGS__), __LINE__)

static tosa_tensor_t out;
static tn_arena arena;

/* Buffers start at odd addresses, since callers owe no alignment. */
static tosa_tensor_t tensor(tosa_datatype_t type, const int32_t *dims, int32_t rank,
                            const double *values, size_t count)
{
    tn_dtype dtype = tn_opcall_dtype(type);
    size_t size = tn_dtype_size(dtype);
    for (int32_t axis = 0; axis < rank; axis++)
        size *= (size_t)dims[axis];
    uint8_t *data = tn_arena_alloc(&arena, size + 1, 1);
    for (size_t i = 0; i < count; i++)
        tn_store_float(dtype, data, i, values[i]);
    memmove(data + 1, data, size);
    return (tosa_tensor_t){
        "t", tn_arena_copy(&arena, dims, (size_t)rank, sizeof *dims), rank, type, data + 1, size};
}

static tosa_tensor_t vector(tosa_datatype_t type, const double *values, size_t count)
{
    return tensor(type, DIMS((int32_t)count), values, count);
}

static void gives(tosa_status_t status, const double *wanted, size_t count, int line)
{
    if (status != tosa_status_valid)
        fail_msg("line %d: status %d: %s", line, status, tn_last_error());
    tn_dtype dtype = tn_opcall_dtype(out.data_type);
    assert_int_equal(out.size, count * tn_dtype_size(dtype));
    const void *aligned = tn_arena_copy(&arena, out.data, out.size, 1);
    for (size_t i = 0; i < count; i++) {
        double got = tn_load_float(dtype, aligned, i);
        if (!(fabs(got - wanted[i]) <= 1e-5))
            fail_msg("line %d: element %zu is %g, wanted %g", line, i, got, wanted[i]);
    }
}

static void refused(tosa_status_t status, tosa_status_t wanted, const char *words)
{
    if (status != wanted || !strstr(tn_last_error(), words))
        fail_msg("status %d (%s), wanted %d (%s)", status, tn_last_error(), wanted, words);
}

TEST(unary_operators)
{
    tosa_tensor_t x = VECTOR(F32, -1.5, 0.25), positive = VECTOR(F32, 4, 0.25);
    OUT(F32, DIMS(2));
    GIVES(tosa_run_erf(x, out, NULL), erf(-1.5), erf(0.25));
    GIVES(tosa_run_sigmoid(x, out, NULL), 1 / (1 + exp(1.5)), 1 / (1 + exp(-0.25)));
    GIVES(tosa_run_tanh(x, out, NULL), tanh(-1.5), tanh(0.25));
    GIVES(tosa_run_abs(x, out, NULL), 1.5, 0.25);
    GIVES(tosa_run_ceil(x, out, NULL), -1, 1);
    GIVES(tosa_run_floor(x, out, NULL), -2, 0);
    GIVES(tosa_run_exp(x, out, NULL), exp(-1.5), exp(0.25));
    GIVES(tosa_run_log(positive, out, NULL), log(4), log(0.25));
    GIVES(tosa_run_reciprocal(positive, out, NULL), 0.25, 4);
    GIVES(tosa_run_rsqrt(positive, out, NULL), 0.5, 2);
    GIVES(tosa_run_identity(x, out, NULL), -1.5, 0.25);
    GIVES(tosa_run_clamp(x, 7, 9, -1, 0.125f, out, NULL), -1, 0.125);
    OUT(I32, DIMS(2));
    GIVES(tosa_run_cast(VECTOR(F32, 2.5, -3.5), out, NULL), 2, -4);
    GIVES(tosa_run_bitwise_not(VECTOR(I32, 0, 5), out, NULL), -1, -6);
    GIVES(tosa_run_clz(VECTOR(I32, 0, 5), out, NULL), 32, 29);
    OUT(I8, DIMS(2));
    GIVES(tosa_run_clamp(VECTOR(I8, -100, 100), -5, 1000, 0, 0, out, NULL), -5, 100);
    GIVES(tosa_run_negate(VECTOR(I8, 10, -128), 3, 1, out, NULL), -6, 127);
    GIVES(tosa_run_logical_not(VECTOR(BOOL, 1, 0), OUT(BOOL, DIMS(2)), NULL), 0, 1);
}

TEST(binary_operators)
{
    tosa_tensor_t a = VECTOR(I32, 12, -7, 2), b = VECTOR(I32, 2);
    OUT(I32, DIMS(3));
    GIVES(tosa_run_add(a, b, out, NULL), 14, -5, 4);
    GIVES(tosa_run_sub(a, b, out, NULL), 10, -9, 0);
    GIVES(tosa_run_mul(a, b, 2, out, NULL), 6, -3, 1);
    GIVES(tosa_run_intdiv(a, b, out, NULL), 6, -3, 1);
    GIVES(tosa_run_maximum(a, b, out, NULL), 12, 2, 2);
    GIVES(tosa_run_minimum(a, b, out, NULL), 2, -7, 2);
    GIVES(tosa_run_bitwise_and(a, b, out, NULL), 0, 0, 2);
    GIVES(tosa_run_bitwise_or(a, b, out, NULL), 14, -5, 2);
    GIVES(tosa_run_bitwise_xor(a, b, out, NULL), 14, -5, 0);
    GIVES(tosa_run_arithmetic_right_shift(a, b, false, out, NULL), 3, -2, 0);
    GIVES(tosa_run_arithmetic_right_shift(a, b, true, out, NULL), 3, -2, 1);
    GIVES(tosa_run_logical_left_shift(a, b, out, NULL), 48, -28, 8);
    GIVES(tosa_run_logical_right_shift(a, b, out, NULL), 3, 0x3ffffffe, 0);
    GIVES(tosa_run_select(VECTOR(BOOL, 1, 0, 1), a, b, out, NULL), 12, 2, 2);
    OUT(BOOL, DIMS(3));
    GIVES(tosa_run_equal(a, b, out, NULL), 0, 0, 1);
    GIVES(tosa_run_greater(a, b, out, NULL), 1, 0, 0);
    GIVES(tosa_run_greater_equal(a, b, out, NULL), 1, 0, 1);
    tosa_tensor_t p = VECTOR(BOOL, 1, 1, 0), q = VECTOR(BOOL, 1, 0, 0);
    GIVES(tosa_run_logical_and(p, q, out, NULL), 1, 0, 0);
    GIVES(tosa_run_logical_or(p, q, out, NULL), 1, 1, 0);
    GIVES(tosa_run_logical_xor(p, q, out, NULL), 0, 1, 0);
    GIVES(tosa_run_pow(VECTOR(F32, 2, 9), VECTOR(F32, 3, 0.5), OUT(F32, DIMS(2)), NULL), 8, 3);
}

TEST(tables)
{
    int16_t table[513];
    for (int i = 0; i < 513; i++)
        table[i] = (int16_t)(127 - i);
    GIVES(tosa_run_table(VECTOR(I8, -128, 5), 256, table, OUT(I8, DIMS(2)), NULL), 127, -6);
    GIVES(tosa_run_table(VECTOR(I16, -32768, 64), 513, table, OUT(I32, DIMS(2)), NULL), 127 * 128,
          -129 * 128 - 64);
    refused(tosa_run_table(VECTOR(I16, 0, 0), 256, table, out, NULL), tosa_status_error, "513");
}

TEST(rescales)
{
    const int32_t half[] = {1 << 30, 1 << 29}, shifts[] = {31, 31}, none[] = {30};
    GIVES(tosa_run_rescale(VECTOR(I32, 101, 1000), OUT(I8, DIMS(2)), 0, -3, 1, half, 1, shifts,
                           true, true, false, false, false, NULL),
          48, 127);
    GIVES(tosa_run_rescale(VECTOR(I32, 100, 100), out, 0, 0, 2, half, 2, shifts, true, false, false,
                           false, true, NULL),
          50, 25);
    GIVES(tosa_run_rescale(VECTOR(I48, 80, -80), out, 0, 0, 1, LIST(1 << 14), 1, LIST(16), false,
                           false, false, false, false, NULL),
          20, -20);
    /* Unsigned by the type, and by the flag. */
    GIVES(tosa_run_rescale(VECTOR(U8, 255, 100), out, 200, 0, 1, half, 1, none, true, false, false,
                           false, false, NULL),
          55, -100);
    GIVES(tosa_run_rescale(VECTOR(I8, -1, 100), out, 200, 0, 1, half, 1, none, true, false, true,
                           false, false, NULL),
          55, -100);
    GIVES(tosa_run_rescale(VECTOR(I16, -5, 5), OUT(U16, DIMS(2)), 0, 32768, 1, half, 1, none, true,
                           false, false, true, false, NULL),
          32763, 32773);
    refused(tosa_run_rescale(VECTOR(I8, 1, 1), OUT(I8, DIMS(2)), 200, 0, 1, half, 1, none, true,
                             false, false, false, false, NULL),
            tosa_status_error, "int8 cannot hold");
    refused(tosa_run_rescale(VECTOR(I8, 1, 1), out, 0, 0, 1, half, 1, LIST(256 + 30), true, false,
                             false, false, false, NULL),
            tosa_status_unpredictable, "shift");
}

TEST(along_an_axis)
{
    tosa_tensor_t x = TENSOR(F32, DIMS(2, 2), 1, 5, 3, 2), b = TENSOR(BOOL, DIMS(2, 2), 1, 0, 1, 1);
    GIVES(tosa_run_argmax(x, 1, OUT(I32, DIMS(2)), NULL), 1, 0);
    OUT(F32, DIMS(1, 2));
    GIVES(tosa_run_reduce_max(x, 0, out, NULL), 3, 5);
    GIVES(tosa_run_reduce_min(x, 0, out, NULL), 1, 2);
    GIVES(tosa_run_reduce_sum(x, 0, out, NULL), 4, 7);
    GIVES(tosa_run_reduce_product(x, 0, out, NULL), 3, 10);
    OUT(BOOL, DIMS(2, 1));
    GIVES(tosa_run_reduce_all(b, 1, out, NULL), 0, 1);
    GIVES(tosa_run_reduce_any(b, 1, out, NULL), 1, 1);
    OUT(F32, DIMS(2, 2));
    GIVES(tosa_run_concat(x, 0, out, NULL), 1, 5, 3, 2);
    GIVES(tosa_run_reverse(x, 1, out, NULL), 5, 1, 2, 3);
    out = tensor(tosa_datatype_shape_t, LIST(0), 0, NULL, 0);
    GIVES(tosa_run_dim(TENSOR(I8, DIMS(2, 3), 0), 1, out, NULL), 3);
    refused(tosa_run_dim(x, 2, out, NULL), tosa_status_error, "axis");
}

TEST(moving_elements)
{
    tosa_tensor_t x = TENSOR(I32, DIMS(2, 2), 1, 2, 3, 4);
    GIVES(tosa_run_pad(x, TENSOR(I32, DIMS(2, 2), 0, 0, 1, 0), 9, 8, OUT(I32, DIMS(2, 3)), NULL), 9,
          1, 2, 9, 3, 4);
    GIVES(tosa_run_pad(VECTOR(F16, 1), VECTOR(tosa_datatype_shape_t, 0, 1), 9, 0.5f,
                       OUT(F16, DIMS(2)), NULL),
          1, 0.5);
    GIVES(tosa_run_reshape(x, VECTOR(I32, 1, -1), OUT(I32, DIMS(1, 4)), NULL), 1, 2, 3, 4);
    refused(tosa_run_reshape(x, VECTOR(I32, 4, 1), out, NULL), tosa_status_error, "[4, 1]");
    GIVES(tosa_run_slice(x, 2, LIST(0, 1), 2, LIST(2, 1), OUT(I32, DIMS(2, 1)), NULL), 2, 4);
    GIVES(tosa_run_tile(x, VECTOR(I32, 1, 2), OUT(I32, DIMS(2, 4)), NULL), 1, 2, 1, 2, 3, 4, 3, 4);
    GIVES(tosa_run_transpose(x, 2, LIST(1, 0), OUT(I32, DIMS(2, 2)), NULL), 1, 3, 2, 4);
    tosa_tensor_t rows = TENSOR(I8, DIMS(1, 3, 1), 7, 8, 9), at = TENSOR(I32, DIMS(1, 2), 2, 0);
    GIVES(tosa_run_gather(rows, at, OUT(I8, DIMS(1, 2, 1)), NULL), 9, 7);
    refused(tosa_run_gather(rows, TENSOR(I32, DIMS(1, 2), 3, 0), out, NULL),
            tosa_status_unpredictable, "");
    GIVES(tosa_run_scatter(rows, at, TENSOR(I8, DIMS(1, 2, 1), 1, 2), OUT(I8, DIMS(1, 3, 1)), NULL),
          2, 8, 1);
}

static const int32_t zeros[6], ones[] = {1, 1, 1};

TEST(pooling_and_resizing)
{
    tosa_tensor_t x = TENSOR(I8, DIMS(1, 2, 2, 1), 1, 3, 5, 11);
    OUT(I8, DIMS(1, 2, 1, 1));
    GIVES(tosa_run_avg_pool2d(x, LIST(1, 2), ones, zeros, tosa_acc_size_int32_t, 1, 10, out, NULL),
          11, 17);
    GIVES(tosa_run_max_pool2d(x, LIST(2, 2), ones, LIST(1, 0, 0, 0), 0, 0, out, NULL), 3, 11);
    tosa_tensor_t scale = VECTOR(I16, 1, 1, 2, 1), none = VECTOR(I16, 0, 0);
    GIVES(tosa_run_resize(x, scale, none, none, tosa_mode_nearest, OUT(I8, DIMS(1, 2, 3, 1)), NULL),
          1, 3, 3, 5, 11, 11);
    GIVES(tosa_run_resize(x, VECTOR(I32, 1, 1, 2, 1), none, none, tosa_mode_bilinear,
                          OUT(I32, DIMS(1, 2, 3, 1)), NULL),
          2, 4, 6, 10, 16, 22);
    refused(tosa_run_resize(x, scale, none, none, tosa_mode_unknown, out, NULL), tosa_status_error,
            "mode");
}

TEST(convolutions_and_products)
{
    tosa_tensor_t x = TENSOR(I8, DIMS(1, 1, 3, 1), 2, 3, 5), bias = VECTOR(I32, 100);
    tosa_tensor_t w = TENSOR(I8, DIMS(1, 1, 2, 1), 3, 12);
    OUT(I32, DIMS(1, 1, 2, 1));
    GIVES(tosa_run_conv2d(x, w, bias, zeros, ones, ones, 1, 2, false, out, NULL), 121, 142);
    GIVES(tosa_run_conv2d(x, TENSOR(I4, DIMS(1, 1, 2, 1), -1, 7), bias, LIST(0, 0, 1, 0), ones,
                          LIST(1, 2), 0, 0, false, out, NULL),
          121, 133);
    GIVES(tosa_run_depthwise_conv2d(x, TENSOR(I8, DIMS(1, 2, 1, 1), 3, 12), bias, zeros, ones, ones,
                                    1, 2, false, out, NULL),
          121, 142);
    GIVES(tosa_run_conv3d(TENSOR(I16, DIMS(1, 3, 1, 1, 1), 1, 2, 4),
                          TENSOR(I8, DIMS(1, 2, 1, 1, 1), 1, 10), VECTOR(I48, 1e10), zeros, ones,
                          ones, 0, 0, false, OUT(I48, DIMS(1, 2, 1, 1, 1)), NULL),
          1e10 + 21, 1e10 + 42);
    GIVES(tosa_run_transpose_conv2d(x, w, bias, LIST(0, 0, 0, -1), ones, LIST(1, 1, 3, 1), 1, 2,
                                    false, OUT(I32, DIMS(1, 1, 3, 1)), NULL),
          101, 112, 124);
    refused(tosa_run_transpose_conv2d(x, w, bias, LIST(0, 0, 0, -1), ones, LIST(1, 1, 4, 1), 1, 2,
                                      false, out, NULL),
            tosa_status_error, "out_shape");
    GIVES(tosa_run_fully_connected(TENSOR(I8, DIMS(1, 2), 2, 3),
                                   TENSOR(I8, DIMS(2, 2), 3, 12, 2, 3), bias, 1, 2,
                                   OUT(I32, DIMS(1, 2)), NULL),
          121, 102);
    /* 1.0 has no such widening; float16 could not hold the sum. */
    GIVES(tosa_run_fully_connected(TENSOR(F16, DIMS(1, 2), 2048, 1), TENSOR(F16, DIMS(1, 2), 1, 1),
                                   VECTOR(F32, 0.5), 0, 0, OUT(F32, DIMS(1, 1)), NULL),
          2049.5);
    GIVES(tosa_run_matmul(TENSOR(I8, DIMS(1, 1, 2), 2, 3), TENSOR(I8, DIMS(1, 2, 1), 3, 12), 1, 2,
                          OUT(I32, DIMS(1, 1, 1)), NULL),
          21);
}

TEST(a_small_buffer_is_an_error_and_nothing_is_written)
{
    for (int short_one = 0; short_one < 3; short_one++) {
        tosa_tensor_t t[] = {VECTOR(I32, 1, 2), VECTOR(I32, 1, 2), out = VECTOR(I32, 7, 7)};
        t[short_one].size--;
        refused(tosa_run_add(t[0], t[1], t[2], NULL), tosa_status_error, "too small");
        GIVES(tosa_status_valid, 7, 7);
    }
    tosa_tensor_t multiples = VECTOR(I32, 1);
    multiples.size = 3;
    refused(tosa_run_tile(out, multiples, out, NULL), tosa_status_error, "too small");
    tosa_tensor_t roomy = VECTOR(I32, -1, -2, -3);
    out = roomy;
    roomy.shape[0] = 2;
    GIVES(tosa_run_abs(roomy, roomy, NULL), 1, 2, -3);
}

TEST(bad_descriptions_are_errors)
{
    tosa_tensor_t good = VECTOR(F32, 1), bad[] = {good, good, good, good, good, good, good};
    bad[0].data = NULL;
    bad[1].shape = NULL;
    bad[2].num_dims = -1;
    bad[3].data_type = (tosa_datatype_t)50;
    bad[4].shape = LIST(0);
    bad[5].shape = LIST(-1);
    bad[6] = VECTOR(tosa_datatype_fp64_t, 1);
    for (size_t i = 0; i < TN_COUNT_OF(bad); i++) {
        assert_int_equal(tosa_run_pow(bad[i], good, good, NULL), tosa_status_error);
        assert_int_equal(tosa_run_pow(good, bad[i], good, NULL), tosa_status_error);
        assert_int_equal(tosa_run_pow(good, good, bad[i], NULL), tosa_status_error);
        assert_int_equal(tosa_run_pad(bad[i], bad[i], 0, 0, good, NULL), tosa_status_error);
        assert_int_equal(tosa_run_fully_connected(bad[i], good, good, 0, 0, good, NULL),
                         tosa_status_error);
    }
    refused(tosa_run_transpose(good, 1, NULL, good, NULL), tosa_status_error, "perms is NULL");
    refused(tosa_run_add(VECTOR(I8, 1), VECTOR(I8, 1), VECTOR(I8, 0), NULL), tosa_status_error,
            "int8");
    refused(tosa_run_mul(good, good, 1, good, NULL), tosa_status_unpredictable, "shift");
    refused(tosa_run_add(VECTOR(I32, INT32_MAX), VECTOR(I32, 1), VECTOR(I32, 0), NULL),
            tosa_status_unpredictable, "ADD");
}

TEST(levels_limit_rank_kernel_stride_and_scale)
{
    func_ctx_t eight_k = {{TOSA_LEVEL_EIGHTK}}, unlimited = {0};
    tosa_tensor_t deep = TENSOR(F32, DIMS(1, 1, 1, 1, 1, 1, 1), 1);
    assert_int_equal(tosa_run_abs(deep, deep, &unlimited), tosa_status_valid);
    refused(tosa_run_abs(deep, deep, &eight_k), tosa_status_unpredictable, "MAX_RANK");
    tosa_tensor_t x = TENSOR(F32, DIMS(1, 1, 1, 1), 1), none = VECTOR(I16, 0, 0);
    assert_int_equal(tosa_run_max_pool2d(x, ones, LIST(1, 8192), zeros, 0, 0, x, &eight_k), 0);
    refused(tosa_run_max_pool2d(x, ones, LIST(1, 8193), zeros, 0, 0, x, &eight_k),
            tosa_status_unpredictable, "MAX_STRIDE");
    refused(
        tosa_run_conv2d(x, x, VECTOR(F32, 0), zeros, ones, LIST(8193, 1), 0, 0, false, x, &eight_k),
        tosa_status_unpredictable, "MAX_KERNEL");
    refused(
        tosa_run_resize(x, VECTOR(I16, 65, 1, 1, 1), none, none, tosa_mode_nearest, x, &eight_k),
        tosa_status_unpredictable, "MAX_SCALE");
}

TEST(running_out_of_memory_is_an_error)
{
    tosa_tensor_t x = TENSOR(I8, DIMS(1, 2), 2, 3), bias = VECTOR(I32, 1);
    OUT(I32, DIMS(1, 1));
    uint64_t before = tn_allocation_count();
    assert_int_equal(tosa_run_fully_connected(x, x, bias, 0, 0, out, NULL), tosa_status_valid);
    for (uint64_t i = 1, count = tn_allocation_count() - before; i <= count; i++) {
        tn_fail_allocation(i);
        refused(tosa_run_fully_connected(x, x, bias, 0, 0, out, NULL), tosa_status_error, "memory");
    }
    tn_fail_allocation(0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unary_operators),
        cmocka_unit_test(binary_operators),
        cmocka_unit_test(tables),
        cmocka_unit_test(rescales),
        cmocka_unit_test(along_an_axis),
        cmocka_unit_test(moving_elements),
        cmocka_unit_test(pooling_and_resizing),
        cmocka_unit_test(convolutions_and_products),
        cmocka_unit_test(a_small_buffer_is_an_error_and_nothing_is_written),
        cmocka_unit_test(bad_descriptions_are_errors),
        cmocka_unit_test(levels_limit_rank_kernel_stride_and_scale),
        cmocka_unit_test(running_out_of_memory_is_an_error),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tn_arena_free(&arena);
    return failures;
}
