/* Plans a block for firmware, where RAM is scarcer than time.
 *
 *   order.c     puts independent branches in the order that keeps least alive
 *   rows.c      knows which steps can run a band of rows at a time
 *   schedule.c  works out the bands of a run of steps, and their room
 *   groups.c    chooses which runs go by bands, for a given room or cost
 *   arrange.c   makes the steps and places the tensors, with offsets.c and tighten.c
 *   check.c     proves the result safe, trusting none of the above */
#ifndef TN_PLAN_FIRMWARE_MINIMISE_H
#define TN_PLAN_FIRMWARE_MINIMISE_H

#include "plan/steps.h"

/* Every operand of the block has its slot, and every branch or loop its frame. Replaces the steps
 * and the ports, and sets the frame's size. It takes the fastest plan whose frame fits in `limit`,
 * or else the smallest. With a limit of TN_NO_LIMIT it takes every saving that costs under 5% in
 * time. */
tn_status tn_minimise_block(tn_block *block, size_t limit, tn_arena *arena, tn_error *err);

#define TN_NO_LIMIT SIZE_MAX

#endif
