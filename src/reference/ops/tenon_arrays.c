/* Division, zero points, bit casts, top-k and scatter, as tosa/tenon_arrays.h defines them. */
#include "tosa/tenon_arrays.h"

#include <math.h>
#include <string.h>

#include "reference/call.h"

/* Where element `index` of a broadcast result lies in an operand of the same rank. */
static size_t broadcast_source(const tn_tensor_view *operand, const tn_tensor_view *result,
                               size_t index)
{
    if (operand->count == result->count)
        return index;
    size_t source = 0, stride = 1;
    for (int axis = result->shape->rank - 1; axis >= 0 && stride < operand->count; axis--) {
        size_t size = (size_t)result->shape->dims[axis];
        if (operand->shape->dims[axis] != 1) {
            source += index % size * stride;
            stride *= size;
        }
        index /= size;
    }
    return source;
}

static tn_status map_pairs(const tn_ref_call *call, double (*function)(double, double))
{
    tn_tensor_view a = tn_input(call, 0), b = tn_input(call, 1), out = tn_output(call, 0);
    for (size_t i = 0; i < out.count; i++) {
        TN_TRY(tn_may_go_on(call));
        double x = tn_load_float(a.dtype, a.data, broadcast_source(&a, &out, i));
        double y = tn_load_float(b.dtype, b.data, broadcast_source(&b, &out, i));
        tn_store_float(out.dtype, out.result, i, function(x, y));
    }
    return TN_OK;
}

/* A double has over twice float32's digits, so rounding its quotient again changes nothing. */
static double quotient(double x, double y)
{
    return x / y;
}

tn_status tn_ref_float_divide(const tn_ref_call *call)
{
    return map_pairs(call, quotient);
}

tn_status tn_ref_float_remainder(const tn_ref_call *call)
{
    return map_pairs(call, fmod);
}

/* It is measured from the end of the range that is nearer to 0. */
static double zero_point(double low, double high)
{
    double step = (double)(float)(high - low) / 255, below = -low / step, above = high / step;
    double point = 128 + below < 127 + above ? below - 128 : 127 - above;
    return isnan(point) ? 0 : round(fmin(fmax(point, INT8_MIN), INT8_MAX));
}

tn_status tn_ref_zero_point(const tn_ref_call *call)
{
    return map_pairs(call, zero_point);
}

tn_status tn_ref_bitcast(const tn_ref_call *call)
{
    tn_tensor_view in = tn_input(call, 0), out = tn_output(call, 0);
    if (in.dtype != call->node->inputs[0]->dtype || out.dtype != call->node->outputs[0]->dtype)
        return tn_fail_at(call->err, call->node, TN_UNSUPPORTED, "has no precise form");
    if (out.count > 0)
        memmove(out.result, in.data, out.count * tn_dtype_size(out.dtype));
    return TN_OK;
}

typedef struct row {
    tn_dtype dtype;
    bool is_float;
    const void *data;
    size_t start;
} row;

static bool ranks_before(const row *r, int32_t i, int32_t j)
{
    size_t first = r->start + (size_t)i, second = r->start + (size_t)j;
    if (!r->is_float) {
        int64_t a = tn_load_int(r->dtype, r->data, first);
        int64_t b = tn_load_int(r->dtype, r->data, second);
        return a == b ? i < j : a > b;
    }
    double a = tn_load_float(r->dtype, r->data, first);
    double b = tn_load_float(r->dtype, r->data, second);
    if (a == b || (isnan(a) && isnan(b)))
        return i < j;
    return a > b || isnan(b);
}

/* Places `item` at or below `hole`, in a heap whose root ranks last. */
static void sift_down(const row *r, int32_t *heap, size_t count, size_t hole, int32_t item)
{
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        if (child + 1 < count && ranks_before(r, heap[child], heap[child + 1]))
            child++;
        if (!ranks_before(r, item, heap[child]))
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = item;
}

static void top_of_row(const row *r, size_t length, int32_t *best, size_t k)
{
    for (size_t i = k; i-- > 0;)
        sift_down(r, best, k, i, (int32_t)i);
    for (size_t i = k; i < length; i++)
        if (ranks_before(r, (int32_t)i, best[0]))
            sift_down(r, best, k, 0, (int32_t)i);
    for (size_t left = k - 1; left > 0; left--) {
        int32_t displaced = best[left];
        best[left] = best[0];
        sift_down(r, best, left, 0, displaced);
    }
}

tn_status tn_ref_top_k(const tn_ref_call *call)
{
    tn_tensor_view in = tn_input(call, 0), out = tn_output(call, 0);
    size_t length = (size_t)in.shape->dims[1], k = (size_t)out.shape->dims[1];
    row r = {in.dtype, tn_dtype_is_float(in.dtype), in.data, 0};
    for (size_t done = 0; done < out.count; done += k, r.start += length) {
        TN_TRY(tn_may_go_on(call));
        top_of_row(&r, length, (int32_t *)out.result + done, k);
    }
    return TN_OK;
}

static double combine_floats(tn_combiner combiner, double kept, double update)
{
    switch (combiner) {
    case TN_COMBINE_ADD: return kept + update;
    case TN_COMBINE_MULTIPLY: return kept * update;
    case TN_COMBINE_MAX: return update > kept ? update : kept;
    case TN_COMBINE_MIN: return update < kept ? update : kept;
    default: return update;
    }
}

static int64_t combine_ints(tn_combiner combiner, int64_t kept, int64_t update)
{
    switch (combiner) {
    case TN_COMBINE_ADD: return (int64_t)((uint64_t)kept + (uint64_t)update);
    case TN_COMBINE_MULTIPLY: return (int64_t)((uint64_t)kept * (uint64_t)update);
    case TN_COMBINE_MAX: return tn_max(kept, update);
    case TN_COMBINE_MIN: return tn_min(kept, update);
    default: return update;
    }
}

static void combine(tn_combiner combiner, const tn_tensor_view *out, size_t to, const void *updates,
                    size_t from)
{
    tn_dtype dtype = out->dtype;
    if (tn_dtype_is_float(dtype))
        tn_store_float(dtype, out->result, to,
                       combine_floats(combiner, tn_load_float(dtype, out->data, to),
                                      tn_load_float(dtype, updates, from)));
    else
        tn_store_int(dtype, out->result, to,
                     combine_ints(combiner, tn_load_int(dtype, out->data, to),
                                  tn_load_int(dtype, updates, from)));
}

tn_status tn_ref_scatter_reduce(const tn_ref_call *call)
{
    tn_tensor_view base = tn_input(call, 0), indices = tn_input(call, 1),
                   updates = tn_input(call, 2);
    tn_tensor_view out = tn_output(call, 0);
    tn_combiner combiner = (tn_combiner)tn_attr_int(&call->node->attrs, "combiner");
    int64_t rows = out.shape->dims[0];
    size_t width = (size_t)out.shape->dims[1];
    if (out.count > 0)
        memmove(out.result, base.data, out.count * tn_dtype_size(out.dtype));
    for (size_t i = 0; i < indices.count; i++) {
        int32_t index = ((const int32_t *)indices.data)[i];
        if (index >= rows)
            return tn_unpredictable(
                call, "index %zu is outside the %" PRId64 " rows that it may name", i, rows);
        for (size_t c = 0; index >= 0 && c < width; c++)
            combine(combiner, &out, (size_t)index * width + c, updates.data, i * width + c);
    }
    return TN_OK;
}
