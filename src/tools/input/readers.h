/* What the readers of each kind of input file share. */
#ifndef TN_TOOLS_INPUT_READERS_H
#define TN_TOOLS_INPUT_READERS_H

#include "tools/inputs.h"

/* Each is tn_parse_input for one kind of file. */
typedef tn_status tn_input_reader(tn_input_file file, const tn_value *tensor,
                                  const tn_input_options *options, tn_array *array,
                                  tn_buffer *notes, tn_error *err);
tn_input_reader tn_picture_input, tn_sound_input, tn_text_input;

/* "WAV", "FLAC" and so on; NULL for other files. */
const char *tn_sound_kind(tn_input_file file);
/* Whether the bytes read as text with a number or a separator in it, in whatever encoding. */
bool tn_looks_like_a_list(tn_bytes bytes);

/* Gives `array` the tensor's shape, where that has one meaning. */
tn_status tn_fit_shape(tn_array *array, const tn_value *tensor, tn_buffer *notes, tn_error *err);

/* Zeroed if the tensor has no picture's shape. */
tn_picture_layout tn_picture_layout_of(const tn_value *tensor);
/* The axis of a picture's channels, or else the last. */
int tn_channel_axis(const tn_value *tensor);
bool tn_takes_real_numbers(const tn_value *tensor);
/* What the ends of its type stand for. False unless the tensor has one scale. */
bool tn_real_range(const tn_value *tensor, double *least, double *most);

#endif
