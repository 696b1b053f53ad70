/* What a vector map calls out of line, since a call of libm would cost every other instruction its
 * registers. Each works in place on whole vectors; second operands follow the first. A lane's
 * result is the one that functions.h gives, where that applies, whatever its neighbours are. */
#ifndef TN_KERNELS_VECTOR_RARE_FUNCTIONS_H
#define TN_KERNELS_VECTOR_RARE_FUNCTIONS_H

#include "kernels/vector/functions.h"

#define OUT_OF_LINE static __attribute__((noinline))

TEMPLATE bool fit_integers(int count, const vf32 *x)
{
    return are_below(count, x, 0x1p31F);
}

OUT_OF_LINE void take_any_integers(float *values, int32_t count)
{
    const vf32 highest = broadcast_float(2147483520.0F);
    for (; count > 0; count -= LANES, values += LANES) {
        const vf32 x = load_floats(values);
        vf32 held =
            clamp_floats(where(are_numbers(x), x, (vf32){0}), broadcast_float(-0x1p31F), highest);
        store_floats(values, where_less(highest, x, (vf32)broadcast(INT32_MAX),
                                        (vf32)integers_of(round_to_even(held))));
    }
}

OUT_OF_LINE void take_any_inverse_roots(float *values, int32_t count)
{
    for (; count > 0; count -= LANES, values += LANES) {
        vf32 x = load_floats(values), quick = x;
        take_inverse_roots(1, &quick);
        store_floats(values, where((x >= FLT_MIN) & (x <= FLT_MAX), quick, 1 / square_root(x)));
    }
}

OUT_OF_LINE void take_any_logarithms(float *values, int32_t count)
{
    const vf32 least = broadcast_float(FLT_MIN), infinity = broadcast_float(INFINITY);
    for (; count > 0; count -= LANES, values += LANES) {
        vf32 x = load_floats(values), y = where_less(x, least, x * 0x1p23F, x);
        take_logarithms(1, &y);
        y = where_less(x, infinity, where_less(x, least, y - 23 * 0.693147182F, y), x);
        store_floats(values, where_negative(x, broadcast_float(NAN), where(x == 0, -infinity, y)));
    }
}

TEMPLATE void take_any_angles(float *values, int32_t count, bool cosines)
{
    for (; count > 0; count -= LANES, values += LANES) {
        vf32 x = load_floats(values), quick = x;
        take_sines(1, &quick, cosines);
        store_floats(values, quick);
        for (int lane = 0; lane < LANES; lane++)
            if (!(fabsf(x[lane]) < LARGEST_QUICK_ANGLE))
                values[lane] = cosines ? cosf(x[lane]) : sinf(x[lane]);
    }
}

OUT_OF_LINE void take_any_sines(float *values, int32_t count)
{
    take_any_angles(values, count, false);
}

OUT_OF_LINE void take_any_cosines(float *values, int32_t count)
{
    take_any_angles(values, count, true);
}

/* Stores `quick`, and then the results of `function` in the lanes where `ordinary` is false. */
TEMPLATE void store_or_call(float *values, vf32 a, vf32 b, vf32 quick, vs32 ordinary,
                            float (*function)(float, float))
{
    store_floats(values, quick);
    for (uint32_t others = lanes_not_less(floats_of(ordinary), (vf32){0}); others;
         others &= others - 1)
        values[__builtin_ctz(others)] =
            function(a[__builtin_ctz(others)], b[__builtin_ctz(others)]);
}

/* A rounded quotient is at most one too large, and what it leaves is exact. */
OUT_OF_LINE void take_remainders(float *values, int32_t count)
{
    for (float *at = values; at < values + count; at += LANES) {
        const vf32 a = load_floats(at), b = load_floats(at + count), divisor = magnitude_of(b);
        const vf32 quotient = round_down(magnitude_of(a) / divisor);
        const vf32 rest = multiply_add(-quotient, divisor, magnitude_of(a));
        store_or_call(at, a, b, with_sign_of(where_negative(rest, rest + divisor, rest), a),
                      (quotient < 0x1p22F) & (divisor <= FLT_MAX), fmodf);
    }
}

typedef double doubles __attribute__((vector_size(2 * VECTOR_BYTES)));

/* In double, so that a power that is a float comes out exactly. The series are those of atanh and
 * of exp, to 1e-11. */
OUT_OF_LINE void take_powers(float *values, int32_t count)
{
    static const double for_log[] = {2.0 / 13, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2};
    static const double for_exp[] = {1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120,
                                     1.0 / 24,     1.0 / 6,     1.0 / 2,    1,         1};
    const uint32_t root_half = 0x3f3504f3;
    for (float *at = values; at < values + count; at += LANES) {
        const vf32 a = load_floats(at), b = load_floats(at + count);
        const vector bits = (vector)a - root_half;
        const doubles m = __builtin_convertvector((vf32)((bits & 0x7fffff) + root_half), doubles);
        const doubles s = (m - 1) / (m + 1);
        doubles sum = {0};
        UNROLLED (i, 7)
            sum = i ? sum * (s * s) + for_log[i] : sum + for_log[i];
        doubles y = sum * s + __builtin_convertvector(floats_of((vs32)bits >> 23), doubles) * M_LN2;
        y *= __builtin_convertvector(b, doubles);
        const vf32 rough = __builtin_convertvector(y, vf32);
        const vf32 shifted = times_plus(rough, LOG2_E, broadcast_float(EXPONENT_SHIFTER));
        y -= __builtin_convertvector(shifted - EXPONENT_SHIFTER, doubles) * M_LN2;
        sum = (doubles){0};
        UNROLLED (i, 10)
            sum = i ? sum * y + for_exp[i] : sum + for_exp[i];
        store_or_call(at, a, b, __builtin_convertvector(sum, vf32) * power_of_2(shifted),
                      (a >= FLT_MIN) & (a <= FLT_MAX) & (magnitude_of(rough) < 87), powf);
    }
}

#endif
