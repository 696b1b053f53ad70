/* The operators that work along one axis. */
#include "reference/ops/fold.h"
#include "reference/walk.h"

/* The input as lines along the axis. The walk visits the first element of each. */
typedef struct lines {
    size_t length, step;
    tn_walk walk;
} lines;

static void find_lines(const tn_ref_call *call, lines *l)
{
    const tn_shape *shape = &call->node->inputs[0]->shape;
    int axis = (int)tn_attr_int(&call->node->attrs, "axis");
    *l = (lines){(size_t)shape->dims[axis], (size_t)tn_shape_span(shape, axis + 1, shape->rank)};
    tn_walk_axis(&l->walk, (size_t)tn_shape_span(shape, 0, axis),
                 (size_t[TN_WALK_OPERANDS]){l->length * l->step});
    tn_walk_axis(&l->walk, l->step, (size_t[TN_WALK_OPERANDS]){1});
}

static tn_status reduce(const tn_ref_call *call, tn_ref_fold_kind kind)
{
    lines l;
    tn_ref_fold fold;
    find_lines(call, &l);
    tn_ref_fold_prepare(&fold, call, kind);
    while (tn_walk_next(&l.walk, TN_RUN)) {
        tn_ref_fold_begin(&fold, l.walk.count);
        for (size_t i = 0; i < l.length; i++)
            tn_ref_fold_add(&fold, l.walk.at[0] + i * l.step, l.walk.step[0]);
        TN_TRY(tn_ref_fold_end(&fold, l.walk.done));
    }
    return TN_OK;
}

tn_status tn_ref_reduce_sum(const tn_ref_call *call)
{
    return reduce(call, TN_FOLD_SUM);
}

tn_status tn_ref_reduce_product(const tn_ref_call *call)
{
    return reduce(call, TN_FOLD_PRODUCT);
}

/* These two are REDUCE_ANY and REDUCE_ALL as well. */
tn_status tn_ref_reduce_max(const tn_ref_call *call)
{
    return reduce(call, TN_FOLD_MAX);
}

tn_status tn_ref_reduce_min(const tn_ref_call *call)
{
    return reduce(call, TN_FOLD_MIN);
}

/* Each finds the first greatest element of the line at `start`; with `least`, in reversed order. */
static size_t find_int(const tn_tensor_view *input, const lines *l, size_t start, bool least)
{
    int64_t flip = tn_order_flip(input->dtype) ^ (least ? -1 : 0), best = INT64_MIN, run[TN_RUN];
    size_t found = 0;
    for (size_t first = 0; first < l->length; first += TN_RUN) {
        size_t count = tn_run_length(first, l->length);
        tn_read_ints(input, start + first * l->step, l->step, count, run);
        for (size_t i = 0; i < count; i++)
            if ((run[i] ^ flip) > best) {
                best = run[i] ^ flip;
                found = first + i;
            }
    }
    return found;
}

static size_t find_float(const tn_tensor_view *input, const lines *l, size_t start, bool least,
                         bool ignores_nan)
{
    double best = NAN, run[TN_RUN];
    size_t found = 0;
    for (size_t first = 0; first < l->length; first += TN_RUN) {
        size_t count = tn_run_length(first, l->length);
        tn_read_floats(input, start + first * l->step, l->step, count, run);
        for (size_t i = 0; i < count; i++) {
            double value = least ? -run[i] : run[i];
            if (isnan(value) && !ignores_nan)
                return first + i;
            if (!isnan(value) && !(value <= best)) {
                best = value;
                found = first + i;
            }
        }
    }
    return found;
}

static tn_status find_extremes(const tn_ref_call *call, bool least)
{
    tn_tensor_view input = tn_input(call, 0), output = tn_output(call, 0);
    tn_range range = tn_range_of(call, output.dtype);
    bool ignores_nan = tn_ignores_nan(call);
    lines l;
    find_lines(call, &l);
    while (tn_walk_next(&l.walk, 1)) {
        size_t found = tn_dtype_is_float(input.dtype)
                           ? find_float(&input, &l, l.walk.at[0], least, ignores_nan)
                           : find_int(&input, &l, l.walk.at[0], least);
        if (!tn_in_range(&range, (int64_t)found))
            return tn_unpredictable(call, "index %zu overflows %s", found,
                                    tn_dtype_label(output.dtype));
        tn_store_int(output.dtype, output.result, l.walk.done, (int64_t)found);
    }
    return TN_OK;
}

tn_status tn_ref_argmax(const tn_ref_call *call)
{
    return find_extremes(call, false);
}

tn_status tn_ref_argmin(const tn_ref_call *call)
{
    return find_extremes(call, true);
}
