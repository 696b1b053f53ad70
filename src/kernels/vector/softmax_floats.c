/* tn_softmax_f32, for a beta that is not negative. */
#include "kernels/portable/softmax.h"
#include "kernels/vector/folds.h"
#include "kernels/vector/functions.h"

enum {
    SHORT_ROW = 2 * LANES,  /* under this, too many lanes of a row's vectors would be idle */
    GROUP_FLOATS = 4 * 1024 /* of rows that are taken together, for the first-level cache */
};

/* Takes the rows as one run, beside their largest values and then their scales laid out alike. */
static void softmax_short_rows(const float *input, float *output, int32_t depth, int32_t rows,
                               float beta)
{
    const int32_t count = rows * depth, whole = count & -LANES;
    const lane_mask rest = first_lanes(count - whole);
    float each[LANES], powers[SHORT_ROW * LANES], spread[SHORT_ROW * LANES + LANES];
    store_floats(each, fold_rows(LARGEST, input, depth, rows));
    spread_floats(spread, each, depth, 0, count);
    for (int32_t at = 0; at < count; at += LANES) {
        vf32 x = at < whole ? load_floats(input + at) : (vf32)load_lanes(input + at, rest);
        store_floats(powers + at, exp_of_negative((x - load_floats(spread + at)) * beta));
    }
    store_floats(each, 1 / fold_rows(SUM, powers, depth, rows));
    spread_floats(spread, each, depth, 0, count);
    for (int32_t at = 0; at < whole; at += LANES)
        store_floats(output + at, load_floats(powers + at) * load_floats(spread + at));
    if (whole < count)
        store_lanes(output + whole,
                    (vector)(load_floats(powers + whole) * load_floats(spread + whole)), rest);
}

/* A row's last vector overlaps the one before it. Returns the lanes of the sum. */
TEMPLATE vf32 store_powers(const float *input, float *output, int32_t depth, float largest,
                           float beta)
{
    const int32_t last = depth - LANES;
    const vf32 last_powers = exp_of_negative((load_floats(input + last) - largest) * beta);
    vf32 sum = where(lane_numbers() >= (-depth & (LANES - 1)), last_powers, (vf32){0});
    for (int32_t at = 0; at < last; at += LANES) {
        const vf32 powers = exp_of_negative((load_floats(input + at) - largest) * beta);
        store_floats(output + at, powers);
        sum += powers;
    }
    store_floats(output + last, last_powers);
    return sum;
}

TEMPLATE void scale_row(float *row, int32_t depth, float scale)
{
    const vf32 last = load_floats(row + depth - LANES) * scale;
    for (int32_t at = 0; at < depth - LANES; at += LANES)
        store_floats(row + at, load_floats(row + at) * scale);
    store_floats(row + depth - LANES, last);
}

static void softmax_long_rows(const float *input, float *output, int32_t depth, int32_t rows,
                              float beta)
{
    float each[LANES];
    vf32 sums[LANES];
    store_floats(each, fold_rows(LARGEST, input, depth, rows));
    for (int32_t i = 0; i < LANES; i++)
        sums[i] = i < rows
                      ? store_powers(input + i * depth, output + i * depth, depth, each[i], beta)
                      : (vf32){0};
    store_floats(each, 1 / fold_vectors(SUM, LANES, sums));
    for (int32_t i = 0; i < rows; i++)
        scale_row(output + i * depth, depth, each[i]);
}

int LOOP(softmax_floats)(const void *layer, const tn_call *call)
{
    const tn_softmax_f32_layer *softmax = layer;
    const int32_t depth = softmax->depth;
    const int32_t group = depth * (int64_t)LANES <= GROUP_FLOATS ? LANES : GROUP_FLOATS / depth + 1;
    for (int32_t row = call->begin; row < call->end; row += group)
        (depth < SHORT_ROW && depth != LANES ? softmax_short_rows : softmax_long_rows)(
            (const float *)call->operands[0] + row * depth,
            (float *)call->operands[1] + row * depth, depth, tn_least(group, call->end - row),
            softmax->beta);
    return 0;
}
