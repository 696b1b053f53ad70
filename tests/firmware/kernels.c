/* The int8 kernels against their definitions, on seeded awkward layers. This is built for each
 * emulated core and, with sanitizers, for the host. Buffers start at any alignment, and have guard
 * bytes around them. */
#include <string.h>

#include "../../src/kernels/portable/add.h"
#include "../../src/kernels/portable/conv.h"
#include "../../src/kernels/portable/pool.h"

#ifdef __arm__
#include "../../examples/firmware/board.h"
#else
#include <stdio.h>
#define board_print_number(name, value) printf("%s %u\n", name, (unsigned)(value))
#endif

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

enum {
    TRIALS = 300,
    GUARD = 24,
    UNTOUCHED = 0x5A
};

static uint32_t state;
static _Alignas(8) int8_t pool[100000];
static size_t pool_used;

static uint32_t random_bits(void)
{
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

static int32_t between(int32_t low, int32_t high)
{
    return low + (int32_t)(random_bits() % (uint32_t)(high - low + 1));
}

static int one_in(int32_t odds)
{
    return between(1, odds) == 1;
}

static void *take(int32_t count, size_t size)
{
    size_t start = (pool_used + GUARD + 7) / 8 * 8 + (size == 1 ? (size_t)between(0, 3) : 0);
    size_t from = pool_used;
    pool_used = start + (size_t)count * size;
    if (pool_used + GUARD > sizeof pool)
        __builtin_trap();
    ASAN_UNPOISON_MEMORY_REGION(pool + from, pool_used + GUARD - from);
    memset(pool + from, UNTOUCHED, pool_used + GUARD - from);
    ASAN_POISON_MEMORY_REGION(pool + from, start - from);
    ASAN_POISON_MEMORY_REGION(pool + pool_used, GUARD);
    return pool + start;
}

static int is_guarded(const void *buffer, int32_t size)
{
    const int8_t *bytes = buffer;
    ASAN_UNPOISON_MEMORY_REGION(bytes - GUARD, (size_t)size + 2 * (size_t)GUARD);
    for (int32_t i = 0; i < GUARD; i++)
        if (bytes[-1 - i] != UNTOUCHED || bytes[size + i] != UNTOUCHED)
            return 0;
    return 1;
}

/* Sometimes all at one extreme, where sums are largest. */
static int8_t *random_bytes(int32_t count)
{
    int8_t *bytes = take(count, 1);
    int32_t style = between(0, 11);
    for (int32_t i = 0; i < count; i++)
        bytes[i] = (int8_t)(style == 0 ? -128 : style == 1 ? 127 : (int32_t)(random_bits() >> 9));
    return bytes;
}

/* Many low zeros make exact ties common. */
static int32_t random_multiplier(void)
{
    int32_t zeros = one_in(2) ? between(20, 30) : 0;
    return one_in(30) ? 0 : between(1 << 30, INT32_MAX) >> zeros << zeros;
}

static tn_axis random_axis(int32_t widest, int padded)
{
    tn_axis axis = {between(1, 5), 0, between(1, widest), between(1, 2), one_in(4) ? 2 : 1, 0};
    int32_t reach = (axis.kernel - 1) * axis.dilation + 1, after = padded ? between(0, 2) : 0;
    axis.pad = padded ? between(0, 2) : 0;
    axis.in = tn_most(axis.in, reach - axis.pad - after);
    axis.out = (axis.in + axis.pad + after - reach) / axis.stride + 1;
    return axis;
}

static int32_t random_channels(int32_t most)
{
    return one_in(2) ? 4 * between(1, most / 4) : between(1, most);
}

/* The index of a tap's first channel, or -1 in the padding. */
static int32_t tap_of(const tn_window *w, int32_t pixel, int32_t tap)
{
    int32_t row = pixel / w->x.out;
    int32_t y = row % w->y.out * w->y.stride - w->y.pad + tap / w->x.kernel * w->y.dilation;
    int32_t x = pixel % w->x.out * w->x.stride - w->x.pad + tap % w->x.kernel * w->x.dilation;
    if (y < 0 || y >= w->y.in || x < 0 || x >= w->x.in)
        return -1;
    return ((row / w->y.out * w->y.in + y) * w->x.in + x) * w->in_channels;
}

static int8_t defined_conv(const tn_conv_s8_layer *conv, int depthwise, const int8_t *input,
                           int32_t pixel, int32_t channel)
{
    const tn_window *w = &conv->window;
    int32_t taps = w->y.kernel * w->x.kernel, depth = w->in_channels / conv->groups;
    int32_t group = channel / (w->out_channels / conv->groups);
    uint32_t sum = (uint32_t)conv->bias[channel];
    for (int32_t tap = 0; tap < taps; tap++) {
        int32_t at = tap_of(w, pixel, tap);
        const int8_t *weights = conv->weights + (depthwise ? tap * w->out_channels + channel
                                                           : (channel * taps + tap) * depth);
        for (int32_t i = 0; at >= 0 && i < depth; i++)
            sum += (uint32_t)((input[at + group * depth + i] - conv->input_zero_point) *
                              (weights[i] - conv->weight_zero_point));
    }
    return (int8_t)tn_requantize(&conv->requant, channel, (int32_t)sum);
}

/* Scales suit the layer's sums, except for a few channels at the limits of what RESCALE allows. */
static void choose_scales(tn_conv_s8_layer *conv, int32_t depth)
{
    int32_t channels = conv->window.out_channels, zero_point = between(-128, 127);
    int32_t *bias = take(channels, 4), *multipliers = take(channels, 4);
    int8_t *shifts = take(channels, 1);
    int32_t per_channel = !one_in(4), odd = one_in(3);
    int32_t least = 33 - __builtin_clz((unsigned)depth * 255 * 255 + 5000);
    for (int32_t i = 0; i < channels; i++) {
        int dead = per_channel && odd && one_in(8);
        bias[i] = dead ? (int32_t)random_bits() : between(-5000, 5000);
        shifts[i] = (int8_t)(dead ? between(55, 62) : between(odd ? least : 37, 41));
        multipliers[i] = random_multiplier() >> tn_most(38 - shifts[i], 0);
    }
    conv->bias = bias;
    conv->requant =
        (tn_requant){multipliers, shifts, per_channel, !one_in(4), zero_point, -128, 127};
    if (one_in(3))
        conv->requant.min = zero_point;
    if (one_in(3))
        conv->requant.max = between(zero_point, 127);
}

static void fold(tn_conv_s8_layer *conv, int32_t depth, tn_folding folding)
{
    int32_t *bias = take(conv->window.out_channels, 4);
    for (int32_t channel = 0; channel < conv->window.out_channels; channel++) {
        uint32_t sum = (uint32_t)conv->bias[channel];
        for (int32_t i = 0; i < depth; i++)
            sum -= (uint32_t)(conv->input_zero_point * conv->weights[channel * depth + i]);
        bias[channel] = (int32_t)sum;
    }
    conv->bias = bias;
    conv->folded = folding;
}

/* The later parts go first, so that a call which writes past its own shows. */
static void run_in_two(tn_kernel_function *kernel, const void *layer, void *const *operands,
                       void *scratch, int32_t parts)
{
    int32_t cut = between(0, parts);
    if (cut < parts)
        kernel(layer,
               &(tn_call){.operands = operands, .scratch = scratch, .begin = cut, .end = parts});
    if (cut > 0)
        kernel(layer, &(tn_call){.operands = operands, .scratch = scratch, .end = cut});
}

static int try_conv(int depthwise, tn_folding folding)
{
    int direct = folding == TN_FOLDED_DIRECT;
    tn_conv_s8_layer conv = {.groups = 1, .input_size = 1, .output_size = 1};
    tn_window *w = &conv.window;
    w->batch = one_in(4) ? 2 : 1;
    w->in_channels = random_channels(direct || depthwise ? 70 : 20);
    w->out_channels = random_channels(one_in(6) ? 40 : 8);
    w->y = random_axis(direct ? 1 : 3, !direct && one_in(2));
    w->x = random_axis(direct ? 1 : 4, !direct && one_in(2));
    if (depthwise) {
        conv.groups = w->in_channels;
        w->out_channels = w->in_channels * (one_in(6) ? 2 : 1);
    } else if (!folding && one_in(3)) {
        conv.groups = 2;
        w->in_channels *= 2;
        w->out_channels *= 2;
    }
    int32_t depth = w->y.kernel * w->x.kernel * w->in_channels / conv.groups;
    int32_t rows = w->batch * w->y.out, size = rows * w->x.out * w->out_channels;
    conv.input_zero_point = one_in(4) ? -128 : between(-128, 127);
    conv.weight_zero_point = !folding && one_in(3) ? between(-128, 127) : 0;
    conv.weights = random_bytes(depth * w->out_channels);
    choose_scales(&conv, depth);
    tn_conv_s8_layer layer = conv;
    if (folding)
        fold(&layer, depth, folding);

    int8_t *input = random_bytes(w->batch * w->y.in * w->x.in * w->in_channels);
    int32_t scratch_bytes = folding == TN_FOLDED_PATCHES ? tn_patch_scratch(depth) : 0;
    int8_t *output = take(size, 1), *scratch = take(scratch_bytes / 4, 4);
    run_in_two(depthwise ? tn_depthwise_s8 : tn_conv_s8, &layer, (void *[]){input, output}, scratch,
               rows);
    for (int32_t i = 0; i < size; i++)
        if (output[i] !=
            defined_conv(&conv, depthwise, input, i / w->out_channels, i % w->out_channels))
            return 0;
    return is_guarded(output, size) && is_guarded(scratch, scratch_bytes);
}

static tn_add_term random_term(int half)
{
    tn_add_term term = {between(-128, 127), 1 << 30, 31, 1};
    if (!half) {
        term.multiplier = random_multiplier();
        term.shift = one_in(10) ? between(55, 62) : between(31, 36);
    }
    term.sign = one_in(4) ? -1 : 1;
    return term;
}

static int try_add(void)
{
    tn_add_s8_layer add = {.period = between(1, 200), .min = -128, .max = 127};
    add.left_shift = one_in(2) ? between(0, 21) : 20;
    add.a = random_term(one_in(2));
    add.b = random_term(one_in(2));
    add.multiplier = random_multiplier();
    add.shift = add.left_shift + between(28, 32);
    add.zero_point = between(-128, 127);
    if (one_in(2)) {
        add.min = between(-128, -50);
        add.max = between(50, 127);
    }
    int32_t size = add.period * between(1, 3);
    int8_t *a = random_bytes(size), *b = random_bytes(add.period), *output = take(size, 1);
    memcpy(output, a, (size_t)size);
    run_in_two(tn_add_s8, &add, (void *[]){one_in(2) ? output : a, b, output}, NULL, size);
    for (int32_t i = 0; i < size; i++)
        if (output[i] !=
            tn_add_result(&add, tn_add_term_of(&add.a, add.left_shift, a[i]) +
                                    tn_add_term_of(&add.b, add.left_shift, b[i % add.period])))
            return 0;
    return is_guarded(output, size);
}

static int try_max_pool(void)
{
    tn_pool_s8_layer layer = {.min = between(-128, 0)};
    tn_window *w = &layer.window;
    layer.max = between(100, 127);
    w->batch = between(1, 2);
    w->in_channels = w->out_channels = random_channels(40);
    w->y = random_axis(3, 0);
    w->x = random_axis(3, 0);
    int32_t rows = w->batch * w->y.out, size = rows * w->x.out * w->out_channels;
    int8_t *input = random_bytes(w->batch * w->y.in * w->x.in * w->in_channels);
    int8_t *output = take(size, 1);
    run_in_two(tn_max_pool_s8, &layer, (void *[]){input, output}, NULL, rows);
    for (int32_t i = 0; i < size; i++) {
        int32_t largest = layer.min, channel = i % w->out_channels;
        for (int32_t tap = 0; tap < w->y.kernel * w->x.kernel; tap++)
            largest = tn_most(largest, input[tap_of(w, i / w->out_channels, tap) + channel]);
        if (output[i] != tn_least(largest, layer.max))
            return 0;
    }
    return is_guarded(output, size);
}

static int fails(const char *kernel, int passed, uint32_t seed)
{
    if (!passed)
        board_print_number(kernel, seed);
    pool_used = 0;
    return !passed;
}

int main(void)
{
    int failures = 0;
    uint32_t seed = 0;
    while (seed < TRIALS && failures < 10) {
        state = ++seed * 2654435761U;
        failures += fails("unfolded", try_conv(0, TN_NOT_FOLDED), seed);
        failures += fails("patches", try_conv(0, TN_FOLDED_PATCHES), seed);
        failures += fails("direct", try_conv(0, TN_FOLDED_DIRECT), seed);
        failures += fails("depthwise", try_conv(1, TN_NOT_FOLDED), seed);
        failures += fails("add", try_add(), seed);
        failures += fails("max_pool", try_max_pool(), seed);
    }
    board_print_number("trials", seed);
    return failures != 0;
}
