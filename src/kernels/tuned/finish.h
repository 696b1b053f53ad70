/* What becomes of the sums of one panel of channels: bias, exact rescaling, clamp.
 *
 * RESCALE is (v * M + rounding) >> shift in 64 bits. Here it takes the high half of one unsigned
 * 32-bit product, and no 64-bit addition:
 *
 *     x = high32((v + offset) * 2M) + addend;   x -= x < threshold;   result = x >> shift
 *
 * The offset, which is folded into the bias, makes the sum non-negative, and is chosen so that its
 * own product ends in exactly 2^31. That is the first of TFLite's two roundings. The addend takes
 * away the rest of the offset's product and adds the second rounding, whose ties go away from zero
 * by the comparison. A set with other multiplies fills the same struct for a formula of its own. */
#ifndef TN_KERNELS_TUNED_FINISH_H
#define TN_KERNELS_TUNED_FINISH_H

#include <stdbool.h>

#include "kernels/portable/conv.h"

enum {
    TN_PANEL = 16
}; /* channels that the microkernels compute at once */

typedef enum tn_finish_kind {
    TN_FINISH_SHORT, /* needs no left shift and no comparison, as under a ReLU */
    TN_FINISH_FULL,
    TN_FINISH_ONCE,  /* single rounding, in a set that needs other instructions for it */
    TN_FINISH_INT32, /* the biased sum itself */
    TN_FINISH_FLOAT,
} tn_finish_kind;

typedef struct tn_finish {
    union {
        uint32_t bias[TN_PANEL];
        float float_bias[TN_PANEL];
    };
    uint32_t multipliers[TN_PANEL], addends[TN_PANEL], shifts[TN_PANEL];
    int32_t thresholds[TN_PANEL];
    uint32_t left_shifts[TN_PANEL]; /* applied to the biased sum, for scales of 1 and more */
    tn_finish_kind kind;
    int32_t channels; /* fewer than TN_PANEL in a layer's last panel */
    int32_t zero_point, min, max;
    float float_min, float_max;
    int32_t output_size;
    char to_cache_line[32];
} tn_finish;

/* Which channel of its panel each lane of a microkernel holds: as it sums, and after the
 * multiplication, which may reorder them. */
typedef struct tn_lanes {
    uint8_t sums[TN_PANEL], products[TN_PANEL];
} tn_lanes;

/* Multiplies a float weight by its channel's scale. */
static inline float tn_scaled_weight(const tn_conv_f32_layer *conv, int32_t channel,
                                     ptrdiff_t index)
{
    return conv->scales ? conv->weights[index] * conv->scales[channel] : conv->weights[index];
}

/* A channel's sum is the kernel's own plus `bias`, and lies in low..high. */
typedef struct tn_sum_facts {
    int64_t bias, low, high;
} tn_sum_facts;

/* Those of a kernel that sums weights times inputs, both less their zero points. */
tn_sum_facts tn_sum_facts_of(const tn_conv_s8_layer *conv, int32_t channel, int64_t weight_sum,
                             int64_t magnitude_sum);

/* For `channels` channels from `first`, with `facts` for each. Returns false if one has sums so
 * large that the formula cannot be exact. */
typedef bool tn_finish_maker(const tn_requant *requant, int32_t output_size, int32_t first,
                             int32_t channels, const tn_sum_facts *facts, const tn_lanes *lanes,
                             tn_finish *finish);
tn_finish_maker tn_finish_s8;

void tn_finish_f32(const tn_conv_f32_layer *conv, int32_t first, int32_t channels,
                   tn_finish *finish);

#endif
