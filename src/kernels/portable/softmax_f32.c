#include "softmax.h"

#include "functions.h"

/* Separate partial results let a compiler use vectors without reordering anything itself. */
enum {
    SOFTMAX_LANES = 32
};

static inline void softmax_keep_larger(float *TN_RESTRICT to, const float *from, int32_t count)
{
    TN_KEEP_LOOP
    for (int32_t i = 0; i < count; i++)
        to[i] = from[i] > to[i] ? from[i] : to[i];
}

static inline void softmax_add(float *TN_RESTRICT to, const float *from, int32_t count)
{
    TN_KEEP_LOOP
    for (int32_t i = 0; i < count; i++)
        to[i] += from[i];
}

static float softmax_largest(const float *row, int32_t depth)
{
    float lanes[SOFTMAX_LANES], largest = row[0];
    if (depth >= SOFTMAX_LANES) {
        memcpy(lanes, row + depth - SOFTMAX_LANES, sizeof lanes);
        for (int32_t at = 0; at + SOFTMAX_LANES < depth; at += SOFTMAX_LANES)
            for (int lane = 0; lane < SOFTMAX_LANES; lane++)
                lanes[lane] = row[at + lane] > lanes[lane] ? row[at + lane] : lanes[lane];
        softmax_keep_larger(lanes, lanes + 16, 16);
        softmax_keep_larger(lanes, lanes + 8, 8);
        softmax_keep_larger(lanes, lanes + 4, 4);
        row = lanes;
        depth = 4;
    }
    for (int32_t i = 0; i < depth; i++)
        largest = row[i] > largest ? row[i] : largest;
    return largest;
}

static float softmax_sum(const float *row, int32_t depth)
{
    float lanes[SOFTMAX_LANES], sum = 0;
    int32_t at = 0;
    if (depth >= SOFTMAX_LANES) {
        memcpy(lanes, row, sizeof lanes);
        for (at = SOFTMAX_LANES; at + SOFTMAX_LANES <= depth; at += SOFTMAX_LANES)
            for (int lane = 0; lane < SOFTMAX_LANES; lane++)
                lanes[lane] += row[at + lane];
        softmax_add(lanes, lanes + 16, 16);
        softmax_add(lanes, lanes + 8, 8);
        for (; at + 8 <= depth; at += 8)
            softmax_add(lanes, row + at, 8);
        softmax_add(lanes, lanes + 4, 4);
        sum = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
    }
    for (; at < depth; at++)
        sum += row[at];
    return sum;
}

static void softmax_row_f32(const float *input, float *output, int32_t depth, float beta)
{
    float largest = softmax_largest(input, depth);
    if (beta >= 0)
        for (int32_t i = 0; i < depth; i++)
            output[i] = tn_exp_of_negative((input[i] - largest) * beta);
    else
        for (int32_t i = 0; i < depth; i++)
            output[i] = tn_exp((input[i] - largest) * beta);
    float scale = 1 / softmax_sum(output, depth);
    for (int32_t i = 0; i < depth; i++)
        output[i] *= scale;
}

int tn_softmax_f32(const void *layer, const tn_call *call)
{
    const tn_softmax_f32_layer *softmax = (const tn_softmax_f32_layer *)layer;
    int32_t depth = softmax->depth;
    for (int32_t row = call->begin; row < call->end; row++)
        softmax_row_f32((const float *)call->operands[0] + row * depth,
                        (float *)call->operands[1] + row * depth, depth, softmax->beta);
    return 0;
}
