/* tn_top_k_f32, for any k. Elements that beat a threshold become candidates. When there are too
 * many, the best k stay, and the last of those is the next threshold. */
#include "kernels/tuned/top_k.h"
#include "kernels/vector/floats.h"

/* Better candidates have smaller keys, and no two have the same. */
static inline uint64_t key_of(const float *values, int32_t index)
{
    const float value = values[index] + 0; /* -0 ties with 0 */
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = isnan(value) ? UINT32_MAX : bits >> 31 ? bits : bits ^ INT32_MAX;
    return (uint64_t)bits << 32 | (uint32_t)index;
}

/* Returns where the pivot ends. It is picked by a hash, so that no usual order is a bad one, and
 * the loop has no branch to miss. */
static int32_t partition(uint64_t *keys, int32_t count)
{
    const uint64_t hash = (keys[0] + keys[count - 1] + (uint64_t)count) * 0x9e3779b97f4a7c15U >> 32;
    uint64_t *chosen = keys + (hash * (uint64_t)count >> 32), pivot = *chosen;
    *chosen = keys[count - 1];
    ptrdiff_t below = 0;
    for (ptrdiff_t i = 0; i < count - 1; i++) {
        const uint64_t key = keys[i];
        keys[i] = keys[below];
        keys[below] = key;
        below += key < pivot;
    }
    keys[count - 1] = keys[below];
    keys[below] = pivot;
    return (int32_t)below;
}

/* Brings the k least to the front, with the greatest of them last. */
static void select_least(uint64_t *keys, int32_t count, int32_t k)
{
    for (int32_t place; count > 1 && (place = partition(keys, count)) != k - 1;) {
        const int32_t skipped = place < k ? place + 1 : 0;
        count = place < k ? count - skipped : place;
        keys += skipped;
        k -= skipped;
    }
}

/* Writes the indices of the k least, in order. In a short list, counting gives each its place. */
static void rank_least(uint64_t *keys, int32_t count, int32_t k, int32_t *indices)
{
    while (count > 16 && k > 0) {
        const int32_t place = partition(keys, count);
        if (place < k) {
            indices[place] = (int32_t)keys[place];
            rank_least(keys + place + 1, count - place - 1, k - place - 1, indices + place + 1);
        }
        count = place;
        k = tn_least(k, place);
    }
    for (int32_t i = 0; i < count && k > 0; i++) {
        int32_t place = 0;
        for (int32_t other = 0; other < count; other++)
            place += keys[other] < keys[i];
        if (place < k)
            indices[place] = (int32_t)keys[i];
    }
}

static void rank_row(const tn_top_k_layer *top, const float *values, uint64_t *keys, int32_t *best)
{
    const int32_t most = tn_top_k_candidates(top) - TN_TOP_K_RUN, length = top->length;
    vf32 threshold = broadcast_float(NAN); /* which lets everything by */
    int32_t count = 0, at = 0;
    for (; at + TN_TOP_K_RUN <= length; at += TN_TOP_K_RUN) {
        uint32_t stopped = 0;
        UNROLLED (i, TN_TOP_K_RUN / LANES)
            stopped |= lanes_not_less(threshold, load_floats(values + at + i * LANES)) << i * LANES;
        for (uint32_t passed = isnan(threshold[0]) ? UINT32_MAX : ~stopped; passed;
             passed &= passed - 1)
            keys[count++] = key_of(values, at + __builtin_ctz(passed));
        if (count >= most && count > top->k) {
            select_least(keys, count, top->k);
            count = top->k;
            threshold = broadcast_float(values[(uint32_t)keys[count - 1]]);
        }
    }
    for (; at < length; at++) {
        keys[count] = key_of(values, at);
        count += !(values[at] <= threshold[0]);
    }
    rank_least(keys, count, top->k, best);
}

int LOOP(top_floats)(const void *layer, const tn_call *call)
{
    const tn_top_k_layer *top = layer;
    for (int32_t row = call->begin; row < call->end; row++)
        rank_row(top, (const float *)call->operands[0] + row * top->length, call->scratch,
                 (int32_t *)call->operands[1] + row * top->k);
    return 0;
}
