/* RESCALE. */
#include "reference/ops/arithmetic.h"

typedef struct rescaling {
    const tn_ref_call *call;
    bool scale32;
    int64_t mode;
    int64_t input_mask; /* zero-extends an unsigned input */
    int64_t input_zero, output_zero, low, high;
    tn_range range; /* of the scaled value, with and without the zero point */
    bool narrows;   /* to int32, when it wraps */
} rescaling;

static int64_t mask_of(const tn_ref_call *call, const char *flag, tn_dtype dtype)
{
    return tn_attr_int(&call->node->attrs, flag) ? tn_low_bits(tn_dtype_bits(dtype)) : -1;
}

static rescaling rescaling_of(const tn_ref_call *call)
{
    tn_dtype from = call->node->inputs[0]->dtype, to = call->node->outputs[0]->dtype;
    int64_t input_mask = mask_of(call, "input_unsigned", from);
    int64_t output_mask = mask_of(call, "output_unsigned", to);
    bool narrows = tn_dtype_max(to) <= INT32_MAX;
    return (rescaling){
        .call = call,
        .scale32 = tn_attr_int(&call->node->attrs, "scale32"),
        .mode = tn_attr_int(&call->node->attrs, "rounding_mode"),
        .input_mask = input_mask,
        .input_zero = tn_input_int(call, 3) & input_mask,
        .output_zero = tn_input_int(call, 4) & output_mask,
        .low = output_mask > 0 ? 0 : tn_dtype_min(to),
        .high = output_mask > 0 ? output_mask : tn_dtype_max(to),
        .range = tn_range_of(call, narrows ? TN_INT32 : TN_INT64),
        .narrows = narrows,
    };
}

/* apply_scale_32's second rounding: a nudge of 2^30 away from zero. */
static int64_t scale_twice(int64_t value, int64_t multiplier, int shift)
{
    int64_t nudge = shift <= 31 ? 0 : value >= 0 ? INT64_C(1) << 30 : -(INT64_C(1) << 30);
    return tn_wrapping_add(tn_wrapping_mul(value, multiplier),
                           (INT64_C(1) << (shift - 1)) + nudge) >>
           shift;
}

/* The least result that INEXACT_ROUND allows, or in bounds mode the greatest. */
static int64_t inexact_limit(const rescaling *r, int64_t value, int64_t multiplier, int shift)
{
    double exact = ldexp((double)value * (double)multiplier, -shift);
    double slack = 0.5 + (3 * fabs(exact) + fabs(exact + (double)r->output_zero)) * 0x1p-24;
    double limit = r->call->bounds ? floor(exact + slack) : ceil(exact - slack);
    return (int64_t)fmin(fmax(limit, -0x1p62), 0x1p62);
}

/* Single rounding is within INEXACT_ROUND's bound, and serves for it. */
static tn_status rescale_run(const rescaling *r, int64_t *values, const int64_t *multipliers,
                             const int64_t *shifts, size_t count)
{
    bool gives_limits = r->mode == TN_INEXACT_ROUND && r->call->precise;
    bool checks_input = r->scale32 && !r->range.wraps;
    for (size_t i = 0; i < count; i++) {
        int shift = (int)shifts[i];
        int64_t value = tn_wrapping_sub(values[i] & r->input_mask, r->input_zero), result;
        int64_t half = INT64_C(1) << (shift - 1);
        if (checks_input && (value < -half || value >= half))
            return tn_unpredictable(r->call,
                                    "%" PRId64 " is too large for a shift of %d, which takes "
                                    "values from %" PRId64 " to %" PRId64,
                                    value, shift, -half, half - 1);
        int64_t scaled = r->mode == TN_DOUBLE_ROUND ? scale_twice(value, multipliers[i], shift)
                                                    : tn_apply_scale(value, multipliers[i], shift);
        if (!tn_in_range(&r->range, scaled) ||
            !tn_apply_add(&r->range, scaled, r->output_zero, &result))
            return tn_unpredictable(r->call,
                                    "%" PRId64 " scales to %" PRId64
                                    ", which with output_zp %" PRId64 " overflows int32",
                                    value, scaled, r->output_zero);
        if (gives_limits)
            result =
                tn_wrapping_add(inexact_limit(r, value, multipliers[i], shift), r->output_zero);
        else if (r->narrows)
            result = (int32_t)result;
        values[i] = tn_clamp(result, r->low, r->high);
    }
    return TN_OK;
}

tn_status tn_ref_rescale(const tn_ref_call *call)
{
    const rescaling r = rescaling_of(call);
    tn_tensor_view input = tn_input(call, 0), output = tn_output(call, 0);
    tn_tensor_view multiplier = tn_input(call, 1), shift = tn_input(call, 2);
    bool per_channel = multiplier.count > 1;
    size_t row = per_channel ? multiplier.count : input.count;
    int64_t values[TN_RUN], multipliers[TN_RUN], shifts[TN_RUN];
    for (size_t column = 0; column < row; column += TN_RUN) {
        size_t count = tn_run_length(column, row);
        if (per_channel || column == 0) {
            tn_read_ints(&multiplier, column, per_channel, count, multipliers);
            tn_read_ints(&shift, column, per_channel, count, shifts);
        }
        for (size_t start = column; start < input.count; start += row) {
            TN_TRY(tn_may_go_on(call));
            tn_read_ints(&input, start, 1, count, values);
            TN_TRY(rescale_run(&r, values, multipliers, shifts, count));
            tn_write_ints(&output, start, count, values);
        }
    }
    return TN_OK;
}
