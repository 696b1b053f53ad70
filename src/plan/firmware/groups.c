/* A group's room and cost do not depend on how the other steps are grouped, so the best choice for
 * a given room is a shortest path over the steps. */
#include "plan/firmware/groups.h"

#include "base/numbers.h"
#include "plan/firmware/cost.h"
#include "plan/firmware/schedule.h"

enum {
    TALLEST_BAND = 16,
    MOST_BANDS_TRIED = 1 << 24 /* after these, only single steps are tried, to bound the time */
};

/* The cheapest way found to the start of a step. */
struct tn_route {
    uint64_t cost;
    const tn_group *last_group;
};

typedef struct menu_maker {
    tn_menu *menu;
    tn_arena *arena;
    int64_t bands_tried;
    bool failed;
} menu_maker;

static void offer(menu_maker *m, tn_group group)
{
    tn_menu *menu = m->menu;
    if (tn_arena_reserve(m->arena, &menu->groups, menu->count, &menu->capacity, sizeof group))
        menu->groups[menu->count++] = group;
    else
        m->failed = true;
}

static size_t bytes_run_whole(const tn_timeline *t, int64_t index)
{
    const tn_step *step = &t->steps[index];
    size_t bytes = t->carried[index] + tn_passing_bytes(t, step);
    for (size_t i = 0; i < step->output_count && !tn_runs_in_place(t, index); i++) {
        const tn_life *life = tn_life_of(t, &step->operands[step->input_count + i]);
        bytes += life && life->born == index ? life->bytes : 0;
    }
    return bytes;
}

static void offer_bands(menu_maker *m, int64_t first, int64_t last, int32_t height)
{
    const tn_timeline *t = m->menu->timeline;
    tn_schedule schedule;
    tn_schedule_bands(t, first, last, height, NULL, &schedule);
    m->bands_tried += schedule.band_count;
    if (schedule.scratch_bytes > INT32_MAX)
        return;
    size_t bytes = t->carried[first] + schedule.output_bytes + schedule.scratch_bytes;
    if (last > first)
        offer(m, (tn_group){first, last, height, false, bytes, schedule.extra_cost});
    if (!schedule.consumed)
        return;
    size_t apart =
        tn_life_of(t, schedule.consumed)->bytes + tn_life_of(t, schedule.produced)->bytes;
    if (schedule.region_bytes < apart && apart <= INT32_MAX)
        offer(m, (tn_group){first, last, height, true, bytes - apart + schedule.region_bytes,
                            schedule.extra_cost + TN_COST_OF_MOVED_BYTE * (uint64_t)apart});
}

bool tn_menu_create(const tn_timeline *t, tn_arena *arena, tn_menu *menu, tn_choice *choice)
{
    menu_maker m = {menu, arena};
    *menu = (tn_menu){t, .routes = TN_NEW(arena, struct tn_route, (size_t)t->step_count + 1)};
    *choice = (tn_choice){TN_NEW(arena, const tn_group *, (size_t)t->step_count)};
    for (int64_t first = 0; first < t->step_count; first++) {
        menu->whole_cost += tn_cost_of_step(&t->steps[first]);
        offer(&m, (tn_group){first, first, .bytes = bytes_run_whole(t, first)});
        int64_t end = m.bands_tried < MOST_BANDS_TRIED ? t->step_count : first + 1;
        for (int64_t last = first; last < end && tn_can_be_stage(t, first, last); last++)
            for (int32_t height = 1; height <= TALLEST_BAND && height < t->rules[first].rows;
                 height *= 2)
                offer_bands(&m, first, last, height);
    }
    return !m.failed && menu->routes && choice->groups;
}

bool tn_choose_groups(tn_menu *menu, size_t bytes, tn_choice *choice)
{
    struct tn_route *routes = menu->routes;
    int64_t end = menu->timeline->step_count;
    for (int64_t s = 1; s <= end; s++)
        routes[s] = (struct tn_route){UINT64_MAX};
    for (size_t i = 0; i < menu->count; i++) {
        const tn_group *group = &menu->groups[i];
        uint64_t before = routes[group->first].cost;
        if (group->bytes <= bytes && before != UINT64_MAX &&
            before + group->extra_cost < routes[group->last + 1].cost)
            routes[group->last + 1] = (struct tn_route){before + group->extra_cost, group};
    }
    if (routes[end].cost == UINT64_MAX)
        return false;
    *choice = (tn_choice){choice->groups, .extra_cost = routes[end].cost};
    for (int64_t s = end; s > 0; s = routes[s].last_group->first)
        choice->count++;
    for (size_t n = choice->count; n-- > 0; end = choice->groups[n]->first) {
        choice->groups[n] = routes[end].last_group;
        choice->bytes = tn_max(choice->bytes, choice->groups[n]->bytes);
    }
    return true;
}

void tn_choose_smallest(tn_menu *menu, uint64_t extra_cost, tn_choice *choice)
{
    tn_choose_groups(menu, SIZE_MAX, choice);
    size_t low = 0, enough = choice->bytes;
    while (low < enough) {
        size_t middle = low + (enough - low) / 2;
        if (tn_choose_groups(menu, middle, choice) && choice->extra_cost <= extra_cost)
            enough = choice->bytes;
        else
            low = middle + 1;
    }
    tn_choose_groups(menu, enough, choice);
}
