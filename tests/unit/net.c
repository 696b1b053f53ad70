#include "net.h"

#include <math.h>
#include <string.h>

void fill(net *n, const tn_value *value, void *data)
{
    for (size_t i = 0; i < tn_value_count(value); i++) {
        if (value->dtype == TN_FLOAT32)
            ((float *)data)[i] = random_float(&n->random, -1, 1);
        else
            tn_store_int(value->dtype, data, i,
                         random_between(&n->random, -128, 127) *
                             (value->dtype == TN_INT16 ? 255 : 1));
    }
}

void begin(net *n, const char *input)
{
    *n = (net){0};
    sketch_begin(&n->s);
    n->s.b.module->wraps = true;
    n->last = n->input = sketch_value(&n->s, input, NULL);
}

tn_value *given(net *n, const char *text)
{
    return sketch_constant(&n->s, text);
}

tn_value *drawn(net *n, const char *text)
{
    tn_value *value = sketch_constant(&n->s, text);
    fill(n, value, (void *)value->data);
    return value;
}

tn_attrs *start(net *n, tn_tosa_id id, tn_value *const *inputs, size_t count, tn_dtype dtype)
{
    n->last = tn_build_op(&n->s.b, tn_tosa_op(id), inputs, count, dtype, &(tn_shape){0});
    tn_set_int(&n->s.b, &n->last->producer->attrs, "nan_mode", TN_NAN_PROPAGATE);
    return &n->last->producer->attrs;
}

tn_value *end(net *n)
{
    tn_tosa_infer(&n->s.b, n->last->producer);
    assert_ok(n->s.b.status, &n->s.err);
    return n->last;
}

tn_value *apply(net *n, tn_tosa_id id, tn_value *const *inputs, size_t count)
{
    start(n, id, inputs, count, TN_DTYPE_NONE);
    return end(n);
}

tn_value *multiply(net *n, tn_value *a, tn_value *b)
{
    return apply(n, TN_TOSA_MUL, TN_VALUES(a, b, given(n, "int8[1] 0")));
}

tn_value *transpose(net *n, tn_value *x, const int64_t *perms, size_t rank)
{
    tn_set_ints(&n->s.b, start(n, TN_TOSA_TRANSPOSE, &x, 1, x->dtype), "perms", perms, rank);
    return end(n);
}

tn_value *convolve(net *n, tn_tosa_id id, const char *filter, int64_t pad, int64_t stride)
{
    tn_builder *b = &n->s.b;
    tn_value *x = n->last, *weights = drawn(n, filter);
    tn_dtype sum = x->dtype == TN_INT8 ? TN_INT32 : x->dtype == TN_INT16 ? TN_INT48 : TN_FLOAT32;
    int64_t channels = weights->shape.dims[id == TN_TOSA_DEPTHWISE_CONV2D ? 2 : 0];
    size_t axes = (size_t)x->shape.rank - 2;
    void *data;
    tn_value *bias = tn_build_blank_constant(b, sum, &TN_SHAPE_OF(channels), &data);
    fill(n, bias, data);
    tn_value *zeros[2];
    for (int i = 0; i < 2; i++) {
        zeros[i] =
            tn_build_blank_constant(b, i ? weights->dtype : x->dtype, &TN_SHAPE_OF(1), &data);
        *(int8_t *)data = (int8_t)(x->dtype == TN_INT8 ? 3 + i : 0);
    }
    tn_attrs *attrs = start(n, id, TN_VALUES(x, weights, bias, zeros[0], zeros[1]), sum);
    tn_set_ints(b, attrs, id == TN_TOSA_TRANSPOSE_CONV2D ? "out_pad" : "pad",
                (int64_t[]){pad, pad, pad, pad, pad, pad}, 2 * axes);
    tn_set_ints(b, attrs, "stride", (int64_t[]){stride, stride, stride}, axes);
    tn_set_ints(b, attrs, "dilation", (int64_t[]){1, 1, 1}, axes);
    tn_set_int(b, attrs, "acc_type", sum);
    return end(n);
}

tn_value *rescale_channels(net *n, int64_t live)
{
    tn_builder *b = &n->s.b;
    bool wide = n->last->dtype == TN_INT48;
    size_t channels = (size_t)n->last->shape.dims[n->last->shape.rank - 1];
    int64_t multipliers[64], shifts[64];
    for (size_t i = 0; i < channels; i++) {
        multipliers[i] = i % (size_t)live
                             ? 0
                             : random_between(&n->random, 1 << 30, INT32_MAX) >> (wide ? 16 : 0);
        shifts[i] = wide ? 24 : 40;
    }
    tn_attrs *attrs = start(
        n, TN_TOSA_RESCALE,
        TN_VALUES(n->last, tn_build_int_list(b, wide ? TN_INT16 : TN_INT32, multipliers, channels),
                  tn_build_int_list(b, TN_INT8, shifts, channels),
                  given(n, wide ? "int48[1] 0" : "int32[1] 0"),
                  given(n, wide ? "int16[1] 0" : "int8[1] 3")),
        wide ? TN_INT16 : TN_INT8);
    tn_set_int(b, attrs, "scale32", !wide);
    tn_set_int(b, attrs, "per_channel", true);
    tn_set_int(b, attrs, "rounding_mode", wide ? TN_SINGLE_ROUND : TN_DOUBLE_ROUND);
    return end(n);
}

bool runs_right(net *n, tn_executor *executor)
{
    tn_error err;
    memset(n->got, 0x55, tn_value_bytes(n->last));
    if (tn_executor_run(executor, (const void *[]){n->feed}, &n->got, NULL, &err) != TN_OK)
        return false;
    if (n->last->dtype != TN_FLOAT32)
        return memcmp(n->got, n->wanted, tn_value_bytes(n->last)) == 0;
    const float *got = n->got, *wanted = n->wanted;
    float largest = 0, worst = 0;
    for (size_t i = 0; i < tn_value_count(n->last); i++) {
        largest = fmaxf(largest, fabsf(wanted[i]));
        worst = isnan(got[i]) ? INFINITY : fmaxf(worst, fabsf(got[i] - wanted[i]));
    }
    return worst <= 2e-5F * largest;
}

static void run_on_threads(net *n, int threads)
{
    tn_error err;
    tn_executor *executor;
    assert_ok(tn_executor_create(n->plan, threads, &executor, &err), &err);
    assert_true(runs_right(n, executor));
    tn_executor_free(executor);
}

void compare_with_reference(net *n)
{
    tn_builder *b = &n->s.b;
    tn_error err;
    tn_build_inputs(b, &n->input, 1);
    tn_build_outputs(b, &n->last, 1);
    n->feed = tn_build_array(b, tn_value_bytes(n->input), 1);
    n->wanted = tn_build_array(b, tn_value_bytes(n->last), 1);
    n->got = tn_build_array(b, tn_value_bytes(n->last), 1);
    fill(n, n->input, n->feed);
    tn_interpreter *interpreter;
    assert_ok(tn_tosa_check(b->module, NULL, NULL, &err), &err);
    assert_ok(tn_interpreter_create(b->module, NULL, &interpreter, &err), &err);
    assert_ok(tn_interpreter_run(interpreter, (const void *[]){n->feed}, &n->wanted, &err), &err);
    tn_interpreter_free(interpreter);

    assert_ok(tn_plan_create(b->module, NULL, &n->plan, &err), &err);
    run_on_threads(n, 3);
    if (n->plan->most_threads == 1 || n->last->dtype != TN_FLOAT32)
        return;
    size_t bytes = tn_value_bytes(n->last);
    const void *shared = memcpy(tn_build_array(b, bytes, 1), n->got, bytes);
    run_on_threads(n, 1);
    assert_memory_equal(n->got, shared, bytes);
}

void expect_steps(net *n, const char *kernels)
{
    compare_with_reference(n);
    tn_buffer names = {0};
    for (size_t i = 0; i < n->plan->entry->step_count; i++) {
        const tn_step *step = &n->plan->entry->steps[i];
        tn_buffer_printf(&names, "%s%s", i ? " " : "",
                         step->kind == TN_STEP_KERNEL ? tn_kernel_name(step->kernel) : "other");
    }
    assert_string_equal(tn_buffer_text(&names), kernels);
    tn_buffer_free(&names);
}

void finish(net *n)
{
    tn_plan_free(n->plan);
    sketch_end(&n->s);
}
