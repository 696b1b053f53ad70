/* Given a size to aim for, slots are placed in the order of their births, each against an end of
 * the arena or a living neighbour, whichever lasts longest, so that free room stays in one piece.
 * A chain of layers thus takes the two ends by turns. Dead ends are retried within a budget. */
#include "plan/firmware/tighten.h"

#include <stdlib.h>

#include "base/memory.h"

enum {
    MOST_SLOTS = 1024,
    MOST_SPOTS = 6,
    RETRIES = 3000
};

typedef struct spot {
    size_t offset;
    size_t lasts; /* the last step of what it leans on */
} spot;

typedef struct placed {
    size_t begin, end, last_step;
} placed;

typedef struct packer {
    tn_slot *const *slots;
    size_t count, target, tries_left;
    size_t *offsets;
    placed *neighbours;
} packer;

static int by_address(const void *left, const void *right)
{
    const placed *a = left, *b = right;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

/* Keeps the best MOST_SPOTS in order. */
static void add_spot(spot *spots, size_t *count, spot candidate)
{
    size_t at = *count < MOST_SPOTS ? (*count)++ : MOST_SPOTS;
    for (; at > 0 && spots[at - 1].lasts < candidate.lasts; at--)
        if (at < MOST_SPOTS)
            spots[at] = spots[at - 1];
    if (at < MOST_SPOTS)
        spots[at] = candidate;
}

static size_t find_spots(const packer *p, size_t index, spot *spots)
{
    const tn_slot *slot = p->slots[index];
    size_t living = 0, count = 0;
    for (size_t i = 0; i < index; i++)
        if (p->slots[i]->last_step >= slot->first_step && p->slots[i]->bytes)
            p->neighbours[living++] =
                (placed){p->offsets[i], p->offsets[i] + p->slots[i]->bytes, p->slots[i]->last_step};
    qsort(p->neighbours, living, sizeof *p->neighbours, by_address);
    p->neighbours[living] = (placed){p->target, p->target, SIZE_MAX};
    placed below = {0, 0, SIZE_MAX};
    for (size_t i = 0; i <= living; below = p->neighbours[i++]) {
        const placed *above = &p->neighbours[i];
        if (above->begin - below.end >= slot->bytes)
            add_spot(spots, &count, (spot){below.end, below.last_step});
        if (above->begin - below.end > slot->bytes)
            add_spot(spots, &count, (spot){above->begin - slot->bytes, above->last_step});
    }
    return count;
}

static bool place_from(packer *p, size_t index)
{
    if (index == p->count)
        return true;
    spot spots[MOST_SPOTS];
    size_t count = find_spots(p, index, spots);
    for (size_t i = 0; i < count && p->tries_left > 0; i++) {
        p->tries_left--;
        p->offsets[index] = spots[i].offset;
        if (place_from(p, index + 1))
            return true;
    }
    return false;
}

static bool pack_within(packer *p, size_t target)
{
    p->target = target;
    p->tries_left = p->count + RETRIES;
    if (!place_from(p, 0))
        return false;
    for (size_t i = 0; i < p->count; i++)
        p->slots[i]->offset = p->offsets[i];
    return true;
}

tn_status tn_tighten_offsets(tn_slot *const *slots, size_t count, size_t alignment,
                             size_t lower_bound, size_t *total_bytes, tn_error *err)
{
    if (count > MOST_SLOTS)
        return TN_OK;
    packer p = {slots, count, .offsets = tn_alloc(count, sizeof *p.offsets),
                .neighbours = tn_alloc(count + 1, sizeof *p.neighbours)};
    bool allocated = p.offsets && p.neighbours;
    for (size_t low = lower_bound, target = low; allocated && low < *total_bytes;
         target = low + (*total_bytes - low) / 2 / alignment * alignment) {
        if (pack_within(&p, target))
            *total_bytes = target;
        else
            low = target + alignment;
    }
    tn_free(p.offsets);
    tn_free(p.neighbours);
    return allocated ? TN_OK : tn_fail_memory(err);
}
