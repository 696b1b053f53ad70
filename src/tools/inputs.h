/* From a user's file to the contents of a model's input. docs/command.md gives the rules. */
#ifndef TN_TOOLS_INPUTS_H
#define TN_TOOLS_INPUTS_H

#include "tools/array.h"

/* One number for all channels, or one for each. A count of 0 means not given. */
typedef struct tn_per_channel {
    size_t count;
    double values[4];
} tn_per_channel;

/* A pixel p of 0 to 255 stands for (p - mean) / std. */
typedef struct tn_normalisation {
    tn_per_channel mean, std;
    const char *source; /* where the numbers came from, for the note; NULL for the user */
} tn_normalisation;

/* Reads a .npy file, a picture or raw bytes into an array of the tensor's type and shape.
 * Appends to `notes` a line for each change made on the way. Free the array whatever the result. */
tn_status tn_parse_input(tn_bytes bytes, const tn_value *tensor, const tn_normalisation *pixels,
                         tn_array *array, tn_buffer *notes, tn_error *err);

/* Gives `array` the tensor's type and shape, where that has one meaning. */
tn_status tn_fit_array(tn_array *array, const tn_value *tensor, tn_buffer *notes, tn_error *err);
tn_status tn_picture_input(tn_bytes bytes, const tn_value *tensor, const tn_normalisation *pixels,
                           tn_array *array, tn_buffer *notes, tn_error *err);
/* As tn_fit_array, except that uint8 [H, W, C] of the input's size is taken as a picture. */
tn_status tn_fit_pixels(tn_array *array, const tn_value *tensor, const tn_normalisation *pixels,
                        tn_buffer *notes, tn_error *err);

/* Element `index` of a tensor's contents as a real number, and back. Storing rounds as TFLite's
 * QUANTIZE does, and returns false if it had to clip. */
double tn_load_real(const tn_value *tensor, const void *data, size_t index);
bool tn_store_real(const tn_value *tensor, void *data, size_t index, double real);

#endif
