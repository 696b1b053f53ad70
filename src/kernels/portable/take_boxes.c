/* Scores become integers in the same order, since compilers vectorise the extremes of those. */
#include <math.h>
#include <string.h>

#include "boxes.h"

#define STRUCK_OUT INT32_MIN

static int32_t rank_scores(const float *scores, int32_t count, int32_t *TN_RESTRICT ranks)
{
    int32_t best = STRUCK_OUT;
    for (int32_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, &scores[i], sizeof bits);
        const int32_t rank = bits < 0 ? -(bits & INT32_MAX) : bits;
        ranks[i] = scores[i] == -INFINITY ? STRUCK_OUT : rank;
        best = tn_most(best, ranks[i]);
    }
    return best;
}

static int32_t first_with_rank(const int32_t *ranks, int32_t count, int32_t rank)
{
    int32_t first = count;
    for (int32_t i = 0; i < count; i++)
        first = tn_least(first, i | (ranks[i] == rank ? 0 : INT32_MAX));
    return first;
}

/* A NaN stays a NaN. */
static inline float box_side(float low, float high)
{
    return high - low < 0 ? 0 : high - low;
}

static inline float shared_side(float low, float high, float its_low, float its_high)
{
    return box_side(low > its_low ? low : its_low, high < its_high ? high : its_high);
}

/* Returns the best rank that is left. */
static int32_t strike_overlaps(const tn_boxes_layer *layer, const float *top, int32_t winner,
                               int32_t *TN_RESTRICT ranks)
{
    const int32_t count = layer->boxes;
    const float *left = top + count, *bottom = left + count, *right = bottom + count;
    const float its[4] = {top[winner], left[winner], bottom[winner], right[winner]};
    const float its_area = box_side(its[0], its[2]) * box_side(its[1], its[3]);
    const float most_overlap = layer->most_overlap;
    int32_t best = STRUCK_OUT;
    ranks[winner] = STRUCK_OUT;
    for (int32_t i = 0; i < count; i++) {
        const float area = box_side(top[i], bottom[i]) * box_side(left[i], right[i]);
        const float shared = shared_side(top[i], bottom[i], its[0], its[2]) *
                             shared_side(left[i], right[i], its[1], its[3]);
        const int32_t struck = -(shared / (its_area + area - shared) > most_overlap);
        ranks[i] = (ranks[i] & ~struck) | (STRUCK_OUT & struck);
        best = tn_most(best, ranks[i]);
    }
    return best;
}

int tn_take_boxes(const void *layer, const tn_call *call)
{
    const tn_boxes_layer *take = (const tn_boxes_layer *)layer;
    const int32_t rows = take->rows, boxes = take->boxes;
    int32_t *bests = (int32_t *)call->scratch, *taken = bests + rows, *ranks = taken + rows;
    int32_t *winners = (int32_t *)call->operands[2];
    for (int32_t row = 0; row < rows; row++) {
        bests[row] =
            rank_scores((const float *)call->operands[0] + row * boxes, boxes, ranks + row * boxes);
        taken[row] = 0;
    }
    for (int32_t i = 0; i < take->count; i++) {
        int32_t row = 0;
        for (int32_t other = 1; other < rows; other++)
            row = bests[other] > bests[row] ? other : row;
        winners[i] = -1;
        if (bests[row] == STRUCK_OUT)
            continue;
        const int32_t box = first_with_rank(ranks + row * boxes, boxes, bests[row]);
        winners[i] = row * boxes + box;
        bests[row] =
            ++taken[row] >= take->most_in_row
                ? STRUCK_OUT
                : strike_overlaps(take, (const float *)call->operands[1], box, ranks + row * boxes);
    }
    return 0;
}
