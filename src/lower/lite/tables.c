#include "lower/lite/tables.h"

#include <math.h>

tn_value *tn_make_lookup(tn_lowering *l, tn_value *x, const int8_t table[256])
{
    bool clamps = table[0] <= table[255];
    for (int q = INT8_MIN; q <= INT8_MAX; q++)
        clamps &= table[q + 128] == tn_clamp(q, table[0], table[255]);
    return clamps ? tn_make_clamp(&l->b, x, table[0], table[255]) : tn_make_table(&l->b, x, table);
}

tn_value *tn_tabulate(tn_lowering *l, const tn_node *node, tn_lower_op *lower)
{
    size_t varying = node->input_count == 2 && tn_value_is_constant(node->inputs[0]);
    tn_value *x = node->inputs[varying];
    const tn_value *other = node->input_count == 2 ? node->inputs[!varying] : NULL;
    if (x->dtype != TN_INT8 || node->outputs[0]->dtype != TN_INT8 || tn_value_is_constant(x) ||
        (other && (!tn_value_is_constant(other) || tn_value_count(other) != 1)))
        return lower(l, node);

    void *data;
    tn_value *every = tn_build_blank_constant(&l->b, TN_INT8, &TN_SHAPE_OF(256), &data);
    for (int q = INT8_MIN; data && q <= INT8_MAX; q++)
        ((int8_t *)data)[q + 128] = (int8_t)q;
    every->name = x->name;
    every->quant = x->quant;
    tn_value *inputs[2] = {node->inputs[0], node->inputs[node->input_count - 1]};
    inputs[varying] = every;
    tn_node trial = *node;
    trial.inputs = inputs;
    const tn_value *table = lower(l, &trial);
    if (!tn_lowering_ok(l) || !tn_value_is_constant(table))
        return lower(l, node);
    return tn_make_lookup(l, x, table->data);
}

/* NaN gives the least. */
static double limited(double x, tn_dtype dtype)
{
    return fmin(fmax(x, (double)tn_dtype_min(dtype)), (double)tn_dtype_max(dtype));
}

/* An entry is moved so that the error at the middle of its segment is shared with the ends. All
 * three arguments are in units of the output. */
static int16_t entry_16(double start, double middle, double mean_of_ends)
{
    double error = round(mean_of_ends) - round(middle);
    return (int16_t)limited(isinf(start) ? start : round(start) - round(error / 2), TN_INT16);
}

void tn_fill_table_16(double (*function)(double), double low, double high, int16_t table[513])
{
    double step = (high - low) / 512;
    for (int i = 0; i <= 512; i++) {
        double start = function(low + i * step) * 32768;
        double middle = function(low + i * step + step / 2) * 32768;
        double end = function(low + (i + 1) * step) * 32768;
        table[i] = i < 512 ? entry_16(start, middle, (end + round(start)) / 2)
                           : (int16_t)limited(round(start), TN_INT16);
    }
}

/* Fusing now and then moves an entry by one. docs/exactness.md says whose results each way gives.
 */
static float multiply_add(const tn_lowering *l, float a, float b, float c)
{
    return l->b.rounding == TN_ROUNDING_TENSORFLOW ? fmaf(a, b, c) : a * b + c;
}

static tn_value *function_16(tn_lowering *l, tn_value *x, const tn_value *like,
                             tn_real_function *function, float parameter)
{
    if (tn_zero_point_of(l, x) || tn_zero_point_of(l, like))
        return TN_REJECT(l, "int16 tensors must have a zero point of 0");
    float in_scale = tn_scale_of(l, x), out_scale = tn_scale_of(l, like);
    float low = in_scale * INT16_MIN, high = in_scale * INT16_MAX, step = (high - low) / 512;
    float units = 65536 / (out_scale * INT16_MAX - out_scale * INT16_MIN);
    int16_t table[513];
    for (int i = 0; i < 512; i++) {
        float at = multiply_add(l, (float)i, step, low);
        float start = function(at, parameter) * units;
        float middle = function(at + step / 2, parameter) * units;
        float end = function(multiply_add(l, (float)(i + 1), step, low), parameter);
        table[i] = entry_16(start, middle, multiply_add(l, end, units, roundf(start)) / 2);
    }
    table[512] = (int16_t)limited(roundf(function(high, parameter) * units), TN_INT16);
    return tn_make_table_16(l, x, table);
}

tn_value *tn_make_function(tn_lowering *l, tn_value *x, const tn_value *like,
                           tn_real_function *function, float parameter)
{
    if (!tn_is_scaled_int(x))
        return tn_refuse_types(l);
    if (x->dtype == TN_INT16)
        return function_16(l, x, like, function, parameter);
    float scale = tn_scale_of(l, x), units = 1 / tn_scale_of(l, like);
    int32_t from = tn_zero_point_of(l, x), to = tn_zero_point_of(l, like);
    int8_t table[256];
    for (int q = INT8_MIN; q <= INT8_MAX; q++) {
        double steps = roundf(function(scale * (float)(q - from), parameter) * units);
        table[q + 128] = (int8_t)limited(steps + to, TN_INT8);
    }
    return tn_make_lookup(l, x, table);
}

/* TFLite's sigmoid(i / 24) in units of 2^-16 is the nearest integer, but one more at these i. */
static int32_t sigmoid_entry(int i)
{
    static const uint8_t raised[] = {4,  8,  12, 14, 15, 16,  17,  19,  20,  21,  22,
                                     25, 27, 28, 29, 30, 31,  33,  34,  35,  37,  39,
                                     40, 41, 43, 44, 45, 46,  49,  50,  54,  62,  63,
                                     64, 66, 82, 86, 93, 100, 103, 112, 116, 135, 255};
    int32_t entry = (int32_t)lround(65536 / (1 + exp(-i / 24.0)));
    for (size_t k = 0; k < sizeof raised; k++)
        entry += raised[k] == i;
    return entry;
}

/* Interpolates sigmoid(x / 24) for x >= 0 with `bits` fraction bits, which the result gains. */
static tn_value *interpolate_sigmoid(tn_lowering *l, tn_value *x, int bits, int32_t largest)
{
    int64_t bases[256], slopes[256];
    for (int i = 0; i < 256; i++) {
        bases[i] = i < 255 ? sigmoid_entry(i) << bits : largest;
        slopes[i] = i < 255 ? sigmoid_entry(i + 1) - sigmoid_entry(i) : 0;
    }
    tn_value *segment = tn_make_with(&l->b, TN_TOSA_ARITHMETIC_RIGHT_SHIFT, x, bits);
    segment = tn_make_clamp(&l->b, segment, -INFINITY, 255);
    tn_value *base = tn_make_take(l, tn_build_int_list(&l->b, TN_INT32, bases, 256), 0, segment);
    tn_value *slope = tn_make_take(l, tn_build_int_list(&l->b, TN_INT32, slopes, 256), 0, segment);
    tn_value *fraction = tn_make_with(&l->b, TN_TOSA_BITWISE_AND, x, (1 << bits) - 1);
    return tn_make_add(&l->b, base, tn_make_mul(&l->b, slope, fraction));
}

/* x in units of 1 / (3 * 4096). */
static tn_value *in_table_units(tn_lowering *l, tn_value *x, float scale, bool is_tanh)
{
    double power = log2((double)scale), factor = scale * 4096.0 * 3;
    int shift = 0;
    if (fabs(power + 12) < 1e-3 || (is_tanh && fabs(power + 11) < 1e-3))
        return tn_make_with(&l->b, TN_TOSA_MUL, x, ldexp(3, (int)round(power) + 12));
    for (; factor <= 32767 / 2.0 && shift <= 30; shift++)
        factor *= 2;
    x = tn_make_with(&l->b, TN_TOSA_MUL, x, floor(fmin(factor, UINT16_MAX)));
    return tn_make_shift_right(&l->b, x, tn_make_int(&l->b, TN_INT32, shift), true);
}

tn_value *tn_make_sigmoid_16(tn_lowering *l, tn_value *x, float scale, bool is_tanh)
{
    tn_shape shape = x->shape;
    x = tn_make_reshape(&l->b, x, &TN_SHAPE_OF((int64_t)tn_value_count(x)));
    x = in_table_units(l, tn_make_cast(&l->b, x, TN_INT32), scale, is_tanh);
    /* tanh(x) = 2 * sigmoid(2 * x) - 1, and both are symmetric. */
    tn_value *size = tn_make_unary(&l->b, TN_TOSA_ABS, x);
    tn_value *upper = is_tanh ? interpolate_sigmoid(l, size, 8, 0xFFFF << 8)
                              : interpolate_sigmoid(l, size, 9, 0x7FFF << 10);
    upper = tn_make_with(&l->b, TN_TOSA_SUB, upper, is_tanh ? 1 << 23 : 0);
    tn_value *lower =
        tn_make_sub(&l->b, tn_make_int(&l->b, TN_INT32, (is_tanh ? 0 : 1 << 25) - 1), upper);
    x = tn_make_select(&l->b, tn_make_is_negative(l, x), lower, upper);
    x = tn_make_shift_right(&l->b, x, tn_make_int(&l->b, TN_INT32, is_tanh ? 8 : 10), true);
    return tn_make_reshape(&l->b, tn_make_cast(&l->b, x, TN_INT16), &shape);
}

tn_multiplier tn_scale_ratio(const tn_lowering *l, double numerator, double denominator)
{
    if (l->b.rounding == TN_ROUNDING_TENSORFLOW)
        return tn_multiplier_of((float)numerator / (float)denominator);
    return tn_multiplier_of(numerator / denominator);
}
