/* RESCALE is (v * M + rounding) >> shift in 64 bits. This takes the high half of one unsigned
 * 32-bit product, and no 64-bit addition:
 *
 *     x = high32((v + offset) * 2M) + addend;   x -= x < threshold;   result = x >> shift
 *
 * The offset, which is folded into the bias, makes the sum non-negative, and is chosen so that its
 * own product ends in exactly 2^31. That is the first of TFLite's two roundings. The addend takes
 * away the rest of the offset's product and adds the second rounding, whose ties go away from zero
 * by the comparison. TN_FINISH_SHORT has no left shift and no comparison, and its addend holds the
 * zero point too. */
#include "kernels/tuned/formulas.h"

typedef struct channel_formula {
    uint32_t offset, left_shift, multiplier, addend, shift;
    int32_t threshold;
    bool needs_full;
} channel_formula;

/* Some quantisers give a dead channel a bias at the very end of int32. Its sums then lie at one end
 * or, having wrapped, at the other, and usually each end has one result. Raised by 2^31, the ends
 * are near 0 and near 2^32, where a small multiplier's high half is 0 and one less than itself. */
static bool derive_for_wrap(const tn_requant *requant, const tn_rescaled_channel *c,
                            channel_formula *formula)
{
    int64_t low_end = (int32_t)c->high, high_end = (int32_t)c->low;
    int64_t raise = INT64_C(1) << 31, multiplier = c->most - c->least + 1;
    formula->offset = (uint32_t)raise;
    formula->multiplier = (uint32_t)multiplier;
    formula->addend = (uint32_t)(c->least - requant->zero_point);
    return c->high - c->low < raise &&
           tn_requantize(requant, c->number, (int32_t)low_end) == c->least &&
           tn_requantize(requant, c->number, (int32_t)high_end) == c->most &&
           (low_end + raise) * multiplier >> 32 == 0 &&
           (high_end + raise) * multiplier >> 32 == multiplier - 1;
}

static bool derive(const tn_requant *requant, const tn_rescaled_channel *c,
                   channel_formula *formula)
{
    *formula = (channel_formula){.threshold = INT32_MIN};
    if (c->least == c->most) { /* as in a dead channel, whose scale is tiny and bias is huge */
        formula->addend = (uint32_t)(c->least - requant->zero_point);
        return true;
    }
    if (c->wraps)
        return derive_for_wrap(requant, c, formula);

    int left = tn_most(31 - c->shift, 0), right = tn_most(c->shift - 31, 0);
    int64_t low = c->low * (INT64_C(1) << left), high = c->high * (INT64_C(1) << left);
    int64_t half = right ? INT64_C(1) << (right - 1) : 0;
    int zeros = __builtin_ctz((uint32_t)c->multiplier);
    /* Rounding once needs nothing in the low half, and nor does a whole-number scale. */
    bool rounds_low_half = right ? requant->round_twice : zeros < c->shift;
    int64_t offset = (INT64_C(1) << 31) + (rounds_low_half ? INT64_C(1) << (30 - zeros) : 0);
    if (high + offset > UINT32_MAX)
        offset -= INT64_C(1) << 31;
    if (low + offset < 0 || high + offset > UINT32_MAX || high + half > INT32_MAX)
        return false;

    formula->multiplier = 2 * (uint32_t)c->multiplier;
    uint64_t excess = ((uint64_t)offset * formula->multiplier) >> 32;
    formula->offset = (uint32_t)(offset >> left);
    formula->left_shift = (uint32_t)left;
    formula->addend = (uint32_t)((uint64_t)half - excess);
    formula->shift = (uint32_t)right;
    if (right && requant->round_twice && c->least < requant->zero_point)
        formula->threshold = (int32_t)half;
    int64_t zero_point = requant->zero_point * (INT64_C(1) << right);
    formula->needs_full = left || formula->threshold != INT32_MIN || low + zero_point < INT32_MIN ||
                          high + half + zero_point > INT32_MAX;
    return true;
}

bool tn_use_high_half(const tn_requant *requant, const tn_rescaled_channel *channels,
                      tn_finish *finish)
{
    finish->kind = TN_FINISH_SHORT;
    for (int32_t i = 0; i < finish->channels; i++) {
        channel_formula formula;
        if (!derive(requant, &channels[i], &formula))
            return false;
        if (formula.needs_full || finish->output_size == 2)
            finish->kind = TN_FINISH_FULL;
        finish->bias[i] += formula.offset;
        finish->left_shifts[i] = formula.left_shift;
        finish->multipliers[i] = formula.multiplier;
        /* After the product, the middle two of every four lanes have changed places. */
        const int32_t late = i % 4 == 1 || i % 4 == 2 ? i ^ 3 : i;
        finish->addends[late] = formula.addend;
        finish->thresholds[late] = formula.threshold;
        finish->shifts[late] = formula.shift;
    }
    for (int32_t i = 0; finish->kind == TN_FINISH_SHORT && i < TN_PANEL; i++)
        finish->addends[i] += (uint32_t)requant->zero_point << finish->shifts[i];
    return true;
}
