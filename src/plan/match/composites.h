/* The composites whose matchers live outside composites.c. See docs/architecture.md. */
#ifndef TN_PLAN_MATCH_COMPOSITES_H
#define TN_PLAN_MATCH_COMPOSITES_H

#include "plan/matchers.h"

bool tn_accepts_quantized_add(const tn_node *node);
void tn_plan_quantized_add(tn_planner *p, const tn_node *node);

void tn_plan_uint8_resize(tn_planner *p, const tn_node *node);

#endif
