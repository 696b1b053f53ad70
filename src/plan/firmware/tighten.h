/* Closes the gaps that tn_choose_offsets leaves, by a search that is too slow for large graphs. */
#ifndef TN_PLAN_FIRMWARE_TIGHTEN_H
#define TN_PLAN_FIRMWARE_TIGHTEN_H

#include "plan/steps.h"

/* The slots have their offsets, within *total_bytes, and are in order of their first steps. Their
 * sizes are multiples of `alignment`. No packing can take less than `lower_bound`. */
tn_status tn_tighten_offsets(tn_slot *const *slots, size_t count, size_t alignment,
                             size_t lower_bound, size_t *total_bytes, tn_error *err);

#endif
