/* An array as a model's input: its shape, its type, and real numbers as stored ones. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/floats.h"
#include "tools/input/readers.h"

static size_t channel_of(const tn_value *tensor, size_t index)
{
    const tn_quant *quant = &tensor->quant;
    if (quant->count == 1 || quant->axis < 0 || quant->axis >= tensor->shape.rank)
        return 0;
    size_t inner = (size_t)tn_shape_span(&tensor->shape, quant->axis + 1, tensor->shape.rank);
    return index / inner % quant->count;
}

double tn_load_real(const tn_value *tensor, const void *data, size_t index)
{
    double stored = tn_load_float(tensor->dtype, data, index);
    if (!tn_is_quantised(tensor))
        return stored;
    size_t channel = channel_of(tensor, index);
    return (stored - (double)tensor->quant.zero_points[channel]) * tensor->quant.scales[channel];
}

bool tn_store_real(const tn_value *tensor, void *data, size_t index, double real)
{
    double stored = real;
    if (tn_is_quantised(tensor)) {
        size_t channel = channel_of(tensor, index);
        float steps = (float)tn_round_float(TN_FLOAT32, real) / tensor->quant.scales[channel];
        stored = (double)roundf(steps) + (double)tensor->quant.zero_points[channel];
    }
    tn_store_float(tensor->dtype, data, index, stored);
    return tn_dtype_is_float(tensor->dtype) ||
           tn_load_float(tensor->dtype, data, index) == nearbyint(stored);
}

static tn_shape without_ones(const tn_shape *shape)
{
    tn_shape kept = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] != 1)
            kept.dims[kept.rank++] = shape->dims[axis];
    return kept;
}

static bool same_but_for_ones(const tn_shape *a, const tn_shape *b)
{
    tn_shape short_a = without_ones(a), short_b = without_ones(b);
    return tn_shape_equal(&short_a, &short_b);
}

static int64_t size_from_end(const tn_shape *shape, int back)
{
    return back <= shape->rank ? shape->dims[shape->rank - back] : 1;
}

/* If [..., C, H, W] becomes `last` when C moves to the end: how far from the end C is. Else 0.
 * With one to three axes after C. A size of 1 in the model may be an open one, and fits any. */
static int channels_first_axis(const tn_shape *first, const tn_shape *last, bool first_is_model)
{
    static const int places[] = {3, 2, 4};
    for (size_t i = 0; i < TN_COUNT_OF(places); i++) {
        int place = places[i];
        bool fits = place <= first->rank && place <= last->rank &&
                    size_from_end(first, place) == size_from_end(last, 1) &&
                    tn_shape_span(first, 0, first->rank - place) ==
                        tn_shape_span(last, 0, last->rank - place);
        bool is_exact = true;
        for (int back = 1; fits && back < place; back++) {
            int64_t a = size_from_end(first, back), b = size_from_end(last, back + 1);
            is_exact &= a == b;
            fits = a == b || (first_is_model ? a : b) == 1;
        }
        if (fits && (is_exact || place == 3))
            return place;
    }
    return 0;
}

static tn_status fail_shape(const tn_shape *given, const tn_value *tensor, tn_error *err)
{
    const tn_shape *wanted = &tensor->shape;
    int from = channels_first_axis(given, wanted, false);
    int to = channels_first_axis(wanted, given, true);
    char hint[80] = "";
    if (from || to)
        snprintf(hint, sizeof hint,
                 "; the data looks channels-%s, so try numpy.moveaxis(x, -%d, -%d)",
                 from ? "first" : "last", from ? from : 1, from ? 1 : to);
    return tn_fail(err, TN_BAD_ARGUMENT, "has shape %s, and input \"%s\" takes %s%s",
                   tn_shape_text(given).text, tensor->name, tn_shape_text(wanted).text, hint);
}

tn_status tn_fit_shape(tn_array *array, const tn_value *tensor, tn_buffer *notes, tn_error *err)
{
    const tn_shape *given = &array->shape, *wanted = &tensor->shape;
    if (!same_but_for_ones(given, wanted))
        return fail_shape(given, tensor, err);
    if (!tn_shape_equal(given, wanted))
        tn_buffer_printf(notes, "took shape %s as %s\n", tn_shape_text(given).text,
                         tn_shape_text(wanted).text);
    array->shape = *wanted;
    return TN_OK;
}

static tn_status quantise(const tn_array *from, const tn_value *tensor, tn_array *to,
                          tn_buffer *notes, tn_error *err)
{
    size_t count = tn_array_count(from), clipped = 0;
    for (size_t i = 0; i < count; i++) {
        double real = tn_load_float(from->dtype, from->data, i);
        if (isnan(real))
            return tn_fail(err, TN_BAD_ARGUMENT, "element %zu is NaN, which %s cannot hold", i,
                           tn_dtype_label(to->dtype));
        clipped += !tn_store_real(tensor, to->data, i, real);
    }
    tn_buffer_printf(notes, "quantised %s to %s", tn_dtype_label(from->dtype),
                     tn_dtype_label(to->dtype));
    if (tensor->quant.count == 1)
        tn_buffer_printf(notes, " with scale %g and zero point %" PRId64, tensor->quant.scales[0],
                         tensor->quant.zero_points[0]);
    if (clipped)
        tn_buffer_printf(notes, "; %zu of %zu values were out of range, and were clipped", clipped,
                         count);
    tn_buffer_printf(notes, "\n");
    return TN_OK;
}

/* Returns false if the value does not survive. A float may lose precision, but not overflow. */
static bool convert_element(const tn_array *from, tn_array *to, size_t i)
{
    if (!tn_dtype_is_float(from->dtype) && !tn_dtype_is_float(to->dtype)) {
        int64_t value = tn_load_int(from->dtype, from->data, i);
        tn_store_int(to->dtype, to->data, i, value);
        return value >= (from->dtype == TN_UINT64 ? 0 : tn_dtype_min(to->dtype)) &&
               value <= tn_dtype_max(to->dtype);
    }
    double value = tn_load_float(from->dtype, from->data, i);
    tn_store_float(to->dtype, to->data, i, value);
    double kept = tn_load_float(to->dtype, to->data, i);
    if (tn_dtype_is_float(from->dtype) && tn_dtype_is_float(to->dtype))
        return isfinite(kept) || !isfinite(value);
    return kept == value;
}

static tn_status convert(const tn_array *from, const tn_value *tensor, tn_array *to,
                         tn_buffer *notes, tn_error *err)
{
    for (size_t i = 0, count = tn_array_count(from); i < count; i++)
        if (!convert_element(from, to, i))
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "is %s, and input \"%s\" takes %s, which cannot hold element %zu (%.9g)",
                           tn_dtype_label(from->dtype), tensor->name, tn_dtype_label(to->dtype), i,
                           tn_load_float(from->dtype, from->data, i));
    tn_buffer_printf(notes, "took %s as %s\n", tn_dtype_label(from->dtype),
                     tn_dtype_label(to->dtype));
    return TN_OK;
}

/* Why the array's type cannot stand for the tensor's, whatever its values; NULL if it can. */
static const char *type_objection(const tn_array *array, const tn_value *tensor)
{
    tn_dtype from = array->dtype, to = tensor->dtype;
    if (array->is_bits || from == TN_COMPLEX64 || to == TN_COMPLEX64 || to == TN_OPAQUE)
        return "";
    if (from == TN_UINT8 && to == TN_INT8)
        return "; give --normalize for pixels, subtract 128 from stored values, or give real "
               "values as floats";
    if (from == TN_INT8 && to == TN_UINT8)
        return "; add 128, or give real values as floats";
    /* Narrow integers are pixels, samples or quantised values, whose scale only the user knows. */
    if (tn_dtype_is_integer(from) && tn_dtype_size(from) <= 2 && tn_dtype_is_float(to))
        return "; say what the values stand for with " TN_NORMALISING_FLAGS ", or save floats";
    return NULL;
}

/* NumPy has no name for the narrow floats, so they come as bare bits or unsigned integers. */
static bool holds_bits_of(const tn_array *array, tn_dtype dtype)
{
    bool is_narrow_float = tn_dtype_is_float(dtype) && dtype != TN_FLOAT16;
    return tn_dtype_size(array->dtype) == tn_dtype_size(dtype) && tn_dtype_size(dtype) <= 2 &&
           (dtype == TN_MXINT8 ? !tn_dtype_is_float(array->dtype)
                               : is_narrow_float && tn_dtype_is_unsigned(array->dtype));
}

tn_status tn_fit_array(tn_array *array, const tn_value *tensor, tn_buffer *notes, tn_error *err)
{
    if (tensor->block_size)
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "has no scales, and input \"%s\" is block-scaled; give it %zu raw bytes: "
                       "the elements, then the scales",
                       tensor->name, tn_value_bytes(tensor));
    TN_TRY(tn_fit_shape(array, tensor, notes, err));
    if (holds_bits_of(array, tensor->dtype) || (array->dtype == tensor->dtype && !array->is_bits)) {
        *array = (tn_array){.dtype = tensor->dtype, .shape = array->shape, .data = array->data};
        return TN_OK;
    }
    const char *objection = type_objection(array, tensor);
    if (objection)
        return tn_fail(err, TN_BAD_ARGUMENT, "is %s, and input \"%s\" takes %s%s",
                       array->is_bits ? "of a type that NumPy lacks" : tn_dtype_label(array->dtype),
                       tensor->name, tn_dtype_label(tensor->dtype), objection);
    tn_array fitted;
    TN_TRY(tn_array_create(tensor->dtype, &tensor->shape, &fitted, err));
    tn_status status = tn_dtype_is_float(array->dtype) && tn_is_quantised(tensor)
                           ? quantise(array, tensor, &fitted, notes, err)
                           : convert(array, tensor, &fitted, notes, err);
    tn_array_free(array);
    *array = fitted;
    return status;
}

bool tn_takes_real_numbers(const tn_value *tensor)
{
    return !tensor->block_size &&
           (tn_dtype_is_float(tensor->dtype) || tn_dtype_is_integer(tensor->dtype));
}

bool tn_real_range(const tn_value *tensor, double *least, double *most)
{
    if (!tn_is_quantised(tensor) || tensor->quant.count != 1)
        return false;
    double scale = tensor->quant.scales[0], zero_point = (double)tensor->quant.zero_points[0];
    *least = scale * ((double)tn_dtype_min(tensor->dtype) - zero_point);
    *most = scale * ((double)tn_dtype_max(tensor->dtype) - zero_point);
    return true;
}
