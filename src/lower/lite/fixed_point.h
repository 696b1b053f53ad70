/* TFLite's fixed-point arithmetic on single numbers, for filling tables. Qm.n has m integer bits
 * beside the sign, and n = 31 - m fraction bits. */
#ifndef TN_LOWER_LITE_FIXED_POINT_H
#define TN_LOWER_LITE_FIXED_POINT_H

#include <stdint.h>

/* multiplier / 2^shift, as RESCALE takes it. TFLite's own shift is 31 - shift. */
typedef struct tn_multiplier {
    int32_t multiplier;
    int shift;
} tn_multiplier;

/* TFLite's QuantizeMultiplier. A factor too small for a shift of 62 becomes 0, and one too large
 * for a shift of 2 the largest that there is. */
tn_multiplier tn_multiplier_of(double factor);
/* TFLite's MultiplyByQuantizedMultiplier, which rounds twice. */
int32_t tn_apply_multiplier(int32_t x, tn_multiplier m);

/* x / 2^bits, rounding halves away from zero. */
int32_t tn_fixed_shift_right(int32_t x, int bits);
/* x * 2^bits, saturating. */
int32_t tn_fixed_shift_left(int32_t x, int bits);

/* e^x in Q0.31, for x <= 0 with `integer_bits` integer bits. */
int32_t tn_fixed_exp(int32_t x, int integer_bits);
/* 1 / (1 + x) for x in [0, 1), both in Q0.31. */
int32_t tn_fixed_reciprocal(int32_t x);

#endif
