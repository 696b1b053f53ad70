/* Turns a choice of groups into steps, and gives every tensor its place in the arena. */
#ifndef TN_PLAN_FIRMWARE_ARRANGE_H
#define TN_PLAN_FIRMWARE_ARRANGE_H

#include "plan/firmware/groups.h"

/* *arranged is a copy of the timeline's block with new steps, ports and slots, all in `arena`. */
tn_status tn_arrange_block(const tn_timeline *timeline, const tn_choice *choice, tn_arena *arena,
                           tn_block *arranged, tn_error *err);

#endif
