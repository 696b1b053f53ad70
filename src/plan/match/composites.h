/* The composites whose matchers live outside composites.c. See docs/architecture.md. */
#ifndef TN_PLAN_MATCH_COMPOSITES_H
#define TN_PLAN_MATCH_COMPOSITES_H

#include "plan/matchers.h"

bool tn_is_quantized_add(const tn_node *node);
bool tn_accepts_quantized_add(const tn_node *node);
/* Firmware has no RAM to spare for broadcasting an operand first. */
bool tn_firmware_takes_quantized_add(const tn_node *node);
/* Now, for inputs of one size, or of which one is a single number. */
void tn_compute_quantized_add(const tn_node *node, const void *const *inputs, void *output);
void tn_plan_quantized_add(tn_planner *p, const tn_node *node);

void tn_plan_uint8_resize(tn_planner *p, const tn_node *node);

#endif
