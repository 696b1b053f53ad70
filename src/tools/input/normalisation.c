#include "tools/input/normalisation.h"

#include <math.h>
#include <stdio.h>

#include "base/floats.h"
#include "tools/input/readers.h"

/* In the order of TN_NORMALISATION_NAMES. */
static const tn_normalisation usual[] = {
    {{1, {0}}, {1, {255}}},
    {{1, {127.5}}, {1, {127.5}}},
    {{1, {0}}, {1, {1}}},
    {{1, {128}}, {1, {1}}},
    {{3, {123.675, 116.28, 103.53}}, {3, {58.395, 57.12, 57.375}}},
    {{3, {103.939, 116.779, 123.68}}, {1, {1}}, .is_bgr = true},
};

/* How far the ends of an 8-bit range may lie from those of a normalisation, in its steps. The first
 * covers a converter's rounding of the zero point, and the second calibration pictures that had
 * no pure black or white. */
#define ROUNDED_STEPS 1.5
#define CALIBRATED_STEPS 8

tn_normalisation tn_named_normalisation(int place)
{
    return usual[place];
}

static double for_channel(const tn_per_channel *numbers, size_t channel, double otherwise)
{
    return numbers->count ? numbers->values[numbers->count > 1 ? channel : 0] : otherwise;
}

static double apply(const tn_normalisation *how, size_t channel, double value)
{
    return (value - for_channel(&how->mean, channel, 0)) / for_channel(&how->std, channel, 1);
}

static size_t channels_named(const tn_normalisation *how)
{
    return how->mean.count > how->std.count ? how->mean.count : how->std.count;
}

static bool suits(const tn_normalisation *how, size_t channels)
{
    return (how->mean.count <= 1 || how->mean.count == channels) &&
           (how->std.count <= 1 || how->std.count == channels);
}

static size_t channel_count(const tn_value *tensor)
{
    return tensor->shape.rank ? (size_t)tensor->shape.dims[tn_channel_axis(tensor)] : 1;
}

/* How far black and white fall from the ends of an 8-bit input's range, in steps: in the channel
 * that comes closest to each end, or with `in_every_channel` the one that stays farthest. */
static double misfit(const tn_value *tensor, const tn_normalisation *how, bool in_every_channel)
{
    double least, most, black = INFINITY, white = -INFINITY, worst = 0;
    if (tn_dtype_bits(tensor->dtype) != 8 || !tn_real_range(tensor, &least, &most) ||
        !suits(how, channel_count(tensor)))
        return INFINITY;
    for (size_t channel = 0; channel < channels_named(how); channel++) {
        double low = apply(how, channel, 0), high = apply(how, channel, UINT8_MAX);
        worst = fmax(worst, fmax(fabs(low - least), fabs(high - most)));
        black = fmin(black, low);
        white = fmax(white, high);
    }
    double best = fmax(fabs(black - least), fabs(white - most));
    return (in_every_channel ? worst : best) / (most - least) * UINT8_MAX;
}

static tn_status fail_unsettled(const tn_value *tensor, tn_error *err)
{
    char range[80] = "";
    double least, most;
    if (tn_real_range(tensor, &least, &most))
        snprintf(range, sizeof range, ", %.4g to %.4g", least, most);
    const char *choices = tensor->dtype == TN_INT8 && !tn_is_quantised(tensor)
                              ? "--io-quant, or --normalize -128..127 to store pixels less 128"
                              : "--normalize 0..1, --normalize -1..1, --normalize 0..255, "
                                "--normalize imagenet, or --mean and --std";
    return tn_fail(err, TN_BAD_ARGUMENT,
                   "the model does not say how input \"%s\" (%s%s) takes pixels; give what it was "
                   "trained on: %s",
                   tensor->name, tn_dtype_label(tensor->dtype), range, choices);
}

static bool is_identity(const tn_normalisation *how)
{
    return apply(how, 0, 0) == 0 && apply(how, 0, 1) == 1;
}

tn_status tn_choose_normalisation(const tn_value *tensor, const tn_normalisation *stated,
                                  tn_normalisation *chosen, tn_error *err)
{
    *chosen = (tn_normalisation){0};
    if (tn_dtype_is_integer(tensor->dtype) && !tn_is_quantised(tensor))
        return tensor->dtype == TN_INT8 ? fail_unsettled(tensor, err) : TN_OK;
    const tn_normalisation *found = NULL;
    for (const tn_normalisation *how = usual; how < usual + TN_COUNT_OF(usual); how++)
        if (!how->is_bgr && misfit(tensor, how, false) <= CALIBRATED_STEPS)
            found = how;
    /* Beside such a range, a mean of 0 and a std of 1 only say to store the pixels as they are. */
    if (tn_normalises(stated) && !(found && is_identity(stated)))
        found = stated;
    if (!found)
        return fail_unsettled(tensor, err);
    if (misfit(tensor, found, true) > ROUNDED_STEPS) {
        *chosen = *found;
        chosen->source = found->source ? found->source : "the input's range";
    }
    return TN_OK;
}

static void describe_numbers(tn_buffer *notes, const tn_per_channel *numbers, double otherwise)
{
    tn_buffer_printf(notes, "%s%g", numbers->count > 1 ? "[" : "",
                     for_channel(numbers, 0, otherwise));
    for (size_t i = 1; i < numbers->count; i++)
        tn_buffer_printf(notes, ", %g%s", numbers->values[i], i + 1 == numbers->count ? "]" : "");
}

static void describe(tn_buffer *notes, const tn_value *tensor, const tn_normalisation *how)
{
    if (is_identity(how) && channels_named(how) == 1) {
        tn_buffer_printf(notes, "not scaled");
    } else {
        tn_buffer_printf(notes, "%snormalised as (%s - ", how->is_bgr ? "made BGR, " : "",
                         tn_takes_a_picture(tensor) ? "pixel" : "value");
        describe_numbers(notes, &how->mean, 0);
        tn_buffer_printf(notes, ") / ");
        describe_numbers(notes, &how->std, 1);
    }
    if (how->source)
        tn_buffer_printf(notes, ", from %s", how->source);
    if (tn_is_quantised(tensor))
        tn_buffer_printf(notes, ", then quantised");
}

static tn_status store_all(const tn_array *from, const tn_value *tensor,
                           const tn_normalisation *how, tn_array *to, size_t *clipped,
                           tn_error *err)
{
    const tn_shape *shape = &tensor->shape;
    size_t channels = channel_count(tensor), count = tn_array_count(to);
    size_t run = (size_t)tn_shape_span(shape, tn_channel_axis(tensor) + 1, shape->rank);
    bool is_float = tn_dtype_is_float(to->dtype);
    for (size_t group = 0; group < count; group += channels * run) {
        for (size_t channel = 0; channel < channels; channel++) {
            size_t source = group + (how->is_bgr ? channels - 1 - channel : channel) * run;
            for (size_t i = 0; i < run; i++) {
                double value = tn_load_float(from->dtype, from->data, source + i);
                if (isnan(value) && !is_float)
                    return tn_fail(err, TN_BAD_ARGUMENT, "element %zu is NaN, which %s cannot hold",
                                   source + i, tn_dtype_label(to->dtype));
                *clipped += !tn_store_real(tensor, to->data, group + channel * run + i,
                                           apply(how, channel, value));
            }
        }
    }
    return TN_OK;
}

tn_status tn_normalise(tn_array *array, const tn_value *tensor, const tn_normalisation *how,
                       tn_buffer *notes, tn_error *err)
{
    if (!suits(how, channel_count(tensor)))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "the mean and std need one number, or one for each of the %zu channels",
                       channel_count(tensor));
    /* Rounding would leave a picture a handful of shades. */
    bool has_scale = tn_is_quantised(tensor) || tn_dtype_is_float(tensor->dtype);
    if (!has_scale && tn_takes_a_picture(tensor) && fabs(for_channel(&how->std, 0, 1)) > 32)
        return tn_fail(
            err, TN_BAD_ARGUMENT,
            "input \"%s\" is %s without a scale, so it cannot hold fractions; for a TOSA "
            "model, --io-quant gives the scale",
            tensor->name, tn_dtype_label(tensor->dtype));
    tn_array stored;
    size_t clipped = 0;
    TN_TRY(tn_array_create(tensor->dtype, &tensor->shape, &stored, err));
    tn_status status = store_all(array, tensor, how, &stored, &clipped, err);
    tn_array_free(array);
    *array = stored;
    describe(notes, tensor, how);
    if (clipped)
        tn_buffer_printf(notes, "; %zu of %zu values were clipped", clipped, tn_array_count(array));
    tn_buffer_printf(notes, "\n");
    return status;
}
