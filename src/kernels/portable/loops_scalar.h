/* The loops of loops.h that rescale, for cores without vectors. */
#ifndef TN_KERNELS_LOOPS_SCALAR_H
#define TN_KERNELS_LOOPS_SCALAR_H

/* Where the compiler has vectors, the simplest loop is the fastest. */
#if !defined(TN_PLAIN_C) && (defined(__SSE2__) || defined(__ARM_NEON) || defined(__riscv_vector))
#define TN_VECTORISED 1
#else
#define TN_VECTORISED 0
#endif

/* Cortex-M0 and M23 have eight handy registers and no long multiplication. */
#if defined(__thumb__) && !defined(__thumb2__)
#define TN_THUMB1 1
#else
#define TN_THUMB1 0
#endif

enum {
    TN_LEAST_HIGH_SHIFT = 33,
    TN_NUDGE = 1 << 30
};

/* The high word of value * multiplier + addend. The multiplier is not negative, and the addend is
 * 0 or TN_NUDGE of either sign. */
static inline int32_t tn_multiply_high(int32_t value, int32_t multiplier, int32_t addend)
{
#if TN_THUMB1
    int32_t value_low = value & 0xFFFF, value_high = value >> 16;
    int32_t low = multiplier & 0xFFFF, high = multiplier >> 16;
    int32_t middle = value_high * low + (int32_t)((uint32_t)value_low * (uint32_t)low >> 16);
    int32_t carries = value_low * high + (middle & 0xFFFF) + (addend >> 16);
    return value_high * high + (middle >> 16) + (carries >> 16);
#else
    return (int32_t)(((int64_t)value * multiplier + addend) >> 32);
#endif
}

/* tn_rescale plus a zero point, for a shift of TN_LEAST_HIGH_SHIFT + `extra`. The result then
 * depends only on the product's high word, which saves shifting 64 bits. `nudge` is TN_NUDGE to
 * round twice, or else 0, and `offset` is twice the zero point plus 1. */
static inline int32_t tn_rescale_high(int32_t value, int32_t multiplier, int32_t extra,
                                      uint32_t nudge, int32_t offset)
{
    int32_t signed_nudge = (int32_t)(((uint32_t)value & nudge << 1) | nudge);
    return ((tn_multiply_high(value, multiplier, signed_nudge) >> extra) + offset) >> 1;
}

static inline int8_t tn_saturate(int32_t value)
{
#if defined(__ARM_FEATURE_SAT) && defined(__GNUC__) && !defined(TN_PLAIN_C)
    return (int8_t)__builtin_arm_ssat(value, 8);
#else
    return (int8_t)(value < INT8_MIN ? INT8_MIN : value > INT8_MAX ? INT8_MAX : value);
#endif
}

/* A pass of its own, since even with a ReLU the range is seldom narrower than int8's. */
static inline void tn_clamp_run(int8_t *values, int32_t count, int32_t min, int32_t max)
{
    if (max - min < UINT8_MAX)
        for (int32_t i = 0; i < count; i++)
            values[i] = (int8_t)tn_least(tn_most(values[i], min), max);
}

/* Stops at the first channel whose shift is too small for tn_rescale_high. */
static inline int32_t tn_finish_high(const tn_conv_s8_layer *conv, int32_t first, int32_t count,
                                     const uint32_t *sums, int8_t *output, int32_t step,
                                     uint32_t nudge)
{
    const tn_requant *requant = &conv->requant;
    const int32_t offset = 2 * requant->zero_point + 1;
    const int32_t *bias = conv->bias + first, *multiplier = requant->multipliers + first * step;
    const int8_t *shift = requant->shifts + first * step;
    int8_t *next = output, *end = output + count;
    do {
        int32_t extra = *shift - TN_LEAST_HIGH_SHIFT;
        if (extra < 0)
            break;
        int32_t sum = (int32_t)(*sums++ + (uint32_t)*bias++);
        *next++ = tn_saturate(tn_rescale_high(sum, *multiplier, extra, nudge, offset));
        multiplier += step;
        shift += step;
    } while (next != end);
    return (int32_t)(next - output);
}

TN_APART void tn_finish_rest(const tn_conv_s8_layer *conv, int32_t first, int32_t count,
                             const uint32_t *sums, int8_t *TN_RESTRICT output)
{
    const tn_requant requant = conv->requant;
    for (int32_t i = 0; i < count; i++)
        output[i] = (int8_t)tn_requantize(&requant, first + i,
                                          (int32_t)(sums[i] + (uint32_t)conv->bias[first + i]));
}

TN_APART void tn_finish_sums(const tn_conv_s8_layer *conv, int32_t first, int32_t count,
                             const uint32_t *sums, int8_t *output)
{
    const int32_t step = conv->requant.per_channel != 0;
    const uint32_t nudge = conv->requant.round_twice ? TN_NUDGE : 0;
    int32_t done = 0;
    if (!TN_VECTORISED) /* The usual case gets a loop of its own, with constants. */
        done = step && nudge ? tn_finish_high(conv, first, count, sums, output, 1, TN_NUDGE)
                             : tn_finish_high(conv, first, count, sums, output, step, nudge);
    tn_clamp_run(output, done, conv->requant.min, conv->requant.max);
    if (done < count)
        tn_finish_rest(conv, first + done, count - done, sums + done, output + done);
}

static inline int tn_is_half(const tn_add_term *term)
{
    return term->multiplier == 1 << 30 && term->shift == 31;
}

/* TFLite scales the coarser term by exactly a half, which needs no rounding. The other is raised
 * by two more bits, so that its rounding too lies wholly in the product's high word. */
TN_APART void tn_add_to_half(const tn_add_s8_layer *add, const tn_add_term *half,
                             const int8_t *coarse, const tn_add_term *other, const int8_t *fine,
                             int8_t *output, int32_t count)
{
    const int32_t weight = half->sign * (1 << (add->left_shift - 1));
    const int32_t base = -half->zero_point * weight, sign = other->sign;
    const int32_t raise = 4 << add->left_shift, raised_zero = other->zero_point * raise;
    const int32_t fine_multiplier = other->multiplier, fine_shift = other->shift - 30;
    const int32_t nudge = other->shift > 31, round = (1 << (fine_shift - 1)) + nudge;
    const int32_t multiplier = add->multiplier, extra = add->shift - TN_LEAST_HIGH_SHIFT;
    const int32_t offset = 2 * add->zero_point + 1;
    for (int8_t *end = output + count; output != end; output++) {
        int32_t raised = *fine++ * raise - raised_zero;
        int32_t high = tn_multiply_high(raised, fine_multiplier, 0);
        int32_t term = (high + round - (raised >> 31 & 2 * nudge)) >> fine_shift;
        int32_t sum = *coarse++ * weight + base + term * sign;
        *output = tn_saturate(tn_rescale_high(sum, multiplier, extra, TN_NUDGE, offset));
    }
}

static inline int32_t tn_add_run(const tn_add_s8_layer *add, const int8_t *a, const int8_t *b,
                                 int8_t *output, int32_t count)
{
    int a_is_half = tn_is_half(&add->a);
    const tn_add_term *half = a_is_half ? &add->a : &add->b, *other = a_is_half ? &add->b : &add->a;
    if (TN_VECTORISED || !tn_is_half(half) || other->shift > 60 || add->left_shift < 1 ||
        add->shift < TN_LEAST_HIGH_SHIFT)
        return 0;
    tn_add_to_half(add, half, a_is_half ? a : b, other, a_is_half ? b : a, output, count);
    tn_clamp_run(output, count, add->min, add->max);
    return count;
}

#endif
