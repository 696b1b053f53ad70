/* TFLite takes equal scores in the order that C++'s priority queue gives, so the heap here moves
 * its items in the same way: a hole goes down to a leaf, and the last item rises from there. */
#include <math.h>

#include "indexing.h"

typedef struct waiting_box {
    int32_t box, checked; /* against that many of the chosen ones */
    float score;
} waiting_box;

static void raise_box(waiting_box *heap, int32_t hole, waiting_box item)
{
    while (hole > 0 && heap[(hole - 1) / 2].score < item.score) {
        heap[hole] = heap[(hole - 1) / 2];
        hole = (hole - 1) / 2;
    }
    heap[hole] = item;
}

/* `size` is that of the heap afterwards. */
static waiting_box take_best_box(waiting_box *heap, int32_t size)
{
    waiting_box best = heap[0], last = heap[size];
    int32_t hole = 0;
    while (2 * hole + 1 < size) {
        int32_t child = 2 * hole + 1;
        child += child + 1 < size && !(heap[child + 1].score < heap[child].score);
        heap[hole] = heap[child];
        hole = child;
    }
    raise_box(heap, hole, last);
    return best;
}

static float shared_length(const float *a, const float *b)
{
    float start = fmaxf(fminf(a[0], a[2]), fminf(b[0], b[2]));
    return fmaxf(fminf(fmaxf(a[0], a[2]), fmaxf(b[0], b[2])) - start, 0);
}

static float intersection_over_union(const float *a, const float *b)
{
    float a_area = fabsf(a[2] - a[0]) * fabsf(a[3] - a[1]);
    float b_area = fabsf(b[2] - b[0]) * fabsf(b[3] - b[1]);
    float shared = shared_length(a, b) * shared_length(a + 1, b + 1);
    return a_area <= 0 || b_area <= 0 ? 0 : shared / (a_area + b_area - shared);
}

/* Returns 0 if a chosen box puts this one out. A softer overlap lowers its score. */
static int stays_in(const tn_call *call, waiting_box *next, int32_t count)
{
    const float *boxes = (const float *)call->operands[0];
    const float *settings = (const float *)call->operands[2];
    const int32_t *chosen = (const int32_t *)call->operands[3];
    for (int32_t i = count; i-- > next->checked && next->score > settings[1];) {
        float share = intersection_over_union(boxes + 4 * next->box, boxes + 4 * chosen[i]);
        if (share >= settings[0])
            return 0;
        if (settings[2] > 0)
            next->score *= expf(-0.5F / settings[2] * share * share);
    }
    next->checked = count;
    return next->score > settings[1];
}

int tn_suppress(const void *layer, const tn_call *call)
{
    const tn_suppress_layer *suppress = (const tn_suppress_layer *)layer;
    const float *scores = (const float *)call->operands[1];
    int32_t *chosen = (int32_t *)call->operands[3], count = 0, size = 0;
    float *chosen_scores = (float *)call->operands[4];
    waiting_box *heap = (waiting_box *)call->operands[6];
    for (int32_t i = 0; i < suppress->boxes; i++) {
        waiting_box item = {i, 0, scores[i]};
        if (item.score > ((const float *)call->operands[2])[1])
            raise_box(heap, size++, item);
    }
    for (int32_t wanted = tn_least(size, suppress->most); count < wanted && size > 0;) {
        waiting_box next = take_best_box(heap, --size);
        float score = next.score;
        if (!stays_in(call, &next, count))
            continue;
        if (next.score == score) {
            chosen_scores[count] = score;
            chosen[count++] = next.box;
        }
        raise_box(heap, size++, next); /* even if chosen, as in TFLite */
    }
    *(int32_t *)call->operands[5] = count;
    for (; count < suppress->most; count++) {
        chosen[count] = 0;
        chosen_scores[count] = 0;
    }
    return 0;
}
