/* Each formula fills the lanes of a tn_finish whose other members, and biases, are set. It returns
 * false if it cannot be exact for one of the channels. */
#ifndef TN_KERNELS_TUNED_FORMULAS_H
#define TN_KERNELS_TUNED_FORMULAS_H

#include "kernels/tuned/finish.h"

typedef struct tn_rescaled_channel {
    int32_t number, multiplier, shift;
    int64_t low, high;   /* of its sums */
    bool wraps;          /* those may leave int32 */
    int32_t least, most; /* of its results */
} tn_rescaled_channel;

typedef bool tn_formula_maker(const tn_requant *requant, const tn_rescaled_channel *channels,
                              tn_finish *finish);
tn_formula_maker tn_use_high_half, tn_use_split, tn_use_doubling;

#endif
