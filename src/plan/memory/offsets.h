/* Packs buffers with known lifetimes into one region. */
#ifndef TN_PLAN_OFFSETS_H
#define TN_PLAN_OFFSETS_H

#include "plan/steps.h"

/* Sets each slot's offset so that slots alive at the same step do not overlap.
 * `slots` are in order of their first steps. */
tn_status tn_choose_offsets(tn_slot *const *slots, size_t count, size_t alignment,
                            size_t *total_bytes, tn_error *err);

#endif
