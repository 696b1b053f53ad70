#include "kernels/tuned/finish.h"

#include <string.h>

typedef struct channel_formula {
    uint32_t offset, left_shift, multiplier, addend, shift;
    int32_t threshold;
} channel_formula;

tn_sum_facts tn_sum_facts_of(const tn_conv_s8_layer *conv, int32_t channel, int64_t weight_sum,
                             int64_t magnitude_sum)
{
    int64_t positive = (magnitude_sum + weight_sum) / 2, negative = weight_sum - positive;
    int64_t half = conv->input_size == 2 ? 32768 : 128;
    int64_t least = -half - conv->input_zero_point, most = half - 1 - conv->input_zero_point;
    int64_t bias = conv->bias[channel];
    return (tn_sum_facts){bias, bias + positive * least + negative * most,
                          bias + positive * most + negative * least};
}

/* Some quantisers give a dead channel a bias at the very end of int32. Its sums then lie at one end
 * or, having wrapped, at the other, and usually each end has one result. Raised by 2^31, the ends
 * are near 0 and near 2^32, where a small multiplier's high half is 0 and one less than itself. */
static bool derive_for_wrap(const tn_requant *requant, int32_t channel, const tn_sum_facts *facts,
                            int32_t least, int32_t most, channel_formula *formula)
{
    int64_t low_end = (int32_t)facts->high, high_end = (int32_t)facts->low;
    int64_t raise = INT64_C(1) << 31, multiplier = most - least + 1;
    formula->offset = (uint32_t)raise;
    formula->multiplier = (uint32_t)multiplier;
    formula->addend = (uint32_t)(least - requant->zero_point);
    return facts->high - facts->low < raise &&
           tn_requantize(requant, channel, (int32_t)low_end) == least &&
           tn_requantize(requant, channel, (int32_t)high_end) == most &&
           (low_end + raise) * multiplier >> 32 == 0 &&
           (high_end + raise) * multiplier >> 32 == multiplier - 1;
}

static bool derive(const tn_requant *requant, int32_t channel, const tn_sum_facts *facts,
                   channel_formula *formula)
{
    int32_t at = requant->per_channel ? channel : 0;
    int64_t multiplier = requant->multipliers[at];
    int shift = requant->shifts[at];
    bool wraps = facts->low < INT32_MIN || facts->high > INT32_MAX;
    int32_t least = tn_requantize(requant, channel, wraps ? INT32_MIN : (int32_t)facts->low);
    int32_t most = tn_requantize(requant, channel, wraps ? INT32_MAX : (int32_t)facts->high);
    *formula = (channel_formula){.threshold = INT32_MIN};
    if (least == most) { /* as in a dead channel, whose scale is tiny and whose bias is huge */
        formula->addend = (uint32_t)(least - requant->zero_point);
        return true;
    }
    if (wraps)
        return derive_for_wrap(requant, channel, facts, least, most, formula);

    int left = shift < 31 ? 31 - shift : 0, right = shift > 31 ? shift - 31 : 0;
    int64_t low = facts->low * (INT64_C(1) << left), high = facts->high * (INT64_C(1) << left);
    int64_t half = right ? INT64_C(1) << (right - 1) : 0;
    int zeros = __builtin_ctzll((uint64_t)multiplier);
    /* Rounding once needs nothing in the low half, and nor does a whole-number scale. */
    bool rounds_low_half = right ? requant->round_twice : zeros < shift;
    int64_t offset = (INT64_C(1) << 31) + (rounds_low_half ? INT64_C(1) << (30 - zeros) : 0);
    if (high + offset > UINT32_MAX)
        offset -= INT64_C(1) << 31;
    if (low + offset < 0 || high + offset > UINT32_MAX || high + half > INT32_MAX)
        return false;

    uint64_t excess = ((uint64_t)offset * (uint64_t)(2 * multiplier)) >> 32;
    formula->offset = (uint32_t)(offset >> left);
    formula->left_shift = (uint32_t)left;
    formula->multiplier = (uint32_t)(2 * multiplier);
    formula->addend = (uint32_t)((uint64_t)half - excess);
    formula->shift = (uint32_t)right;
    if (right && requant->round_twice && least < requant->zero_point)
        formula->threshold = (int32_t)half;
    return true;
}

bool tn_finish_s8(const tn_requant *requant, int32_t output_size, int32_t first, int32_t channels,
                  const tn_sum_facts *facts, const tn_lanes *lanes, tn_finish *finish)
{
    *finish = (tn_finish){.kind = output_size < 4 ? TN_FINISH_SHORT : TN_FINISH_INT32,
                          .channels = channels,
                          .output_size = output_size,
                          .zero_point = requant->zero_point,
                          .min = requant->min,
                          .max = requant->max};
    channel_formula formulas[TN_PANEL] = {0};
    for (int32_t i = 0; i < channels; i++) {
        if (output_size < 4 && !derive(requant, first + i, &facts[i], &formulas[i]))
            return false;
        if (output_size < 4 && (formulas[i].left_shift || formulas[i].threshold != INT32_MIN))
            finish->kind = TN_FINISH_FULL;
        formulas[i].offset += (uint32_t)facts[i].bias;
    }
    for (int lane = 0; lane < TN_PANEL; lane++) {
        const channel_formula *early = &formulas[lanes->sums[lane]];
        const channel_formula *late = &formulas[lanes->products[lane]];
        finish->bias[lane] = early->offset;
        finish->left_shifts[lane] = early->left_shift;
        finish->multipliers[lane] = early->multiplier;
        finish->addends[lane] = late->addend;
        finish->thresholds[lane] = late->threshold;
        finish->shifts[lane] = late->shift;
    }
    return true;
}

void tn_finish_f32(const tn_conv_f32_layer *conv, int32_t first, int32_t channels,
                   tn_finish *finish)
{
    *finish = (tn_finish){.kind = TN_FINISH_FLOAT,
                          .channels = channels,
                          .float_min = conv->min,
                          .float_max = conv->max};
    memcpy(finish->float_bias, conv->bias + first, (size_t)channels * sizeof(float));
}
