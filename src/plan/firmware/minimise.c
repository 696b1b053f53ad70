#include "plan/firmware/minimise.h"

#include "plan/firmware/arrange.h"
#include "plan/firmware/order.h"

enum {
    AFFORDABLE_FRACTION = 20,
    MOST_RETRIES = 12
};

/* The steps in one order, with their groups. */
typedef struct variant {
    tn_timeline timeline;
    tn_menu menu;
    tn_choice choice;
} variant;

/* A choice that has been packed. Its variant and its groups' room are enough to make it again. */
typedef struct trial {
    variant *variant;
    size_t room, frame_bytes;
    uint64_t extra_cost;
} trial;

typedef struct trials {
    trial smallest, affordable, fastest_that_fits;
    size_t limit;
} trials;

static bool is_smaller(const trial *a, const trial *b)
{
    return !b->variant || (a->frame_bytes != b->frame_bytes ? a->frame_bytes < b->frame_bytes
                                                            : a->extra_cost < b->extra_cost);
}

static bool is_faster(const trial *a, const trial *b)
{
    return !b->variant ||
           (a->extra_cost != b->extra_cost ? a->extra_cost < b->extra_cost : is_smaller(a, b));
}

static uint64_t affordable_cost(const variant *v)
{
    return v->menu.whole_cost / AFFORDABLE_FRACTION;
}

static tn_status try_choice(variant *v, trial *made, tn_error *err)
{
    tn_arena arena = {0};
    tn_block block;
    tn_status status = tn_arrange_block(&v->timeline, &v->choice, &arena, &block, err);
    *made = (trial){v, v->choice.bytes, block.frame_bytes, v->choice.extra_cost};
    tn_arena_free(&arena);
    return status;
}

static void note_fit(trials *t, const trial *made)
{
    if (made->frame_bytes <= t->limit && is_faster(made, &t->fastest_that_fits))
        t->fastest_that_fits = *made;
}

static tn_status try_smallest(variant *v, uint64_t extra_cost, trials *t, tn_error *err)
{
    trial made;
    tn_choose_smallest(&v->menu, extra_cost, &v->choice);
    TN_TRY(try_choice(v, &made, err));
    if (is_smaller(&made, &t->smallest))
        t->smallest = made;
    if (made.extra_cost <= affordable_cost(v) && is_smaller(&made, &t->affordable))
        t->affordable = made;
    note_fit(t, &made);
    return TN_OK;
}

/* Groups that fit one by one may still not pack, in which case tighter ones are tried. */
static tn_status try_to_fit(variant *v, trials *t, tn_error *err)
{
    size_t room = t->limit;
    for (int i = 0; i < MOST_RETRIES && tn_choose_groups(&v->menu, room, &v->choice); i++) {
        trial made;
        TN_TRY(try_choice(v, &made, err));
        note_fit(t, &made);
        if (made.frame_bytes <= t->limit || made.room == 0)
            break;
        room = made.room - 1;
    }
    return TN_OK;
}

static tn_status try_order(const tn_block *block, const size_t *order, tn_arena *work, variant *v,
                           trials *t, tn_error *err)
{
    if (!tn_timeline_create(block, order, TN_FIRMWARE_ALIGNMENT, work, &v->timeline) ||
        !tn_menu_create(&v->timeline, work, &v->menu, &v->choice))
        return tn_fail_memory(err);
    TN_TRY(try_smallest(v, affordable_cost(v), t, err));
    TN_TRY(try_smallest(v, UINT64_MAX, t, err));
    return t->limit == TN_NO_LIMIT ? TN_OK : try_to_fit(v, t, err);
}

/* The order that is best for whole steps may part the neighbours that bands need, so the graph's
 * own order stays in the running. */
static tn_status minimise(tn_block *block, size_t limit, tn_arena *work, tn_arena *arena,
                          tn_error *err)
{
    variant own, reordered;
    trials t = {.limit = limit};
    size_t *order;
    TN_TRY(try_order(block, NULL, work, &own, &t, err));
    if (!tn_find_better_order(&own.timeline, work, &order))
        return tn_fail_memory(err);
    if (order)
        TN_TRY(try_order(block, order, work, &reordered, &t, err));
    const trial *best = limit == TN_NO_LIMIT             ? &t.affordable
                        : t.smallest.frame_bytes > limit ? &t.smallest
                                                         : &t.fastest_that_fits;
    variant *v = best->variant ? best->variant : &own;
    tn_block arranged;
    tn_choose_groups(&v->menu, best->room, &v->choice);
    TN_TRY(tn_arrange_block(&v->timeline, &v->choice, arena, &arranged, err));
    *block = arranged;
    block->least_frame_bytes = t.smallest.frame_bytes;
    block->slowdown = best->extra_cost ? (double)best->extra_cost / (double)v->menu.whole_cost : 0;
    return TN_OK;
}

tn_status tn_minimise_block(tn_block *block, size_t limit, tn_arena *arena, tn_error *err)
{
    tn_arena work = {0};
    tn_status status = minimise(block, limit, &work, arena, err);
    tn_arena_free(&work);
    return status;
}
