/* The vector loops over floats against their portable twins, in each instruction set that the CPU
 * offers, on seeded random layers. NaNs and infinities must fall in the same places. */
#include "trials.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "kernels/portable/fourier.h"
#include "kernels/portable/general.h"
#include "kernels/portable/indexing.h"
#include "kernels/portable/matmul.h"
#include "kernels/portable/pool.h"
#include "kernels/portable/quantize.h"
#include "kernels/portable/reduce.h"
#include "kernels/portable/resize.h"
#include "kernels/portable/softmax.h"
#include "kernels/tuned/map_float.h"

/* Whole numbers give ties, and some trials have values that are not finite. */
static float *add_floats(trial *t, int32_t count, float size)
{
    static const float specials[] = {NAN, INFINITY, -INFINITY, -INFINITY};
    float *data = add_input(t, (size_t)count * sizeof *data);
    for (int32_t i = 0; i < count; i++) {
        data[i] = random_float(&t->random, -size, size);
        data[i] = t->seed % 3 ? data[i] : rintf(4 * data[i]) / 2;
    }
    for (int32_t i = t->seed % 4 ? 0 : between(t, 1, 4); i > 0; i--)
        data[between(t, 0, count - 1)] = specials[between(t, 0, 3)];
    return data;
}

static void try_softmax(trial *t)
{
    const tn_softmax_f32_layer softmax = {any_size(t, 700), t->seed % 2 ? 1 : 0.7F};
    const int32_t rows = between(t, 1, 40);
    add_floats(t, rows * softmax.depth, t->seed % 5 ? 5 : 60);
    add_output(t, rows * softmax.depth, 4, true);
    compare_forms(t, TN_KERNEL_SOFTMAX_F32, &softmax, rows, t->seed % 5 ? 2e-6F : 1e-5F, 1e-30F);
}

static void try_reduction(trial *t)
{
    static const tn_reduction kinds[] = {TN_REDUCE_SUM,     TN_REDUCE_MAX,     TN_REDUCE_MIN,
                                         TN_REDUCE_ARG_MAX, TN_REDUCE_ARG_MIN, TN_REDUCE_PRODUCT};
    const tn_reduce_layer reduce = {kinds[t->seed / 4 % 6], TN_F32,
                                    t->seed % 5 ? any_size(t, 400) : between(t, 3, 5),
                                    between(t, 0, 1) ? 1 : any_size(t, 150)};
    const int32_t outer = between(t, 1, reduce.inner > 1 ? 3 : 50);
    float *data = add_floats(t, outer * reduce.length * reduce.inner, 1);
    for (size_t i = 0; reduce.reduction == TN_REDUCE_PRODUCT && i < t->bytes[0] / 4; i++)
        data[i] = copysignf(1 + data[i] / 8, data[i]);
    add_output(t, outer * reduce.inner, 4, reduce.reduction < TN_REDUCE_ARG_MAX);
    compare_forms(t, TN_KERNEL_REDUCE_F32, &reduce, outer,
                  reduce.reduction <= TN_REDUCE_PRODUCT ? 2e-6F : 0, sqrtf((float)reduce.length));
}

static void try_search(trial *t)
{
    const tn_reduce_min_max_layer extreme = {{TN_F32,
                                              between(t, 0, 1) ? TN_JOIN_MAX : TN_JOIN_MIN,
                                              any_size(t, 600),
                                              between(t, 0, 1) ? 1 : any_size(t, 50),
                                              true,
                                              {TN_S32, 32}},
                                             between(t, 0, 1)};
    const int32_t lines = between(t, 1, extreme.fold.inner > 1 ? 3 : 50) * extreme.fold.inner;
    float *data = add_floats(t, lines * extreme.fold.length, 1);
    for (int32_t i = 0; t->seed % 5 == 0 && i < lines * extreme.fold.length; i++)
        data[i] = data[i] < 0.7F ? NAN : -INFINITY;
    add_output(t, lines, 4, false);
    compare_forms(t, TN_KERNEL_REDUCE_MIN_MAX_F32, &extreme, lines, 0, 0);
}

static void try_quantizing(trial *t)
{
    static const float sizes[] = {1, 63.5F, 0, 1e-38F, 1e38F, 1000, 1e-33F};
    const tn_quantize_layer quantize = {any_size(t, 900), between(t, 0, 1)};
    const int32_t rows = between(t, 1, 4);
    add_floats(t, rows * quantize.length, sizes[t->seed % 7]);
    add_output(t, rows * quantize.length, 1, false);
    for (int32_t i = 0; i <= quantize.asymmetric; i++)
        add_output(t, rows, 4, true);
    compare_forms(t, TN_KERNEL_QUANTIZE_ROWS, &quantize, rows, 0, 0);
}

static void try_pool(trial *t)
{
    const int32_t channels = any_size(t, 100), batch = between(t, 1, 2);
    const bool averages = between(t, 0, 1), clamps = between(t, 0, 1);
    const tn_axis y = pooled_axis(t), x = pooled_axis(t);
    const tn_pool_f32_layer pool = {
        {batch, channels, channels, y, x}, clamps ? 0 : -INFINITY, clamps ? 0.8F : INFINITY};
    add_floats(t, batch * y.in * x.in * channels, 1);
    add_output(t, batch * y.out * x.out * channels, 4, true);
    compare_forms(t, averages ? TN_KERNEL_AVERAGE_POOL_F32 : TN_KERNEL_MAX_POOL_F32, &pool,
                  batch * y.out, averages ? 1e-6F : 0, 1);
}

static void try_resize(trial *t)
{
    const tn_resize_axis y = resized_axis(t), x = resized_axis(t);
    const tn_resize_layer resize = {y, x, between(t, 1, t->seed % 2 ? 40 : 4)};
    const int32_t batch = between(t, 1, 2);
    add_floats(t, batch * y.in * x.in * resize.channels, 1);
    add_output(t, batch * y.out * x.out * resize.channels, 4, true);
    compare_forms(t, TN_KERNEL_RESIZE_BILINEAR_F32, &resize, batch * y.out, 1e-6F, 1);
}

static void try_combining(trial *t)
{
    static const tn_join joins[] = {TN_JOIN_ADD, TN_JOIN_MULTIPLY, TN_JOIN_MAX, TN_JOIN_MIN,
                                    TN_JOIN_REPLACE};
    tn_combine_layer combine = {
        .join = joins[t->seed % 5], between(t, 1, 9), between(t, 1, 20), between(t, 16, 70)};
    combine.bytes = 4 * combine.rows * combine.width;
    add_floats(t, combine.rows * combine.width, 2);
    int32_t *indices = add_input(t, 4 * (size_t)combine.indices);
    for (int32_t i = 0; i < combine.indices; i++)
        indices[i] = between(t, -1, combine.rows - 1);
    add_floats(t, combine.indices * combine.width, 2);
    add_output(t, combine.rows * combine.width, 4, true);
    compare_forms(t, TN_KERNEL_COMBINE_ROWS_F32, &combine, 1, 0, 0);
}

static void try_top_k(trial *t)
{
    const int32_t length = between(t, 256, t->seed % 2 ? 2000 : 400), rows = between(t, 1, 3);
    const tn_top_k_layer top = {length, tn_least(any_size(t, 500), length)};
    float *data = add_floats(t, rows * length, 3);
    for (int32_t i = 0; t->seed % 7 < 3 && i < rows * length; i++)
        data[i] = t->seed % 7 ? data[i] + (float)i : data[i] < 2.5F ? NAN : data[i];
    add_output(t, rows * top.k, 4, false);
    compare_forms(t, TN_KERNEL_TOP_K_F32, &top, rows, 0, 0);
}

/* An infinity makes every result infinite or NaN, but which depends on the order of the sums. */
static void try_fourier(trial *t)
{
    const int32_t width = 32 << between(t, 0, 5), rows = between(t, 1, 3);
    float *turns = TN_NEW(&t->arena, float, 2 * (size_t)width);
    for (int32_t n = 1; n < width; n *= 2) {
        for (int32_t k = 0; k < n; k++) {
            turns[n + k] = (float)cos(-M_PI * k / n);
            turns[width + n + k] = (float)sin(-M_PI * k / n);
        }
    }
    const tn_fourier_layer fourier = {1, width, between(t, 0, 1), turns, turns + width};
    for (int32_t part = fourier.real_input; part < 2; part++) {
        float *data = add_input(t, 4 * (size_t)(rows * width));
        for (int32_t i = 0; i < rows * width; i++)
            data[i] = random_float(&t->random, -1, 1);
    }
    for (int32_t part = 0; part < 2; part++)
        add_output(t, rows * (fourier.real_input ? width / 2 + 1 : width), 4, true);
    compare_forms(t, TN_KERNEL_FOURIER, &fourier, rows, 2e-6F, sqrtf((float)width));
}

static void try_thin_matmul(trial *t)
{
    const bool floats = between(t, 0, 1), one_column = t->seed % 3 == 1,
               turned = one_column || between(t, 0, 1);
    tn_matmul_layer m = {between(t, 1, 3), between(t, 1, one_column ? 30 : 3), any_size(t, 200),
                         one_column ? 1 : any_size(t, 700)};
    m.a = (tn_matrix){m.depth, m.batch * m.depth, 1};
    m.b = (tn_matrix){m.depth * m.columns, turned ? 1 : m.columns, turned ? m.depth : 1};
    m.out = (tn_matrix){m.columns, m.batch * m.columns, 1};
    m.a_zero_point = floats ? 0 : between(t, -128, 127);
    m.b_zero_point = floats ? 0 : between(t, -128, 127);
    for (int i = 0; i < 2; i++) {
        const int32_t count = m.batch * m.depth * (i ? m.columns : m.rows);
        if (floats)
            add_floats(t, count, 1);
        else
            add_input(t, (size_t)count);
    }
    add_output(t, m.batch * m.rows * m.columns, 4, floats);
    compare_forms(t, floats ? TN_KERNEL_MATMUL_F32 : TN_KERNEL_MATMUL_S8, &m, m.batch * m.rows,
                  2e-6F, sqrtf((float)m.depth));
}

/* Axes are stretched and not by turns. */
static tn_map_input add_broadcast(trial *t, const int32_t *sizes, int32_t rank, int32_t element)
{
    tn_map_input input = {element};
    int32_t count = 1, cuts = between(t, 0, (1 << rank) - 1), axes = 0;
    for (int32_t axis = 0; axis < rank; axis++) {
        if (axis == 0 || cuts >> axis & 1)
            input.sizes[axes++] = 1;
        input.sizes[axes - 1] *= sizes[axis];
    }
    for (int32_t axis = axes; axis-- > 0;) {
        input.strides[axis] = (axis + cuts) % 2 ? 0 : count;
        count *= input.strides[axis] ? input.sizes[axis] : 1;
    }
    input.rank = axes == 1 && input.strides[0] ? 0 : axes;
    if (element == TN_F32)
        add_floats(t, count, 2);
    else
        add_input(t, (size_t)count);
    return input;
}

enum {
    FLOAT_REGISTERS = 5,
    INTEGERS = FLOAT_REGISTERS,
    MORE_INTEGERS,
    TILE = 512
};

/* One or two instructions that give a float register from the others, and are exact. */
static tn_map_instruction *add_random_step(trial *t, tn_map_instruction *next)
{
    static const uint8_t binary[] = {TN_MAP_ADD, TN_MAP_SUBTRACT, TN_MAP_MULTIPLY, TN_MAP_MIN,
                                     TN_MAP_MAX};
    static const uint8_t unary[] = {TN_MAP_ABS, TN_MAP_CEIL, TN_MAP_FLOOR, TN_MAP_SPLAT};
    static const uint8_t integer[] = {TN_MAP_ADD, TN_MAP_SUBTRACT, TN_MAP_MULTIPLY,
                                      TN_MAP_MIN, TN_MAP_MAX,      TN_MAP_EQUAL,
                                      TN_MAP_AND, TN_MAP_OR,       TN_MAP_XOR};
    const uint8_t to = (uint8_t)between(t, 0, FLOAT_REGISTERS - 1);
    tn_map_instruction step = {binary[between(t, 0, 4)], TN_LANE_FLOAT, to, .c = INTEGERS};
    step.a = (uint8_t)((to + between(t, 1, FLOAT_REGISTERS - 1)) % FLOAT_REGISTERS);
    step.b = (uint8_t)((to + between(t, 1, FLOAT_REGISTERS - 1)) % FLOAT_REGISTERS);
    step.b = between(t, 0, 2) ? step.b : TN_MAP_IMMEDIATE;
    step.real = random_float(&t->random, -2, 2);
    switch (between(t, 0, 6)) {
    case 0:
        step.op = unary[between(t, 0, 3)];
        step.b = TN_MAP_IMMEDIATE;
        break;
    case 1:
        *next = step;
        next->op = (uint8_t)between(t, TN_MAP_EQUAL, TN_MAP_GREATER_EQUAL);
        next++->to = INTEGERS;
        step.op = TN_MAP_SELECT;
        break;
    case 2:
        *next++ =
            (tn_map_instruction){TN_MAP_CONVERT, TN_LANE_INT, INTEGERS, step.a, TN_LANE_FLOAT};
        *next++ = (tn_map_instruction){integer[between(t, 0, 8)], TN_LANE_INT, MORE_INTEGERS,
                                       INTEGERS, between(t, 0, 1) ? INTEGERS : TN_MAP_IMMEDIATE};
        next[-1].integer = between(t, -3, 3);
        step = (tn_map_instruction){TN_MAP_CONVERT, TN_LANE_FLOAT, to, MORE_INTEGERS, TN_LANE_INT};
        break;
    default: break;
    }
    *next = step;
    return next + 1;
}

static void try_map(trial *t)
{
    const int32_t sizes[] = {between(t, 1, 3), between(t, 1, 5), between(t, 1, 9),
                             any_size(t, 700)};
    const int32_t count = sizes[0] * sizes[1] * sizes[2] * sizes[3];
    const uint8_t bytes = t->seed % 2 ? TN_S8 : TN_U8, last = FLOAT_REGISTERS - 1;
    tn_map_input inputs[FLOAT_REGISTERS];
    tn_map_instruction program[64], *next = program;
    for (uint8_t i = 0; i < last; i++) {
        inputs[i] = add_broadcast(t, sizes, 4, TN_F32);
        *next++ = (tn_map_instruction){TN_MAP_LOAD, TN_LANE_FLOAT, i, i};
    }
    if (between(t, 0, 2)) {
        inputs[last] = add_broadcast(t, sizes, 4, bytes);
    } else {
        inputs[last] = (tn_map_input){bytes, sizes[3]};
        int8_t *repeated = add_input(t, (size_t)sizes[3] + TILE);
        for (int32_t i = 0; i < TILE; i++)
            repeated[sizes[3] + i] = repeated[i];
    }
    *next++ = (tn_map_instruction){TN_MAP_LOAD, TN_LANE_INT, INTEGERS, last};
    *next++ = (tn_map_instruction){TN_MAP_CONVERT, TN_LANE_FLOAT, last, INTEGERS, TN_LANE_INT};
    for (int32_t steps = between(t, 1, 12); steps > 0; steps--)
        next = add_random_step(t, next);
    const bool quantizes = between(t, 0, 1);
    uint8_t result = next[-1].to;
    if (quantizes) {
        *next++ = (tn_map_instruction){TN_MAP_QUANTIZE,  TN_LANE_FLOAT, INTEGERS,    result,
                                       TN_MAP_IMMEDIATE, bytes,         .integer = 9};
        result = INTEGERS;
    }
    *next++ = (tn_map_instruction){TN_MAP_STORE, quantizes ? TN_LANE_INT : TN_LANE_FLOAT,
                                   TN_MAP_OUTPUT, result, quantizes ? bytes : TN_F32};
    add_output(t, count, quantizes ? 1 : 4, !quantizes);
    const tn_map_layer map = {program,         inputs, (int32_t)(next - program),
                              FLOAT_REGISTERS, TILE,   4 * TILE};
    compare_forms(t, TN_KERNEL_MAP_FLOAT, &map, count, 0, 0);
}

/* On every 65521st float, which takes in all exponents, both signs, subnormals and NaNs. */
static void compare_function(tn_map_op op, float number, float tolerance, float floor)
{
    enum {
        COUNT = 65552
    };
    trial t = {(int)op};
    uint32_t *bits = add_input(&t, 4 * COUNT);
    for (uint32_t i = 0; i < COUNT; i++)
        bits[i] = i * 65521;
    memcpy(bits + 1, (float[]){INFINITY, -INFINITY, -0.0F, 1}, 4 * sizeof(float));
    const tn_map_instruction program[] = {
        {TN_MAP_LOAD, TN_LANE_FLOAT},
        {(uint8_t)op, TN_LANE_FLOAT, TN_MAP_OUTPUT, 0, TN_MAP_IMMEDIATE, .real = number}};
    const tn_map_layer map = {program, &(tn_map_input){TN_F32}, 2, 1, TILE, 4 * TILE};
    add_output(&t, COUNT, 4, true);
    compare_forms(&t, TN_KERNEL_MAP_FLOAT, &map, COUNT, tolerance, floor);
    tn_arena_free(&t.arena);
}

TEST(functions_agree)
{
    static const tn_map_op ops[] = {TN_MAP_EXP,        TN_MAP_SIGMOID, TN_MAP_TANH,
                                    TN_MAP_ERF,        TN_MAP_RSQRT,   TN_MAP_LOG,
                                    TN_MAP_RECIPROCAL, TN_MAP_EXPM1,   TN_MAP_ERFC};
    for (size_t i = 0; i < TN_COUNT_OF(ops); i++)
        compare_function(ops[i], 0, 6e-7F,
                         ops[i] == TN_MAP_SIGMOID || ops[i] == TN_MAP_ERFC ? 3e-32F : 1e-37F);
    compare_function(TN_MAP_SIN, 0, 4e-7F, 1e-37F);
    compare_function(TN_MAP_COS, 0, 4e-7F, 1e-37F);
    compare_function(TN_MAP_SQRT, 0, 0, 0);
    compare_function(TN_MAP_DIVIDE, 3, 0, 0);
    compare_function(TN_MAP_POWER, 2, 2e-7F, 1e-37F);
    compare_function(TN_MAP_POWER, 3, 2e-7F, 1e-37F);
    compare_function(TN_MAP_POWER, -0.75F, 2e-7F, 1e-37F);
    compare_function(TN_MAP_POWER, 7, 2e-7F, 1e-37F);
    compare_function(TN_MAP_REMAINDER, -0.3F, 0, 0);
    compare_function(TN_MAP_REMAINDER, INFINITY, 0, 0);
}

/* Writes a formula's program. It is in postfix order, over numbers and the inputs x, y and b, of
 * which b is uint8. Returns the register that holds the result. */
static uint8_t write_formula(const char *formula, tn_map_instruction **next)
{
    static const struct {
        char letter;
        uint8_t op, operands, lane;
    } words[] = {
        {'+', TN_MAP_ADD, 2, TN_LANE_FLOAT},      {'_', TN_MAP_SUBTRACT, 2, TN_LANE_FLOAT},
        {'*', TN_MAP_MULTIPLY, 2, TN_LANE_FLOAT}, {'/', TN_MAP_DIVIDE, 2, TN_LANE_FLOAT},
        {'^', TN_MAP_POWER, 2, TN_LANE_FLOAT},    {'%', TN_MAP_REMAINDER, 2, TN_LANE_FLOAT},
        {'M', TN_MAP_MAX, 2, TN_LANE_FLOAT},      {'m', TN_MAP_MIN, 2, TN_LANE_FLOAT},
        {'>', TN_MAP_GREATER, 2, TN_LANE_FLOAT},  {'=', TN_MAP_EQUAL, 2, TN_LANE_FLOAT},
        {'#', TN_MAP_EQUAL, 2, TN_LANE_INT},      {'?', TN_MAP_SELECT, 3, TN_LANE_FLOAT},
        {'A', TN_MAP_ABS, 1, TN_LANE_FLOAT},      {'C', TN_MAP_CEIL, 1, TN_LANE_FLOAT},
        {'F', TN_MAP_FLOOR, 1, TN_LANE_FLOAT},    {'S', TN_MAP_SIGMOID, 1, TN_LANE_FLOAT},
        {'R', TN_MAP_ERF, 1, TN_LANE_FLOAT},      {'T', TN_MAP_CONVERT, 1, TN_LANE_FLOAT},
        {'J', TN_MAP_CONVERT, 1, TN_LANE_INT},    {'Q', TN_MAP_QUANTIZE, 1, TN_LANE_FLOAT},
        {'X', TN_MAP_EXPM1, 1, TN_LANE_FLOAT},    {'K', TN_MAP_ERFC, 1, TN_LANE_FLOAT},
        {'U', TN_MAP_SATURATE, 1, TN_LANE_INT}};
    uint8_t stack[8] = {0}, *top = stack, to = 0;
    for (; to < 3; to++)
        *(*next)++ =
            (tn_map_instruction){TN_MAP_LOAD, to < 2 ? TN_LANE_FLOAT : TN_LANE_INT, to, to};
    for (char *at = (char *)formula; *at; at++) {
        const char *names = "xyb", *input = strchr(names, *at);
        size_t w = 0;
        while (w < TN_COUNT_OF(words) && words[w].letter != *at)
            w++;
        if (input) {
            *top++ = (uint8_t)(input - names);
        } else if (w < TN_COUNT_OF(words)) {
            top -= words[w].operands;
            tn_map_instruction step = {words[w].op, words[w].lane, to, top[0], top[1], top[2]};
            if (words[w].operands == 1)
                step.b = *at == 'T' ? TN_LANE_INT : *at == 'J' ? TN_LANE_FLOAT : TN_MAP_IMMEDIATE;
            if (*at == 'Q' || *at == 'U') {
                step.c = TN_S8;
                step.integer = *at == 'Q' ? -7 : -128;
            }
            if (words[w].operands == 2 && (*next)[-1].op == TN_MAP_SPLAT && step.b == to - 1) {
                step.b = TN_MAP_IMMEDIATE;
                step.real = (*next)[-1].real;
            }
            *(*next)++ = step;
            *top++ = to++;
        } else if (*at != ' ') {
            *(*next)++ = (tn_map_instruction){TN_MAP_SPLAT,     TN_LANE_FLOAT,          to, 0,
                                              TN_MAP_IMMEDIATE, .real = strtof(at, &at)};
            *top++ = to++;
            at--;
        }
    }
    return stack[0];
}

static void try_idiom(trial *t)
{
    static const struct {
        tn_vector_code code;
        const char *formula;
        float tolerance;
    } idioms[] = {{TN_VECTOR_CLAMP, "x 0 M 6 m y +"},
                  {TN_VECTOR_STORE_CLAMPED, "x 0 M 6 m"},
                  {TN_VECTOR_FINITE_SUM, "x y + -0x1.fffffep127 M 0x1.fffffep127 m"},
                  {TN_VECTOR_FINITE_PRODUCT, "x y * -0x1.fffffep127 M 0x1.fffffep127 m"},
                  {TN_VECTOR_SQUARED_DISTANCE, "x y _ 2 ^", 2e-7F},
                  {TN_VECTOR_UNEQUAL, "x y = 0 # T"},
                  {TN_VECTOR_SELECT_ABOVE, "y x x 1 > ?"},
                  {TN_VECTOR_DEQUANTIZE, "b U T 5 _ 0.1 *"},
                  {TN_VECTOR_ROUND_TO_EVEN, "x 0 0x1p30 x A > ? J T x 0x1p30 x A > ?"},
                  {TN_VECTOR_TRUNCATE, "x C x F 0 x > ?"},
                  {TN_VECTOR_SIGN, "1 -1 0 0 x > ? x 0 > ?"},
                  {TN_VECTOR_SIGN, "1 -1 x 0 x > ? x 0 > ?"},
                  {TN_VECTOR_LEAKY_RELU, "x x 0.1 * M"},
                  {TN_VECTOR_PRELU, "y x * x 0 x > ?"},
                  {TN_VECTOR_PRELU_AS_SUM, "x 0 M y x -1 * 0 M -1 * * +"},
                  {TN_VECTOR_HARD_SWISH, "x x 3 + 0 M 6 m * 0.2 *"},
                  {TN_VECTOR_SILU, "x x S *", 1e-6F},
                  {TN_VECTOR_ELU, "x X x 0 x > ?", 4e-7F},
                  {TN_VECTOR_GELU_GATE, "x 0.70710678 * R 1 +", 2e-6F},
                  {TN_VECTOR_GELU, "x 0.5 * x -0.70710678 * K *", 2e-6F},
                  {TN_VECTOR_GELU, "x x 1.41421356 / R 1 + * 0.5 *", 2e-6F},
                  {TN_VECTOR_GELU, "x x 0.70710678 * R 1 + 0.5 * *", 2e-6F},
                  {TN_VECTOR_MULTIPLY_THEN_ADD, "y x y * +"},
                  {TN_VECTOR_SCALE_THEN_SHIFT, "x 0.3 * 0.7 +"},
                  {TN_VECTOR_POWER, "x y ^", 2e-7F},
                  {TN_VECTOR_POWER, "x F A 5 m y F A 9 m ^"},
                  {TN_VECTOR_REMAINDER, "x y %"},
                  {TN_VECTOR_ROUND_QUOTIENT, "x 0.1 / Q T"},
                  {TN_VECTOR_ROUND_QUOTIENT, "x F 0.5 + 0.0313 * 0.0313 / Q T"},
                  {TN_VECTOR_ROUND_QUOTIENT, "x 1e-7 / Q T"}};
    static const float sizes[] = {3, 10, 200, 1e10F, 1};
    const size_t which = (size_t)t->seed % TN_COUNT_OF(idioms);
    const int32_t count = between(t, 1, 1000);
    const float size = sizes[between(t, 0, 4)];
    const tn_map_input inputs[] = {{TN_F32}, {TN_F32}, {TN_U8}};
    tn_map_instruction program[TN_MAP_REGISTERS], *next = program;
    const uint8_t result = write_formula(idioms[which].formula, &next);
    *next++ = (tn_map_instruction){TN_MAP_STORE, TN_LANE_FLOAT, TN_MAP_OUTPUT, result, TN_F32};
    add_floats(t, count, size);
    add_floats(t, count, size);
    add_input(t, (size_t)count);
    add_output(t, count, 4, true);
    const tn_map_layer map = {program, inputs, (int32_t)(next - program), 3, TILE, 4 * TILE};
    compare_forms(t, TN_KERNEL_MAP_FLOAT, &map, count, idioms[which].tolerance, 1);
    for (tn_isa isa = TN_ISA_PORTABLE + 1; isa < TN_ISA_COUNT; isa++) {
        if (!tn_isa_offered(isa))
            continue;
        const tn_vector_map *tuned = job_for(t, isa, TN_KERNEL_MAP_FLOAT, &map, count).layer;
        for (const tn_vector_instruction *op = tuned->program; op->code != idioms[which].code; op++)
            if (op->code == TN_VECTOR_STORE || op->code == TN_VECTOR_STORE_CLAMPED)
                fail_msg("%s is not recognised", idioms[which].formula);
    }
}

TEST(idioms_agree)
{
    repeat(try_idiom, 600);
}

TEST(a_function_applies_in_place)
{
    const tn_map_instruction silu[] = {{TN_MAP_LOAD, TN_LANE_FLOAT},
                                       {TN_MAP_SIGMOID, TN_LANE_FLOAT, 1, 0, TN_MAP_IMMEDIATE},
                                       {TN_MAP_MULTIPLY, TN_LANE_FLOAT, TN_MAP_OUTPUT, 0, 1}};
    const tn_map_layer map = {silu, &(tn_map_input){TN_F32}, 3, 1, TILE, 4 * TILE};
    float values[301], wanted[TN_COUNT_OF(values)];
    trial t = {0};
    for (tn_isa isa = TN_ISA_PORTABLE; isa < TN_ISA_COUNT; isa++) {
        if (!tn_isa_offered(isa))
            continue;
        const tn_job job = job_for(&t, isa, TN_KERNEL_MAP_FLOAT, &map, 1);
        assert_int_equal(tn_is_vector_map(&map, &job), isa != TN_ISA_PORTABLE);
        if (isa == TN_ISA_PORTABLE)
            continue;
        for (size_t i = 0; i < TN_COUNT_OF(values); i++) {
            values[i] = random_float(&t.random, -9, 9);
            wanted[i] = values[i] / (1 + expf(-values[i]));
        }
        job.run(job.layer, &(tn_call){(void *[]){values, values}, NULL, 0, TN_COUNT_OF(values)});
        expect_close(&t, job.name, values, wanted, TN_COUNT_OF(values), 1e-6F, 0);
    }
    tn_arena_free(&t.arena);
}

TEST(maps_are_identical)
{
    repeat(try_map, 400);
}

TEST(softmaxes_agree)
{
    repeat(try_softmax, 200);
}

TEST(reductions_agree)
{
    repeat(try_reduction, 500);
}

TEST(quantized_rows_are_identical)
{
    repeat(try_quantizing, 300);
}

TEST(pools_agree)
{
    repeat(try_pool, 300);
}

TEST(resizes_agree)
{
    repeat(try_resize, 200);
}

TEST(combined_rows_are_identical)
{
    repeat(try_combining, 100);
}

TEST(top_elements_are_identical)
{
    repeat(try_top_k, 300);
}

TEST(fourier_transforms_agree)
{
    repeat(try_fourier, 40);
}

TEST(thin_products_agree)
{
    repeat(try_thin_matmul, 300);
}

TEST(searches_are_identical)
{
    repeat(try_search, 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_agree),
        cmocka_unit_test(a_function_applies_in_place),
        cmocka_unit_test(maps_are_identical),
        cmocka_unit_test(idioms_agree),
        cmocka_unit_test(searches_are_identical),
        cmocka_unit_test(combined_rows_are_identical),
        cmocka_unit_test(top_elements_are_identical),
        cmocka_unit_test(fourier_transforms_agree),
        cmocka_unit_test(thin_products_agree),
        cmocka_unit_test(softmaxes_agree),
        cmocka_unit_test(reductions_agree),
        cmocka_unit_test(quantized_rows_are_identical),
        cmocka_unit_test(pools_agree),
        cmocka_unit_test(resizes_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
