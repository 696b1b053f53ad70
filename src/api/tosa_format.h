/* The .tosa rows of the table of formats. */
#ifndef TN_API_TOSA_FORMAT_H
#define TN_API_TOSA_FORMAT_H

#include "api/api.h"
#include "formats/tosa/dating.h"

/* Dates the file, reads it, and brings it to the current form. */
tn_status tn_read_tosa_model(tn_model *model, tn_bytes bytes, const tn_options *options,
                             tn_error *err);

#endif
