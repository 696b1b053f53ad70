/* The expectations that operators' rules have in common. */
#include "tosa/rule.h"

#include <stdio.h>

#include "base/checked.h"
#include "base/floats.h"

tn_type_label tn_type_text(const tn_value *value)
{
    tn_type_label label;
    snprintf(label.text, sizeof label.text, "%s%s", value->block_size ? "block-scaled " : "",
             tn_dtype_label(value->dtype));
    return label;
}

bool tn_beyond_spec(tn_judge *j, bool beyond)
{
    if (beyond)
        j->needs.spec = TN_SPEC_SUPERSET;
    /* A module that does not wrap came from TOSA, and its run finishes the strict check. */
    return beyond && (j->strict || (j->run_time_inputs && !j->wraps));
}

static unsigned kind_of(const tn_value *value)
{
    if (value->block_size)
        return TN_KIND_BLOCKS;
    if (tn_dtype_is_integer(value->dtype))
        return TN_KIND_INT;
    if (tn_dtype_is_float(value->dtype))
        return TN_KIND_FLOAT;
    return value->dtype == TN_BOOL ? TN_KIND_BOOL : tn_dtype_size(value->dtype) ? TN_KIND_OTHER : 0;
}

bool tn_expect_kind(tn_judge *j, const tn_value *value, unsigned kinds, const char *role)
{
    static const char *const names[] = {"bool", "an integer", "a float", "a block-scaled type"};
    if (kind_of(value) & kinds)
        return true;
    char wanted[80] = "";
    for (size_t i = 0, used = 0; i < TN_COUNT_OF(names); i++)
        if (kinds >> i & 1)
            used += (size_t)snprintf(wanted + used, sizeof wanted - used, "%s%s",
                                     used ? " or " : "", names[i]);
    return tn_violate(j, TN_INVALID_MODEL, "types", "%s is %s; it must be %s", role,
                      tn_type_text(value).text, wanted);
}

bool tn_expect_same_type(tn_judge *j, const tn_value *value, const tn_value *model,
                         const char *role)
{
    return TN_ERROR_IF(j, value->dtype != model->dtype || value->block_size != model->block_size,
                       "types", "%s is %s; it must be %s", role, tn_type_text(value).text,
                       tn_type_text(model).text);
}

bool tn_expect_type(tn_judge *j, const tn_value *value, tn_dtype dtype, const char *role)
{
    return tn_expect_same_type(j, value, &(tn_value){.dtype = dtype}, role);
}

bool tn_expect_rank(tn_judge *j, const tn_value *value, int rank, const char *role)
{
    return TN_ERROR_IF(j, value->shape.rank != rank, "rank", "%s has shape %s; its rank must be %d",
                       role, tn_shape_text(&value->shape).text, rank);
}

bool tn_expect_shape(tn_judge *j, const tn_value *value, const tn_shape *shape, const char *role)
{
    return TN_ERROR_IF(j, !tn_shape_equal(&value->shape, shape), "shape",
                       "%s has shape %s; it must be %s", role, tn_shape_text(&value->shape).text,
                       tn_shape_text(shape).text);
}

bool tn_expect_axis(tn_judge *j, const tn_value *value, int *out_axis)
{
    int64_t axis = tn_attr_int(j->attrs, "axis");
    *out_axis = (int)axis;
    return TN_ERROR_IF(j, axis < 0 || axis >= value->shape.rank, "axis",
                       "axis is %" PRId64 ", but the input of shape %s has rank %d", axis,
                       tn_shape_text(&value->shape).text, value->shape.rank);
}

bool tn_expect_ints(tn_judge *j, const char *name, size_t count, const int64_t **out_items)
{
    tn_ints list = tn_attr_ints(j->attrs, name);
    *out_items = list.items;
    return TN_ERROR_IF(j, list.count != count, "attribute", "%s is %s; it must have %zu values",
                       name, tn_list_text(list.items, list.count).text, count);
}

const void *tn_known_input(const tn_judge *j, size_t input)
{
    const tn_value *value = j->in[input];
    if (j->run_time_inputs && j->run_time_inputs[input])
        return j->run_time_inputs[input];
    if (tn_value_is_constant(value))
        return value->data;
    if (tn_value_count(value) == 0)
        return &value->shape; /* any address serves for no elements */
    return j->shape_values ? j->shape_values[value->id] : NULL;
}

bool tn_expect_shape_input(tn_judge *j, size_t input, size_t count, const char *role,
                           const int64_t **out_items)
{
    const tn_value *value = j->in[input];
    *out_items = NULL;
    if (!tn_expect_type(j, value, TN_SHAPE, role) || !tn_expect_rank(j, value, 1, role) ||
        !TN_ERROR_IF(j, tn_value_count(value) != count, "shape",
                     "%s has %zu values; it must have %zu", role, tn_value_count(value), count))
        return false;
    *out_items = tn_known_input(j, input);
    return true;
}

bool tn_expect_zero_point(tn_judge *j, size_t input, tn_dtype dtype, const char *role)
{
    const tn_value *value = j->in[input];
    if (!tn_expect_type(j, value, dtype, role) || !tn_expect_shape(j, value, &TN_SHAPE_OF(1), role))
        return false;
    const void *data = tn_known_input(j, input);
    if (!data || dtype == TN_INT8 || dtype == TN_UINT8)
        return true;
    bool real = tn_dtype_is_float(dtype);
    double zero_point = tn_load_float(real && j->precise ? TN_FLOAT64 : dtype, data, 0);
    return TN_ERROR_IF(j, tn_beyond_spec(j, zero_point != 0) || (real && zero_point != 0),
                       "zero-point", "%s is %g; it must be 0 for %s", role, zero_point,
                       tn_dtype_label(dtype));
}

void tn_expect_nan_mode(tn_judge *j)
{
    int64_t mode = tn_attr_int(j->attrs, "nan_mode");
    if (j->strict && tn_attr_find(j->attrs, "nan_mode") && tn_dtype_is_float(j->in[0]->dtype))
        TN_ERROR_IF(j, mode != TN_NAN_PROPAGATE && mode != TN_NAN_IGNORE, "nan-mode",
                    "nan_mode is %" PRId64 "; it must be PROPAGATE (1) or IGNORE (2)", mode);
}

tn_dtype tn_output_type(const tn_judge *j, size_t output, tn_dtype usual)
{
    return j->inferring && j->out[output]->dtype == TN_DTYPE_NONE ? usual : j->out[output]->dtype;
}

static bool expect_output_shape(tn_judge *j, size_t output, tn_dtype dtype, const tn_shape *shape)
{
    tn_value *value = j->out[output];
    if (j->inferring) {
        tn_shape copy = *shape; /* `shape` may be the output's own */
        tn_build_retype(j->inferring, value, tn_output_type(j, output, dtype), &copy);
        return true;
    }
    return TN_ERROR_IF(j, !tn_shape_equal(&value->shape, shape), "output-shape",
                       "output %zu has shape %s; the operands give %s", output,
                       tn_shape_text(&value->shape).text, tn_shape_text(shape).text);
}

bool tn_expect_output_like(tn_judge *j, size_t output, const tn_value *model, const tn_shape *shape)
{
    if (j->inferring && j->out[output]->dtype == TN_DTYPE_NONE)
        j->out[output]->block_size = model->block_size;
    bool fits = expect_output_shape(j, output, model->dtype, shape);
    return tn_expect_same_type(j, j->out[output], model, "the output") && fits;
}

bool tn_expect_output(tn_judge *j, size_t output, tn_dtype dtype, const tn_shape *shape)
{
    return tn_expect_output_like(j, output, &(tn_value){.dtype = dtype}, shape);
}

bool tn_expect_output_kind(tn_judge *j, size_t output, unsigned kinds, tn_dtype usual,
                           const tn_shape *shape)
{
    if (!TN_ERROR_IF(j, tn_output_type(j, output, usual) == TN_DTYPE_NONE, "types",
                     "the output's type must be given; the operands do not decide it"))
        return false;
    bool fits = expect_output_shape(j, output, usual, shape);
    return tn_expect_kind(j, j->out[output], kinds, "the output") && fits;
}

const tn_shape *tn_declared_shape(tn_judge *j, int rank)
{
    bool known = TN_ERROR_IF(j, j->inferring, "output-shape",
                             "the output's shape depends on an operand that is not constant");
    return known && tn_expect_rank(j, j->out[0], rank, "the output") ? &j->out[0]->shape : NULL;
}

/* Far above any dimension, and low enough that a few such terms can still be added. */
static const int64_t saturated = INT64_C(1) << 60;

static int64_t saturate(int64_t value)
{
    return value > saturated ? saturated : value < -saturated ? -saturated : value;
}

int64_t tn_saturating_add(int64_t a, int64_t b)
{
    int64_t sum;
    return tn_add_i64(a, b, &sum) ? saturate(sum) : a < 0 ? -saturated : saturated;
}

int64_t tn_saturating_mul(int64_t a, int64_t b)
{
    int64_t product;
    if (tn_mul_i64(a, b, &product))
        return saturate(product);
    return (a < 0) == (b < 0) ? saturated : -saturated;
}

bool tn_expect_broadcast(tn_judge *j, size_t count, tn_shape *out_shape)
{
    *out_shape = j->in[0]->shape;
    for (size_t i = 1; i < count; i++) {
        const tn_shape so_far = *out_shape, *next = &j->in[i]->shape;
        if (!TN_ERROR_IF(j, next->rank != so_far.rank, "broadcast",
                         "inputs of shapes %s and %s must have equal ranks",
                         tn_shape_text(&so_far).text, tn_shape_text(next).text) ||
            !TN_ERROR_IF(j, !tn_shape_broadcast(&so_far, next, out_shape), "broadcast",
                         "shapes %s and %s do not broadcast: only an axis of size 1 stretches",
                         tn_shape_text(&so_far).text, tn_shape_text(next).text))
            return false;
    }
    return true;
}
