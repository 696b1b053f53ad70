/* RESCALE is floor(v * s + b), where s = M / 2^shift, and b is 1/2, moved away from zero's side by
 * 2^(30 - shift) when it rounds twice. Split s into `high`, a multiple of 2^-24, and the rest:
 *
 *     result = floor(fma(v, high, fma(v, low, b))),   with both multiply-adds rounding down
 *
 * While the inner result lies within -1..1, every multiple of 2^-24 near it is a float, so its
 * rounding passes none. v * high is such a multiple, so the total passes no integer, and nor does
 * the outer rounding. The instructions name their rounding, so the caller's mode does not matter.
 */
#include "base/numbers.h"
#include "kernels/tuned/formulas.h"

enum {
    FLOAT_BITS = 24,
    SATURATED = 300 /* an int8 result this far from its zero point is clamped, exact or not */
};

typedef struct channel_formula {
    float high, low, from_zero, below_zero;
} channel_formula;

static bool derive(const tn_requant *requant, const tn_rescaled_channel *c,
                   channel_formula *formula)
{
    if (c->least == c->most) {
        float result = (float)(c->least - requant->zero_point);
        *formula = (channel_formula){0, 0, result, result};
        return true;
    }
    if (c->wraps || c->shift < 31 || c->shift > 2 * FLOAT_BITS)
        return false;
    const double unit = 1 / (double)(INT64_C(1) << c->shift), scale = c->multiplier * unit;
    const double low = (c->multiplier & ((1 << (c->shift - FLOAT_BITS)) - 1)) * unit;
    const double nudge = requant->round_twice && c->shift > 31 ? (1 << 30) * unit : 0;
    const bool sees_negatives = c->least < requant->zero_point;
    *formula = (channel_formula){(float)(scale - low), (float)low, (float)(0.5 + nudge),
                                 (float)(sees_negatives ? 0.5 - nudge : 0.5 + nudge)};
    double largest = (double)tn_max(c->high, -c->low);
    if (largest * scale > 1 << 30) /* the result must fit int32 */
        return false;
    if (largest * scale > SATURATED)
        largest = SATURATED / scale;
    return largest <= 1 << FLOAT_BITS && largest * low + 0.5 + nudge < 1;
}

bool tn_use_split(const tn_requant *requant, const tn_rescaled_channel *channels, tn_finish *finish)
{
    channel_formula formulas[TN_PANEL];
    for (int32_t i = 0; i < finish->channels; i++)
        if (finish->output_size != 1 || !derive(requant, &channels[i], &formulas[i]))
            return false;
    finish->kind = TN_FINISH_SPLIT;
    for (int32_t i = 0; i < finish->channels; i++) {
        finish->high[i] = formulas[i].high;
        finish->low[i] = formulas[i].low;
        finish->from_zero[i] = formulas[i].from_zero;
        finish->below_zero[i] = formulas[i].below_zero;
        if (formulas[i].below_zero != formulas[i].from_zero)
            finish->kind = TN_FINISH_SPLIT_BY_SIGN;
    }
    return true;
}
