#include "reference/ops/fold.h"

void tn_ref_fold_prepare(tn_ref_fold *f, const tn_ref_call *call, tn_ref_fold_kind kind)
{
    *f = (tn_ref_fold){call, kind, tn_input(call, 0), tn_output(call, 0)};
    f->real = tn_dtype_is_float(f->input.dtype);
    f->ignores_nan = tn_ignores_nan(call);
    f->range = tn_range_of(call, f->input.dtype);
}

void tn_ref_fold_begin(tn_ref_fold *f, size_t lanes)
{
    int64_t integer = f->kind == TN_FOLD_PRODUCT;
    double real = (double)integer;
    if (f->kind == TN_FOLD_MAX) {
        integer = f->range.low;
        real = f->ignores_nan ? NAN : -INFINITY;
    } else if (f->kind == TN_FOLD_MIN) {
        integer = f->input.dtype == TN_UINT64 ? -1 : f->range.high;
        real = f->ignores_nan ? NAN : INFINITY;
    }
    f->lanes = lanes;
    for (size_t i = 0; i < lanes; i++) {
        f->ints[i] = integer;
        f->floats[i] = real;
    }
}

#define FOR_LANES(statement)                                                                       \
    for (size_t i = 0; i < lanes; i++)                                                             \
        (statement);                                                                               \
    break

static void add_floats(tn_ref_fold *f, const double *run)
{
    const size_t lanes = f->lanes;
    double *acc = f->floats;
    switch (f->kind) {
    case TN_FOLD_SUM: FOR_LANES(acc[i] += run[i]);
    case TN_FOLD_PRODUCT: /* its bound is the greatest that a partial product can be */
        FOR_LANES(acc[i] *= f->call->bounds ? tn_apply_max(run[i], 1, false) : run[i]);
    case TN_FOLD_MAX: FOR_LANES(acc[i] = tn_apply_max(acc[i], run[i], f->ignores_nan));
    case TN_FOLD_MIN: FOR_LANES(acc[i] = tn_apply_min(acc[i], run[i], f->ignores_nan));
    }
}

static void add_ints(tn_ref_fold *f, const int64_t *run)
{
    const size_t lanes = f->lanes;
    const int64_t flip = tn_order_flip(f->input.dtype), zero = f->zero_point;
    const tn_range range = f->range;
    int64_t *acc = f->ints;
    bool fits = true;
    switch (f->kind) {
    case TN_FOLD_SUM:
        FOR_LANES(fits &= tn_apply_add(&range, acc[i], tn_wrapping_sub(run[i], zero), &acc[i]));
    case TN_FOLD_PRODUCT: FOR_LANES(acc[i] = tn_wrapping_mul(acc[i], run[i]));
    case TN_FOLD_MAX: FOR_LANES(acc[i] = tn_max(acc[i] ^ flip, run[i] ^ flip) ^ flip);
    case TN_FOLD_MIN: FOR_LANES(acc[i] = tn_min(acc[i] ^ flip, run[i] ^ flip) ^ flip);
    }
    f->overflowed |= !fits;
}

void tn_ref_fold_add(tn_ref_fold *f, size_t start, size_t step)
{
    if (f->real) {
        double run[TN_RUN];
        bool bounds = f->call->bounds && (f->kind == TN_FOLD_SUM || f->kind == TN_FOLD_PRODUCT);
        (bounds ? tn_read_magnitudes : tn_read_floats)(&f->input, start, step, f->lanes, run);
        add_floats(f, run);
    } else {
        int64_t run[TN_RUN];
        tn_read_ints(&f->input, start, step, f->lanes, run);
        add_ints(f, run);
    }
}

tn_status tn_ref_fold_end(const tn_ref_fold *f, size_t start)
{
    TN_TRY(tn_may_go_on(f->call));
    if (f->overflowed)
        return tn_unpredictable(
            f->call,
            "a sum for output elements %zu to %zu leaves the range from %" PRId64 " to %" PRId64,
            start, start + f->lanes - 1, f->range.low, f->range.high);
    if (f->real)
        tn_write_floats(&f->output, start, f->lanes, f->floats);
    else
        tn_write_ints(&f->output, start, f->lanes, f->ints);
    return TN_OK;
}
