/* The .tflite and .circle rows of the table of formats. */
#ifndef TN_MODEL_FORMATS_LITE_H
#define TN_MODEL_FORMATS_LITE_H

#include "model/model.h"

bool tn_is_tflite_file(tn_bytes bytes);
tn_status tn_read_lite_model(tn_model *model, tn_bytes bytes, const tn_options *options,
                             tn_error *err);
tn_status tn_write_tflite_model(const tn_format *format, const tn_model *model,
                                const tn_write_options *options, tn_buffer *out, tn_error *err);
tn_status tn_write_circle_model(const tn_format *format, const tn_model *model,
                                const tn_write_options *options, tn_buffer *out, tn_error *err);

#endif
