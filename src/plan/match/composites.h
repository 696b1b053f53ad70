/* The composites that have kernels. Each one's body defines its meaning; this sums it up.
 * rescale(x, m, s) is TOSA's apply_scale_32 with double rounding.
 *
 * quantized_add
 *   Inputs: int8 a, b of equal rank, broadcast.
 *   Parameters: a_zero_point, a_multiplier, a_shift, the same for b and out, left_shift,
 *     subtract, min_val, max_val.
 *   Meaning: rescale(A +- B, out) + out_zero_point, clamped, where A = rescale((a -
 *     a_zero_point) << left_shift, a).
 *
 * quantized_mean
 *   Inputs: int8.
 *   Parameters: axes (sorted), in_zero_point, multiplier, shift, out_zero_point.
 *   Meaning: rescale(sum(x - in_zero_point)) + out_zero_point, saturated.
 *
 * quantized_softmax
 *   Inputs: int8, giving int8 with zero point -128.
 *   Parameters: exp_table: 256 values in Q0.31, by distance below the row's largest.
 *   Meaning: TFLite's fixed-point softmax over the last axis.
 *
 * uint8_resize_bilinear
 *   Inputs: int8 standing for uint8, [N, H, W, C].
 *   Parameters: align_corners, half_pixel_centers.
 *   Meaning: TFLite's float32 weighted sum of x + 128, in its order, rounded.
 *
 * quantize_rows
 *   Inputs: float32 [rows, n].
 *   Meaning: What a hybrid layer does to its input. It gives int8, a scale for each row and, as
 *     a third result if it is asymmetric, zero points.
 *
 * softmax
 *   Inputs: float32.
 *   Parameters: beta.
 *   Meaning: Softmax over the last axis.
 *
 * running_sum
 *   Inputs: [outer, length, inner].
 *   Meaning: Running sums along the middle axis.
 *
 * take_boxes
 *   Inputs: float32 scores [1, rows, boxes] and corners [1, 4, boxes].
 *   Parameters: most_in_row, most_overlap.
 *   Meaning: A detector's suppression (src/kernels/portable/boxes.h). */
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
