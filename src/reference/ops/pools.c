/* MAX_POOL2D and AVG_POOL2D, and their adaptive forms, whose window comes from inputs. */
#include "reference/ops/fold.h"

typedef struct pool {
    tn_ref_fold fold;
    const int64_t *kernel, *stride, *pad;
    int64_t output_zero;
} pool;

/* reciprocal_scale and apply_scale_32; a plain rounded division for sums wider than theirs. */
static int64_t divide_sum(int64_t sum, int64_t count)
{
    if (sum < INT32_MIN || sum > INT32_MAX || count > INT32_MAX) {
        int64_t rest = sum % count;
        return sum / count + (2 * rest >= count) - (2 * rest <= -count);
    }
    int k = count > 1 ? 64 - __builtin_clzll((uint64_t)count - 1) : 0;
    return tn_apply_scale(sum, (((INT64_C(1) << 30) + 1) << k) / count, 30 + k);
}

static void average(pool *p, int64_t count)
{
    tn_ref_fold *f = &p->fold;
    int64_t low = tn_dtype_min(f->output.dtype), high = tn_dtype_max(f->output.dtype);
    for (size_t i = 0; i < f->lanes; i++) {
        if (f->real)
            f->floats[i] /= (double)count;
        else
            f->ints[i] =
                tn_clamp(tn_wrapping_add(divide_sum(f->ints[i], count), p->output_zero), low, high);
    }
}

static tn_status pool_pixel(pool *p, size_t pixel)
{
    const int64_t *input = p->fold.input.shape->dims, *output = p->fold.output.shape->dims;
    int64_t row = (int64_t)pixel / output[2], batch = row / output[1];
    int64_t top = row % output[1] * p->stride[0] - p->pad[0];
    int64_t left = (int64_t)pixel % output[2] * p->stride[1] - p->pad[2];
    int64_t bottom = tn_min(top + p->kernel[0], input[1]);
    int64_t right = tn_min(left + p->kernel[1], input[2]);
    top = tn_max(top, 0);
    left = tn_max(left, 0);
    size_t channels = (size_t)input[3];
    for (size_t c = 0; c < channels; c += TN_RUN) {
        tn_ref_fold_begin(&p->fold, tn_run_length(c, channels));
        for (int64_t y = top; y < bottom; y++)
            for (int64_t x = left; x < right; x++)
                tn_ref_fold_add(&p->fold,
                                (size_t)((batch * input[1] + y) * input[2] + x) * channels + c, 1);
        if (p->fold.kind == TN_FOLD_SUM)
            average(p, (bottom - top) * (right - left));
        TN_TRY(tn_ref_fold_end(&p->fold, pixel * channels + c));
    }
    return TN_OK;
}

/* `lists` is the input that holds the kernel, if there is such an input. */
static tn_status run_pool(pool *p, size_t lists)
{
    const tn_ref_call *call = p->fold.call;
    const tn_attrs *attrs = &call->node->attrs;
    bool adaptive = call->node->input_count > lists;
    p->kernel = adaptive ? call->inputs[lists] : tn_attr_ints(attrs, "kernel").items;
    p->stride = adaptive ? call->inputs[lists + 1] : tn_attr_ints(attrs, "stride").items;
    p->pad = adaptive ? call->inputs[lists + 2] : tn_attr_ints(attrs, "pad").items;
    size_t pixels = (size_t)tn_shape_span(p->fold.output.shape, 0, 3);
    for (size_t pixel = 0; pixel < pixels; pixel++)
        TN_TRY(pool_pixel(p, pixel));
    return TN_OK;
}

tn_status tn_ref_max_pool(const tn_ref_call *call)
{
    pool p;
    tn_ref_fold_prepare(&p.fold, call, TN_FOLD_MAX);
    return run_pool(&p, 1);
}

tn_status tn_ref_avg_pool(const tn_ref_call *call)
{
    pool p = {.output_zero = tn_input_int(call, 2)};
    tn_ref_fold_prepare(&p.fold, call, TN_FOLD_SUM);
    p.fold.zero_point = tn_input_int(call, 1);
    p.fold.range = tn_range_of(call, tn_dtype_bits(p.fold.input.dtype) > 16 ? TN_INT64 : TN_INT32);
    return run_pool(&p, 3);
}
