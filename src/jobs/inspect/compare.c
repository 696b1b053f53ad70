#include "jobs/inspect/compare.h"

#include <math.h>

#include "base/floats.h"
#include "tools/inputs.h"

static bool is_planar_form(const tn_shape *planar, const tn_shape *other)
{
    const int64_t *d = planar->dims;
    return planar->rank == 4 && tn_shape_equal(other, &TN_SHAPE_OF(d[0], d[2], d[3], d[1]));
}

bool tn_layouts_fit(const tn_value *a, const tn_value *b, tn_layouts layouts)
{
    if ((a->dtype == TN_COMPLEX64) != (b->dtype == TN_COMPLEX64))
        return false;
    if (layouts == TN_SAME_LAYOUT)
        return tn_value_count(a) == tn_value_count(b);
    return a->dtype != TN_COMPLEX64 &&
           (layouts == TN_FIRST_IS_PLANAR ? is_planar_form(&a->shape, &b->shape)
                                          : is_planar_form(&b->shape, &a->shape));
}

size_t tn_planar_index(const tn_shape *planar, size_t index)
{
    size_t channels = (size_t)planar->dims[1], plane = (size_t)(planar->dims[2] * planar->dims[3]);
    size_t pixel = index / channels;
    return (pixel / plane * channels + index % channels) * plane + pixel % plane;
}

static bool holds_integers(const tn_value *tensor)
{
    return tn_dtype_is_integer(tensor->dtype) || tensor->dtype == TN_BOOL;
}

static bool share_scales(const tn_quant *a, const tn_quant *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->scales[i] != b->scales[i] ||
            (a->count > 1 && a->zero_points[i] != b->zero_points[i]))
            return false;
    return true;
}

tn_comparison tn_comparison_of(const tn_value *a, const tn_value *b)
{
    if (holds_integers(a) != holds_integers(b))
        return TN_BY_DEQUANTISING;
    if (!holds_integers(a)) {
        bool are_wide = tn_dtype_size(a->dtype) >= 4 && tn_dtype_size(b->dtype) >= 4;
        return are_wide || a->dtype == b->dtype ? TN_BY_FLOATS : TN_BY_DEQUANTISING;
    }
    bool both_scaled = tn_is_quantised(a) && tn_is_quantised(b);
    return !both_scaled || share_scales(&a->quant, &b->quant) ? TN_BY_STEPS : TN_BY_DEQUANTISING;
}

double tn_integer_offset(const tn_value *a, const tn_value *b)
{
    if (tn_is_quantised(a) && tn_is_quantised(b))
        return (double)a->quant.zero_points[0] - (double)b->quant.zero_points[0];
    return a->dtype == TN_UINT8 && b->dtype == TN_INT8   ? 128
           : a->dtype == TN_INT8 && b->dtype == TN_UINT8 ? -128
                                                         : 0;
}

/* The stored integer of `a` that stands for zero. */
static double zero_of(const tn_value *a, const tn_value *b)
{
    if (tn_is_quantised(a))
        return (double)a->quant.zero_points[0];
    return tn_is_quantised(b) ? (double)b->quant.zero_points[0] + tn_integer_offset(a, b) : 0;
}

static double real_at(tn_contents x, size_t index)
{
    const tn_value *tensor = x.tensor;
    if (tensor->dtype == TN_COMPLEX64)
        return ((const float *)x.data)[index];
    double real = tn_load_real(tensor, x.data, index);
    if (!tensor->block_size)
        return real;
    const char *scales =
        (const char *)x.data + tn_value_count(tensor) * tn_dtype_size(tensor->dtype);
    return real * tn_load_float(TN_FP8UE8M0, scales, index / tensor->block_size);
}

static double largest_magnitude(tn_contents x, size_t count)
{
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        double magnitude = fabs(real_at(x, i));
        most = magnitude > most && isfinite(magnitude) ? magnitude : most;
    }
    return most;
}

static double step_of(const tn_value *tensor)
{
    double step = 0;
    for (size_t i = 0; tn_is_quantised(tensor) && i < tensor->quant.count; i++)
        step = fmax(step, tensor->quant.scales[i]);
    return step;
}

static double allowed_error(tn_contents a, tn_contents b, const tn_difference *d,
                            tn_tolerance tolerance)
{
    if (d->comparison == TN_BY_STEPS)
        return tolerance.steps;
    double step = fmax(step_of(a.tensor), step_of(b.tensor));
    if (step > 0)
        return step * (tolerance.steps + 1);
    /* Two right answers may be neighbours in a narrow type. */
    double fraction = tolerance.fraction;
    for (int side = 0; side < 2 && fraction > 0; side++) {
        tn_dtype dtype = (side ? b : a).tensor->dtype;
        if (tn_dtype_is_float(dtype) && tn_dtype_bits(dtype) < 32)
            fraction = fmax(fraction, ldexp(1, -tn_float_format_of(dtype)->fraction_bits));
    }
    return fraction * largest_magnitude(a, d->count);
}

/* A double cannot tell neighbouring 64-bit integers apart. */
static double steps_apart(tn_contents a, size_t i, tn_contents b, size_t j, double offset)
{
    int64_t x = tn_load_int(a.tensor->dtype, a.data, i);
    int64_t y = tn_load_int(b.tensor->dtype, b.data, j);
    double ahead =
        x >= y ? (double)((uint64_t)x - (uint64_t)y) : -(double)((uint64_t)y - (uint64_t)x);
    return fabs(ahead - offset);
}

static double reals_apart(double x, double y)
{
    if (x == y || (isnan(x) && isnan(y)))
        return 0;
    return isfinite(x) && isfinite(y) ? fabs(x - y) : INFINITY;
}

tn_difference tn_compare_contents(tn_contents a, tn_contents b, tn_layouts layouts,
                                  tn_tolerance tolerance)
{
    tn_difference d = {tn_comparison_of(a.tensor, b.tensor), tn_value_count(a.tensor)};
    d.count *= a.tensor->dtype == TN_COMPLEX64 ? 2 : 1;
    bool by_steps = d.comparison == TN_BY_STEPS;
    bool b_is_signal = holds_integers(a.tensor) && !holds_integers(b.tensor);
    double offset = tn_integer_offset(a.tensor, b.tensor);
    double zero = by_steps ? zero_of(a.tensor, b.tensor) : 0;
    double allowed = allowed_error(a, b, &d, tolerance), signal = 0, noise = 0;
    for (size_t k = 0; k < d.count; k++) {
        size_t i = layouts == TN_FIRST_IS_PLANAR ? tn_planar_index(&a.tensor->shape, k) : k;
        size_t j = layouts == TN_SECOND_IS_PLANAR ? tn_planar_index(&b.tensor->shape, k) : k;
        double x = by_steps ? tn_load_float(a.tensor->dtype, a.data, i) : real_at(a, i);
        double y = by_steps ? tn_load_float(b.tensor->dtype, b.data, j) : real_at(b, j);
        double error = by_steps ? steps_apart(a, i, b, j, offset) : reals_apart(x, y);
        double wanted = b_is_signal ? y : x - zero;
        signal += isfinite(wanted) ? wanted * wanted : 0;
        noise += error * error;
        d.mismatches += error > allowed;
        if (error > d.largest_error) {
            d.largest_error = error;
            d.largest_at = a.tensor->dtype == TN_COMPLEX64 ? i / 2 : i;
            d.values[0] = x;
            d.values[1] = y;
        }
    }
    d.is_identical = d.largest_error == 0;
    d.snr_db = d.is_identical ? INFINITY : 10 * log10(signal / noise);
    return d;
}
