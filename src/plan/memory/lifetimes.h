/* Plans a block's memory for the host: the steps keep their order and run whole. */
#ifndef TN_PLAN_MEMORY_LIFETIMES_H
#define TN_PLAN_MEMORY_LIFETIMES_H

#include "plan/steps.h"

/* Every operand has its slot. The block has at most `most_slots` in the arena, whose first steps
 * are still SIZE_MAX. Sets their offsets, and the frame's size. */
tn_status tn_pack_block(tn_block *block, size_t most_slots, tn_error *err);

#endif
