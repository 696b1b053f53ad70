/* Every tuned kernel against its portable twin, on seeded random layers. Buffers have their exact
 * sizes, so that under AddressSanitizer any access past them fails the test. Without it, as under
 * QEMU, they end at a page that may not be touched.
 *
 * It tries each instruction set that the CPU offers, or only the one that its argument names, which
 * must then be the CPU's best. TENON_TEST_PERCENT scales the number of layers. */
#include "fences.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/name_map.h"
#include "base/numbers.h"
#include "kernels/job.h"
#include "kernels/portable/conv.h"
#include "kernels/portable/matmul.h"
#include "kernels/tuned/micro.h"

typedef struct trial {
    uint64_t seed;
    test_random random;
    tn_arena arena;
    bool bf16;
} trial;

typedef struct tensor {
    size_t pixels, channels, size;
    void *data;
} tensor;

static tn_arena names_arena;
static tn_name_map names_met;
static tn_isa sets[TN_ISA_COUNT];
static size_t set_count;
static uint64_t percent = 100;

static int32_t between(trial *t, int64_t low, int64_t high)
{
    return (int32_t)random_between(&t->random, low, high);
}

static bool one_in(trial *t, int odds)
{
    return between(t, 1, odds) == 1;
}

static size_t bytes_of(const tensor *x)
{
    return x->pixels * x->channels * x->size;
}

/* Sometimes all at one extreme, where sums are largest. */
static void *random_data(trial *t, size_t count, bool floats)
{
    void *data = tn_arena_alloc(&t->arena, count, floats ? 4 : 1);
    int style = between(t, 0, 11);
    for (size_t i = 0; i < count; i++) {
        if (floats)
            ((float *)data)[i] = one_in(t, 4) ? 0 : random_float(&t->random, -1, 1);
        else
            ((int8_t *)data)[i] = (int8_t)(style == 0   ? -128
                                           : style == 1 ? 127
                                                        : between(t, -128, 127));
    }
    return data;
}

static void change_layout(const tensor *x, const char *from, char *to, bool to_blocked)
{
    for (size_t pixel = 0; pixel < x->pixels; pixel++) {
        for (size_t first = 0; first < x->channels; first += 16) {
            size_t dense = (pixel * x->channels + first) * x->size;
            size_t blocked = (first * x->pixels + pixel * 16) * x->size;
            memcpy(to + (to_blocked ? blocked : dense), from + (to_blocked ? dense : blocked),
                   16 * x->size);
        }
    }
}

/* Runs the job in two random ranges of its parts, in any layout that it takes. */
static void run(trial *t, const tn_job *job, const tensor *operands, size_t count)
{
    void *buffers[3];
    bool blocked[3] = {0};
    for (size_t i = 0; i < count; i++) {
        buffers[i] =
            memcpy(fenced(bytes_of(&operands[i]), 1), operands[i].data, bytes_of(&operands[i]));
        blocked[i] = i < 2 && job->layouts[i] &&
                     (size_t)job->layout_channels[i] == operands[i].channels && one_in(t, 2);
        if (blocked[i]) {
            *job->layouts[i] = TN_LAYOUT_BLOCKED;
            change_layout(&operands[i], operands[i].data, buffers[i], true);
        }
    }
    void *scratch = fenced(job->scratch_bytes, 64);
    memset(scratch, 0xff, job->scratch_bytes); /* NaNs, if a kernel relies on what was there */
    int32_t cut = between(t, 0, job->parts);
    if (cut < job->parts)
        assert_int_equal(job->run(job->layer, &(tn_call){buffers, scratch, cut, job->parts}), 0);
    if (cut > 0)
        assert_int_equal(job->run(job->layer, &(tn_call){buffers, scratch, 0, cut}), 0);
    const tensor *output = &operands[count - 1];
    if (blocked[count - 1])
        change_layout(output, buffers[count - 1], output->data, false);
    else
        memcpy(output->data, buffers[count - 1], bytes_of(output));
    release(scratch, job->scratch_bytes);
    for (size_t i = 0; i < count; i++)
        release(buffers[i], bytes_of(&operands[i]));
}

/* The last operand is the output. Returns the name of the job. */
static const char *run_form(trial *t, tn_isa isa, tn_kernel_id kernel, const void *layer,
                            int32_t parts, tensor *operands, size_t count)
{
    tensor *output = &operands[count - 1];
    tn_tuning tuning = {.isa = isa, .arena = &t->arena, .bf16 = t->bf16, .spare_adders = true};
    tn_job job;
    tn_error err;
    assert_ok(tn_job_create(kernel, layer, parts, &tuning, &job, &err), &err);
    output->data = tn_arena_alloc(&t->arena, bytes_of(output), 1);
    memset(output->data, between(t, 0x70, 0xff), bytes_of(output));
    run(t, &job, operands, count);
    return job.name;
}

/* A `tolerance` of 0 asks for equal bytes. */
static void compare_forms(trial *t, tn_kernel_id kernel, const void *layer, int32_t parts,
                          tensor *operands, size_t count, float tolerance)
{
    const tensor *output = &operands[count - 1];
    run_form(t, TN_ISA_PORTABLE, kernel, layer, parts, operands, count);
    const void *wanted = output->data;
    for (size_t set = 0; set < set_count; set++) {
        const char *name = run_form(t, sets[set], kernel, layer, parts, operands, count);
        const char *suffix = sets[set] == TN_ISA_PORTABLE ? strchr(name, 0) : strrchr(name, '_');
        char *met = TN_NEW(&names_arena, char, strlen(name) + 1);
        assert_true(tn_name_map_put(&names_met, &names_arena,
                                    memcpy(met, name, (size_t)(suffix - name)), t));
        for (size_t i = 0; tolerance && i < output->pixels * output->channels; i++) {
            float a = ((const float *)wanted)[i], b = ((float *)output->data)[i];
            if (!(fabsf(a - b) <= tolerance || a == b || (isnan(a) && isnan(b))))
                fail_msg("%s gives %g for %g at %zu, seed %d", name, b, a, i, (int)t->seed);
        }
        if (!tolerance && memcmp(wanted, output->data, bytes_of(output)) != 0)
            fail_msg("%s differs, seed %d", name, (int)t->seed);
    }
    tn_arena_free(&t->arena);
}

/* Unless the only set is the portable one. */
static void expect_met(bool wanted, const char *name)
{
    if (wanted && sets[0] != TN_ISA_PORTABLE && !tn_name_map_get(&names_met, name))
        fail_msg("no trial ran %s", name);
}

static int32_t byte_gain(void)
{
    tn_isa best = sets[set_count - 1];
    return best == TN_ISA_PORTABLE ? 0 : tn_loops_for(best)->traits()->byte_gain;
}

/* No CPU with 16-byte vectors takes the inner product. */
static int32_t widest_vector(void)
{
    return tn_loops_for(sets[set_count - 1])->vector_bytes;
}

typedef enum window_style {
    ANY,
    POINTWISE,
    THREE_BY_THREE
} window_style;

static tn_axis random_axis(trial *t, window_style style, int32_t longest)
{
    tn_axis axis = {between(t, 1, longest), 0, style == POINTWISE ? 1 : 3, 1, 1, 0};
    if (style == ANY) {
        axis.kernel = one_in(t, 3) ? 3 + 2 * between(t, 0, 1) : between(t, 1, 5);
        axis.stride = between(t, 1, 3);
        axis.dilation = one_in(t, 3) ? between(t, 2, 3) : 1;
    }
    int32_t reach = (axis.kernel - 1) * axis.dilation + 1, after = 0;
    if (style != POINTWISE && !one_in(t, 3)) {
        axis.pad = between(t, 0, reach);
        after = between(t, 0, reach);
    }
    axis.in = tn_most(axis.in, reach - axis.pad - after);
    axis.out = (axis.in + axis.pad + after - reach) / axis.stride + 1;
    return axis;
}

static int32_t random_channels(trial *t, int32_t most)
{
    return one_in(t, 2) ? 16 * between(t, 1, most / 16) : between(t, 1, most);
}

static tn_window random_window(trial *t, bool depthwise, int32_t *groups)
{
    window_style style = (window_style)between(t, ANY, THREE_BY_THREE);
    bool deep = style == POINTWISE && one_in(t, 2);
    int32_t longest = deep || one_in(t, 5) ? 2 : one_in(t, 6) ? 30 : 9;
    tn_window window = {between(t, 1, 2), random_channels(t, deep ? 300 : 32),
                        random_channels(t, deep           ? 150
                                           : one_in(t, 4) ? 80
                                                          : 32),
                        random_axis(t, style, longest), random_axis(t, style, longest)};
    if (!depthwise && t->seed % 150 == 1) { /* large enough for any of Winograd's forms */
        const tn_axis axis = {16, 16, 3, 1, 1, 1};
        *groups = 1;
        return (tn_window){1, 2 * between(t, 30, 35), between(t, 50, 64), axis, axis};
    }
    if (!depthwise && t->seed % 25 == 2 && widest_vector() > 16) { /* and for the inner product */
        const tn_axis one = {1, 1, 1, 1, 1, 0};
        const int32_t rows = between(t, 40, t->seed % 2 ? 210 : 50);
        *groups = 1;
        return (tn_window){
            1, 16 * between(t, 16, 20), between(t, 96, 130), {rows, rows, 1, 1, 1, 0}, one};
    }
    if (!depthwise && one_in(t, 5))
        window.out_channels = between(t, 1, 9);
    if (depthwise && one_in(t, 8))
        window.x = (tn_axis){1, 1, 1, between(t, 1, 2), 1, 0};
    if (depthwise) {
        window.out_channels = window.in_channels * (one_in(t, 3) ? between(t, 2, 5) : 1);
        *groups = window.in_channels;
    } else {
        *groups = longest < 30 && one_in(t, longest == 2 ? 3 : 6) ? between(t, 2, 3) : 1;
        window.in_channels *= *groups;
        window.out_channels *= *groups;
    }
    return window;
}

static int32_t depth_of(const tn_window *window, int32_t groups)
{
    return window->y.kernel * window->x.kernel * window->in_channels / groups;
}

static tensor input_of(trial *t, const tn_window *w, int32_t size)
{
    tensor x = {(size_t)(w->batch * w->y.in * w->x.in), (size_t)w->in_channels, (size_t)size};
    x.data =
        size == 4 ? random_data(t, bytes_of(&x) / 4, true) : random_data(t, bytes_of(&x), false);
    return x;
}

static tensor output_of(const tn_window *w, int32_t size)
{
    return (tensor){(size_t)(w->batch * w->y.out * w->x.out), (size_t)w->out_channels,
                    (size_t)size};
}

/* Multipliers with many low zeros make exact ties common. */
static int32_t random_multiplier(trial *t)
{
    int zeros = one_in(t, 2) ? between(t, 0, 30) : 0;
    return one_in(t, 30) ? 0 : between(t, 1 << 30, INT32_MAX) >> zeros << zeros;
}

static void try_conv_s8(trial *t, bool depthwise)
{
    tn_conv_s8_layer conv = {.input_zero_point = between(t, -128, 127),
                             .weight_zero_point = one_in(t, 4) ? between(t, -128, 127) : 0};
    if (one_in(t, 6)) /* which rules out 8-bit products */
        conv.weight_zero_point = -128;
    conv.window = random_window(t, depthwise, &conv.groups);
    size_t channels = (size_t)conv.window.out_channels;
    int32_t depth = depth_of(&conv.window, conv.groups);
    int32_t *bias = TN_NEW(&t->arena, int32_t, channels);
    int32_t *multipliers = TN_NEW(&t->arena, int32_t, channels);
    int8_t *shifts = TN_NEW(&t->arena, int8_t, channels);
    bool odd_scales = one_in(t, 3);
    for (size_t i = 0; i < channels; i++) {
        int least = 34 - __builtin_clz((unsigned)depth * 255 * 255 + 5000); /* keeps REQUIREs */
        bool dead = odd_scales && one_in(t, 8);
        int32_t huge = one_in(t, 2)   ? between(t, INT32_MIN, INT32_MAX)
                       : one_in(t, 2) ? INT32_MIN
                                      : INT32_MAX;
        bias[i] = dead ? huge : between(t, -5000, 5000);
        shifts[i] = (int8_t)(dead ? between(t, 50, 62) : between(t, odd_scales ? least : 35, 41));
        multipliers[i] = random_multiplier(t) >> (shifts[i] < 35 ? between(t, 0, 15) : 0);
    }
    int8_t *weights = random_data(t, channels * (size_t)depth, false);
    /* In real uint8 layers few weights lie far from the zero point. */
    for (size_t i = 0, near = one_in(t, 2);
         near && conv.weight_zero_point && i < channels * (size_t)depth; i++)
        if (!one_in(t, 300))
            weights[i] = (int8_t)((weights[i] + conv.weight_zero_point) / 2);
    conv.weights = weights;
    conv.bias = bias;
    conv.input_size = one_in(t, 6) ? 2 : 1;
    conv.input_zero_point *= conv.input_size == 1;
    conv.output_size = one_in(t, 8) ? 4 : one_in(t, 6) ? 2 : 1;
    if (conv.output_size < 4) {
        int32_t most = conv.output_size == 2 ? INT16_MAX : INT8_MAX;
        int32_t zero_point = conv.output_size == 2 ? 0 : between(t, -128, 127);
        conv.requant = (tn_requant){multipliers,
                                    shifts,
                                    shifts[0] >= 50 || !one_in(t, 4) || odd_scales,
                                    !one_in(t, 4),
                                    zero_point,
                                    one_in(t, 2) ? zero_point : -most - 1,
                                    one_in(t, 2) ? between(t, zero_point, most) : most};
    }
    for (size_t i = 0; conv.input_size == 2 && i < channels; i++)
        shifts[i] = (int8_t)tn_most(shifts[i], 32);
    tensor operands[] = {input_of(t, &conv.window, conv.input_size),
                         output_of(&conv.window, conv.output_size)};
    compare_forms(t, depthwise ? TN_KERNEL_DEPTHWISE_S8 : TN_KERNEL_CONV_S8, &conv,
                  conv.window.batch * conv.window.y.out, operands, 2, 0);
}

/* Without their low 16 bits, floats are the same in bf16. */
static void cut_to_bf16(void *floats, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memset((char *)floats + 4 * i, 0, 2);
}

static void try_conv_f32(trial *t, bool depthwise)
{
    tn_conv_f32_layer conv = {.min = one_in(t, 2) ? 0 : -INFINITY,
                              .max = one_in(t, 2) ? 2 : INFINITY};
    conv.window = random_window(t, depthwise, &conv.groups);
    size_t channels = (size_t)conv.window.out_channels;
    int32_t depth = depth_of(&conv.window, conv.groups);
    float *weights = random_data(t, channels * (size_t)depth, true);
    conv.weights = weights;
    conv.bias = random_data(t, channels, true);
    float *scales = one_in(t, 3) ? random_data(t, channels, true) : NULL;
    for (size_t i = 0; scales && i < channels; i++)
        scales[i] += scales[i] == 0 ? 1 : 0;
    conv.scales = scales;
    if (one_in(t, 3))
        conv.afterwards = (tn_afterwards){
            true, one_in(t, 2), one_in(t, 2) ? random_data(t, channels, true) : NULL, -1, 3};
    tensor operands[] = {input_of(t, &conv.window, 4), output_of(&conv.window, 4),
                         output_of(&conv.window, 4)};
    operands[1].data = random_data(t, operands[1].pixels * channels, true);
    size_t inputs = operands[0].pixels * operands[0].channels;
    for (int left = one_in(t, 3) ? between(t, 1, 3) : 0; left > 0; left--)
        ((float *)operands[0].data)[between(t, 0, (int64_t)inputs - 1)] =
            (const float[]){NAN, INFINITY, -INFINITY}[between(t, 0, 2)];
    t->bf16 = !conv.scales && one_in(t, 3);
    if (t->bf16) {
        cut_to_bf16(operands[0].data, inputs);
        cut_to_bf16(weights, channels * (size_t)depth);
    }
    compare_forms(t, depthwise ? TN_KERNEL_DEPTHWISE_F32 : TN_KERNEL_CONV_F32, &conv,
                  conv.window.batch * conv.window.y.out, operands,
                  conv.afterwards.has_residual ? 3 : 2, 2e-5F * sqrtf((float)depth));
}

static void try_matmul(trial *t, bool floats)
{
    tn_matmul_layer m = {between(t, 1, 3),
                         between(t, 1, 60),
                         between(t, 1, 70),
                         between(t, 1, 40),
                         .a_zero_point = between(t, -128, 127),
                         .b_zero_point = between(t, -128, 127)};
    m.a = (tn_matrix){m.rows * m.depth, m.depth, 1};
    m.b = one_in(t, 2) ? (tn_matrix){m.depth * m.columns, m.columns, 1}
                       : (tn_matrix){m.depth, 1, m.depth * m.batch};
    if (one_in(t, 5))
        m.b = (tn_matrix){1, m.columns * m.batch, m.batch};
    m.out = (tn_matrix){m.columns, m.columns * m.batch, 1};
    size_t batch = (size_t)m.batch, size = floats ? 4 : 1;
    tensor operands[] = {{batch, (size_t)m.rows * (size_t)m.depth, size},
                         {batch, (size_t)m.depth * (size_t)m.columns, size},
                         {batch, (size_t)m.rows * (size_t)m.columns, 4}};
    t->bf16 = floats && one_in(t, 2);
    for (int i = 0; i < 2; i++) {
        operands[i].data = random_data(t, batch * operands[i].channels, floats);
        if (t->bf16)
            cut_to_bf16(operands[i].data, batch * operands[i].channels);
    }
    compare_forms(t, floats ? TN_KERNEL_MATMUL_F32 : TN_KERNEL_MATMUL_S8, &m, m.batch * m.rows,
                  operands, 3, floats ? 1e-4F : 0);
}

#define FOR_TRIALS(count)                                                                          \
    for (trial t = {0}; t.seed < (count)*percent / 100; t = (trial){t.seed + 1, {t.seed + 1}})

TEST(products_of_two_inputs_agree)
{
    FOR_TRIALS (300)
        try_matmul(&t, t.seed % 2);
}

TEST(int8_convolutions_are_identical)
{
    FOR_TRIALS (600)
        try_conv_s8(&t, false);
    expect_met(true, "gemm_s8_words");
    expect_met(byte_gain() > 1, "gemm_s8_bytes");
    expect_met(true, "gemv_s8");
    expect_met(widest_vector() > 16, "dot_products_s8");
    expect_met(true, "winograd2_s8");
    expect_met(byte_gain() <= 2, "winograd4_s8");
}

TEST(int8_depthwise_is_identical)
{
    FOR_TRIALS (500)
        try_conv_s8(&t, true);
    expect_met(true, "depthwise_s8_words");
    expect_met(byte_gain() > 1, "depthwise_s8_bytes");
}

TEST(float_convolutions_agree)
{
    FOR_TRIALS (400)
        try_conv_f32(&t, false);
    expect_met(true, "gemm_f32");
    expect_met(tn_isa_has_bf16(sets[set_count - 1]), "gemm_bf16");
    expect_met(true, "gemv_f32");
    expect_met(true, "dot_products_f32");
    expect_met(widest_vector() > 16, "inner_product_f32");
    expect_met(true, "winograd2_f32");
    expect_met(true, "winograd4_f32");
}

/* Inputs and weights of very different sizes, as before features are normalised. */
static void try_unlike_sizes(trial *t)
{
    enum {
        ROWS = 48,
        DEPTH = 272,
        CHANNELS = 96
    };
    const tn_axis one = {1, 1, 1, 1, 1, 0};
    float *weights = random_data(t, CHANNELS * DEPTH, true);
    const tn_conv_f32_layer conv = {{1, DEPTH, CHANNELS, {ROWS, ROWS, 1, 1, 1, 0}, one},
                                    1,
                                    weights,
                                    TN_NEW(&t->arena, float, CHANNELS),
                                    NULL,
                                    -INFINITY,
                                    INFINITY};
    tensor operands[] = {input_of(t, &conv.window, 4), output_of(&conv.window, 4)};
    float *input = operands[0].data;
    const int spread = (int)t->seed % 12, odds = t->seed % 2 ? 1 : 100;
    for (int32_t k = 0; k < DEPTH; k++) {
        const float size = one_in(t, odds) ? ldexpf(1, between(t, -spread, spread)) : 1;
        for (int32_t row = 0; row < ROWS; row++)
            input[row * DEPTH + k] =
                (t->seed % 3 ? input[row * DEPTH + k] : fabsf(input[row * DEPTH + k])) * size;
        for (int32_t channel = 0; channel < CHANNELS; channel++)
            weights[channel * DEPTH + k] /= size;
    }
    if (spread == 0) { /* sums that overflow only if the weights are scaled up */
        for (int32_t i = 0; i < ROWS * DEPTH; i++)
            input[i] *= FLT_MAX;
        for (int32_t i = 0; i < CHANNELS * DEPTH; i++)
            weights[i] /= 1024;
    }
    run_form(t, TN_ISA_PORTABLE, TN_KERNEL_CONV_F32, &conv, ROWS, operands, 2);
    float largest = 0;
    for (int32_t i = 0; i < ROWS * CHANNELS; i++)
        largest = fmaxf(largest, fabsf(((const float *)operands[1].data)[i]));
    compare_forms(t, TN_KERNEL_CONV_F32, &conv, ROWS, operands, 2, 1e-5F * largest);
}

TEST(the_inner_product_keeps_small_results)
{
    FOR_TRIALS (widest_vector() > 16 ? 40 : 0)
        try_unlike_sizes(&t);
}

TEST(float_depthwise_agrees)
{
    FOR_TRIALS (300)
        try_conv_f32(&t, true);
    expect_met(true, "depthwise_f32_staged");
    expect_met(true, "depthwise_f32_direct");
}

TEST(peak_loops_count_their_work)
{
    for (size_t i = 0; i < set_count && sets[i] != TN_ISA_PORTABLE; i++) {
        const tn_loops *set = tn_loops_for(sets[i]);
        assert_true(set->peak_floats(3) > 0 && set->peak_integers(3) >= set->peak_floats(3));
    }
}

/* Returns false if `only` is given and is not the best set. */
static bool choose_sets(const char *only)
{
    for (tn_isa isa = TN_ISA_PORTABLE + 1; isa < TN_ISA_COUNT; isa++)
        if (tn_isa_offered(isa))
            sets[only ? 0 : set_count++] = isa;
    /* With no tuned set, the portable kernels still must agree however their parts are cut. */
    set_count += set_count == 0;
    for (size_t i = 0; i < set_count; i++)
        print_message("Trying %s\n", tn_isa_name(sets[i]));
    return !only || strcmp(only, tn_isa_name(sets[0])) == 0;
}

int main(int argc, char **argv)
{
    const char *asked = getenv("TENON_TEST_PERCENT");
    percent = asked ? strtoull(asked, NULL, 10) : percent;
    if (!choose_sets(argc > 1 ? argv[1] : NULL))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(int8_convolutions_are_identical),
        cmocka_unit_test(int8_depthwise_is_identical),
        cmocka_unit_test(float_convolutions_agree),
        cmocka_unit_test(the_inner_product_keeps_small_results),
        cmocka_unit_test(float_depthwise_agrees),
        cmocka_unit_test(products_of_two_inputs_agree),
        cmocka_unit_test(peak_loops_count_their_work),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tn_arena_free(&names_arena);
    return failures;
}
