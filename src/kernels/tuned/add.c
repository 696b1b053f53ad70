/* Fits quantised addition, with its three rescalings, by one weighted sum in fixed point.
 *
 * Before their last rounding, the two differ by a known bound. So they can disagree only for the
 * few pairs of inputs whose sum lies within that bound of a step. Each such pair is computed the
 * plain way, and limits the offset that the sum may be given. Any offset that is left is exact for
 * all 65,536 pairs. If none is, weights one unit away are tried. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "kernels/tuned/bytewise.h"

enum {
    BUCKET_BITS = 10,
    LEAST_BITS = 16,
    MOST_BITS = 23,
    LARGEST_WEIGHT = (1 << 23) - (1 << 15) /* with room for the trials */
};

typedef struct fit {
    const tn_add_s8_layer *add;
    int bits;         /* of the sum's fraction; errors and offsets count its last bit */
    double slopes[2]; /* the true weights */
    double noise;     /* from the layer's earlier roundings */
    int32_t weights[2];
    int64_t low, high; /* the offsets that are left */
} fit;

static double slope_of(const tn_add_s8_layer *add, const tn_add_term *term)
{
    return ldexp((double)term->sign * term->multiplier * add->multiplier,
                 add->left_shift - term->shift - add->shift);
}

static int32_t reach_of(const tn_add_term *term)
{
    return tn_most(INT8_MAX - term->zero_point, term->zero_point - INT8_MIN);
}

static int64_t sum_at(const fit *f, int32_t a, int32_t b)
{
    return (int64_t)f->weights[0] * (a - f->add->a.zero_point) +
           (int64_t)f->weights[1] * (b - f->add->b.zero_point) +
           (2 * f->add->zero_point + 1) * (INT64_C(1) << (f->bits - 1));
}

static void require(fit *f, int32_t a, int32_t b)
{
    const tn_add_s8_layer *add = f->add;
    int64_t wanted = tn_add_result(add, tn_add_term_of(&add->a, add->left_shift, a) +
                                            tn_add_term_of(&add->b, add->left_shift, b));
    int64_t unit = INT64_C(1) << f->bits, least = wanted * unit - sum_at(f, a, b);
    if (wanted > add->min)
        f->low = tn_max(f->low, least);
    if (wanted < add->max)
        f->high = tn_min(f->high, least + unit - 1);
}

/* With every b filed by the fraction that it adds, each a finds those that take it near a step. */
static void require_near_steps(fit *f, uint32_t distance)
{
    const uint32_t mask = (UINT32_C(1) << f->bits) - 1, weight = (uint32_t)f->weights[1];
    const int coarsen = f->bits - BUCKET_BITS;
    uint16_t first[1 << BUCKET_BITS] = {0}, next[257]; /* lists of b + 129 */
    for (uint16_t entry = 1; entry <= 256; entry++) {
        uint32_t bucket = (entry * weight & mask) >> coarsen;
        next[entry] = first[bucket];
        first[bucket] = entry;
    }
    for (int32_t a = INT8_MIN; a <= INT8_MAX && f->low <= f->high; a++) {
        uint32_t from = (-(uint32_t)sum_at(f, a, -129) - distance) & mask;
        for (uint32_t bucket = from >> coarsen; bucket <= (from + 2 * distance) >> coarsen;
             bucket++)
            for (uint16_t entry = first[bucket % (1 << BUCKET_BITS)]; entry; entry = next[entry])
                if (((entry * weight - from) & mask) <= 2 * distance)
                    require(f, a, entry - 129);
    }
}

static bool try_weights(fit *f, int32_t first, int32_t second)
{
    double error = f->noise + fabs(first - f->slopes[0]) * reach_of(&f->add->a) +
                   fabs(second - f->slopes[1]) * reach_of(&f->add->b);
    if (error > ldexp(1, f->bits - 4))
        return false;
    f->weights[0] = first;
    f->weights[1] = second;
    f->high = (int64_t)error + 1;
    f->low = -f->high;
    require_near_steps(f, 2 * (uint32_t)f->high);
    return f->low <= f->high;
}

static bool find_weights(fit *f)
{
    static const int8_t nudges[][2] = {{0, 0}, {1, 0},  {0, 1},  {-1, 0}, {0, -1},
                                       {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};
    int32_t first = (int32_t)lround(f->slopes[0]), second = (int32_t)lround(f->slopes[1]);
    /* Scales in simple ratios give many true ties. Steeper slopes round those away from zero. */
    int32_t common = (first | second) & -(first | second);
    if (common >= 1 << 12 && try_weights(f, first + first / common, second + second / common))
        return true;
    for (size_t i = 0; i < TN_COUNT_OF(nudges); i++)
        if (try_weights(f, first + nudges[i][0], second + nudges[i][1]))
            return true;
    return false;
}

bool tn_fit_linear_add(const tn_add_s8_layer *add, tn_linear_add *fitted)
{
    const double slopes[] = {slope_of(add, &add->a), slope_of(add, &add->b)};
    double largest = fabs(slopes[0]) * reach_of(&add->a) + fabs(slopes[1]) * reach_of(&add->b) +
                     abs(add->zero_point) + 2;
    double unit =
        fmin(INT32_MAX / largest, LARGEST_WEIGHT / fmax(fabs(slopes[0]), fabs(slopes[1])));
    fit f = {add, tn_least(ilogb(unit), MOST_BITS)};
    if (f.bits < LEAST_BITS)
        return false;
    for (int i = 0; i < 2; i++)
        f.slopes[i] = ldexp(slopes[i], f.bits);
    /* Each term is within 1 of its true value, and rounding twice moves the product by 2^30. */
    f.noise = ldexp(2.0 * add->multiplier + 0x1p30, f.bits - add->shift);
    if (!find_weights(&f))
        return false;
    uint32_t start = (uint32_t)(sum_at(&f, 0, 0) + f.low);
    *fitted =
        (tn_linear_add){.weights = {f.weights[0], f.weights[1]}, start, f.bits, add->min, add->max};
    return true;
}
