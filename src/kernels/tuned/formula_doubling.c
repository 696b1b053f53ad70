/* NEON has both of TFLite's roundings as instructions:
 *
 *     x = sqrdmulh(v << left, M);   x -= v < 0 && right > 0;   result = srshl(x, -right)
 *
 * The subtraction sends the second rounding's ties away from zero, and TN_FINISH_SHORT needs
 * neither it nor the left shift. TN_FINISH_ONCE truncates the product with sqdmulh and always
 * shifts right, which rounds once. The finish holds M, `left`, and -right as its `shifts`. */
#include "kernels/tuned/formulas.h"

bool tn_use_doubling(const tn_requant *requant, const tn_rescaled_channel *channels,
                     tn_finish *finish)
{
    finish->kind = requant->round_twice ? TN_FINISH_SHORT : TN_FINISH_ONCE;
    for (int32_t i = 0; i < finish->channels; i++) {
        const tn_rescaled_channel *c = &channels[i];
        int right = tn_most(c->shift - 31, !requant->round_twice), left = 31 + right - c->shift;
        if (left && c->multiplier && (c->low < INT32_MIN >> left || c->high > INT32_MAX >> left))
            return false;
        finish->multipliers[i] = (uint32_t)c->multiplier;
        finish->left_shifts[i] = (uint32_t)left;
        finish->shifts[i] = (uint32_t)-right;
        if (requant->round_twice && (left || (right && requant->min < requant->zero_point)))
            finish->kind = TN_FINISH_FULL;
    }
    return true;
}
