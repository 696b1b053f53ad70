/* The vector loops over integers against their portable twins, on seeded random layers. */
#include "trials.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "kernels/portable/bytes.h"
#include "kernels/portable/general.h"
#include "kernels/portable/indexing.h"
#include "kernels/portable/map.h"
#include "kernels/portable/move.h"
#include "kernels/portable/narrow_sums.h"
#include "kernels/portable/pairs.h"
#include "kernels/portable/pool.h"
#include "kernels/portable/reduce.h"
#include "kernels/portable/softmax.h"
#include "kernels/tuned/bytewise.h"

static int32_t any_byte(trial *t)
{
    return between(t, INT8_MIN, INT8_MAX);
}

static void any_range(trial *t, int32_t *min, int32_t *max)
{
    *min = between(t, 0, 1) ? INT8_MIN : between(t, INT8_MIN, 0);
    *max = between(t, 0, 1) ? INT8_MAX : between(t, 0, INT8_MAX);
}

/* Powers of two give ties. */
static double any_scale(trial *t, int least, int most)
{
    return ldexp(t->seed % 4 ? random_float(&t->random, 1, 2) : 1, between(t, least, most));
}

static void set_scale(double scale, int32_t *multiplier, int32_t *shift)
{
    int exponent;
    *multiplier = (int32_t)ldexp(frexp(scale, &exponent), 31);
    *shift = 31 - exponent;
}

static void compare_bytes(trial *t, tn_kernel_id kernel, const void *layer, int32_t count)
{
    add_output(t, count, 1, false);
    compare_forms(t, kernel, layer, count, 0, 0);
}

/* Either all 65,536 pairs, or a second operand that repeats. */
static void compare_pairs(trial *t, tn_kernel_id kernel, const void *layer, int32_t *period)
{
    const bool all = t->seed % 3 == 0;
    *period = all ? 256 : any_size(t, 3000);
    const int32_t count = *period * (all ? 256 : any_size(t, 1 + 9000 / *period));
    uint8_t *a = add_input(t, (size_t)count), *b = add_input(t, (size_t)*period);
    for (int32_t i = 0; all && i < count; i++) {
        a[i] = (uint8_t)(i / 256);
        b[i % 256] = (uint8_t)i;
    }
    compare_bytes(t, kernel, layer, count);
}

static tn_add_s8_layer any_addition(trial *t, int spread)
{
    tn_add_s8_layer add = {.left_shift = 20,
                           .a = {any_byte(t), .sign = 1},
                           .b = {any_byte(t), .sign = between(t, 0, 2) ? 1 : -1},
                           .zero_point = any_byte(t)};
    double a = any_scale(t, -spread, 0), b = any_scale(t, -spread, 0), common = 2 * fmax(a, b);
    set_scale(a / common, &add.a.multiplier, &add.a.shift);
    set_scale(b / common, &add.b.multiplier, &add.b.shift);
    set_scale(0x1p-19 / any_scale(t, -spread, spread), &add.multiplier, &add.shift);
    any_range(t, &add.min, &add.max);
    return add;
}

static void try_addition(trial *t)
{
    tn_add_s8_layer add = any_addition(t, t->seed % 5 ? 2 : 9);
    compare_pairs(t, TN_KERNEL_ADD_S8, &add, &add.period);
}

TEST(additions_are_identical)
{
    repeat(try_addition, 600);
}

TEST(most_ordinary_additions_are_one_weighted_sum)
{
    int fitted = 0;
    for (int seed = 0; seed < 200; seed++) {
        trial t = {1, {(uint64_t)seed}};
        tn_add_s8_layer add = any_addition(&t, 1);
        fitted += tn_fit_linear_add(&add, &(tn_linear_add){.shift = 0});
    }
    assert_in_range(fitted, 180, 200);
}

static void try_product(trial *t)
{
    uint8_t above[256];
    random_bytes(&t->random, above, sizeof above);
    tn_mul_s8_layer mul = {.a_zero_point = any_byte(t),
                           .b_zero_point = any_byte(t),
                           .round_twice = between(t, 0, 1),
                           .zero_point = any_byte(t),
                           .above = between(t, 0, 2) ? NULL : above};
    set_scale(any_scale(t, t->seed % 5 ? -9 : -30, t->seed % 5 ? -5 : 12), &mul.multiplier,
              &mul.shift);
    any_range(t, &mul.min, &mul.max);
    compare_pairs(t, TN_KERNEL_MUL_S8, &mul, &mul.period);
}

TEST(products_are_identical)
{
    repeat(try_product, 300);
}

static void try_extreme(trial *t)
{
    tn_pair_min_max_s8_layer extreme = {.least = between(t, 0, 1)};
    compare_pairs(t, TN_KERNEL_PAIR_MIN_MAX_S8, &extreme, &extreme.period);
}

TEST(extremes_are_identical)
{
    repeat(try_extreme, 40);
}

static void try_table(trial *t)
{
    uint8_t table[256];
    int32_t min, max, count = any_size(t, 3000);
    any_range(t, &min, &max);
    random_bytes(&t->random, table, sizeof table);
    for (int x = INT8_MIN; t->seed % 3 == 0 && x <= INT8_MAX; x++)
        table[(uint8_t)x] = (uint8_t)tn_clamp(x, min, max);
    add_input(t, (size_t)count);
    compare_bytes(t, t->seed % 7 ? TN_KERNEL_LOOKUP : TN_KERNEL_FLIP_SIGN,
                  &(tn_lookup_layer){table}, count);
}

/* A leaky ReLU, with any slopes, of int8 or uint8. */
static void fill_bent(trial *t, uint8_t table[256])
{
    const int32_t knee = any_byte(t), zero_point = any_byte(t), sign = between(t, 0, 3) ? 1 : -1;
    const uint8_t flips[] = {between(t, 0, 2) ? 0 : 0x80, between(t, 0, 2) ? 0 : 0x80};
    int32_t multipliers[2], shifts[2], min, max;
    const double scale = any_scale(t, -2, 1);
    set_scale(scale, &multipliers[0], &shifts[0]);
    set_scale(between(t, 0, 1) ? scale : scale * any_scale(t, -5, -1), &multipliers[1], &shifts[1]);
    any_range(t, &min, &max);
    for (int32_t x = INT8_MIN; x <= INT8_MAX; x++) {
        const int32_t y = tn_rescale(x - knee, multipliers[x < knee], shifts[x < knee], true);
        table[(uint8_t)x ^ flips[0]] =
            (uint8_t)tn_clamp(zero_point + sign * y, min, max) ^ flips[1];
    }
}

static void try_bent_table(trial *t)
{
    uint8_t table[256];
    const int32_t count = between(t, 4096, 4200);
    fill_bent(t, table);
    for (int32_t x = 0, bits = any_byte(t); t->seed % 16 == 0 && x < 256; x++)
        table[x] = (uint8_t)(x ^ bits);
    add_input(t, (size_t)count);
    compare_bytes(t, TN_KERNEL_LOOKUP, &(tn_lookup_layer){table}, count);
}

TEST(tables_are_identical)
{
    repeat(try_table, 200);
    repeat(try_bent_table, 300);
}

TEST(most_leaky_relus_are_two_lines)
{
    int fitted = 0;
    for (int seed = 0; seed < 200; seed++) {
        trial t = {seed, {(uint64_t)seed}};
        uint8_t table[256];
        fill_bent(&t, table);
        fitted += tn_fit_lines(table, &(tn_byte_lines){.knee = 0});
    }
    assert_in_range(fitted, 180, 200);
}

static int32_t any_element_size(trial *t)
{
    const int32_t style = between(t, 0, 19);
    return style < 14 ? 1 << style % 7 / 2
                      : between(t, 1,
                                style < 17   ? 20
                                : style < 19 ? 300
                                             : 4000);
}

/* Lays a box out with its axes in any order, and some of them with gaps. An input's may also be
 * reversed or broadcast. Returns the bytes that it spans. */
static int32_t any_layout(trial *t, const tn_copy_layer *copy, bool input, int32_t *strides,
                          int32_t *start)
{
    int32_t span = copy->size, stride = span, placed = 0;
    for (int32_t axis = copy->rank - 1; placed != (1 << copy->rank) - 1;) {
        if (input || between(t, 0, 3) == 0)
            axis = between(t, 0, copy->rank - 1);
        while (placed >> axis & 1)
            axis = (axis + copy->rank - 1) % copy->rank;
        placed |= 1 << axis;
        const int32_t style = between(t, 0, 9), gaps = copy->counts[axis] - 1;
        if (input && style == 0)
            continue;
        stride += style == 1 ? copy->size : 0;
        strides[axis] = input && style == 2 ? -stride : stride;
        *start += strides[axis] < 0 ? gaps * stride : 0;
        span += gaps * stride;
        stride *= gaps + 1;
    }
    return span;
}

static void try_copy(trial *t)
{
    tn_copy_layer copy = {any_element_size(t), between(t, 2, 4)};
    for (int32_t axis = 0, room = 20000 / copy.size; axis < copy.rank; axis++) {
        copy.counts[axis] = tn_least(between(t, 1, between(t, 0, 1) ? 4 : 150), room);
        room /= copy.counts[axis];
    }
    add_input(t, (size_t)any_layout(t, &copy, true, copy.from_strides, &copy.from_start));
    add_output(t, any_layout(t, &copy, false, copy.to_strides, &copy.to_start), 1, false);
    compare_forms(t, TN_KERNEL_COPY, &copy, copy.counts[0], 0, 0);
}

TEST(copies_are_identical)
{
    repeat(try_copy, 4000);
}

static void try_gather(trial *t)
{
    const tn_gather_layer gather = {between(t, 1, 9), between(t, 1, 20), any_element_size(t)};
    const int32_t batch = between(t, 1, 3), count = batch * gather.indices;
    add_input(t, (size_t)batch * gather.rows * gather.row_bytes);
    int32_t *indices = add_input(t, (size_t)count * sizeof *indices);
    for (int32_t i = 0; i < count; i++)
        indices[i] = between(t, 0, gather.rows - 1);
    add_output(t, count, (size_t)gather.row_bytes, false);
    compare_forms(t, TN_KERNEL_GATHER, &gather, count, 0, 0);
}

TEST(gathers_are_identical)
{
    repeat(try_gather, 200);
}

static void try_adding_to_rows(trial *t)
{
    const int32_t size = t->seed % 2 ? 1 : 4, rows = between(t, 1, 9), width = any_size(t, 200);
    const tn_combine_layer combine = {{size == 1 ? TN_S8 : TN_S32, 64},
                                      TN_JOIN_ADD,
                                      rows,
                                      between(t, 1, 20),
                                      width,
                                      rows * width * size};
    add_input(t, (size_t)combine.bytes);
    int32_t *indices = add_input(t, (size_t)combine.indices * sizeof *indices);
    for (int32_t i = 0; i < combine.indices; i++)
        indices[i] = between(t, -1, rows - 1);
    add_input(t, (size_t)combine.indices * width * size);
    add_output(t, combine.bytes, 1, false);
    compare_forms(t, TN_KERNEL_COMBINE_ROWS_INT, &combine, 1, 0, 0);
}

TEST(scattered_sums_are_identical)
{
    repeat(try_adding_to_rows, 60);
}

static void try_nearest(trial *t)
{
    const tn_resize_axis y = resized_axis(t), x = resized_axis(t);
    const tn_resize_layer resize = {y, x, tn_least(any_element_size(t), 150)};
    const int32_t batch = between(t, 1, 2);
    add_input(t, (size_t)batch * y.in * x.in * resize.channels);
    add_output(t, batch * y.out * x.out, (size_t)resize.channels, false);
    compare_forms(t, TN_KERNEL_RESIZE_NEAREST, &resize, batch * y.out, 0, 0);
}

TEST(nearest_resizes_are_identical)
{
    repeat(try_nearest, 100);
}

/* Some are all at one extreme, and some near each other. */
static void add_bytes(trial *t, int32_t count)
{
    uint8_t *bytes = add_input(t, (size_t)count);
    const int32_t style = between(t, 0, 7), base = any_byte(t);
    for (int32_t i = 0; style < 3 && i < count; i++)
        bytes[i] = (uint8_t)(style < 2 ? 0x7f + style : base + bytes[i] % 8);
}

static tn_window any_window(trial *t)
{
    const int32_t channels = any_size(t, 150), batch = between(t, 1, 2);
    const tn_axis y = pooled_axis(t), x = pooled_axis(t);
    return (tn_window){batch, channels, channels, y, x};
}

static void try_pool(trial *t)
{
    tn_pool_s8_layer pool = {any_window(t), any_byte(t), any_byte(t)};
    tn_window *w = &pool.window;
    const bool averages = between(t, 0, 1);
    any_range(t, &pool.min, &pool.max);
    if (t->seed % 4 == 0) {
        const int32_t rows = any_size(t, 700);
        w->y = (tn_axis){rows, 1, rows, 1, 1};
        w->x = (tn_axis){1, 1, 1, 1, 1};
        if (averages && between(t, 0, 1))
            set_scale(any_scale(t, -2, 2) / rows, &pool.multiplier, &pool.shift);
    }
    add_bytes(t, w->batch * w->y.in * w->x.in * w->in_channels);
    add_output(t, w->batch * w->y.out * w->x.out * w->in_channels, 1, false);
    compare_forms(t, averages ? TN_KERNEL_AVERAGE_POOL_S8 : TN_KERNEL_MAX_POOL_S8, &pool,
                  w->batch * w->y.out, 0, 0);
}

static void try_int16_pool(trial *t)
{
    const tn_window w = any_window(t);
    const tn_any_pool_layer pool = {.window = w,
                                    .type = {TN_S16, 64},
                                    .averages = between(t, 0, 1),
                                    .min = INT16_MIN,
                                    .max = INT16_MAX};
    add_bytes(t, 2 * w.batch * w.y.in * w.x.in * w.in_channels);
    for (int32_t i = 0; i < 2 * pool.averages; i++)
        memset(add_input(t, 2), 0, t->seed % 2 ? 2 : 0);
    add_output(t, w.batch * w.y.out * w.x.out * w.in_channels, 2, false);
    compare_forms(t, TN_KERNEL_POOL_S16, &pool, w.batch * w.y.out, 0, 0);
}

TEST(pools_are_identical)
{
    repeat(try_pool, 600);
    repeat(try_int16_pool, 150);
}

static void try_reduction(trial *t)
{
    static const tn_reduction kinds[] = {TN_REDUCE_SUM, TN_REDUCE_MAX, TN_REDUCE_MIN,
                                         TN_REDUCE_ARG_MAX, TN_REDUCE_ARG_MIN};
    const tn_reduction kind = kinds[t->seed % 5];
    const bool sums = kind == TN_REDUCE_SUM, finds = kind >= TN_REDUCE_ARG_MAX;
    const int32_t length = any_size(t, 900),
                  inner = finds || between(t, 0, 2) == 0 ? 1 : any_size(t, 200);
    const int32_t outer = between(t, 1, tn_least(1 + 30000 / (length * inner), 700));
    const tn_reduce_layer reduce = {kind, between(t, 0, 1) ? TN_S8 : TN_U8, length, inner};
    const tn_sum_s8_layer sum = {length, inner, any_byte(t)};
    add_bytes(t, outer * length * inner);
    add_output(t, outer * inner, sums || finds ? 4 : 1, false);
    compare_forms(t, sums ? TN_KERNEL_SUM_S8 : TN_KERNEL_REDUCE_INT,
                  sums ? (const void *)&sum : &reduce, outer, 0, 0);
}

TEST(reductions_are_identical)
{
    repeat(try_reduction, 800);
}

static void try_softmax(trial *t)
{
    int32_t table[256];
    const double rate = any_scale(t, -9, 1);
    for (int i = 0; i < 256; i++)
        table[i] = (int32_t)(INT32_MAX * exp(-rate * i));
    const tn_softmax_s8_layer softmax = {any_size(t, 4095), table};
    const int32_t rows = between(t, 1, softmax.depth > 100 ? 5 : 100);
    add_bytes(t, rows * softmax.depth);
    add_output(t, rows * softmax.depth, 1, false);
    compare_forms(t, TN_KERNEL_SOFTMAX_S8, &softmax, rows, 0, 0);
}

TEST(softmaxes_are_identical)
{
    repeat(try_softmax, 300);
}

static void try_bilinear(trial *t)
{
    tn_resize_axis y = resized_axis(t), x = resized_axis(t);
    const int32_t channels = between(t, 1, t->seed % 3 ? 40 : 4), batch = between(t, 1, 2);
    if (t->seed % 4 == 1) { /* steps that floats hold exactly */
        y.out = 1 << between(t, 0, 6);
        x.out = 1 << between(t, 0, 6);
    }
    const int32_t factor = between(t, 1, 2);
    const tn_resize_rounded_layer rounded = {
        {y, x, channels}, factor, ilogb(factor * y.unit * x.unit), between(t, 0, 1)};
    const tn_resize_u8_layer u8 = {y.in,
                                   x.in,
                                   y.out,
                                   x.out,
                                   channels,
                                   between(t, 0, 1),
                                   (float)y.in / (float)y.out,
                                   (float)x.in / (float)x.out};
    add_bytes(t, batch * y.in * x.in * channels);
    add_output(t, batch * y.out * x.out * channels, 1, false);
    compare_forms(t, t->seed % 2 ? TN_KERNEL_RESIZE_BILINEAR_U8 : TN_KERNEL_RESIZE_ROUNDED_S8,
                  t->seed % 2 ? (const void *)&u8 : &rounded, batch * y.out, 0, 0);
}

TEST(bilinear_resizes_are_identical)
{
    repeat(try_bilinear, 400);
}

static void try_narrowing(trial *t)
{
    const tn_narrow_sums_layer by = {between(t, 0, INT32_MAX), between(t, 20, 45),
                                     between(t, 0, 1),         between(t, -128, 127),
                                     between(t, -128, -100),   between(t, 100, 127)};
    const int32_t count = any_size(t, 500),
                  most = (1 << between(t, 4, tn_least(by.shift - 1, 30))) - 1;
    int32_t *sums = add_input(t, 4 * (size_t)count);
    for (int32_t i = 0; i < count; i++)
        sums[i] = between(t, -most, most);
    add_output(t, count, 1, false);
    compare_forms(t, TN_KERNEL_NARROW_SUMS, &by, count, 0, 0);
}

TEST(narrowed_sums_are_identical)
{
    repeat(try_narrowing, 300);
}

/* Of any magnitude, and often at the edge of a range. */
static int32_t any_integer(trial *t)
{
    const uint32_t bits = (uint32_t)between(t, 0, 31);
    return between(t, 0, 1) ? (int32_t)random_bits(&t->random) >> bits
                            : (int32_t)((UINT32_C(1) << bits) - (uint32_t)between(t, 0, 1));
}

static void try_integer_map(trial *t)
{
    static const uint8_t ops[] = {TN_MAP_ABS,
                                  TN_MAP_GREATER,
                                  TN_MAP_GREATER_EQUAL,
                                  TN_MAP_SHIFT_LEFT,
                                  TN_MAP_SHIFT_RIGHT,
                                  TN_MAP_SHIFT_RIGHT_ROUNDING,
                                  TN_MAP_SHIFT_IN_ZEROS,
                                  TN_MAP_SIGN_EXTEND,
                                  TN_MAP_LEADING_ZEROS,
                                  TN_MAP_SCALE,
                                  TN_MAP_SCALE_TWICE,
                                  TN_MAP_SATURATE};
    const int32_t count = between(t, 128, 600);
    for (int input = 0; input < 2; input++) {
        int32_t *values = add_input(t, (size_t)count * sizeof *values);
        for (int32_t i = 0; i < count; i++)
            values[i] = input && i % 2 ? between(t, -2, 34) : any_integer(t);
    }
    tn_map_instruction program[] = {
        {TN_MAP_LOAD, TN_LANE_INT, 0, 0},
        {TN_MAP_LOAD, TN_LANE_INT, 1, 1},
        {TN_MAP_SPLAT, TN_LANE_INT, 2, 0, TN_MAP_IMMEDIATE, .integer = between(t, 1, 31)},
        {ops[t->seed % TN_COUNT_OF(ops)], TN_LANE_INT, TN_MAP_OUTPUT, 0, 1, 2,
         .integer = between(t, 1, 31)}};
    tn_map_instruction *step = &program[3];
    if (between(t, 0, 1) || step->op == TN_MAP_SATURATE) {
        const bool scales = step->op == TN_MAP_SCALE || step->op == TN_MAP_SCALE_TWICE;
        step->b = TN_MAP_IMMEDIATE;
        step->c = (uint8_t)(scales ? between(t, 2, 62) : between(t, TN_S8, TN_U16));
        step->integer = scales ? any_integer(t) & INT32_MAX : step->integer;
    }
    const tn_map_layer map = {program, (tn_map_input[]){{TN_S32}, {TN_S32}}, 4, 2, 512, 4 * 512};
    add_output(t, count, 4, false);
    compare_forms(t, TN_KERNEL_MAP_INT, &map, count, 0, 0);
}

TEST(integer_maps_are_identical)
{
    repeat(try_integer_map, 1200);
}

/* Some floats are ties, and a few have any bits at all. */
static void try_conversion(trial *t)
{
    const int32_t count = any_size(t, 700), zero_point = between(t, 0, 127);
    const uint8_t bytes = between(t, 0, 1) ? TN_S8 : TN_U8;
    const float scale = (float)any_scale(t, -8, 2);
    const tn_map_instruction to_bytes[] = {
        {TN_MAP_LOAD, TN_LANE_FLOAT},
        {TN_MAP_DIVIDE, TN_LANE_FLOAT, 1, 0, TN_MAP_IMMEDIATE, .real = scale},
        {TN_MAP_QUANTIZE, TN_LANE_FLOAT, 0, 1, TN_MAP_IMMEDIATE, bytes, .integer = zero_point},
        {TN_MAP_STORE, TN_LANE_INT, TN_MAP_OUTPUT, 0, bytes}};
    const tn_map_instruction to_floats[] = {
        {TN_MAP_LOAD, TN_LANE_INT},
        {TN_MAP_SUBTRACT, TN_LANE_INT, 1, 0, TN_MAP_IMMEDIATE, .integer = zero_point},
        {TN_MAP_CONVERT, TN_LANE_FLOAT, 0, 1, TN_LANE_INT},
        {TN_MAP_MULTIPLY, TN_LANE_FLOAT, TN_MAP_OUTPUT, 0, TN_MAP_IMMEDIATE, .real = scale}};
    const bool quantizes = between(t, 0, 1);
    float *values = add_input(t, (size_t)count * (quantizes ? 4 : 1));
    for (int32_t i = 0; quantizes && i < count; i++)
        if (between(t, 0, 99))
            values[i] = scale * (t->seed % 3 ? random_float(&t->random, -300, 300)
                                             : (float)between(t, -600, 600) / 2);
    const tn_map_layer map = {quantizes ? to_bytes : to_floats,
                              &(tn_map_input){quantizes ? TN_F32 : bytes},
                              4,
                              1,
                              512,
                              4 * 512};
    add_output(t, count, quantizes ? 1 : 4, !quantizes);
    compare_forms(t, TN_KERNEL_MAP_FLOAT, &map, count, 0, 0);
}

TEST(conversions_are_identical)
{
    repeat(try_conversion, 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(narrowed_sums_are_identical),
        cmocka_unit_test(additions_are_identical),
        cmocka_unit_test(most_ordinary_additions_are_one_weighted_sum),
        cmocka_unit_test(products_are_identical),
        cmocka_unit_test(extremes_are_identical),
        cmocka_unit_test(tables_are_identical),
        cmocka_unit_test(most_leaky_relus_are_two_lines),
        cmocka_unit_test(copies_are_identical),
        cmocka_unit_test(gathers_are_identical),
        cmocka_unit_test(nearest_resizes_are_identical),
        cmocka_unit_test(pools_are_identical),
        cmocka_unit_test(conversions_are_identical),
        cmocka_unit_test(scattered_sums_are_identical),
        cmocka_unit_test(integer_maps_are_identical),
        cmocka_unit_test(reductions_are_identical),
        cmocka_unit_test(softmaxes_are_identical),
        cmocka_unit_test(bilinear_resizes_are_identical),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
