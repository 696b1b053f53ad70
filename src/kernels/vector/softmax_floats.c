/* tn_softmax_f32, for a positive beta of ordinary size. */
#include "kernels/portable/softmax.h"
#include "kernels/vector/folds.h"
#include "kernels/vector/functions.h"

enum {
    SHORT_ROW = GROUP * LANES, /* under this, too many lanes of a row's vectors would be idle */
    GROUP_FLOATS = 4 * 1024    /* of rows that are taken together, for the first-level cache */
};

/* e^(beta * x) = 2^(factor * x), which is 0 from `least` down. */
typedef struct exponent {
    float factor, least;
} exponent;

/* Takes the rows as one run, beside their largest values and then their scales laid out alike. */
static void softmax_short_rows(const float *input, float *output, int32_t depth, int32_t rows,
                               exponent e)
{
    const int32_t count = rows * depth, whole = count & -LANES;
    const lane_mask rest = first_lanes(count - whole);
    float each[LANES], powers[(SHORT_ROW + GROUP) * LANES], spread[(SHORT_ROW + 1) * LANES];
    store_floats(each, fold_rows(LARGEST, input, depth, rows));
    spread_floats(spread, each, depth, 0, count);
    for (int32_t at = 0; at < whole; at += LANES)
        store_floats(powers + at, load_floats(input + at) - load_floats(spread + at));
    UNROLLED (i, GROUP)
        store_floats(powers + whole + i * LANES, (vf32){0});
    if (whole < count)
        store_floats(powers + whole,
                     (vf32)load_lanes(input + whole, rest) - load_floats(spread + whole));
    for (int32_t at = 0; at < count; at += GROUP * LANES) {
        vf32 x[GROUP];
        UNROLLED (i, GROUP)
            x[i] = load_floats(powers + at + i * LANES);
        take_small_powers_of_2(GROUP, x, e.factor, e.least);
        UNROLLED (i, GROUP)
            store_floats(powers + at + i * LANES, x[i]);
    }
    store_floats(each, 1 / fold_rows(SUM, powers, depth, rows));
    spread_floats(spread, each, depth, 0, count);
    for (int32_t at = 0; at < whole; at += LANES)
        store_floats(output + at, load_floats(powers + at) * load_floats(spread + at));
    if (whole < count)
        store_lanes(output + whole,
                    (vector)(load_floats(powers + whole) * load_floats(spread + whole)), rest);
}

TEMPLATE void load_powers(int count, vf32 *x, const float *from, float largest, exponent e)
{
    EACH x[i] = load_floats(from + i * LANES) - largest;
    take_small_powers_of_2(count, x, e.factor, e.least);
}

/* For a row that whole groups and then `count` vectors cover. Those overlap what comes before them,
 * and are read first in case the work is in place. Returns the lanes of the sum. */
TEMPLATE vf32 store_powers(int count, const float *input, float *output, int32_t depth,
                           float largest, exponent e)
{
    const int32_t last = depth - count * LANES;
    vf32 x[GROUP], ends[GROUP] = {0};
    load_powers(count, ends, input + last, largest, e);
    vf32 sum = where(lane_numbers() >= (-depth & (LANES - 1)), ends[0], (vf32){0});
    EACH sum = i ? sum + ends[i] : sum;
    for (int32_t at = 0; at < last; at += GROUP * LANES) {
        load_powers(GROUP, x, input + at, largest, e);
        UNROLLED (i, GROUP)
            store_floats(output + at + i * LANES, x[i]);
        sum += (x[0] + x[1]) + (x[2] + x[3]);
    }
    EACH store_floats(output + last + i * LANES, ends[i]);
    return sum;
}

TEMPLATE void scale_row(float *row, int32_t depth, float scale)
{
    const vf32 last = load_floats(row + depth - LANES) * scale;
    _Pragma("GCC unroll 4") for (int32_t at = 0; at < depth - LANES; at += LANES)
        store_floats(row + at, load_floats(row + at) * scale);
    store_floats(row + depth - LANES, last);
}

static void softmax_long_rows(const float *input, float *output, int32_t depth, int32_t rows,
                              exponent e)
{
    float each[LANES];
    vf32 sums[LANES];
    store_floats(each, fold_rows(LARGEST, input, depth, rows));
    for (int32_t i = 0; i < rows; i++) {
        const float *from = input + i * depth;
        float *to = output + i * depth;
        switch ((depth - 1) / LANES % GROUP) {
        case 0: sums[i] = store_powers(1, from, to, depth, each[i], e); break;
        case 1: sums[i] = store_powers(2, from, to, depth, each[i], e); break;
        case 2: sums[i] = store_powers(3, from, to, depth, each[i], e); break;
        default: sums[i] = store_powers(4, from, to, depth, each[i], e);
        }
    }
    for (int32_t i = rows; i < LANES; i++)
        sums[i] = broadcast_float(1);
    store_floats(each, 1 / fold_vectors(SUM, LANES, sums));
    for (int32_t i = 0; i < rows; i++)
        scale_row(output + i * depth, depth, each[i]);
}

int LOOP(softmax_floats)(const void *layer, const tn_call *call)
{
    const tn_softmax_f32_layer *softmax = layer;
    const int32_t depth = softmax->depth;
    const exponent e = {softmax->beta * LOG2_E, -127 / (softmax->beta * LOG2_E)};
    const int32_t group = depth * (int64_t)LANES <= GROUP_FLOATS ? LANES : GROUP_FLOATS / depth + 1;
    for (int32_t row = call->begin; row < call->end; row += group)
        (depth < SHORT_ROW && depth % LANES ? softmax_short_rows : softmax_long_rows)(
            (const float *)call->operands[0] + row * depth,
            (float *)call->operands[1] + row * depth, depth, tn_least(group, call->end - row), e);
    return 0;
}
