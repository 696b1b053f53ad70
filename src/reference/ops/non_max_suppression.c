/* tenon.non_max_suppression, as tosa/tenon_arrays.h defines it.
 *
 * Quantised detectors give many equal scores, and TFLite takes those in the order in which C++'s
 * priority queue yields them. So the heap here moves its items as that one does. */
#include <math.h>

#include "reference/call.h"

typedef struct candidate {
    int32_t box;
    int32_t compared; /* with this many of the selected boxes */
    float score;
} candidate;

typedef struct queue {
    candidate *items;
    size_t count;
} queue;

typedef struct selection {
    tn_tensor_view boxes;
    float overlap_threshold, score_threshold, sigma;
    int32_t *selected;
    int32_t count;
} selection;

static void rise(queue *q, size_t hole, candidate item)
{
    for (; hole > 0 && q->items[(hole - 1) / 2].score < item.score; hole = (hole - 1) / 2)
        q->items[hole] = q->items[(hole - 1) / 2];
    q->items[hole] = item;
}

static void push(queue *q, candidate item)
{
    rise(q, q->count++, item);
}

static candidate pop(queue *q)
{
    candidate best = q->items[0], last = q->items[--q->count];
    size_t hole = 0;
    for (size_t child; (child = 2 * hole + 1) < q->count; hole = child) {
        if (child + 1 < q->count && !(q->items[child + 1].score < q->items[child].score))
            child++;
        q->items[hole] = q->items[child];
    }
    rise(q, hole, last);
    return best;
}

static float element(const tn_tensor_view *tensor, size_t index)
{
    return (float)tn_load_float(tensor->dtype, tensor->data, index);
}

/* Intersection over union. A box is any two opposite corners. */
static float overlap(const tn_tensor_view *boxes, size_t a, size_t b)
{
    float area_a = 1, area_b = 1, shared = 1;
    for (size_t axis = 0; axis < 2; axis++) {
        float a0 = element(boxes, 4 * a + axis), a1 = element(boxes, 4 * a + axis + 2);
        float b0 = element(boxes, 4 * b + axis), b1 = element(boxes, 4 * b + axis + 2);
        float low = fmaxf(fminf(a0, a1), fminf(b0, b1)), high = fminf(fmaxf(a0, a1), fmaxf(b0, b1));
        area_a *= fabsf(a1 - a0);
        area_b *= fabsf(b1 - b0);
        shared *= fmaxf(high - low, 0);
    }
    return area_a <= 0 || area_b <= 0 ? 0 : shared / (area_a + area_b - shared);
}

/* Lowers the score for each newly selected box that it overlaps. False if it is out for good. */
static bool survives(const selection *s, candidate *c)
{
    for (int32_t i = s->count - 1; i >= c->compared && c->score > s->score_threshold; i--) {
        float share = overlap(&s->boxes, (size_t)c->box, (size_t)s->selected[i]);
        if (share >= s->overlap_threshold)
            return false;
        if (s->sigma > 0)
            c->score *= expf(-0.5f / s->sigma * share * share);
    }
    c->compared = s->count;
    return c->score > s->score_threshold;
}

tn_status tn_ref_non_max_suppression(const tn_ref_call *call)
{
    tn_tensor_view scores = tn_input(call, 1), settings = tn_input(call, 2);
    tn_tensor_view indices = tn_output(call, 0), kept_scores = tn_output(call, 1);
    selection s = {tn_input(call, 0),     element(&settings, 0), element(&settings, 1),
                   element(&settings, 2), indices.result,        0};
    queue q = {tn_output(call, 3).result, 0};
    for (size_t i = 0; i < indices.count; i++) {
        s.selected[i] = 0;
        tn_store_float(kept_scores.dtype, kept_scores.result, i, 0);
    }
    for (size_t i = 0; i < scores.count; i++)
        if (element(&scores, i) > s.score_threshold)
            push(&q, (candidate){(int32_t)i, 0, element(&scores, i)});

    size_t wanted = q.count < indices.count ? q.count : indices.count;
    while ((size_t)s.count < wanted && q.count > 0) {
        TN_TRY(tn_may_go_on(call));
        candidate next = pop(&q);
        float before = next.score;
        if (!survives(&s, &next))
            continue;
        if (next.score == before) {
            tn_store_float(kept_scores.dtype, kept_scores.result, (size_t)s.count, next.score);
            s.selected[s.count++] = next.box;
        }
        /* As in TFLite, even a selected box goes back, to be suppressed by itself. */
        push(&q, next);
    }
    *(int32_t *)tn_output(call, 2).result = s.count;
    return TN_OK;
}
