#include "reference/ops/sums.h"

enum {
    /* Loops over a multiple of this need no remainder, which lets compilers vectorise them. */
    GROUP = 16
};

void tn_sums_prepare(tn_sums *s, const tn_ref_call *call, size_t zero_points, size_t terms)
{
    *s =
        (tn_sums){call, tn_input(call, 0), tn_input(call, zero_points ? 1 : 2), tn_output(call, 0)};
    if (zero_points) {
        s->x_zero = tn_input_int(call, zero_points);
        s->w_zero = tn_input_int(call, zero_points + 1);
    } else {
        s->x.scales = call->inputs[1];
        s->w.scales = call->inputs[3];
    }
    if (tn_dtype_is_float(s->x.dtype)) {
        bool plain = s->x.dtype == TN_FLOAT32 && s->w.dtype == TN_FLOAT32;
        s->method = plain ? TN_SUM_FLOAT32 : TN_SUM_FLOATS;
        return;
    }
    s->range = tn_range_of(call, s->output.dtype);
    bool bytes = s->x.dtype == TN_INT8 && (s->w.dtype == TN_INT8 || s->w.dtype == TN_INT4);
    bool safe =
        s->range.wraps || (s->range.low < 0 && terms <= (uint64_t)s->range.high / 255 / 255);
    s->method = bytes && safe ? TN_SUM_INT8 : TN_SUM_INTS;
}

double tn_largest_magnitude(const tn_tensor_view *tensor)
{
    double largest = 0, run[TN_RUN];
    for (size_t start = 0; start < tensor->count; start += TN_RUN) {
        size_t count = tn_run_length(start, tensor->count);
        tn_read_magnitudes(tensor, start, 1, count, run);
        for (size_t i = 0; i < count; i++)
            largest = tn_apply_max(largest, run[i], false);
    }
    return largest;
}

void tn_sums_use_largest_x(tn_sums *s)
{
    s->x_is_uniform = s->method == TN_SUM_FLOATS;
    if (s->x_is_uniform)
        s->x_largest = tn_largest_magnitude(&s->x);
}

void tn_sums_begin(tn_sums *s, size_t lanes)
{
    s->lanes = lanes;
    for (size_t i = 0; i < lanes; i++) {
        s->ints[i] = 0;
        s->floats[i] = 0;
    }
}

static void read_factors(const tn_sums *s, const tn_tensor_view *tensor, size_t start, size_t step,
                         size_t count, double *run)
{
    if (!s->call->bounds)
        tn_read_floats(tensor, start, step, count, run);
    else if (tensor != &s->x || !(s->x_is_uniform || s->x_is_padding))
        tn_read_magnitudes(tensor, start, step, count, run);
    else
        for (size_t i = 0; i < count; i++)
            run[i] = s->x_is_padding ? 0 : s->x_largest;
}

static void add_product(tn_sums *s, size_t lane, int64_t x, int64_t w)
{
    int64_t product = tn_wrapping_mul(tn_wrapping_sub(x, s->x_zero), tn_wrapping_sub(w, s->w_zero));
    s->overflowed |= !tn_apply_add(&s->range, s->ints[lane], product, &s->ints[lane]);
}

static void add_int8_rows(tn_sums *s, size_t x, size_t w, size_t w_step, size_t count)
{
    int16_t xs[TN_RUN];
    int32_t x_total = 0;
    for (size_t k = 0; k < count; k++) {
        xs[k] = (int16_t)(((const int8_t *)s->x.data)[x + k] - s->x_zero);
        x_total += xs[k];
    }
    size_t grouped = count & ~(size_t)(GROUP - 1);
    for (size_t lane = 0; lane < s->lanes; lane++) {
        const int8_t *ws = (const int8_t *)s->w.data + w + lane * w_step;
        int32_t sum = 0;
        for (size_t k = 0; k < grouped; k++)
            sum += xs[k] * (int16_t)ws[k];
        for (size_t k = grouped; k < count; k++)
            sum += xs[k] * ws[k];
        s->ints[lane] += sum - x_total * s->w_zero;
    }
}

static void add_int_rows(tn_sums *s, size_t x, size_t w, size_t w_step, size_t count)
{
    int64_t xs[TN_RUN], ws[TN_RUN];
    tn_read_ints(&s->x, x, 1, count, xs);
    for (size_t lane = 0; lane < s->lanes; lane++) {
        tn_read_ints(&s->w, w + lane * w_step, 1, count, ws);
        for (size_t k = 0; k < count; k++)
            add_product(s, lane, xs[k], ws[k]);
    }
}

static void add_float32_rows(tn_sums *s, size_t x, size_t w, size_t w_step, size_t count)
{
    double xs[TN_RUN];
    tn_read_floats(&s->x, x, 1, count, xs);
    for (size_t lane = 0; lane < s->lanes; lane++) {
        const float *ws = (const float *)s->w.data + w + lane * w_step;
        double parts[4] = {0}; /* so that an addition need not wait for the one before */
        size_t k = 0;
        for (; k + 4 <= count; k += 4)
            for (size_t part = 0; part < 4; part++)
                parts[part] += xs[k + part] * ws[k + part];
        double sum = (parts[0] + parts[2]) + (parts[1] + parts[3]);
        for (; k < count; k++)
            sum += xs[k] * ws[k];
        s->floats[lane] += sum;
    }
}

static void add_float_rows(tn_sums *s, size_t x, size_t w, size_t w_step, size_t count)
{
    double xs[TN_RUN], ws[TN_RUN];
    read_factors(s, &s->x, x, 1, count, xs);
    for (size_t lane = 0; lane < s->lanes; lane++) {
        read_factors(s, &s->w, w + lane * w_step, 1, count, ws);
        double sum = s->floats[lane];
        for (size_t k = 0; k < count; k++)
            sum += xs[k] * ws[k];
        s->floats[lane] = sum;
    }
}

void tn_sums_add_rows(tn_sums *s, size_t x, size_t w, size_t w_step, size_t length)
{
    for (size_t k = 0; k < length; k += TN_RUN) {
        size_t count = tn_run_length(k, length);
        switch (s->method) {
        case TN_SUM_INT8: add_int8_rows(s, x + k, w + k, w_step, count); break;
        case TN_SUM_INTS: add_int_rows(s, x + k, w + k, w_step, count); break;
        case TN_SUM_FLOAT32: add_float32_rows(s, x + k, w + k, w_step, count); break;
        case TN_SUM_FLOATS: add_float_rows(s, x + k, w + k, w_step, count); break;
        }
    }
}

void tn_sums_add_lanes(tn_sums *s, size_t x, size_t x_step, size_t w)
{
    const size_t lanes = s->lanes;
    if (s->method == TN_SUM_INT8) {
        const int8_t *xs = (const int8_t *)s->x.data + x, *ws = (const int8_t *)s->w.data + w;
        const int64_t x_zero = s->x_zero, w_zero = s->w_zero;
        for (size_t i = 0; i < lanes; i++)
            s->ints[i] += (xs[i * x_step] - x_zero) * (ws[i] - w_zero);
    } else if (s->method == TN_SUM_FLOAT32) {
        const float *xs = (const float *)s->x.data + x, *ws = (const float *)s->w.data + w;
        for (size_t i = 0; i < lanes; i++)
            s->floats[i] += (double)xs[i * x_step] * ws[i];
    } else if (s->method == TN_SUM_INTS) {
        int64_t xs[TN_RUN], ws[TN_RUN];
        tn_read_ints(&s->x, x, x_step, lanes, xs);
        tn_read_ints(&s->w, w, 1, lanes, ws);
        for (size_t i = 0; i < lanes; i++)
            add_product(s, i, xs[i], ws[i]);
    } else {
        double xs[TN_RUN], ws[TN_RUN];
        read_factors(s, &s->x, x, x_step, lanes, xs);
        read_factors(s, &s->w, w, 1, lanes, ws);
        for (size_t i = 0; i < lanes; i++)
            s->floats[i] += xs[i] * ws[i];
    }
}

tn_status tn_sums_end(tn_sums *s, const tn_tensor_view *bias, size_t channel, size_t output)
{
    TN_TRY(tn_may_go_on(s->call));
    size_t step = bias && bias->count > 1;
    if (s->method == TN_SUM_FLOAT32 || s->method == TN_SUM_FLOATS) {
        double biases[TN_RUN];
        if (bias)
            read_factors(s, bias, channel * step, step, s->lanes, biases);
        for (size_t i = 0; bias && i < s->lanes; i++)
            s->floats[i] += biases[i];
        tn_write_floats(&s->output, output, s->lanes, s->floats);
        return TN_OK;
    }
    int64_t biases[TN_RUN];
    if (bias)
        tn_read_ints(bias, channel * step, step, s->lanes, biases);
    for (size_t i = 0; bias && i < s->lanes; i++)
        s->overflowed |= !tn_apply_add(&s->range, s->ints[i], biases[i], &s->ints[i]);
    if (s->overflowed)
        return tn_unpredictable(s->call, "a sum for output elements %zu to %zu overflows %s",
                                output, output + s->lanes - 1, tn_dtype_label(s->output.dtype));
    tn_write_ints(&s->output, output, s->lanes, s->ints);
    return TN_OK;
}
