/* TFLite's quantised arithmetic, in TOSA. `like` is a tensor or an output's description that gives
 * the result's type, scale and zero point. */
#ifndef TN_LOWER_LITE_QUANTIZED_H
#define TN_LOWER_LITE_QUANTIZED_H

#include "lower/lite/fixed_point.h"
#include "lower/lite/lowering.h"

/* Whether it is int8 or int16 with a scale. */
bool tn_is_scaled_int(const tn_value *value);
/* These fail for a scale that is missing or not positive, giving 1, and for a zero point outside
 * the type, giving 0. A missing zero point is 0. One scale serves every channel. */
float tn_scale_of(tn_lowering *l, const tn_value *value);
float tn_channel_scale_of(tn_lowering *l, const tn_value *value, size_t channel);
int32_t tn_zero_point_of(tn_lowering *l, const tn_value *value);

/* (x - in_zero_point) * m + out_zero_point, rounding twice and saturating to `dtype`. An int48
 * is scaled as TFLite scales a 64-bit sum: by 16 bits of the multiplier, rounding once. */
tn_value *tn_make_rescale(tn_lowering *l, tn_value *x, tn_multiplier m, int32_t in_zero_point,
                          int32_t out_zero_point, tn_dtype dtype);
/* The same with one multiplier, or one for each index of the last axis. */
tn_value *tn_make_rescale_channels(tn_lowering *l, tn_value *x, const tn_multiplier *m,
                                   size_t count, int32_t in_zero_point, int32_t out_zero_point,
                                   tn_dtype dtype);
/* int32 to `dtype` with saturation, after adding a zero point. */
tn_value *tn_make_narrow(tn_lowering *l, tn_value *x, int32_t zero_point, tn_dtype dtype);
/* x minus its zero point, as int32. */
tn_value *tn_make_centred(tn_lowering *l, tn_value *x);
/* int32 x / 2^bits, rounding halves away from zero, for bits in 0..31. */
tn_value *tn_make_divide_by_power(tn_lowering *l, tn_value *x, int bits);
/* 1 / (1 + x) in Q0.31, given (1 + x) / 2 in Q0.31: tn_fixed_reciprocal on tensors. */
tn_value *tn_make_fixed_reciprocal(tn_lowering *l, tn_value *half_denominator);

/* The three forms of QUANTIZE and DEQUANTIZE. Dequantising also takes a scale for each channel. */
tn_value *tn_make_requantize(tn_lowering *l, tn_value *x, const tn_value *like);
tn_value *tn_make_quantize(tn_lowering *l, tn_value *x, const tn_value *like);
tn_value *tn_make_dequantize(tn_lowering *l, tn_value *x);
/* float32 x / scale, rounding halves away from zero, plus the zero point, saturated. */
tn_value *tn_make_round(tn_lowering *l, tn_value *x, float scale, int32_t zero_point,
                        tn_dtype dtype);

/* The bounds of a fused activation in `like`'s stored numbers; infinite where there is none. */
void tn_activation_range(tn_lowering *l, tn_activation activation, const tn_value *like,
                         double *low, double *high);
/* Applies the node's fused_activation_function to x, which is of its first output's type. For an
 * operator that SATURATES, it leaves no infinity. */
tn_value *tn_make_fused_activation(tn_lowering *l, const tn_node *node, tn_value *x);

/* TFLite's LUTLookup: int16 to int16, interpolating between 513 entries. */
tn_value *tn_make_table_16(tn_lowering *l, tn_value *x, const int16_t table[513]);

#endif
