/* Largest first, each into the lowest gap that its living neighbours leave. A tree over the slots'
 * lifetimes finds those neighbours, so the cost follows their number and not the graph's size. */
#include "plan/memory/offsets.h"

#include <stdlib.h>

#include "base/checked.h"
#include "base/memory.h"
#include "base/numbers.h"

enum {
    /* A slot with more goes above all others, which keeps the cost of a wide graph linear. */
    MOST_NEIGHBOURS = 1024,
    UNSORTED_PASSES = 6
};

typedef struct entry {
    size_t key, index;
} entry;

typedef struct packer {
    tn_slot *const *slots;
    size_t leaves;
    size_t *ends; /* a binary heap's shape: 1 + the last step of any placed slot below a node */
    entry *neighbours;
    size_t neighbour_count;
} packer;

static int by_key(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* `node` covers the `width` slots from `first`. */
static void find_neighbours(packer *p, const tn_slot *slot, size_t node, size_t first, size_t width)
{
    if (p->neighbour_count > MOST_NEIGHBOURS || p->ends[node] <= slot->first_step ||
        p->slots[first]->first_step > slot->last_step)
        return;
    if (width == 1) {
        p->neighbours[p->neighbour_count++] = (entry){p->slots[first]->offset, first};
        return;
    }
    find_neighbours(p, slot, 2 * node, first, width / 2);
    find_neighbours(p, slot, 2 * node + 1, first + width / 2, width / 2);
}

/* Moves the slot past each neighbour that it meets, and forgets those that are then below it. In
 * the order of their offsets one pass is enough. Returns whether it moved. */
static bool move_up(packer *p, tn_slot *slot, size_t alignment)
{
    size_t before = slot->offset, kept = 0;
    for (size_t i = 0; i < p->neighbour_count; i++) {
        const tn_slot *other = p->slots[p->neighbours[i].index];
        if (slot->offset + slot->bytes <= other->offset)
            p->neighbours[kept++] = p->neighbours[i];
        else if (slot->offset < other->offset + other->bytes)
            slot->offset = tn_round_up(other->offset + other->bytes, alignment);
    }
    p->neighbour_count = kept;
    return slot->offset != before;
}

static void place(packer *p, size_t index, size_t alignment, size_t top)
{
    tn_slot *slot = p->slots[index];
    p->neighbour_count = 0;
    find_neighbours(p, slot, 1, 0, p->leaves);
    bool is_crowded = p->neighbour_count > MOST_NEIGHBOURS;
    if (is_crowded)
        p->neighbour_count = 0;
    slot->offset = is_crowded ? tn_round_up(top, alignment) : 0;
    /* They are mostly in order as they are, and sorting costs many passes. */
    for (int pass = 1; move_up(p, slot, alignment); pass++)
        if (pass == UNSORTED_PASSES)
            qsort(p->neighbours, p->neighbour_count, sizeof *p->neighbours, by_key);
    for (size_t node = p->leaves + index; node > 0; node /= 2)
        p->ends[node] = tn_max(p->ends[node], slot->last_step + 1);
}

tn_status tn_choose_offsets(tn_slot *const *slots, size_t count, size_t alignment,
                            size_t *total_bytes, tn_error *err)
{
    size_t worst = 0;
    for (size_t i = 0; i < count; i++)
        if (!tn_add_size(worst, slots[i]->bytes + alignment, &worst) || worst > PTRDIFF_MAX)
            return tn_fail(err, TN_LIMIT, "the tensors together are too large to address");
    packer p = {slots, 1};
    while (p.leaves < count)
        p.leaves *= 2;
    entry *by_size = tn_alloc(count, sizeof *by_size);
    p.neighbours = tn_alloc(count, sizeof *p.neighbours);
    p.ends = tn_alloc(2 * p.leaves, sizeof *p.ends);
    bool allocated = by_size && p.neighbours && p.ends;
    *total_bytes = 0;
    if (allocated) {
        for (size_t i = 0; i < count; i++)
            by_size[i] = (entry){SIZE_MAX - slots[i]->bytes, i};
        qsort(by_size, count, sizeof *by_size, by_key);
        for (size_t i = 0; i < count && slots[by_size[i].index]->bytes; i++) {
            const tn_slot *slot = slots[by_size[i].index];
            place(&p, by_size[i].index, alignment, *total_bytes);
            *total_bytes = tn_max(*total_bytes, slot->offset + slot->bytes);
        }
    }
    tn_free(by_size);
    tn_free(p.neighbours);
    tn_free(p.ends);
    return allocated ? TN_OK : tn_fail_memory(err);
}
