/* From a convolution's or a pool's node to the kernels' geometry. */
#ifndef TN_PLAN_MATCH_WINDOW_H
#define TN_PLAN_MATCH_WINDOW_H

#include "kernels/portable/window.h"
#include "plan/planner.h"

/* Returns false where the padded image is too large to index in int32, or dwarfs the real one. */
bool tn_window_of(const tn_node *node, int64_t kernel_height, int64_t kernel_width,
                  tn_window *window);

/* Each claims the node that makes `input` if the window can stand in for it, and returns the
 * value to read instead. A crop is a SLICE of last rows or columns; a pad is a PAD of height and
 * width with `zero`, the value that adds nothing to a sum. */
tn_value *tn_absorb_crop(tn_planner *p, tn_value *input, tn_window *window);
tn_value *tn_absorb_pad(tn_planner *p, tn_value *input, const tn_value *zero, tn_window *window);

#endif
