#include "softmax.h"

enum {
    SOFTMAX_RUN = 32
};

static int32_t multiply_q31(int32_t a, int32_t b)
{
    return (int32_t)(((int64_t)a * b + (1 << 30)) >> 31);
}

/* 1 / d in Q0.31, for d in [1, 2) given in unsigned Q1.31. Three Newton steps in Q2.29, from the
 * linear guess 48/17 - 32/17 * (d / 2). */
static int32_t reciprocal_q31(uint32_t d)
{
    int32_t half = (int32_t)(d >> 1);
    int32_t x = 1515870810 + multiply_q31(half, -1010580540);
    for (int step = 0; step < 3; step++)
        x += 4 * multiply_q31(x, (1 << 29) - multiply_q31(half, x));
    return x >= 1 << 30 ? INT32_MAX : 2 * x;
}

static void softmax_row_s8(const int32_t *exp_table, const int8_t *input, int8_t *output,
                           int32_t depth)
{
    int8_t largest = INT8_MIN;
    for (int32_t i = 0; i < depth; i++)
        largest = input[i] > largest ? input[i] : largest;
    uint32_t sum = 0;
    for (int32_t i = 0; i < depth; i++)
        sum += ((uint32_t)exp_table[largest - input[i]] + (1 << 11)) >> 12;
    int32_t shift = 35;
    for (; sum < (uint32_t)1 << 31; sum <<= 1)
        shift--;
    uint32_t scale = (uint32_t)reciprocal_q31(sum);
    /* Looking up apart from the arithmetic, which is unsigned, lets the arithmetic vectorise. */
    for (int32_t at = 0; at < depth; at += SOFTMAX_RUN) {
        int32_t count = tn_least(SOFTMAX_RUN, depth - at);
        uint32_t powers[SOFTMAX_RUN];
        for (int32_t i = 0; i < count; i++)
            powers[i] = (uint32_t)exp_table[largest - input[at + i]];
        for (int32_t i = 0; i < count; i++) {
            uint32_t share = (uint32_t)(((uint64_t)scale * powers[i] + (1 << 30)) >> 31);
            uint32_t level = ((share >> tn_least(shift - 1, 31)) + 1) >> 1;
            output[at + i] = (int8_t)(tn_least((int32_t)level, 255) - 128);
        }
    }
}

int tn_softmax_s8(const void *layer, const tn_call *call)
{
    const tn_softmax_s8_layer *softmax = (const tn_softmax_s8_layer *)layer;
    int32_t depth = softmax->depth;
    for (int32_t row = call->begin; row < call->end; row++)
        softmax_row_s8(softmax->exp_table, (const int8_t *)call->operands[0] + row * depth,
                       (int8_t *)call->operands[1] + row * depth, depth);
    return 0;
}
