/* Planning for a microcontroller, where RAM and flash matter most. */
#ifndef TN_PLAN_FIRMWARE_FIRMWARE_H
#define TN_PLAN_FIRMWARE_FIRMWARE_H

#include "plan/planner.h"

extern const tn_target tn_firmware_target;

/* Moves the zero points of int8 convolutions into their biases. */
void tn_fold_zero_points(tn_planner *p);

#endif
