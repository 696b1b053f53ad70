/* What the planner makes of particular graphs, and that the results stay the reference's. */
#include "net.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(a_channels_first_network_has_no_copy_between_its_layers)
{
    net n;
    begin(&n, "float32[1,16,9,10]");
    tn_value *shortcut = NULL;
    for (int layer = 0; layer < 3; layer++) {
        if (layer > 0)
            apply(&n, TN_TOSA_PAD,
                  TN_VALUES(n.last, given(&n, "shape[8] 0 0 0 0 1 1 1 1"),
                            given(&n, "float32[1] 0")));
        transpose(&n, n.last, TN_INTS(0, 2, 3, 1));
        convolve(&n, TN_TOSA_CONV2D, "float32[16,3,3,16]", layer == 0, 1);
        transpose(&n, n.last, TN_INTS(0, 3, 1, 2));
        multiply(&n, n.last, drawn(&n, "float32[1,16,1,1]"));
        apply(&n, TN_TOSA_ADD, TN_VALUES(n.last, drawn(&n, "float32[1,16,1,1]")));
        shortcut = shortcut ? apply(&n, TN_TOSA_ADD, TN_VALUES(shortcut, n.last)) : n.last;
    }
    expect_steps(&n, "copy conv_f32 conv_f32 conv_f32 copy");
    finish(&n);
}

/* The specification's two limits on a dot product's error, where `local_bound` is false. */
static void expect_tosa_precision(const net *n)
{
    const tn_node *conv = n->last->producer;
    size_t channels = tn_value_count(conv->inputs[2]), count = tn_value_count(n->last);
    size_t depth = tn_value_count(conv->inputs[1]) / channels;
    const float *weights = conv->inputs[1]->data, *bias = conv->inputs[2]->data;
    double largest_input = 0, squares = 0;
    for (size_t i = 0; i < tn_value_count(n->input); i++)
        largest_input = fmax(largest_input, fabsf(((const float *)n->feed)[i]));
    for (size_t channel = 0; channel < channels; channel++) {
        double bound = fabsf(bias[channel]);
        for (size_t k = 0; k < depth; k++)
            bound += largest_input * fabsf(weights[channel * depth + k]);
        for (size_t i = channel; i < count; i += channels) {
            double error =
                (((const float *)n->got)[i] - ((const float *)n->wanted)[i]) / ldexp(bound, -24);
            assert_true(fabs(error) <= 2.0 * (double)(depth + 1));
            squares += error * error;
        }
    }
    assert_true(squares <= 1.6 * (double)((depth + 1) * count));
}

TEST(float_winograd_keeps_within_tosas_bound_and_heeds_local_bound)
{
    for (int local_bound = 0; local_bound < 2; local_bound++) {
        net n;
        begin(&n, "float32[1,24,24,8]"); /* the bound is tightest for the shortest sums */
        convolve(&n, TN_TOSA_CONV2D, "float32[32,3,3,8]", 1, 1);
        tn_set_int(&n.s.b, &n.last->producer->attrs, "local_bound", local_bound);
        expect_steps(&n, "conv_f32");
        expect_tosa_precision(&n);
        bool winograd = strstr(n.plan->entry->steps[0].job.name, "winograd4");
        assert_int_equal(winograd, !local_bound && n.plan->isa != TN_ISA_PORTABLE);
        finish(&n);
    }
}

TEST(dense_pieces_are_computed_inside_their_concatenation)
{
    net n;
    begin(&n, "int8[1,4,4,8]");
    tn_value *heads[2];
    for (int i = 0; i < 2; i++) {
        n.last = n.input;
        convolve(&n, TN_TOSA_CONV2D, i ? "int8[12,1,1,8]" : "int8[4,1,1,8]", 0, 1);
        heads[i] = apply(&n, TN_TOSA_RESHAPE,
                         TN_VALUES(rescale_channels(&n, 1),
                                   given(&n, i ? "shape[3] 1 48 4" : "shape[3] 1 16 4")));
    }
    tn_set_int(&n.s.b, start(&n, TN_TOSA_CONCAT, heads, 2, TN_INT8), "axis", 1);
    end(&n);
    expect_steps(&n, "conv_s8 conv_s8");
    finish(&n);
}

TEST(prelu_joins_its_convolution)
{
    net n;
    begin(&n, "float32[1,5,5,20]");
    tn_value *x = convolve(&n, TN_TOSA_DEPTHWISE_CONV2D, "float32[3,3,20,1]", 1, 2);
    tn_value *sloped = multiply(&n, x, drawn(&n, "float32[1,1,1,20]"));
    tn_value *negative = apply(&n, TN_TOSA_GREATER, TN_VALUES(given(&n, "float32[1,1,1,1] 0"), x));
    apply(&n, TN_TOSA_SELECT, TN_VALUES(negative, sloped, x));
    expect_steps(&n, "depthwise_f32");
    finish(&n);
}

static tn_value *clamp_floats(net *n, tn_value *x, double low, double high)
{
    tn_attrs *attrs = start(n, TN_TOSA_CLAMP, &x, 1, TN_FLOAT32);
    tn_set_float(&n->s.b, attrs, "min_val", low);
    tn_set_float(&n->s.b, attrs, "max_val", high);
    return end(n);
}

static tn_value *negate(net *n, tn_value *x)
{
    tn_value *zero = given(n, "float32[1] 0");
    return apply(n, TN_TOSA_NEGATE, TN_VALUES(x, zero, zero));
}

TEST(so_do_its_other_spellings)
{
    for (int spelling = 0; spelling < 5; spelling++) {
        net n;
        begin(&n, "float32[1,5,5,8]");
        convolve(&n, TN_TOSA_CONV2D, "float32[20,1,1,8]", 0, 1);
        tn_value *x = clamp_floats(&n, n.last, -FLT_MAX, FLT_MAX);
        if (spelling == 0) {
            multiply(&n, x, given(&n, "float32[1,1,1,1] 0.1"));
            apply(&n, TN_TOSA_MAXIMUM, TN_VALUES(x, n.last));
        } else {
            tn_value *above = clamp_floats(&n, x, 0, INFINITY);
            if (spelling == 1)
                clamp_floats(&n, x, -INFINITY, 0);
            else
                clamp_floats(&n, spelling == 4 ? x : negate(&n, x), 0, INFINITY);
            multiply(&n, drawn(&n, "float32[1,1,1,20]"),
                     spelling == 2 ? negate(&n, n.last) : n.last);
            clamp_floats(&n, apply(&n, TN_TOSA_ADD, TN_VALUES(above, n.last)), -FLT_MAX, FLT_MAX);
        }
        expect_steps(&n, spelling == 4 ? "conv_f32 map_float" : "conv_f32");
        finish(&n);
    }
}

TEST(a_bias_and_a_residual_join_their_layer_past_reshapes)
{
    net n;
    begin(&n, "float32[3,5,16]");
    apply(&n, TN_TOSA_RESHAPE, TN_VALUES(n.last, given(&n, "shape[4] 15 1 1 16")));
    convolve(&n, TN_TOSA_CONV2D, "float32[16,1,1,16]", 0, 1);
    apply(&n, TN_TOSA_RESHAPE, TN_VALUES(n.last, given(&n, "shape[2] 15 16")));
    apply(&n, TN_TOSA_ADD, TN_VALUES(n.last, drawn(&n, "float32[1,16]")));
    apply(&n, TN_TOSA_RESHAPE, TN_VALUES(n.last, given(&n, "shape[3] 3 5 16")));
    apply(&n, TN_TOSA_ADD, TN_VALUES(n.input, n.last));
    expect_steps(&n, "conv_f32");
    finish(&n);
}

TEST(transposes_meet_across_a_reshape_that_keeps_neighbours_together)
{
    static const char *const shapes[] = {"shape[3] 6 20 1", "shape[3] 2 3 20", "shape[3] 24 5 1",
                                         "shape[3] 4 6 5"};
    for (size_t i = 0; i < TN_COUNT_OF(shapes); i++) {
        net n;
        begin(&n, "float32[4,5,6]");
        transpose(&n, n.last, TN_INTS(2, 0, 1));
        apply(&n, TN_TOSA_RESHAPE, TN_VALUES(n.last, given(&n, shapes[i])));
        transpose(&n, n.last, TN_INTS(2, 1, 0));
        apply(&n, TN_TOSA_ABS, &n.last, 1);
        compare_with_reference(&n);
        size_t copies = 0;
        for (size_t s = 0; s < n.plan->entry->step_count; s++)
            copies += n.plan->entry->steps[s].kernel == TN_KERNEL_COPY;
        assert_int_equal(copies, i == 0 ? 0 : i == 1 ? 1 : 2);
        finish(&n);
    }
}

TEST(a_few_long_filters_are_dot_products)
{
    static const char *const filters[] = {"float32[1,1,1,101]", "float32[7,1,1,101]"};
    for (size_t i = 0; i < TN_COUNT_OF(filters); i++) {
        net n;
        begin(&n, "float32[1,1,1,101]");
        convolve(&n, TN_TOSA_CONV2D, filters[i], 0, 1);
        clamp_floats(&n, multiply(&n, n.last, given(&n, "float32[1,1,1,1] 0.3")), -0.5, 6);
        expect_steps(&n, "conv_f32");
        assert_true(n.plan->isa == TN_ISA_PORTABLE ||
                    strstr(n.plan->entry->steps[0].job.name, "dots"));
        finish(&n);
    }
}

TEST(constant_channels_are_not_computed)
{
    net n;
    begin(&n, "int8[1,6,6,8]");
    convolve(&n, TN_TOSA_CONV2D, "int8[64,1,1,8]", 0, 1);
    rescale_channels(&n, 5);
    convolve(&n, TN_TOSA_DEPTHWISE_CONV2D, "int8[3,3,64,1]", 1, 1);
    rescale_channels(&n, 1);
    convolve(&n, TN_TOSA_CONV2D, "int8[48,1,1,64]", 0, 1);
    rescale_channels(&n, 2);
    convolve(&n, TN_TOSA_CONV2D, "int8[5,3,3,48]", 1, 1);
    expect_steps(&n, "conv_s8 depthwise_s8 conv_s8 conv_s8");
    assert_int_equal(n.plan->entry->steps[1].multiply_adds, 36 * 9 * 16);
    assert_int_equal(n.plan->entry->steps[2].multiply_adds, 36 * 16 * 32);
    finish(&n);
}

TEST(a_layer_that_takes_in_a_reshape_of_its_channels_writes_them_densely)
{
    net n;
    begin(&n, "int8[1,6,6,8]");
    convolve(&n, TN_TOSA_CONV2D, "int8[64,1,1,8]", 0, 1);
    rescale_channels(&n, 1);
    apply(&n, TN_TOSA_RESHAPE, TN_VALUES(n.last, given(&n, "shape[4] 1 6 12 32")));
    tn_attrs *relu = start(&n, TN_TOSA_CLAMP, TN_VALUES(n.last), TN_INT8);
    tn_set_int(&n.s.b, relu, "min_val", 3);
    tn_set_int(&n.s.b, relu, "max_val", 127);
    end(&n);
    convolve(&n, TN_TOSA_DEPTHWISE_CONV2D, "int8[3,3,32,1]", 1, 1);
    expect_steps(&n, "conv_s8 depthwise_s8");
    finish(&n);
}

TEST(transposed_convolutions_take_the_convolution_kernels)
{
    for (int stride = 2; stride <= 4; stride++) {
        for (int pad = -2; pad <= 2; pad++) {
            net n;
            begin(&n, "int8[2,4,5,3]");
            convolve(&n, TN_TOSA_TRANSPOSE_CONV2D, "int8[6,3,4,3]", pad, stride);
            rescale_channels(&n, 1);
            expect_steps(&n, "conv_s8 copy copy");
            finish(&n);
        }
    }
}

TEST(three_dimensional_convolutions_do_too)
{
    net n;
    begin(&n, "int8[2,5,5,7,3]");
    convolve(&n, TN_TOSA_CONV3D, "int8[6,3,3,3,3]", 1, 2);
    rescale_channels(&n, 1);
    expect_steps(&n, "copy copy copy gather copy conv_s8");
    finish(&n);
}

TEST(int16_layers_take_int32_sums_only_where_those_cannot_overflow)
{
    net n;
    begin(&n, "int16[1,4,4,20]");
    convolve(&n, TN_TOSA_CONV2D, "int8[20,3,3,20]", 1, 1);
    rescale_channels(&n, 1);
    convolve(&n, TN_TOSA_DEPTHWISE_CONV2D, "int8[3,3,20,1]", 1, 1);
    expect_steps(&n, "conv_s8 depthwise_s8 map_int");
    finish(&n);

    begin(&n, "int16[1,1,1,4000]");
    convolve(&n, TN_TOSA_CONV2D, "int8[2,1,1,4000]", 0, 1);
    tn_error err;
    tn_build_inputs(&n.s.b, &n.input, 1);
    tn_build_outputs(&n.s.b, &n.last, 1);
    assert_ok(tn_plan_create(n.s.b.module, NULL, &n.plan, &err), &err);
    const tn_step *step = n.plan->entry->steps;
    assert_false(step->kind == TN_STEP_KERNEL && step->kernel == TN_KERNEL_CONV_S8);
    finish(&n);
}

TEST(int16_pools_take_runs_of_channels)
{
    for (int averages = 0; averages < 2; averages++) {
        net n;
        begin(&n, "int16[2,7,6,75]");
        tn_value *zero = given(&n, "int16[1] 0");
        tn_attrs *attrs = start(&n, averages ? TN_TOSA_AVG_POOL2D : TN_TOSA_MAX_POOL2D,
                                (tn_value *[]){n.input, zero, zero}, averages ? 3 : 1, TN_INT16);
        tn_set_ints(&n.s.b, attrs, "kernel", TN_INTS(3, 4));
        tn_set_ints(&n.s.b, attrs, "stride", TN_INTS(2, 1));
        tn_set_ints(&n.s.b, attrs, "pad", TN_INTS(1, 1, 2, 0));
        tn_set_int(&n.s.b, attrs, "acc_type", TN_INT32);
        end(&n);
        expect_steps(&n, "pool_s16");
        finish(&n);
    }
}

TEST(attention_needs_none_of_its_transposes)
{
    net n;
    begin(&n, "float32[7,3,20]");
    tn_value *zero = given(&n, "float32[1] 0");
    tn_value *queries = transpose(&n, n.input, TN_INTS(1, 0, 2));
    tn_value *keys = transpose(&n, n.input, TN_INTS(1, 2, 0));
    tn_value *values = transpose(&n, n.input, TN_INTS(1, 0, 2));
    apply(&n, TN_TOSA_MATMUL, TN_VALUES(queries, keys, zero, zero));
    apply(&n, TN_TOSA_SIGMOID, &n.last, 1);
    apply(&n, TN_TOSA_MATMUL, TN_VALUES(n.last, values, zero, zero));
    transpose(&n, n.last, TN_INTS(1, 0, 2));
    expect_steps(&n, "matmul_f32 map_float matmul_f32");
    finish(&n);
}

TEST(fast_fourier_transforms_agree_with_the_direct_sums)
{
    static const char *const shapes[] = {"float32[2,1,64]", "float32[2,8,16]", "float32[1,32,1]"};
    for (size_t i = 0; i < 3 * TN_COUNT_OF(shapes); i++) {
        net n;
        begin(&n, shapes[i / 3]);
        tn_builder *b = &n.s.b;
        bool real = i % 3 == 0;
        tn_value *parts[] = {tn_build_value(b, TN_FLOAT32, &n.input->shape),
                             tn_build_value(b, TN_FLOAT32, &n.input->shape)};
        tn_node *node = tn_build_node(b, tn_tosa_op(real ? TN_TOSA_RFFT2D : TN_TOSA_FFT2D),
                                      (tn_value *[]){n.input, drawn(&n, shapes[i / 3])},
                                      real ? 1 : 2, parts, 2);
        tn_set_int(b, &node->attrs, "inverse", i % 3 == 2);
        tn_tosa_infer(b, node);
        apply(&n, TN_TOSA_SUB, parts, 2);
        expect_steps(&n, "fourier map_float");
        finish(&n);
    }
}

TEST(threads_change_no_result_and_a_forked_child_still_runs)
{
    net n;
    begin(&n, "int8[1,48,48,32]");
    convolve(&n, TN_TOSA_CONV2D, "int8[64,3,3,32]", 1, 1);
    rescale_channels(&n, 1);
    convolve(&n, TN_TOSA_DEPTHWISE_CONV2D, "int8[3,3,64,1]", 1, 1);
    rescale_channels(&n, 1);
    convolve(&n, TN_TOSA_CONV2D, "int8[24,1,1,64]", 0, 1);
    expect_steps(&n, "conv_s8 depthwise_s8 conv_s8");
    assert_true(n.plan->most_threads >= 3);

    tn_error err;
    tn_executor *executor;
    assert_ok(tn_executor_create(n.plan, 3, &executor, &err), &err);
    assert_true(runs_right(&n, executor));
    pid_t child = fork();
    if (child == 0) {
        bool right = runs_right(&n, executor);
        tn_executor_free(executor);
        _exit(!right);
    }
    int status = 1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(runs_right(&n, executor));
    tn_executor_free(executor);
    finish(&n);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_channels_first_network_has_no_copy_between_its_layers),
        cmocka_unit_test(float_winograd_keeps_within_tosas_bound_and_heeds_local_bound),
        cmocka_unit_test(dense_pieces_are_computed_inside_their_concatenation),
        cmocka_unit_test(prelu_joins_its_convolution),
        cmocka_unit_test(so_do_its_other_spellings),
        cmocka_unit_test(a_few_long_filters_are_dot_products),
        cmocka_unit_test(a_bias_and_a_residual_join_their_layer_past_reshapes),
        cmocka_unit_test(transposes_meet_across_a_reshape_that_keeps_neighbours_together),
        cmocka_unit_test(constant_channels_are_not_computed),
        cmocka_unit_test(a_layer_that_takes_in_a_reshape_of_its_channels_writes_them_densely),
        cmocka_unit_test(transposed_convolutions_take_the_convolution_kernels),
        cmocka_unit_test(three_dimensional_convolutions_do_too),
        cmocka_unit_test(int16_layers_take_int32_sums_only_where_those_cannot_overflow),
        cmocka_unit_test(int16_pools_take_runs_of_channels),
        cmocka_unit_test(attention_needs_none_of_its_transposes),
        cmocka_unit_test(fast_fourier_transforms_agree_with_the_direct_sums),
        cmocka_unit_test(threads_change_no_result_and_a_forked_child_still_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
