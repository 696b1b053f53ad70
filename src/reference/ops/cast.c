/* CAST, and the casts to and from elements with scales. */
#include <string.h>

#include "reference/ops/arithmetic.h"

/* A double that rounds to a narrower float as the integer itself would: bits that it cannot hold
 * are folded into its last. */
static double to_double_for_rounding(int64_t value, bool is_unsigned)
{
    bool negative = !is_unsigned && value < 0;
    uint64_t magnitude = negative ? -(uint64_t)value : (uint64_t)value;
    if (magnitude >> 53 && magnitude % 2048)
        magnitude = (magnitude - magnitude % 2048) | 2048;
    return negative ? -(double)magnitude : (double)magnitude;
}

static void cast_integers(const tn_tensor_view *input, const tn_tensor_view *output,
                          bool zero_extends)
{
    int64_t mask = zero_extends ? tn_low_bits(tn_dtype_bits(input->dtype)) : -1;
    bool is_unsigned = zero_extends || input->dtype == TN_UINT64;
    int64_t ints[TN_RUN];
    double floats[TN_RUN];
    for (size_t start = 0; start < input->count; start += TN_RUN) {
        size_t count = tn_run_length(start, input->count);
        tn_read_ints(input, start, 1, count, ints);
        for (size_t i = 0; zero_extends && i < count; i++)
            ints[i] &= mask;
        if (!tn_dtype_is_float(output->dtype)) {
            tn_write_ints(output, start, count, ints);
            continue;
        }
        for (size_t i = 0; i < count; i++)
            floats[i] = output->dtype != TN_FLOAT64 ? to_double_for_rounding(ints[i], is_unsigned)
                        : is_unsigned               ? (double)(uint64_t)ints[i]
                                                    : (double)ints[i];
        tn_write_floats(output, start, count, floats);
    }
}

static tn_status cast_floats(const tn_ref_call *call, const tn_tensor_view *input,
                             const tn_tensor_view *output)
{
    bool refuses_nan = tn_dtype_is_integer(output->dtype) && !call->wraps;
    double run[TN_RUN];
    for (size_t start = 0; start < input->count; start += TN_RUN) {
        size_t count = tn_run_length(start, input->count);
        TN_TRY(tn_may_go_on(call));
        tn_read_floats(input, start, 1, count, run);
        /* The bound of an element that leaves its block is the block's scale. */
        for (size_t i = 0; call->bounds && input->scales && i < count; i++)
            run[i] =
                tn_load_float(tn_scale_type(input), input->scales, (start + i) / TN_BLOCK_SIZE);
        for (size_t i = 0; refuses_nan && i < count; i++)
            if (isnan(run[i]))
                return tn_unpredictable(call, "element %zu is NaN, which no %s stands for",
                                        start + i, tn_dtype_label(output->dtype));
        tn_write_floats(output, start, count, run);
    }
    return TN_OK;
}

/* calc_block_scale: the least power of two under which the largest magnitude does not overflow. */
static double block_scale(tn_dtype element, double largest)
{
    if (!isfinite(largest))
        return NAN;
    const tn_float_format *format = tn_float_format_of(element);
    double limit = format->max + ldexp(0.5, ilogb(format->max) - format->fraction_bits);
    int exponent = largest == 0 ? -127 : ilogb(largest) - ilogb(limit);
    double scaled = ldexp(largest, -exponent);
    /* Only fp8e4m3's largest value is even, so only there does a tie round down to it. */
    exponent += element == TN_FP8E4M3 ? scaled > limit : scaled >= limit;
    return ldexp(1, (int)tn_clamp(exponent, -127, 127));
}

static void cast_to_blocks(const tn_ref_call *call, const tn_tensor_view *input,
                           const tn_tensor_view *output)
{
    tn_dtype element = call->node->outputs[0]->dtype;
    double block[TN_BLOCK_SIZE];
    for (size_t start = 0; start < input->count; start += TN_BLOCK_SIZE) {
        tn_read_floats(input, start, 1, TN_BLOCK_SIZE, block);
        double largest = 0;
        for (size_t i = 0; i < TN_BLOCK_SIZE; i++)
            largest = tn_apply_max(largest, fabs(block[i]), false);
        double scale = block_scale(element, largest);
        for (size_t i = 0; i < TN_BLOCK_SIZE; i++)
            block[i] /= scale;
        tn_store_float(tn_scale_type(output), output->result_scales, start / TN_BLOCK_SIZE, scale);
        tn_write_floats(output, start, TN_BLOCK_SIZE, block);
    }
}

/* Whole models keep their weights so, and wait for this when they load. */
static void widen_float16(const uint16_t *halves, float *floats, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t magnitude = halves[i] & 0x7fffU, bits = (magnitude << 13) + ((127 - 15) << 23);
        float value;
        bits |= magnitude >= 0x7c00 ? 0x7f800000 : 0;
        memcpy(&value, &bits, sizeof value);
        value = magnitude < 0x400 ? (float)magnitude * 0x1p-24F : value;
        floats[i] = copysignf(value, (float)(int16_t)halves[i]);
    }
}

tn_status tn_ref_cast(const tn_ref_call *call)
{
    tn_tensor_view input = tn_input(call, 0), output = tn_output(call, 0);
    if (output.scales)
        cast_to_blocks(call, &input, &output);
    else if (input.dtype == TN_FLOAT16 && output.dtype == TN_FLOAT32)
        widen_float16(input.data, output.result, input.count);
    else if (tn_dtype_is_float(input.dtype))
        return cast_floats(call, &input, &output);
    else
        cast_integers(&input, &output, tn_attr_int(&call->node->attrs, "input_unsigned"));
    return TN_OK;
}

tn_status tn_ref_cast_from_block_scaled(const tn_ref_call *call)
{
    tn_tensor_view input = tn_input(call, 0), output = tn_output(call, 0);
    input.scales = call->inputs[1];
    return cast_floats(call, &input, &output);
}

tn_status tn_ref_cast_to_block_scaled(const tn_ref_call *call)
{
    tn_tensor_view input = tn_input(call, 0), output = tn_output(call, 0);
    output.result_scales = call->outputs[1];
    cast_to_blocks(call, &input, &output);
    return TN_OK;
}
