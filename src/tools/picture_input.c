/* A picture as a model's input: its size, its order of channels, and what its pixels stand for. */
#include <inttypes.h>

#include "tools/inputs.h"
#include "tools/picture.h"

enum {
    MAX_SIDE = 1 << 16
};

typedef struct picture_layout {
    int height, width, channels;
    bool channels_first;
} picture_layout;

static bool counts_channels(int64_t size)
{
    return size == 1 || size == 3 || size == 4;
}

/* Takes [1, H, W, C] and [1, C, H, W], with or without the batch. */
static bool find_layout(const tn_shape *shape, picture_layout *layout)
{
    if (shape->rank != 3 && (shape->rank != 4 || shape->dims[0] != 1))
        return false;
    const int64_t *dims = shape->dims + shape->rank - 3;
    bool first = !counts_channels(dims[2]);
    int64_t height = dims[first], width = dims[first + 1], channels = dims[first ? 0 : 2];
    *layout = (picture_layout){(int)height, (int)width, (int)channels, first};
    return counts_channels(channels) && height > 1 && height <= MAX_SIDE && width > 1 &&
           width <= MAX_SIDE;
}

static double for_channel(const tn_per_channel *numbers, size_t channel, double otherwise)
{
    return numbers->count ? numbers->values[numbers->count > 1 ? channel : 0] : otherwise;
}

static void describe_numbers(tn_buffer *notes, const tn_per_channel *numbers, double otherwise)
{
    tn_buffer_printf(notes, "%s%g", numbers->count > 1 ? "[" : "",
                     for_channel(numbers, 0, otherwise));
    for (size_t i = 1; i < numbers->count; i++)
        tn_buffer_printf(notes, ", %g%s", numbers->values[i], i + 1 == numbers->count ? "]" : "");
}

static size_t position_of(const picture_layout *layout, size_t index)
{
    size_t channels = (size_t)layout->channels;
    size_t plane = (size_t)layout->width * (size_t)layout->height;
    return layout->channels_first ? index % channels * plane + index / channels : index;
}

/* A converter spreads the training range over an 8-bit input's whole range, so the pixels
 * themselves are the stored values, whatever that training range was. */
static void store_pixels(const tn_picture *picture, const picture_layout *layout,
                         const tn_value *tensor, tn_array *array, tn_buffer *notes)
{
    int64_t low = tensor->dtype == TN_INT8 ? INT8_MIN : 0;
    for (size_t i = 0, count = tn_array_count(array); i < count; i++)
        tn_store_int(array->dtype, array->data, position_of(layout, i), picture->pixels[i] + low);
    tn_buffer_printf(notes, "pixels stored as %s, %" PRId64 " to %" PRId64,
                     tn_dtype_label(array->dtype), low, low + UINT8_MAX);
    if (tn_is_quantised(tensor) && tensor->quant.count == 1) {
        double scale = tensor->quant.scales[0];
        double least = scale * ((double)low - (double)tensor->quant.zero_points[0]);
        tn_buffer_printf(notes, ", which stand for %.3g to %.3g", least, least + scale * UINT8_MAX);
    }
    tn_buffer_printf(notes, "\n");
}

static void store_normalised(const tn_picture *picture, const picture_layout *layout,
                             const tn_value *tensor, const tn_normalisation *pixels,
                             tn_array *array, tn_buffer *notes)
{
    bool given = pixels->mean.count || pixels->std.count;
    double default_std = given ? 1 : UINT8_MAX;
    size_t count = tn_array_count(array), clipped = 0;
    for (size_t i = 0; i < count; i++) {
        size_t channel = i % (size_t)layout->channels;
        double real = (picture->pixels[i] - for_channel(&pixels->mean, channel, 0)) /
                      for_channel(&pixels->std, channel, default_std);
        clipped += !tn_store_real(tensor, array->data, position_of(layout, i), real);
    }
    tn_buffer_printf(notes, "normalised as (pixel - ");
    describe_numbers(notes, &pixels->mean, 0);
    tn_buffer_printf(notes, ") / ");
    describe_numbers(notes, &pixels->std, default_std);
    if (!given)
        tn_buffer_printf(notes, ", a guess that --mean and --std change");
    else if (pixels->source)
        tn_buffer_printf(notes, ", from %s", pixels->source);
    if (tn_is_quantised(tensor))
        tn_buffer_printf(notes, ", then quantised");
    if (clipped)
        tn_buffer_printf(notes, "; %zu of %zu values were clipped", clipped, count);
    tn_buffer_printf(notes, "\n");
}

static tn_status load_resized(tn_bytes bytes, const picture_layout *layout, tn_picture *picture,
                              tn_buffer *notes, tn_error *err)
{
    static const char *const colours[] = {"", "grey", "grey and alpha", "RGB", "RGBA"};
    TN_TRY(tn_picture_decode(bytes, layout->channels, picture, err));
    tn_buffer_printf(notes, "%dx%d %s %s", picture->width, picture->height,
                     colours[picture->file_channels], tn_picture_kind(bytes));
    if (picture->was_turned)
        tn_buffer_printf(notes, ", turned upright");
    if (picture->file_channels != layout->channels)
        tn_buffer_printf(notes, ", made %s", colours[layout->channels]);
    if (picture->width != layout->width || picture->height != layout->height) {
        TN_TRY(tn_picture_resize(picture, layout->width, layout->height, err));
        tn_buffer_printf(notes, ", resized to %dx%d (bilinear)", layout->width, layout->height);
    }
    tn_buffer_printf(notes, "%s; ", layout->channels_first ? ", channels first" : "");
    return TN_OK;
}

static bool suits_channels(const tn_per_channel *numbers, int channels)
{
    return numbers->count <= 1 || numbers->count == (size_t)channels;
}

static bool takes_a_picture(const tn_value *tensor, picture_layout *layout)
{
    tn_dtype dtype = tensor->dtype;
    return find_layout(&tensor->shape, layout) && !tensor->block_size &&
           tn_dtype_bits(dtype) >= 8 && (tn_dtype_is_float(dtype) || tn_dtype_is_integer(dtype));
}

static tn_status store_picture(const tn_picture *picture, const picture_layout *layout,
                               const tn_value *tensor, const tn_normalisation *pixels,
                               tn_array *array, tn_buffer *notes, tn_error *err)
{
    if (!suits_channels(&pixels->mean, layout->channels) ||
        !suits_channels(&pixels->std, layout->channels))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "the mean and std need one number, or one for each of the %d channels",
                       layout->channels);
    tn_dtype dtype = tensor->dtype;
    bool user_said = (pixels->mean.count || pixels->std.count) && !pixels->source;
    bool takes_pixels = dtype == TN_INT8 || dtype == TN_UINT8 ||
                        (tn_dtype_is_integer(dtype) && !tn_is_quantised(tensor));
    TN_TRY(tn_array_create(dtype, &tensor->shape, array, err));
    if (user_said || !takes_pixels)
        store_normalised(picture, layout, tensor, pixels, array, notes);
    else
        store_pixels(picture, layout, tensor, array, notes);
    return TN_OK;
}

tn_status tn_picture_input(tn_bytes bytes, const tn_value *tensor, const tn_normalisation *pixels,
                           tn_array *array, tn_buffer *notes, tn_error *err)
{
    picture_layout layout;
    if (!takes_a_picture(tensor, &layout))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "is a picture, and input \"%s\" (%s %s) is not one picture of 1, 3 or 4 "
                       "channels; give it a .npy file",
                       tensor->name, tn_dtype_label(tensor->dtype),
                       tn_shape_text(&tensor->shape).text);
    tn_picture picture;
    tn_status status = load_resized(bytes, &layout, &picture, notes, err);
    if (status == TN_OK)
        status = store_picture(&picture, &layout, tensor, pixels, array, notes, err);
    tn_picture_free(&picture);
    return status;
}

static bool holds_pixels(const tn_array *array, const picture_layout *layout)
{
    tn_shape whole = TN_SHAPE_OF(layout->height, layout->width, layout->channels), grey = whole;
    grey.rank -= layout->channels == 1;
    return array->dtype == TN_UINT8 && !array->is_bits &&
           (tn_shape_equal(&array->shape, &whole) || tn_shape_equal(&array->shape, &grey));
}

tn_status tn_fit_pixels(tn_array *array, const tn_value *tensor, const tn_normalisation *pixels,
                        tn_buffer *notes, tn_error *err)
{
    picture_layout layout;
    if (!takes_a_picture(tensor, &layout) || !holds_pixels(array, &layout)) {
        if ((pixels->mean.count || pixels->std.count) && !pixels->source)
            return tn_fail(err, TN_BAD_ARGUMENT,
                           "is %s %s; the mean and std are for uint8 pictures of the input's size",
                           tn_dtype_label(array->dtype), tn_shape_text(&array->shape).text);
        return tn_fit_array(array, tensor, notes, err);
    }
    tn_array given = *array;
    *array = (tn_array){0};
    tn_picture picture = {layout.width, layout.height, layout.channels, given.data};
    tn_status status = store_picture(&picture, &layout, tensor, pixels, array, notes, err);
    tn_array_free(&given);
    return status;
}
