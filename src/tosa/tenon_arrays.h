/* Tenon's general operators on arrays, for what TOSA cannot say exactly or at a sane cost.
 *
 * tenon.divide(a, b), tenon.remainder(a, b)
 *     IEEE 754's quotient and C's fmod, in float32, broadcast as by ADD. RECIPROCAL and MUL
 *     round twice, so that 41 / 41 would be less than 1.
 *
 * tenon.sqrt(x), tenon.expm1(x), tenon.erfc(x)
 *     C's functions. By way of RSQRT the root of 196 is less than 14, and by way of EXP and ERF
 *     small results cancel out. {approximate} marks a root or a quotient whose last bit is not
 *     promised anyway, so that its standard form needs no note.
 *
 * tenon.zero_point(low, high)
 *     The int8 zero point, as a float32, that a hybrid layer gives to a range around 0. TFLite
 * finds it in float64, whose rounding decides the tie of a symmetric range.
 *
 * tenon.bitcast(input) -> [bytes / size of the output's type]
 *     The same bytes as a list of another type. It also joins and splits complex numbers.
 *
 * tenon.top_k(input[rows, n]) {k} -> int32[rows, k]
 *     The positions of each row's k largest elements, largest first. Of equal elements the
 *     earlier comes first. NaN is less than everything.
 *
 * tenon.scatter_reduce(base[n, c], int32 indices[w], updates[w, c]) {combiner} -> [n, c]
 *     Combines each row of updates, in order, into the row of base that its index names. A
 *     negative index drops its row; one of n or more is unpredictable. Integers wrap.
 *
 * tenon.non_max_suppression(boxes[n, 4], scores[n], settings[3]) {max_count}
 *         -> int32 indices[max_count], scores[max_count], int32 count[1], int32 workspace[n, 3]
 *     TFLite's NON_MAX_SUPPRESSION_V5. The settings are the overlap threshold, the score
 *     threshold and the soft sigma. Results past the count are 0. Nothing may read the workspace.
 */
#ifndef TN_TOSA_TENON_ARRAYS_H
#define TN_TOSA_TENON_ARRAYS_H

typedef enum tn_combiner {
    TN_COMBINE_REPLACE,
    TN_COMBINE_ADD,
    TN_COMBINE_MULTIPLY,
    TN_COMBINE_MAX,
    TN_COMBINE_MIN
} tn_combiner;

#endif
