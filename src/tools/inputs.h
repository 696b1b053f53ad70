/* From a user's file to the contents of a model's input. docs/running.md gives the rules. */
#ifndef TN_TOOLS_INPUTS_H
#define TN_TOOLS_INPUTS_H

#include "tools/array.h"
#include "tools/input/normalisation.h"
#include "tools/input/picture.h"

/* What the numbers of a text file are, for a quantised input. */
typedef enum tn_text_numbers {
    TN_NUMBERS_REAL,
    TN_NUMBERS_STORED,
    TN_NUMBERS_UNSAID
} tn_text_numbers;
#define TN_TEXT_NUMBERS_NAMES "real|stored"

/* What the user and the model say of one input, beyond its type. */
typedef struct tn_input_options {
    tn_normalisation asked;  /* by the user, for whatever the file holds */
    tn_normalisation stated; /* by the model's metadata, for pictures */
    uint32_t sample_rate;    /* likewise, for sounds; 0 if unknown */
    tn_ground ground;
    tn_text_numbers numbers;
} tn_input_options;
#define TN_DEFAULT_INPUT_OPTIONS                                                                   \
    ((tn_input_options){.ground = TN_GROUND_UNSAID, .numbers = TN_NUMBERS_UNSAID})

/* The path matters only where the contents leave a file's kind in doubt. */
typedef struct tn_input_file {
    const char *path;
    tn_bytes bytes;
} tn_input_file;

/* Reads an array, a picture, a sound, text or raw bytes into an array of the tensor's type and
 * shape. Appends to `notes` a line for each change made on the way. Free the array whatever the
 * result. */
tn_status tn_parse_input(tn_input_file file, const tn_value *tensor,
                         const tn_input_options *options, tn_array *array, tn_buffer *notes,
                         tn_error *err);
bool tn_is_picture_file(tn_input_file file);

/* False unless the file is a sound that can be read. */
bool tn_sound_length(tn_input_file file, int64_t *frames);

/* Gives `array` the tensor's type and shape, where that has one meaning. */
tn_status tn_fit_array(tn_array *array, const tn_value *tensor, tn_buffer *notes, tn_error *err);
/* Likewise, after any normalisation that was asked for. */
tn_status tn_fit_values(tn_array *array, const tn_value *tensor, const tn_input_options *options,
                        tn_buffer *notes, tn_error *err);

bool tn_takes_a_picture(const tn_value *tensor);
/* Whether `array` is uint8 [H, W, C] of the input's size. tn_fit_pixels takes that as a picture. */
bool tn_holds_pixels(const tn_array *array, const tn_value *tensor);
tn_status tn_fit_pixels(tn_array *array, const tn_value *tensor, const tn_input_options *options,
                        tn_buffer *notes, tn_error *err);

/* Element `index` of a tensor's contents as a real number, and back. Storing rounds as TFLite's
 * QUANTIZE does, and returns false if it had to clip. */
double tn_load_real(const tn_value *tensor, const void *data, size_t index);
bool tn_store_real(const tn_value *tensor, void *data, size_t index, double real);

#endif
