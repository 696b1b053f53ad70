/* An array of numbers as a model's input, after any normalisation. */
#include "tools/input/readers.h"

tn_status tn_fit_values(tn_array *array, const tn_value *tensor, const tn_input_options *options,
                        tn_buffer *notes, tn_error *err)
{
    if (!tn_normalises(&options->asked))
        return tn_fit_array(array, tensor, notes, err);
    if (tn_holds_pixels(array, tensor))
        return tn_fit_pixels(array, tensor, options, notes, err);
    if (array->is_bits || array->dtype == TN_COMPLEX64 || !tn_takes_real_numbers(tensor))
        return tn_fail(
            err, TN_BAD_ARGUMENT,
            "cannot be normalised for input \"%s\" (%s); leave out " TN_NORMALISING_FLAGS,
            tensor->name, tn_dtype_label(tensor->dtype));
    TN_TRY(tn_fit_shape(array, tensor, notes, err));
    return tn_normalise(array, tensor, &options->asked, notes, err);
}
