/* The bytes alive after a set of steps do not depend on their order, so only the best way to each
 * set is kept. That search is exact until a level has more sets than the beam holds. */
#include "plan/firmware/order.h"

#include <string.h>

#include "base/numbers.h"

enum {
    MOST_STEPS = 512,
    BEAM = 32,
    WORD_BITS = 64
};

typedef struct step_set {
    uint64_t words[MOST_STEPS / WORD_BITS];
} step_set;

typedef struct prefix {
    step_set done;
    size_t alive, peak;
    const struct prefix *before;
    size_t last_step;
} prefix;

typedef struct level {
    prefix prefixes[BEAM];
    size_t count;
} level;

typedef struct search {
    const tn_timeline *timeline;
    step_set *needs; /* by step: those that must come before it */
    step_set *users; /* by life */
} search;

static bool has(const step_set *set, size_t step)
{
    return set->words[step / WORD_BITS] >> step % WORD_BITS & 1;
}

static void add(step_set *set, size_t step)
{
    set->words[step / WORD_BITS] |= UINT64_C(1) << step % WORD_BITS;
}

static bool is_within(const step_set *part, const step_set *whole)
{
    for (size_t i = 0; i < TN_COUNT_OF(part->words); i++)
        if (part->words[i] & ~whole->words[i])
            return false;
    return true;
}

static bool touches(const tn_step *step, size_t first_operand, const tn_slot *slot)
{
    for (size_t i = first_operand; i < tn_operand_count(step); i++)
        if (step->operands[i].slot == slot)
            return true;
    return false;
}

/* Branches and loops may touch any variable, so all such steps keep their order. */
static bool may_touch_state(const tn_step *step)
{
    for (size_t i = 0; i < tn_operand_count(step); i++)
        if (step->operands[i].slot->place == TN_IN_STATE)
            return true;
    return step->frame != NULL;
}

static void find_needs(const search *s)
{
    const tn_timeline *t = s->timeline;
    size_t last_stateful = SIZE_MAX;
    for (size_t n = 0; n < (size_t)t->step_count; n++) {
        const tn_step *step = &t->steps[n];
        if (may_touch_state(step)) {
            if (last_stateful != SIZE_MAX)
                add(&s->needs[n], last_stateful);
            last_stateful = n;
        }
        for (size_t i = 0; i < tn_operand_count(step); i++) {
            const tn_slot *slot = step->operands[i].slot;
            if (slot->place == TN_IN_ARENA)
                add(&s->users[slot->number], n);
            for (size_t earlier = 0; earlier < n; earlier++)
                if (touches(&t->steps[earlier], t->steps[earlier].input_count, slot))
                    add(&s->needs[n], earlier);
        }
    }
}

static prefix extended(const search *s, const prefix *before, size_t n)
{
    const tn_timeline *t = s->timeline;
    const tn_step *step = &t->steps[n];
    prefix after = {before->done, before->alive, .before = before, .last_step = n};
    add(&after.done, n);
    size_t freed = 0, shared = 0;
    for (size_t i = 0; i < tn_operand_count(step); i++) {
        const tn_slot *slot = step->operands[i].slot;
        const tn_life *life = tn_life_of(t, &step->operands[i]);
        if (!life || touches(step, i + 1, slot))
            continue;
        if (life->born == (int64_t)n)
            after.alive += life->bytes;
        if (life->dies < t->step_count && is_within(&s->users[slot->number], &after.done)) {
            freed += life->bytes;
            if (i == 0 && step->in_place && tn_fills_slot(step->operands))
                shared = life->bytes;
        }
    }
    after.peak = tn_max(before->peak, after.alive - shared + tn_passing_bytes(t, step));
    after.alive -= freed;
    return after;
}

static bool is_better(const prefix *a, const prefix *b)
{
    return a->peak != b->peak ? a->peak < b->peak : a->alive < b->alive;
}

static void consider(level *next, const prefix *candidate)
{
    prefix *rival = NULL, *worst = next->prefixes;
    for (prefix *old = next->prefixes; old < next->prefixes + next->count && !rival; old++) {
        if (memcmp(&old->done, &candidate->done, sizeof old->done) == 0)
            rival = old;
        if (!is_better(old, worst))
            worst = old;
    }
    if (!rival && next->count < BEAM)
        next->prefixes[next->count++] = *candidate;
    else if (is_better(candidate, rival ? rival : worst))
        *(rival ? rival : worst) = *candidate;
}

static void extend_level(const search *s, const level *current, level *next)
{
    for (const prefix *p = current->prefixes; p < current->prefixes + current->count; p++) {
        for (size_t n = 0; n < (size_t)s->timeline->step_count; n++) {
            if (has(&p->done, n) || !is_within(&s->needs[n], &p->done))
                continue;
            prefix candidate = extended(s, p, n);
            consider(next, &candidate);
        }
    }
}

bool tn_find_better_order(const tn_timeline *t, tn_arena *arena, size_t **out_order)
{
    size_t count = (size_t)t->step_count;
    *out_order = NULL;
    if (count < 3 || count > MOST_STEPS)
        return true;
    search s = {t, TN_NEW(arena, step_set, count), TN_NEW(arena, step_set, t->life_count)};
    level *levels = TN_NEW(arena, level, count + 1);
    size_t *order = TN_NEW(arena, size_t, count);
    if (!s.needs || !s.users || !levels || !order)
        return false;
    find_needs(&s);
    prefix own = levels[0].prefixes[levels[0].count++] = (prefix){.alive = t->carried[0]};
    for (size_t n = 0; n < count; n++) {
        extend_level(&s, &levels[n], &levels[n + 1]);
        own = extended(&s, &own, n);
    }
    const prefix *best = levels[count].prefixes;
    if (best->peak >= own.peak)
        return true;
    for (size_t n = count; n-- > 0; best = best->before)
        order[n] = best->last_step;
    *out_order = order;
    return true;
}
