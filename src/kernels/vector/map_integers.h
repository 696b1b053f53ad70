/* The integer instructions of a vector map that take more than an operator. */
#ifndef TN_KERNELS_VECTOR_MAP_INTEGERS_H
#define TN_KERNELS_VECTOR_MAP_INTEGERS_H

#include "kernels/tuned/map_float.h"
#include "kernels/vector/floats.h"
#include "kernels/vector/scaling.h"

TEMPLATE vs32 shift_amounts(vs32 wanted)
{
    return (larger_signed(wanted, (vs32){0}) | (wanted > 31)) & 31;
}

TEMPLATE vs32 shifted_rounding(vs32 x, vs32 amounts)
{
    const vs32 last_out = x >> shift_amounts((vs32)((vector)amounts - 1)) & (amounts > 0) & 1;
    return (x >> shift_amounts(amounts)) + last_out;
}

/* From a float's exponent. Clearing a bit below the highest keeps it from rounding up. */
TEMPLATE vs32 leading_zeros(vs32 x)
{
    const vs32 exponents = (vs32)floats_of(x & ~(x >> 1)) >> 23;
    return (158 - larger_signed(exponents, (vs32){0} + 126)) & (x >= 0);
}

/* Either rounding is the same as one in two stages, of which the first keeps within int32. */
TEMPLATE vs32 scaled_down(vs32 x, const tn_vector_number *numbers)
{
    const uint32_t twice = numbers[2].bits;
    const vs32 high = scaled_products(31, x, (vs32)broadcast(numbers[0].bits), twice << 30);
    const vs32 nudged = high - (vs32)((vector)x >> 31 & twice);
    return ((nudged >> shift_counts((int32_t)numbers[1].bits)) + 1) >> 1;
}

#endif
