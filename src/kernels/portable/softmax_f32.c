#include "softmax.h"

#include "functions.h"

/* Separate partial results let a compiler use vectors without reordering anything itself. */
enum {
    SOFTMAX_LANES = 32
};

static void softmax_row_f32(const float *input, float *output, int32_t depth, float beta)
{
    int32_t whole = depth / SOFTMAX_LANES * SOFTMAX_LANES;
    float lanes[SOFTMAX_LANES], largest = input[0], sum = 0;
    for (int lane = 0; lane < SOFTMAX_LANES; lane++)
        lanes[lane] = largest;
    for (int32_t i = 0; i < whole; i += SOFTMAX_LANES)
        for (int lane = 0; lane < SOFTMAX_LANES; lane++)
            lanes[lane] = input[i + lane] > lanes[lane] ? input[i + lane] : lanes[lane];
    for (int32_t i = whole; i < depth; i++)
        lanes[i - whole] = input[i] > lanes[i - whole] ? input[i] : lanes[i - whole];
    for (int lane = 0; lane < tn_least(depth, SOFTMAX_LANES); lane++)
        largest = lanes[lane] > largest ? lanes[lane] : largest;

    for (int32_t i = 0; i < depth; i++)
        output[i] = tn_exp((input[i] - largest) * beta);
    for (int lane = 0; lane < SOFTMAX_LANES; lane++)
        lanes[lane] = 0;
    for (int32_t i = 0; i < whole; i += SOFTMAX_LANES)
        for (int lane = 0; lane < SOFTMAX_LANES; lane++)
            lanes[lane] += output[i + lane];
    for (int32_t i = whole; i < depth; i++)
        lanes[i - whole] += output[i];
    for (int lane = 0; lane < tn_least(depth, SOFTMAX_LANES); lane++)
        sum += lanes[lane];

    float scale = 1 / sum;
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
