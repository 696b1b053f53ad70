/* The output holds a heap of the best so far, with the worst of them at its root. */
#include <string.h>

#include "indexing.h"

typedef struct ranked_row {
    int32_t element, start;
    const void *data;
    int32_t *heap;
} ranked_row;

/* Floats are ordered by their bits, so no floating-point routine is linked. */
static int64_t rank_key(const ranked_row *row, int32_t index)
{
    if (row->element != TN_F32)
        return tn_get_int(row->element, row->data, row->start + index);
    uint32_t bits;
    memcpy(&bits, (const float *)row->data + row->start + index, sizeof bits);
    int64_t magnitude = bits & 0x7fffffff;
    return magnitude > 0x7f800000 ? INT64_MIN : bits >> 31 ? -magnitude : magnitude;
}

static int ranks_lower(const ranked_row *row, int32_t a, int32_t b)
{
    int64_t a_key = rank_key(row, a), b_key = rank_key(row, b);
    return a_key < b_key || (a_key == b_key && a > b);
}

static void sink_ranked(const ranked_row *row, int32_t size, int32_t at)
{
    int32_t *heap = row->heap, item = heap[at];
    while (at < size / 2) {
        int32_t child = 2 * at + 1;
        child += child + 1 < size && ranks_lower(row, heap[child + 1], heap[child]);
        if (!ranks_lower(row, heap[child], item))
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = item;
}

int tn_rank_largest(const void *layer, const tn_call *call)
{
    const tn_rank_layer *rank = (const tn_rank_layer *)layer;
    for (int32_t r = call->begin; r < call->end; r++) {
        int32_t *heap = (int32_t *)call->operands[1] + r * rank->k;
        ranked_row row = {rank->element, r * rank->length, call->operands[0], heap};
        for (int32_t i = rank->k; i-- > 0;) {
            heap[i] = i;
            sink_ranked(&row, rank->k, i);
        }
        for (int32_t i = rank->k; i < rank->length; i++) {
            if (ranks_lower(&row, heap[0], i)) {
                heap[0] = i;
                sink_ranked(&row, rank->k, 0);
            }
        }
        for (int32_t size = rank->k - 1; size > 0; size--) {
            int32_t worst = heap[0];
            heap[0] = heap[size];
            heap[size] = worst;
            sink_ranked(&row, size, 0);
        }
    }
    return 0;
}
