/* The .tosa rows of the table of formats. */
#ifndef TN_MODEL_FORMATS_TOSA_H
#define TN_MODEL_FORMATS_TOSA_H

#include "formats/tosa/dating.h"
#include "model/model.h"
#include "tosa/features.h"

/* Dates the file, reads it, and brings it to the current form. */
tn_status tn_read_tosa_model(tn_model *model, tn_bytes bytes, const tn_options *options,
                             tn_error *err);

/* Open sizes are settled while reading, so other sizes need the file read again. */
tn_status tn_bind_tosa_model(const tn_model *model, const tn_options *options,
                             tn_module **out_module, tn_error *err);

/* The row's name gives the version: "tosa-0.80", or "tosa" for that of tn_model_spec. */
tn_status tn_write_tosa_model(const tn_format *format, const tn_model *model,
                              const tn_write_options *options, tn_buffer *out, tn_error *err);

/* A model as standard TOSA, for the writer of any of its forms. */
typedef struct tn_standard_model {
    tn_module *module;   /* as lower/versions/standard.h describes it */
    tn_program *program; /* which the module borrows from */
} tn_standard_model;

/* For a form whose name gives no version: 1.1 if the model is TOSA that needs it, or else 1.0. */
tn_tosa_spec tn_model_spec(const tn_model *model, const tn_write_options *options);

/* "1.0" or "1.1"; NULL for the superset. */
const char *tn_spec_name(tn_tosa_spec spec);

/* Refuses to drop a signature or to fix an open size, other than a batch, unless the user chose. */
tn_status tn_check_tosa_choices(const tn_model *model, const tn_write_options *options,
                                tn_error *err);

/* Lowers, checks and standardises. Free the result even after a failure. */
tn_status tn_model_standardise(const tn_model *model, const tn_write_options *options,
                               tn_tosa_spec spec, tn_standard_model *out_standard, tn_error *err);
void tn_standard_model_free(tn_standard_model *standard);

#endif
