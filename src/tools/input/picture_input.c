/* A picture as a model's input: its size, its order of channels, and what its pixels stand for. */
#include <inttypes.h>

#include "tools/input/readers.h"

/* A wide integer without a scale has room for a deep picture's own samples. */
static tn_status store_pixels(const tn_picture *picture, const tn_value *tensor, tn_array *array,
                              tn_buffer *notes, tn_error *err)
{
    tn_dtype dtype = tensor->dtype;
    int64_t low = dtype == TN_INT8 ? INT8_MIN : 0;
    int span = tn_dtype_bits(dtype) > 8 && picture->white > UINT8_MAX ? picture->white : UINT8_MAX;
    if (low + span > tn_dtype_max(dtype))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "has pixels of 0 to %d, which input \"%s\" (%s) cannot hold; say what they "
                       "stand for with --mean and --std",
                       span, tensor->name, tn_dtype_label(dtype));
    tn_array stored;
    TN_TRY(tn_array_create(dtype, &tensor->shape, &stored, err));
    const float *pixels = array->data;
    double unit = (double)span / UINT8_MAX, least, most;
    for (size_t i = 0, count = tn_array_count(array); i < count; i++)
        tn_store_int(dtype, stored.data, i, (int64_t)(pixels[i] * unit + 0.5) + low);
    tn_array_free(array);
    *array = stored;
    tn_buffer_printf(notes, "pixels stored as %s, %" PRId64 " to %" PRId64, tn_dtype_label(dtype),
                     low, low + span);
    if (tn_real_range(tensor, &least, &most))
        tn_buffer_printf(notes, ", which stand for %.3g to %.3g", least, most);
    tn_buffer_printf(notes, "\n");
    return TN_OK;
}

static bool are_fractions(const tn_per_channel *numbers)
{
    for (size_t i = 0; i < numbers->count; i++)
        if (!(numbers->values[i] > 0 && numbers->values[i] < 1))
            return false;
    return numbers->count > 0;
}

static tn_status store_picture(const tn_picture *picture, tn_ground ground, const tn_value *tensor,
                               const tn_input_options *options, tn_array *array, tn_buffer *notes,
                               tn_error *err)
{
    tn_normalisation how = options->asked;
    if (are_fractions(&how.mean) && are_fractions(&how.std))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "has pixels of 0 to 255, but --mean and --std are for 0 to 1, as "
                       "torchvision's are; multiply both by 255");
    if (!tn_normalises(&how))
        TN_TRY(tn_choose_normalisation(tensor, &options->stated, &how, err));
    tn_picture_layout layout = tn_picture_layout_of(tensor);
    TN_TRY(tn_array_create(TN_FLOAT32, &tensor->shape, array, err));
    TN_TRY(tn_picture_render(picture, &layout, ground, array->data, err));
    return tn_normalises(&how) ? tn_normalise(array, tensor, &how, notes, err)
                               : store_pixels(picture, tensor, array, notes, err);
}

static void describe(tn_buffer *notes, const tn_picture *picture, const char *kind,
                     const tn_picture_layout *layout, tn_ground ground)
{
    static const char *const colours[] = {"", "grey", "grey and alpha", "RGB", "RGBA"};
    bool swaps = picture->orientation >= 5;
    int width = swaps ? picture->height : picture->width;
    int height = swaps ? picture->width : picture->height;
    tn_buffer_printf(notes, "%dx%d %s%s %s", width, height,
                     picture->white > UINT8_MAX ? "16-bit " : "", colours[picture->channels], kind);
    if (picture->orientation != 1)
        tn_buffer_printf(notes, ", turned upright");
    if (ground != TN_GROUND_NONE)
        tn_buffer_printf(notes, ", laid on %s (--background)",
                         ground == TN_GROUND_WHITE ? "white" : "black");
    if (picture->channels != layout->channels)
        tn_buffer_printf(notes, ", made %s", colours[layout->channels]);
    if (width != layout->width || height != layout->height)
        tn_buffer_printf(notes, ", resized to %dx%d (bilinear)", layout->width, layout->height);
    tn_buffer_printf(notes, "%s; ", layout->channels_first ? ", channels first" : "");
}

tn_status tn_picture_input(tn_input_file file, const tn_value *tensor,
                           const tn_input_options *options, tn_array *array, tn_buffer *notes,
                           tn_error *err)
{
    if (!tn_takes_a_picture(tensor))
        return tn_fail(err, TN_BAD_ARGUMENT,
                       "is a picture, and input \"%s\" (%s %s) is not one picture of 1, 3 or 4 "
                       "channels; give it a .npy file",
                       tensor->name, tn_dtype_label(tensor->dtype),
                       tn_shape_text(&tensor->shape).text);
    tn_picture picture;
    tn_status status = tn_picture_decode(file.path, file.bytes, &picture, err);
    if (status == TN_OK) {
        tn_picture_layout layout = tn_picture_layout_of(tensor);
        tn_ground ground =
            layout.channels == 4 ? TN_GROUND_NONE : tn_picture_ground(&picture, options->ground);
        describe(notes, &picture, tn_picture_kind(file.path, file.bytes), &layout, ground);
        status = store_picture(&picture, ground, tensor, options, array, notes, err);
    }
    tn_picture_free(&picture);
    return status;
}

bool tn_holds_pixels(const tn_array *array, const tn_value *tensor)
{
    tn_picture_layout layout = tn_picture_layout_of(tensor);
    tn_shape whole = TN_SHAPE_OF(layout.height, layout.width, layout.channels), grey = whole;
    tn_shape batch = TN_SHAPE_OF(1, layout.height, layout.width, layout.channels);
    grey.rank -= layout.channels == 1;
    return array->dtype == TN_UINT8 && !array->is_bits && tn_takes_a_picture(tensor) &&
           (tn_shape_equal(&array->shape, &whole) || tn_shape_equal(&array->shape, &grey) ||
            tn_shape_equal(&array->shape, &batch));
}

tn_status tn_fit_pixels(tn_array *array, const tn_value *tensor, const tn_input_options *options,
                        tn_buffer *notes, tn_error *err)
{
    tn_picture_layout layout = tn_picture_layout_of(tensor);
    tn_array given = *array;
    *array = (tn_array){0};
    tn_picture picture = {layout.width, layout.height, layout.channels, UINT8_MAX, 1, given.data};
    tn_status status = store_picture(&picture, TN_GROUND_NONE, tensor, options, array, notes, err);
    tn_array_free(&given);
    return status;
}
