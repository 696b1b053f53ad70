#include <math.h>

#include "base/floats.h"
#include "jobs/report/facts.h"
#include "tools/inputs.h"

enum {
    BINS = 64
};

typedef struct spread {
    double least, most; /* of the finite real values */
    size_t at_lowest, at_highest, not_finite;
} spread;

/* Quantised, or as narrow as only the quantised tensors of a TOSA graph are. */
static bool can_saturate(const tn_value *tensor)
{
    return tn_dtype_is_integer(tensor->dtype) && tn_dtype_bits(tensor->dtype) <= 16;
}

static spread spread_of(const tn_traced *traced)
{
    const tn_value *tensor = &traced->tensor;
    spread s = {INFINITY, -INFINITY};
    bool saturates = can_saturate(tensor);
    for (size_t i = 0, count = tn_value_count(tensor); i < count; i++) {
        double real = tn_load_real(tensor, traced->data, i);
        s.not_finite += !isfinite(real);
        s.least = isfinite(real) && real < s.least ? real : s.least;
        s.most = isfinite(real) && real > s.most ? real : s.most;
        if (saturates) {
            int64_t stored = tn_load_int(tensor->dtype, traced->data, i);
            s.at_lowest += stored == tn_dtype_min(tensor->dtype);
            s.at_highest += stored == tn_dtype_max(tensor->dtype);
        }
    }
    return s;
}

/* Over the type's whole range if it can saturate, and otherwise over the values'. */
static json_t *histogram_of(const tn_traced *traced, const spread *s)
{
    const tn_value *tensor = &traced->tensor;
    bool is_stored = can_saturate(tensor);
    double low = is_stored ? (double)tn_dtype_min(tensor->dtype) : s->least;
    double high = is_stored ? (double)tn_dtype_max(tensor->dtype) + 1 : s->most;
    size_t counts[BINS] = {0};
    for (size_t i = 0, count = tn_value_count(tensor); i < count; i++) {
        double value = is_stored ? tn_load_float(tensor->dtype, traced->data, i)
                                 : tn_load_real(tensor, traced->data, i);
        if (isfinite(value))
            counts[(int)fmin(fmax((value - low) / (high - low) * BINS, 0), BINS - 1)]++;
    }
    json_t *list = json_array();
    for (int bin = 0; bin < BINS; bin++)
        list = tn_json_push(list, json_integer((json_int_t)counts[bin]));
    return list;
}

static json_t *limits_of(const tn_value *tensor, const spread *s)
{
    bool has_scale = tn_is_quantised(tensor) && tensor->quant.count == 1;
    /* clang-format off */
    return json_pack("{sI sI sI sI so so sI}",
        "lowest", (json_int_t)tn_dtype_min(tensor->dtype),
        "highest", (json_int_t)tn_dtype_max(tensor->dtype),
        "at_lowest", (json_int_t)s->at_lowest,
        "at_highest", (json_int_t)s->at_highest,
        "scale", tn_json_number(has_scale ? tensor->quant.scales[0] : NAN),
        "zero_point", has_scale ? json_integer(tensor->quant.zero_points[0]) : json_null(),
        "scale_count", (json_int_t)tensor->quant.count);
    /* clang-format on */
}

json_t *tn_tensor_facts(const tn_traced *traced)
{
    const tn_value *tensor = &traced->tensor;
    bool is_plain = tensor->dtype != TN_COMPLEX64 && !tensor->block_size;
    spread s = is_plain ? spread_of(traced) : (spread){INFINITY, -INFINITY};
    /* clang-format off */
    return json_pack("{so ss so sI si so so sI so so}",
        "name", tn_json_text(tensor->name),
        "dtype", tn_dtype_label(tensor->dtype),
        "shape", tn_json_shape(&tensor->shape),
        "count", (json_int_t)tn_value_count(tensor),
        "output", traced->output,
        "least", tn_json_number(s.least),
        "most", tn_json_number(s.most),
        "not_finite", (json_int_t)s.not_finite,
        "limits", can_saturate(tensor) ? limits_of(tensor, &s) : json_null(),
        "histogram", s.least <= s.most ? histogram_of(traced, &s) : json_null());
    /* clang-format on */
}
