/* Looks for the order of a block's steps that keeps the fewest bytes alive at once. */
#ifndef TN_PLAN_FIRMWARE_ORDER_H
#define TN_PLAN_FIRMWARE_ORDER_H

#include "plan/firmware/timeline.h"

/* *out_order lists the timeline's steps, or is NULL if no order was found that beats its own.
 * Returns false when memory runs out. */
bool tn_find_better_order(const tn_timeline *timeline, tn_arena *arena, size_t **out_order);

#endif
