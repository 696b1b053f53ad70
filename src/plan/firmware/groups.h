/* Cuts a timeline into groups of neighbouring steps, each run whole or by bands. */
#ifndef TN_PLAN_FIRMWARE_GROUPS_H
#define TN_PLAN_FIRMWARE_GROUPS_H

#include "plan/firmware/timeline.h"

typedef struct tn_group {
    int64_t first, last;
    int32_t height; /* of its bands; 0 for one step run whole */
    bool overtakes; /* an output lies over the consumed part of an input */
    size_t bytes;   /* alive while it runs */
    uint64_t extra_cost;
} tn_group;

/* Every group worth considering, in order of their first steps. */
typedef struct tn_menu {
    const tn_timeline *timeline;
    tn_group *groups;
    size_t count, capacity;
    uint64_t whole_cost; /* of all the steps, run whole */
    struct tn_route *routes;
} tn_menu;

typedef struct tn_choice {
    const tn_group **groups; /* they cover the timeline, in order */
    size_t count;
    size_t bytes; /* the most of any group */
    uint64_t extra_cost;
} tn_choice;

/* Both are allocated for tn_choose_groups. Returns false when memory runs out. */
bool tn_menu_create(const tn_timeline *timeline, tn_arena *arena, tn_menu *menu, tn_choice *choice);

/* The cheapest choice whose groups all fit in `bytes`. Returns false if there is none. */
bool tn_choose_groups(tn_menu *menu, size_t bytes, tn_choice *choice);

/* The choice with the fewest bytes among those that cost at most `extra_cost`. */
void tn_choose_smallest(tn_menu *menu, uint64_t extra_cost, tn_choice *choice);

#endif
