/* The MLIR rows of the table of formats. */
#ifndef TN_API_MLIR_FORMAT_H
#define TN_API_MLIR_FORMAT_H

#include "api/api.h"
#include "formats/mlir/mlir.h"

tn_status tn_read_mlir_model(tn_model *model, tn_bytes bytes, const tn_options *options,
                             tn_error *err);
tn_status tn_bind_mlir_model(const tn_model *model, const tn_options *options,
                             tn_module **out_module, tn_error *err);
tn_status tn_write_mlir_model(const tn_format *format, const tn_model *model,
                              const tn_write_options *options, tn_buffer *out, tn_error *err);

#endif
