/* What becomes of the sums of one panel of channels: bias, exact rescaling, clamp. */
#ifndef TN_KERNELS_TUNED_FINISH_H
#define TN_KERNELS_TUNED_FINISH_H

#include <stdbool.h>

#include "kernels/portable/conv.h"

enum {
    TN_PANEL = 16 /* channels that are packed and finished together */
};

/* How an instruction set computes RESCALE. Each has a file, formula_NAME.c, with its proof. */
typedef enum tn_formula {
    TN_HIGH_HALF, /* unsigned 32-bit products */
    TN_SPLIT,     /* two float multiply-adds that round down, with the high half in reserve */
    TN_DOUBLING   /* NEON's doubling multiplies */
} tn_formula;

typedef enum tn_finish_kind {
    TN_FINISH_SUMS, /* the biased sums themselves, of either type */
    TN_FINISH_FLOAT,
    TN_FINISH_SHORT, /* the set's integer formula, less what a ReLU makes needless */
    TN_FINISH_FULL,
    TN_FINISH_ONCE,  /* single rounding, in a set that needs other instructions for it */
    TN_FINISH_SPLIT, /* with one addend for all sums */
    TN_FINISH_SPLIT_BY_SIGN,
} tn_finish_kind;

/* The steps that follow a float layer's bias, in order. */
typedef struct tn_float_ending {
    bool has_min, has_max;
    bool has_more; /* any of these: */
    bool has_residual, has_slopes, clamps_again;
    float min, max, last_min, last_max;
} tn_float_ending;

typedef struct tn_finish {
    union {
        uint32_t bias[TN_PANEL];
        float float_bias[TN_PANEL];
    };
    union {
        struct {
            uint32_t multipliers[TN_PANEL], addends[TN_PANEL], shifts[TN_PANEL];
            int32_t thresholds[TN_PANEL];
            uint32_t
                left_shifts[TN_PANEL]; /* applied to the biased sum, for scales of 1 and more */
        };
        struct {
            float high[TN_PANEL], low[TN_PANEL], from_zero[TN_PANEL], below_zero[TN_PANEL];
        };
        float slopes[TN_PANEL];
    };
    tn_finish_kind kind;
    int32_t channels; /* fewer than TN_PANEL in a layer's last panel */
    int32_t output_size, zero_point, min, max;
    tn_float_ending ending;
    char to_cache_line[16];
} tn_finish;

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
bool tn_finish_s8(tn_formula formula, const tn_conv_s8_layer *conv, int32_t first, int32_t channels,
                  const tn_sum_facts *facts, tn_finish *finish);

tn_float_ending tn_float_ending_of(const tn_conv_f32_layer *conv);
void tn_finish_f32(const tn_conv_f32_layer *conv, int32_t first, int32_t channels,
                   tn_finish *finish);

#endif
