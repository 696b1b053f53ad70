/* Builds the one step that runs a group by bands. */
#ifndef TN_PLAN_FIRMWARE_BAND_STEP_H
#define TN_PLAN_FIRMWARE_BAND_STEP_H

#include "plan/firmware/groups.h"
#include "plan/firmware/schedule.h"

/* Its operands still have the timeline's slots. Returns false when memory runs out. */
bool tn_make_band_step(const tn_timeline *timeline, const tn_group *group,
                       const tn_schedule *schedule, tn_arena *arena, tn_step *step);

#endif
