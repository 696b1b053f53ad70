/* TOSA's JSON form: the .tosa FlatBuffer as flatc prints it. It is turned to and from the binary
 * form by the wire tables, so the .tosa reader and writer do the rest, and no schema is needed. */
#ifndef TN_TOOLS_TOSA_JSON_H
#define TN_TOOLS_TOSA_JSON_H

#include "model/formats/formats.h"
#include "tosa/versions/version.h"

bool tn_is_tosa_json(tn_bytes text);

/* Appends the FlatBuffer to `out`. `named` holds the versions that the user gave, or is 0. */
tn_status tn_tosa_from_json(tn_bytes text, tn_tosa_versions named, tn_buffer *out, tn_error *err);
/* Appends the text of a FlatBuffer that has the layout of `version`, which is 1.0 or later. */
tn_status tn_tosa_to_json(tn_bytes file, tn_tosa_version version, tn_buffer *out, tn_error *err);

/* The format's row. */
tn_status tn_read_tosa_json(tn_model *model, tn_bytes text, const tn_options *options,
                            tn_error *err);
tn_status tn_write_tosa_json(const tn_format *format, const tn_model *model,
                             const tn_write_options *options, tn_buffer *out, tn_error *err);

#endif
