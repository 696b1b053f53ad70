/* The floating-point formats, from float64 down to the 4-bit MX elements. A double holds every
 * value of every one of them, so it is the common currency. */
#ifndef TN_BASE_FLOATS_H
#define TN_BASE_FLOATS_H

#include "base/dtype.h"

typedef struct tn_float_format {
    int fraction_bits;
    int min_exponent; /* of the smallest normal value */
    double max;       /* the largest finite value */
    bool has_infinity, has_nan;
} tn_float_format;

/* For a type that tn_dtype_is_float accepts. */
const tn_float_format *tn_float_format_of(tn_dtype dtype);

/* The nearest value of a float type, ties to even. One too large becomes infinity; NaN where the
 * type has no infinity; the largest value where it has neither, and there NaN becomes 0.
 * fp8ue8m0 has only positive powers of two: what lies below them becomes the least, and a
 * negative value NaN. */
double tn_round_float(tn_dtype dtype, double value);

/* Between values and bit patterns, for float types of 16 bits or fewer. Encoding rounds. */
double tn_decode_float(tn_dtype dtype, uint16_t bits);
uint16_t tn_encode_float(tn_dtype dtype, double value);

/* Element `index` of an array of any float, integer or bool type. Storing rounds to nearest, ties
 * to even; an integer type saturates and takes NaN as 0; bool takes "not zero". */
double tn_load_float(tn_dtype dtype, const void *data, size_t index);
void tn_store_float(tn_dtype dtype, void *data, size_t index, double value);

#endif
